//! The servers that other programs talk to: LSP for editors, and MCP for coding agents.

mod jsonrpc;
pub(crate) mod lsp;
pub(crate) mod mcp;
