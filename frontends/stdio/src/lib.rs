//! Serves an agent to a parent process, over standard input and output.
