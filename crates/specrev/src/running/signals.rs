//! Ctrl-C, for commands that start other programs or write files.

use specrev_project::process::interrupt;

/// The first Ctrl-C lets the command end its child processes and report; a second exits at once.
pub(crate) fn stop_gracefully() {
    stop_gracefully_and(|| ());
}

/// As [`stop_gracefully`], for a server, which must also be told to stop listening.
pub(crate) fn stop_gracefully_and(on_signal: fn()) {
    const KILLED_BY_INTERRUPT: i32 = 130;
    let mut was_pressed = false;
    // If no handler can be set, Ctrl-C still ends the program, and the journal loses nothing.
    let _ = ctrlc::set_handler(move || {
        interrupt::request();
        if was_pressed {
            std::process::exit(KILLED_BY_INTERRUPT);
        }
        was_pressed = true;
        on_signal();
    });
}
