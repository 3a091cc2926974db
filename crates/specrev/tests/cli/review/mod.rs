mod base;
mod memory;
mod readings;
mod runs;
