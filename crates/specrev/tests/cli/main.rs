//! Drives the built binary. One test binary keeps builds short.

mod check;
mod critique;
mod eval;
mod example;
mod gate;
mod generate;
mod hora;
mod init;
mod layers;
mod lsp;
mod mcp;
mod models;
mod peer;
mod review;
mod revise;
mod sandbox;
mod script;
mod secrets;
mod shed;
mod stored;
mod trace;
mod tutorial;
