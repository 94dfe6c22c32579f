//! A private PostgreSQL server, which listens only on a socket in a temporary folder.

use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
}

fn configured(option: &str) -> PathBuf {
    output_of(Command::new("pg_config").arg(option)).trim().into()
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("the tests need PostgreSQL");
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{text}");
    text
}

impl Postgres {
    pub fn start() -> Postgres {
        let server = Postgres { folder: tempfile::tempdir().unwrap() };
        std::fs::set_permissions(server.folder.path(), Permissions::from_mode(0o777)).unwrap();
        let fresh =
            ["--no-sync", "--auth=trust", "--username=cec", "--encoding=UTF8", "--no-locale"];
        output_of(server.program("initdb").args(fresh));
        let options = format!(
            "-k '{}' -c listen_addresses= -c fsync=off -c deadlock_timeout=50ms",
            server.folder.path().display()
        );
        output_of(server.program("pg_ctl").args(["start", "--wait", "--log=log", "-o", &options]));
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

    /// What PostgreSQL's isolationtester prints for a file.
    pub fn isolationtester(&self, text: &str) -> String {
        let file = self.folder.path().join("race.spec");
        std::fs::write(&file, text).unwrap();
        let program = configured("--pgxs").with_file_name("../test/isolation/isolationtester");
        let mut command = Command::new(program);
        // A statement that waits for ever is cancelled after twice this many seconds.
        command.arg("").envs(self.env()).env("PG_TEST_TIMEOUT_DEFAULT", "5");
        output_of(command.stdin(File::open(file).unwrap()))
    }

    /// The answer to the last query in that.
    pub fn outcome(output: &str) -> Option<bool> {
        let (_, last) = output.rsplit_once("step outcome:")?;
        last.lines().map(str::trim).find(|line| ["t", "f"].contains(line)).map(|it| it == "t")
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
