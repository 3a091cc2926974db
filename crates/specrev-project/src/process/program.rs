//! Finds a program as a shell would, and gives it the environment that the user has.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

static EMPTY_STAND_INS: OnceLock<Vec<&'static str>> = OnceLock::new();

/// On Windows, `Command::new` finds only `.exe` files, and npm installs programs as `.cmd` files.
pub fn command(program: &str) -> Command {
    if cfg!(windows)
        && let (Some(path), Ok(endings)) = (env::var_os("PATH"), env::var("PATHEXT"))
        && let Some(found) = find_with_ending(program, &path, &endings)
    {
        return Command::new(found);
    }
    Command::new(program)
}

fn find_with_ending(program: &str, path: &OsStr, endings: &str) -> Option<PathBuf> {
    // These are the kinds of file that can be started without naming an interpreter.
    const RUNNABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];
    let endings = endings.to_lowercase();
    let endings: Vec<&str> =
        endings.split(';').filter(|ending| RUNNABLE.contains(ending)).collect();
    // A relative entry would lead into the project.
    env::split_paths(path).filter(|folder| folder.is_absolute()).find_map(|folder| {
        let mut files = endings.iter().map(|ending| folder.join(format!("{program}{ending}")));
        files.find(|file| file.is_file())
    })
}

/// Keeps those of these variables that are empty from the programs that [`run`](super::run) starts.
/// An agent that is told to pass on a variable which is not set may pass it empty, and a test
/// suite would take that for a value.
pub fn treat_empty_as_unset(mut variables: Vec<&'static str>) {
    variables.retain(|name| env::var_os(name).is_some_and(|value| value.is_empty()));
    let _ = EMPTY_STAND_INS.set(variables);
}

pub(super) fn remove_empty_stand_ins(command: &mut Command) {
    for name in EMPTY_STAND_INS.get().into_iter().flatten() {
        command.env_remove(name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_shim_that_npm_installs_on_windows() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [first, second] = folders.each_ref().map(|folder| folder.path());
        for file in ["codex", "codex.js", "codex.cmd"] {
            std::fs::write(first.join(file), "").unwrap();
        }
        std::fs::write(second.join("codex.exe"), "").unwrap();
        let path = env::join_paths([first, second]).unwrap();
        let find = |program| find_with_ending(program, &path, ".JS;.COM;.EXE;.BAT;.CMD");
        assert_eq!((find("codex"), find("claude")), (Some(first.join("codex.cmd")), None));
    }
}
