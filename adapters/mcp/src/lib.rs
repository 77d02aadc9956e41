//! MCP servers as Bactrian tools.
