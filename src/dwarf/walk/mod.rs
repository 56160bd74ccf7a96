//! Takes every unit through the three layers in parallel, and keeps one of each type.

mod collect;
mod dedup;
mod dwo;
mod modules;
mod named;
mod stream;
mod worker;

pub use collect::collect;
pub use dwo::load_dwo_files;
pub use modules::collect_modules;
pub use stream::collect_while_inflating;
