//! What the DWARF reader makes of each compiler's output. `testbins/dwarf` has the sources.

mod identity;
mod languages;
mod rust;
