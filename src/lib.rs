mod abi;
mod dwarf;
mod input;
mod model;
