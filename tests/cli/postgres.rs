//! A private PostgreSQL server, which listens only on a socket in a temporary folder.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::Run;

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
}

fn configured(option: &str) -> PathBuf {
    Run::of(Command::new("pg_config").arg(option)).exits(0).stdout.trim().into()
}

impl Postgres {
    pub fn start() -> Postgres {
        let server = Postgres { folder: tempfile::tempdir().unwrap() };
        std::fs::set_permissions(server.folder.path(), Permissions::from_mode(0o777)).unwrap();
        let fresh =
            ["--no-sync", "--auth=trust", "--username=cec", "--encoding=UTF8", "--no-locale"];
        Run::of(server.program("initdb").args(fresh)).exits(0);
        let options = format!(
            "-k '{}' -c listen_addresses= -c fsync=off -c deadlock_timeout=50ms",
            server.folder.path().display()
        );
        Run::of(server.program("pg_ctl").args(["start", "--wait", "--log=log", "-o", &options]))
            .exits(0);
        server
    }

    /// What makes a client connect to it.
    pub fn env(&self) -> [(&'static str, String); 4] {
        [
            ("PGHOST", self.folder.path().display().to_string()),
            ("PGPORT", "5432".into()),
            ("PGUSER", "cec".into()),
            ("PGDATABASE", "postgres".into()),
        ]
    }

    fn program(&self, name: &str) -> Command {
        let (mut command, folder) =
            (Command::new(configured("--bindir").join(name)), self.folder.path());
        command.current_dir(folder).envs(self.env()).env("PGDATA", folder.join("data"));
        if folder.metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.program("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}

#[test]
fn the_server_answers() {
    let server = Postgres::start();
    let answer = Run::of(server.program("psql").args(["-Atc", "SELECT 6 * 7"]));
    assert_eq!(answer.exits(0).stdout, "42\n");
}
