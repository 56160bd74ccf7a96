//! What the DWARF reader makes of each compiler's output.
