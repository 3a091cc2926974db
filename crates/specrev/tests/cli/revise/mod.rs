mod debate;
mod edits;
mod git;
mod hooks;
mod interruption;
mod passes;
mod questions;
