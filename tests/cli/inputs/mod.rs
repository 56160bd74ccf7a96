//! Containers, debug files, compile databases and damaged input.
