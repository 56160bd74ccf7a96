//! Rust: `repr(C)` says that a struct's layout matters, so every such struct is unproven, and no use
//! of it is read. Literals and patterns name their fields, so only the `declaration` changes.
//! `field_order` finds what the declaration itself does in the order of the fields.
//! Any other Rust type is ordered by rustc, and shrinks only through the boxes that `boxing` writes.

mod boxing;
mod declaration;
mod field_order;

pub use boxing::{Boxed, Boxes, write_boxes};

use super::by_name::{self, ByName};
use super::study::{Obstacle, Study, Wanted};
use super::text::{FileKind, Grammar, Node, Sources};
use field_order::Items;

pub fn study(sources: &Sources, wanted: &[&Wanted]) -> Vec<Result<Study, Obstacle>> {
    let trees = by_name::parse_all(sources, FileKind::Rust, Grammar::Rust);
    let nodes = || trees.iter().flat_map(|tree| tree.root().descendants());
    let structs = ByName::new(nodes().filter(|node| node.is("struct_item")));
    let items = Items::new(nodes());
    let study_one = |wanted: &&Wanted| {
        let read = |item: Node| declaration::read(item, wanted, &sources[item.tree.file].text);
        let (item, mut study) = structs.likeliest(sources, wanted, read)?;
        items.restrict(item, &mut study);
        study.doubt(
            item.place(),
            "its `repr` says that the layout matters, and its uses are not analysed",
        );
        Ok(study)
    };
    wanted.iter().map(study_one).collect()
}
