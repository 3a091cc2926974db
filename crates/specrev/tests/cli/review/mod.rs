mod base;
mod code;
mod dismissals;
mod memory;
mod neighbours;
mod readings;
mod runs;
mod sweep;
