//! Serves saved plans as MCP tools.
