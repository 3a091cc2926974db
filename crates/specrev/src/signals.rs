//! Ctrl-C, for commands that start other programs or write files.

use specrev_project::process::interrupt;

/// The first Ctrl-C lets the engine end its children and report; a second exits at once.
pub(crate) fn stop_gracefully() {
    stop_gracefully_and(|| ());
}

/// As [`stop_gracefully`], for a server, which must also be told to stop listening.
pub(crate) fn stop_gracefully_and(tell: fn()) {
    const KILLED_BY_INTERRUPT: i32 = 130;
    // Without a handler the default still ends the program, and the journal loses nothing.
    let mut was_pressed = false;
    let _ = ctrlc::set_handler(move || {
        interrupt::request();
        if std::mem::replace(&mut was_pressed, true) {
            std::process::exit(KILLED_BY_INTERRUPT);
        }
        tell();
    });
}
