//! A progress bar on a terminal, and a plain line now and then elsewhere.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::output;

const TEMPLATE: &str = "{prefix} {bar:24} {pos}/{len}, {eta} left  {wide_msg}";
const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    /// Work of `total` steps, of which `done` were finished earlier.
    pub fn new(label: impl Into<String>, done: usize, total: usize) -> Self {
        let bar = ProgressBar::new(total as u64)
            .with_style(ProgressStyle::with_template(TEMPLATE).expect("the template is valid"))
            .with_prefix(label.into())
            .with_position(done as u64)
            .with_finish(ProgressFinish::AndClear);
        bar.reset_eta();
        bar.tick();
        Self { bar, last_line: Mutex::new(Instant::now()) }
    }

    /// Counts one more step, from any thread, and shows `status` beside the count.
    pub fn advance(&self, status: &str) {
        self.bar.set_message(status.to_owned());
        self.bar.inc(1);
        if !io::stderr().is_terminal()
            && let Ok(mut last_line) = self.last_line.try_lock()
            && last_line.elapsed() >= PLAIN_LINE_INTERVAL
        {
            *last_line = Instant::now();
            let (bar, total) = (&self.bar, self.bar.length().unwrap_or(0));
            let line = format!(
                "{} {}/{total}, {:#} left  {status}",
                bar.prefix(),
                bar.position(),
                HumanDuration(bar.eta())
            );
            output::note(line.trim_end());
        }
    }
}
