//! Time at work, over all the processes that have driven a run.

use std::time::{Duration, Instant};

pub(super) struct Clock {
    before: Duration,
    since: Instant,
}

impl Clock {
    pub(super) fn after(seconds: f64) -> Self {
        Self {
            before: Duration::try_from_secs_f64(seconds).unwrap_or_default(),
            since: Instant::now(),
        }
    }

    pub(super) fn read(&self) -> Duration {
        self.before.saturating_add(self.since.elapsed())
    }

    pub(super) fn paused<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.before = self.read();
        let result = wait();
        self.since = Instant::now();
        result
    }
}
