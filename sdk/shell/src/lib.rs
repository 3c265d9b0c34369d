//! Reads a command line into the programs that it would run.
