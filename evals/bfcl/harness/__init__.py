"""Runs the `bactrian` command on the Berkeley Function Calling Leaderboard. docs/audit/bfcl.md gives the method."""
