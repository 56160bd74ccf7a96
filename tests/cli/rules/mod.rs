//! The rules of each target and compiler.
