//! Ctrl-C. The front end owns the signal; whatever waits in the engine watches this flag.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// How often a wait looks at the flag.
pub const POLL: Duration = Duration::from_millis(20);

/// Asks all work to stop.
pub fn request() {
    REQUESTED.store(true, Ordering::SeqCst);
}

/// For a server, once the work that was asked to stop has stopped.
pub fn clear() {
    REQUESTED.store(false, Ordering::SeqCst);
}

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::SeqCst)
}

/// Sleeps, unless interrupted.
pub fn sleep(duration: Duration) {
    let started = Instant::now();
    while !is_requested() && started.elapsed() < duration {
        std::thread::sleep(POLL.min(duration));
    }
}
