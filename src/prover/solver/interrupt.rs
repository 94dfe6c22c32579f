//! When `cec` is interrupted, its process groups and temporary folders go, and its writes end whole.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// What a shell reports of a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// How long an interrupt waits for a write, which a reader that has stalled could hold up for ever.
const LONGEST_WRITE: Duration = Duration::from_secs(1);

/// Each write that is under way shares it.
static WRITING: RwLock<()> = RwLock::new(());

struct Live {
    groups: Vec<libc::pid_t>,
    folders: Vec<PathBuf>,
}

/// Things are made and listed under one lock, so an interrupt cannot fall between the two.
fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live { groups: Vec::new(), folders: Vec::new() });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on SIGINT, SIGTERM and SIGHUP end all solvers, remove their files, and exit with 130.
pub fn clean_up_on_interrupt() {
    // If there is a handler already, it is the embedding program's, and it stays.
    let _ = ctrlc::set_handler(|| {
        // Never released: no other thread starts a solver now, or reports the death of one.
        let live = live();
        for &group in &live.groups {
            kill_group(group);
            // SAFETY: a null pointer asks for no status.
            unsafe { libc::waitpid(group, std::ptr::null_mut(), 0) };
        }
        for folder in &live.folders {
            let _ = std::fs::remove_dir_all(folder);
        }
        let started = Instant::now();
        while WRITING.try_write().is_err() && started.elapsed() < LONGEST_WRITE {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::process::exit(INTERRUPTED);
    });
}

/// An interrupt comes before `write` or after it.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _under_way = {
        let _not_after_an_interrupt = live();
        WRITING.read()
    };
    write()
}

fn kill_group(group: libc::pid_t) {
    // SAFETY: no memory is involved. The leader is not reaped yet, so the id is still ours.
    unsafe { libc::kill(-group, libc::SIGKILL) };
}

/// Starts the leader of a new process group, which [`end_group`] must end.
pub(super) fn start_group(command: &mut Command) -> io::Result<Child> {
    let mut live = live();
    let leader = command.process_group(0).spawn()?;
    live.groups.push(leader.id().cast_signed());
    Ok(leader)
}

/// Kills the group, unless that is done already, and reaps its leader.
pub(super) fn end_group(leader: &mut Child) -> io::Result<ExitStatus> {
    let mut live = live();
    if let Some(at) = live.groups.iter().position(|&group| group == leader.id().cast_signed()) {
        kill_group(live.groups.swap_remove(at));
    }
    drop(live);
    leader.wait()
}

/// A temporary folder that goes when it is dropped, or on an interrupt.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let mut live = live();
        let folder = TempDir::with_prefix("cec-")?;
        live.folders.push(folder.path().to_owned());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let _not_while_it_is_removed = live();
        std::fs::write(self.path().join(name), text)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        let _ = std::fs::remove_dir_all(self.path());
        live.folders.retain(|folder| folder != self.path());
    }
}
