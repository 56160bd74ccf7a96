//! Finds wasted bytes in struct and class layouts, from a binary's DWARF, PDB or BTF.
//!
//! [`open`] reads a binary's types, and [`lay_out`] asks the rule engine about a C struct. The
//! `padscan` command does much more, and its JSON is as stable as this library.
//!
//! ```
//! # fn main() -> Result<(), padscan::Error> {
//! let binary = padscan::open("testbins/prebuilt/shop-gcc.so")?;
//! for ty in binary.types().filter(|ty| !ty.is_system()) {
//!     if let Some(size) = ty.advised_size() {
//!         println!("{}: {} -> {size} bytes", ty.name(), ty.size());
//!     }
//! }
//! let found = binary.types().find(|ty| ty.name() == "shop::Crate").unwrap();
//! assert_eq!((found.size(), found.advised_size()), (40, Some(32)));
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

// In the order in which data flows: a module uses only those in the groups above its own.
mod model;
mod schema;

mod abi;

mod input;

mod cache;
mod compiler;

mod btf;
mod dwarf;
mod pdb;

mod link;

mod load;

mod verify;

mod explain;

mod advice;

mod header;
mod heap;
mod phrases;
mod predict;

mod query;

mod patch;

mod compare;

mod conform;

mod report;

mod api;
mod cli;

#[cfg(any(test, fuzzing))]
mod testing;

pub use api::{Binary, Error, Layout, Scalar, Type, lay_out, open};
#[cfg(fuzzing)]
pub use testing::fuzz;
#[doc(hidden)]
pub use {cli::run_command_line, input::CheckedAllocator};
