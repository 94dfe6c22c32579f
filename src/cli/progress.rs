//! The progress bar that every command shares.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(700);
const REDRAW: Duration = Duration::from_millis(200);

/// Does `work`, which moves the bar. It shows only on a terminal, and is gone afterwards.
pub fn with_bar<T>(template: &str, work: impl FnOnce(&ProgressBar) -> T) -> T {
    show(template, |_| {}, work)
}

/// Like [`with_bar`], but the bar moves by itself, and is full after `time`.
pub fn with_clock<T>(template: &str, time: Duration, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let advance = |state: &mut ProgressState| {
        state.set_len(time.as_millis() as u64);
        state.set_pos(state.elapsed().as_millis() as u64);
    };
    show(template, advance, work)
}

fn show<T>(
    template: &str,
    advance: impl Fn(&mut ProgressState) + Sync,
    work: impl FnOnce(&ProgressBar) -> T,
) -> T {
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::hidden().with_style(style);
    if !io::stderr().is_terminal() {
        return work(&bar);
    }
    let redraw = || {
        if bar.is_hidden() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.update(&advance);
        Some(REDRAW)
    };
    let result = with_alarm(PATIENCE, redraw, || work(&bar));
    bar.finish_and_clear();
    result
}

/// Does `work`. If that lasts longer than `wait`, another thread calls `ring`, which may give the
/// time until it is to be called again.
pub fn with_alarm<T>(
    wait: Duration,
    mut ring: impl FnMut() -> Option<Duration> + Send,
    work: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        // Dropping the sender wakes the thread, also when `work` panics.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut next = Some(wait);
            while next.is_some_and(|it| ended.recv_timeout(it) == Err(RecvTimeoutError::Timeout)) {
                next = ring();
            }
        });
        work()
    })
}
