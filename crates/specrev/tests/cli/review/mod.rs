mod base;
mod dismissals;
mod memory;
mod readings;
mod runs;
