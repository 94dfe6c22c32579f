//! Helix on a pseudo-terminal, set up by the lines that the manual gives.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use super::{LOCKS, SEATS, from_manual};
use crate::support::{Folder, path_with_cec, wait_until};

/// Helix sends these marks unescaped.
const PROJECT: &str = "[a|b]^";

struct Helix {
    process: Child,
    keyboard: File,
    /// All that it has drawn, with the escape sequences.
    drawn: Arc<Mutex<Vec<u8>>>,
    project: PathBuf,
}

/// The side of the user, and that of the program.
fn terminal() -> (File, OwnedFd) {
    let (mut user, mut program) = (0, 0);
    let mut size = libc::winsize { ws_row: 50, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: each pointer is null or leads to a local, and nothing else owns the two descriptors.
    unsafe {
        assert_eq!(
            libc::openpty(&mut user, &mut program, null_mut(), null_mut(), &raw mut size),
            0
        );
        (File::from_raw_fd(user), OwnedFd::from_raw_fd(program))
    }
}

impl Helix {
    fn open(home: &Folder, file: &str) -> Helix {
        let ((keyboard, terminal), project) = (terminal(), home.path().join(PROJECT));
        let process = Command::new("hx")
            .arg(file)
            .envs([("PATH", &*path_with_cec()), ("TERM", "xterm-256color"), ("SHELL", "sh")])
            .envs(["CACHE", "CONFIG", "DATA"].map(|it| (format!("XDG_{it}_HOME"), home.path())))
            .current_dir(&project)
            .stdin(terminal.try_clone().unwrap())
            .stdout(terminal)
            .spawn()
            .expect("`hx` is on PATH");
        let drawn = Arc::new(Mutex::new(Vec::new()));
        let (mut screen, record) = (keyboard.try_clone().unwrap(), drawn.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                record.lock().unwrap().extend(&bytes[..length]);
            }
        });
        let helix = Helix { process, keyboard, drawn, project };
        helix.draws(file);
        helix
    }

    fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    /// Helix draws only the cells that change, so a text with spaces may come in pieces.
    #[track_caller]
    fn draws(&self, word: &str) {
        wait_until(word, || String::from_utf8_lossy(&self.drawn.lock().unwrap()).contains(word));
    }

    /// Goes to the first diagnostic until that selects `text`. Without one, the cursor stays put.
    #[track_caller]
    fn first_diagnostic_is_at(&self, text: &str) {
        let selection = self.project.join("selection");
        wait_until(text, || {
            self.press("gg[D:pipe-to cat > piped && mv piped selection\r");
            wait_until("Helix takes no command", || selection.exists());
            let selected = fs::read_to_string(&selection).unwrap();
            fs::remove_file(&selection).unwrap();
            selected.trim_end() == text
        });
    }
}

impl Drop for Helix {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn helix_gets_diagnostics_a_hover_and_a_quick_fix_and_follows_a_lock_file() {
    let [for_user, for_project] = &from_manual("toml")[..] else { panic!("not two fences") };
    let (spec, locks) = (&format!("{PROJECT}/seats.spec"), &format!("{PROJECT}/seats.locks.json"));
    let home = Folder::with(&[
        ("helix/languages.toml", for_user),
        (&format!("{PROJECT}/.helix/languages.toml"), for_project),
        (spec, &SEATS.replace("@import Map1K;\n\n", "")),
        (locks, r#"{"format": 1, "operations": {}}"#),
    ]);
    let helix = Helix::open(&home, "seats.spec");
    helix.first_diagnostic_is_at("map1KSet");
    helix.press(" a");
    helix.draws("Import");
    helix.press("\r");
    helix.first_diagnostic_is_at("free[show] > 0");

    helix.press("/map1KSet\r; k");
    helix.draws("function");
    helix.press(":write\r");
    wait_until("the fix is not saved", || {
        fs::read(home.path().join(spec)).is_ok_and(|it| it == SEATS.as_bytes())
    });

    home.write(locks, LOCKS);
    helix.first_diagnostic_is_at("@");
}
