//! `--budget`: the time after which an assistant stops, and answers with what it has.

use std::time::{Duration, Instant};

use super::options::seconds;
use super::{output, progress};
use crate::prover::solver::Cancel;
use crate::report::OutOfTime;

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct BudgetArgs {
    /// Stop after this time, and show what is known by then
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub budget: Duration,
}

impl BudgetArgs {
    /// When a search that begins now should stop, to leave time to prove what it has found.
    pub fn end_of_search(&self) -> Option<Instant> {
        Instant::now().checked_add(self.budget.mul_f64(0.7))
    }

    /// Does `work` under a progress bar labelled `activity`, and sets `cancel`, which is usually
    /// an engine's, when the time is up. From then on that engine answers nothing, so `work` must
    /// conclude nothing from a model that is not found, and must end its own long loops.
    pub fn spend<T>(
        &self,
        activity: &str,
        cancel: &Cancel,
        work: impl FnOnce() -> T,
    ) -> (T, Option<OutOfTime>) {
        self.spend_remarking(activity, cancel, |_| work())
    }

    /// Like [`BudgetArgs::spend`], but `work` gets a way to print a line above the bar.
    pub fn spend_remarking<T>(
        &self,
        activity: &str,
        cancel: &Cancel,
        work: impl FnOnce(&dyn Fn(&str)) -> T,
    ) -> (T, Option<OutOfTime>) {
        let template = format!("{activity} {{wide_bar}} {{elapsed}}");
        let stop = || {
            cancel.cancel();
            None
        };
        let shown = || {
            progress::with_clock(&template, self.budget, |bar| {
                work(&|line| bar.suspend(|| output::remark(line)))
            })
        };
        let result = progress::with_alarm(self.budget, stop, shown);
        (result, cancel.is_cancelled().then_some(OutOfTime(self.budget)))
    }
}
