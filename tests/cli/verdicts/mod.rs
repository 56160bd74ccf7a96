//! Verdicts, and the assumptions that they rest on.
