//! Headless Neovim, set up by the lines that the manual gives.

use std::process::{Command, Stdio};

use super::{SEATS, from_manual};
use crate::support::{Folder, Run, path_with_cec};

#[test]
fn neovim_gets_diagnostics_a_hover_and_a_quick_fix() {
    let folder = Folder::with(&[
        ("init.lua", &from_manual("lua")[0]),
        ("session.lua", include_str!("session.lua")),
        ("seats.spec", &SEATS.replace("@import Map1K;\n\n", "")),
    ]);
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "seats.spec"])
        .args(["-c", "luafile session.lua", "-c", "cquit"])
        .env("PATH", path_with_cec())
        .envs(
            ["CACHE", "CONFIG", "DATA", "STATE"]
                .map(|it| (format!("XDG_{it}_HOME"), folder.path())),
        )
        .current_dir(folder.path())
        .stdin(Stdio::null());
    let seen = Run::of(&mut neovim).exits(0).json();

    assert_eq!(seen["error"], "`map1KSet` is in the library `Map1K`, which is not imported");
    assert_eq!(seen["fix"], "Import `Map1K`");
    assert_eq!(folder.read("seats.spec"), SEATS);
    assert_eq!(seen["conflict"], "two concurrent book calls break the invariant");
    assert_eq!(seen["clause"], "free[show] > 0");
    assert!(seen["hover"].as_str().unwrap().contains("function map1KSet"), "{seen}");
}
