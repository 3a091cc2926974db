//! Where a journal's lines go: to memory, or to its file, each synced before it counts.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use specrev_project::Failure;
use specrev_project::store::state::Lock;

#[derive(Debug)]
pub(super) enum Sink {
    Memory(Vec<u8>),
    Disk { file: File, length: u64, _turn: Lock },
}

impl Sink {
    pub(super) fn open(path: &Path, length: u64, turn: Lock) -> Result<Self, Failure> {
        let opened = File::options().write(true).open(path);
        let file = opened.map_err(|error| Failure::io("write", path, &error))?;
        Ok(Self::Disk { file, length, _turn: turn })
    }

    pub(super) fn append(&mut self, line: &[u8]) -> io::Result<()> {
        match self {
            Self::Memory(written) => written.extend(line),
            Self::Disk { file, length, .. } => {
                // Drops whatever part of a line a crash or a full disk left behind.
                file.set_len(*length)?;
                io::Seek::seek(file, io::SeekFrom::Start(*length))?;
                file.write_all(line)?;
                file.sync_data()?;
                *length += line.len() as u64;
            }
        }
        Ok(())
    }
}
