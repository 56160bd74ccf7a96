//! Rust: `repr(C)` structs. Literals and patterns name their fields, so only the declaration changes.

mod declaration;
mod uses;

use super::by_name;
use super::study::{Obstacle, Study, Wanted};
use super::text::{FileKind, Grammar, Node, Sources};

const TYPE_ITEMS: [&str; 4] = ["struct_item", "enum_item", "union_item", "type_item"];

pub fn study(sources: &Sources, wanted: &[&Wanted]) -> Vec<Result<Study, Obstacle>> {
    let trees = by_name::parse_all(sources, FileKind::Rust, Grammar::Rust);
    let nodes = trees.iter().flat_map(|tree| tree.root().descendants());
    let is_item = |node: &Node| {
        let is_outer_macro = node.is("macro_invocation") && node.enclosing(&["block"]).is_none();
        node.kind().ends_with("_item") || node.is("macro_definition") || is_outer_macro
    };
    let items: Vec<Node> = nodes.filter(is_item).collect();
    let code = uses::Code::new(&items);
    let study_one = |wanted: &&Wanted| {
        let structs = items.iter().copied().filter(|item| item.is("struct_item"));
        let read = |item: Node| declaration::read(item, wanted, &sources[item.tree.file].text);
        let (item, mut study) = by_name::likeliest(sources, wanted, structs, read)?;
        declaration::keep_drop_order(item, &items, &mut study);
        code.read_uses(item, wanted, &mut study);
        Ok(study)
    };
    wanted.iter().map(study_one).collect()
}
