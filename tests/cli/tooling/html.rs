use serde_json::json;

use super::browser::Browser;
use super::{CONFLICTING, INVALID, SAFE, SERIALISED};
use crate::support::Folder;

const TWO_CONFLICTS: &str = "@variables var seats: int; var price: int;
@invariant seats >= 0;
@operations
procedure book() modifies seats; requires seats > 0; ensures seats == old(seats) - 1;
procedure setPrice(to: int) modifies price; ensures price == to;
";
const HOSTILE: &str =
    r#"</style></title><script>document.title='owned'</script><img src=x>"'&amp;"#;

fn page(folder: &Folder, args: &[&str], code: i32) -> String {
    folder.cec(&[&["check", "--format", "html"], args].concat()).exits(code).stdout
}

/// One test, since a browser is slow to start.
#[test]
fn the_page_works_in_a_browser() {
    let mut browser = Browser::start();
    browser.open(&page(&Folder::with(&[("a.spec", TWO_CONFLICTS)]), &["a.spec"], 1));
    assert_eq!(browser.requests(), 1);
    assert!(browser.visible("header .verdict").contains("2 of 3 pairs"));
    assert!(browser.visible("#spec1-locks").contains("acquires"));
    assert!(browser.visible("#spec1-assumptions").contains("exactly once"));
    assert_eq!(browser.visible(".diagram .node text"), "book\nsetPrice");
    a_click_opens_a_story(&mut browser);
    the_keyboard_opens_one_too(&mut browser);
    the_colours_follow_the_system(&mut browser);
    hostile_text_stays_text(&mut browser);
    the_call_protocol_is_drawn(&mut browser);
}

fn a_click_opens_a_story(browser: &mut Browser) {
    assert!(!browser.visible(".panel").contains("setPrice"));
    browser.click(r#".matrix [aria-label^="setPrice / setPrice"]"#);
    browser.await_truth("location.hash != ''");
    let story = browser.visible(".panel");
    assert!(story.contains("make the replicas diverge") && !story.contains("book"), "{story}");
    let [at_a, at_b] = [".at-a .call", ".at-b .call"].map(|lane| browser.visible(lane));
    assert_eq!(at_a.lines().count(), 2);
    assert!(at_a != at_b && at_a.lines().eq(at_b.lines().rev()), "{at_a}\n{at_b}");
}

fn the_keyboard_opens_one_too(browser: &mut Browser) {
    let reaches_cell = (0..20).any(|_| {
        browser.press("Tab", 9);
        browser.evaluate(r#"document.activeElement.matches('[aria-label^="book / book"]')"#) == true
    });
    assert!(reaches_cell);
    browser.press("Enter", 13);
    browser.await_truth("document.activeElement.matches('.panel:target')");
    assert!(browser.visible(".panel").contains("two concurrent book calls"));
    browser.press("Tab", 9);
    browser.press("Enter", 13);
    browser.await_truth("document.querySelector('.source :target') != null");
    assert_eq!(browser.visible(".source :target"), "@invariant seats >= 0;");
}

fn the_colours_follow_the_system(browser: &mut Browser) {
    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        browser.call("Emulation.setEmulatedMedia", features);
        let red = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]";
        browser.evaluate(red).as_u64().unwrap()
    });
    assert!(light > 200 && dark < 50, "{light} {dark}");
}

fn hostile_text_stays_text(browser: &mut Browser) {
    let spec = CONFLICTING.replace("n >= 0", &format!("n /* {HOSTILE} */ >= 0"));
    let waiver =
        json!([{ "operation1": "down", "operation2": "down", "waive": format!("`{HOSTILE}") }]);
    let name = r#""><img src=x>.spec"#;
    let folder = Folder::with(&[(name, &spec), ("r.json", &waiver.to_string())]);
    browser.open(&page(&folder, &[name, "--restrictions", "r.json"], 0));
    assert_eq!(browser.evaluate("document.querySelectorAll('script, img').length"), 0);
    assert_eq!(browser.visible("h1"), name);
    for place in [".source", ".quote", ".help"] {
        assert!(browser.visible(place).contains(HOSTILE), "{place}");
    }
}

fn the_call_protocol_is_drawn(browser: &mut Browser) {
    let door = "@variables var ajar: bool; @start !ajar; @operations
        procedure open() modifies ajar; requires !ajar; ensures ajar;
        procedure close() modifies ajar; requires ajar; ensures !ajar;";
    let folder = Folder::with(&[("door.spec", door)]);
    browser.open(&folder.cec(&["interface", "door.spec", "--format", "html"]).exits(0).stdout);
    assert_eq!(browser.visible("#protocol .node text"), "0 (start)\n1");
    assert_eq!(browser.visible("#protocol .label text"), "open\nclose");
    assert_eq!(browser.visible("#protocol td div"), "open → 1\nclose → 0");
}

#[test]
fn several_specs_share_one_page() {
    let folder = Folder::with(&[("a.spec", SAFE), ("b.spec", INVALID), ("c.spec", CONFLICTING)]);
    let html = page(&folder, &["."], 2);
    assert_eq!((html.matches("<html").count(), html.matches("<article").count()), (1, 3));
    assert!(html.contains("unknown-name"));
    let values = |lead| html.split(lead).skip(1).map(|rest| rest.split('"').next().unwrap());
    for link in values(" href=\"#") {
        assert_eq!(values(" id=\"").filter(|id| *id == link).count(), 1, "{link}");
    }
}

#[test]
fn given_coordination_is_shown_in_place_of_advice() {
    let folder = Folder::with(&[("a.spec", CONFLICTING), ("r.json", SERIALISED)]);
    let html = page(&folder, &["a.spec", "--restrictions", "r.json"], 0);
    assert!(html.contains("safe as restricted") && html.contains("<code>never</code>"));
    assert!(!html.contains("no lock is needed"));
}
