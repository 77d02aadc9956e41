"""Does everyday tasks with the `bactrian` command and with an ordinary loop. docs/audit/daily.md gives the method."""
