//! What a struct's derives, attribute macros and drop glue do in the order of its fields.

use foldhash::HashSet;

use super::declaration::{attributes, derives, fields};
use crate::patch::by_name::ByName;
use crate::patch::study::{Cause, Rule, Study};
use crate::patch::text::Node;

/// The attributes that are no macro, and so cannot read the fields.
const INERT_ATTRIBUTES: [&str; 13] = [
    "derive",
    "repr",
    "allow",
    "expect",
    "warn",
    "deny",
    "doc",
    "cfg",
    "cfg_attr",
    "must_use",
    "non_exhaustive",
    "deprecated",
    "rustfmt",
];
/// Standard types that run no code of their arguments when they are dropped.
const NEVER_DROPPED: [&str; 2] = ["ManuallyDrop", "MaybeUninit"];
/// Standard types that run no code of the program's, whatever their arguments are.
const INERT: [&str; 7] =
    ["PhantomData", "NonNull", "Duration", "Instant", "AtomicPtr", "String", "PathBuf"];
/// Standard types that hand each operation on to their arguments, and do nothing else.
const TRANSPARENT: [&str; 9] =
    ["Option", "Result", "Box", "Vec", "Cell", "RefCell", "UnsafeCell", "Range", "NonZero"];
const C_NUMBERS: &str =
    "char schar uchar short ushort int uint long ulong longlong ulonglong float double";
const INTEGERS: &str = "Bool U8 U16 U32 U64 U128 Usize I8 I16 I32 I64 I128 Isize";
/// Types are followed this deep. What lies below may do anything.
const MOST_DEPTH: usize = 16;

/// Something that is done to each field in turn. Its order shows only if several fields run code for it.
#[derive(Clone, Copy, PartialEq)]
enum Operation<'a> {
    Drop,
    Derived(&'a str),
}

/// The types that the sources declare.
pub struct Items<'a> {
    types: ByName<'a>,
    with_drop: HashSet<&'a str>,
}

impl<'a> Items<'a> {
    pub fn new(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let kinds = ["struct_item", "enum_item", "union_item", "type_item", "impl_item"];
        let (impls, types): (Vec<Node>, Vec<Node>) =
            nodes.filter(|node| node.is_any(&kinds)).partition(|node| node.is("impl_item"));
        let drops = impls.iter().filter(|item| item.field("trait").map(last_name) == Some("Drop"));
        let with_drop = drops.filter_map(|item| item.field("type").map(last_name)).collect();
        Self { types: ByName::new(types.into_iter()), with_drop }
    }

    pub fn restrict(&self, item: Node<'a>, study: &mut Study) {
        self.keep_in_order(item, Operation::Drop, Cause::Lifetimes, study);
        for derive in derives(item) {
            match derive.text() {
                "Copy" | "Eq" => {}
                name @ ("Clone" | "Default" | "PartialEq") => {
                    self.keep_in_order(item, Operation::Derived(name), Cause::SideEffects, study);
                }
                "PartialOrd" | "Ord" => {
                    study.restrict(Rule::Frozen, Cause::Comparison.at(derive.place()))
                }
                name => {
                    let obstacle = Cause::FieldsInOrder.at(derive.place());
                    study.restrict(Rule::Frozen, obstacle.citing(format!("it derives `{name}`")));
                }
            }
        }
        if let Some(attribute) = attributes(item).into_iter().find(|&own| is_macro_attribute(own)) {
            study.restrict(Rule::Frozen, Cause::FieldsInOrder.at(attribute.place()));
        }
    }

    pub fn may_run_code_when_dropped(&self, ty: Node<'a>) -> bool {
        self.runs_code(ty, Operation::Drop, &mut Vec::new())
    }

    fn keep_in_order(&self, item: Node<'a>, operation: Operation, cause: Cause, study: &mut Study) {
        let runs_code = |(_, field): &(usize, Node<'a>)| {
            field.field("type").is_none_or(|ty| self.runs_code(ty, operation, &mut Vec::new()))
        };
        let active: Vec<(usize, Node)> = fields(item).enumerate().filter(runs_code).collect();
        for pair in active.windows(2) {
            study.restrict(Rule::InOrder(pair[0].0, pair[1].0), cause.at(pair[1].1.place()));
        }
    }

    /// A type that is not known to be plain is taken to run code. `outer` holds the types around it.
    fn runs_code(&self, ty: Node<'a>, operation: Operation, outer: &mut Vec<Node<'a>>) -> bool {
        if outer.len() > MOST_DEPTH || outer.contains(&ty) {
            return true;
        }
        outer.push(ty);
        let parts = self.parts(ty, operation);
        let runs_code = parts.is_none_or(|parts| {
            parts.into_iter().any(|part| self.runs_code(part, operation, outer))
        });
        outer.pop();
        runs_code
    }

    /// The types that `ty` hands the operation on to. None if it may run code of its own.
    fn parts(&self, ty: Node<'a>, operation: Operation) -> Option<Vec<Node<'a>>> {
        let name = last_name(ty);
        let arguments = || ty.field("type_arguments").into_iter().flat_map(Node::children);
        let is_by_address = matches!(operation, Operation::Drop | Operation::Derived("Clone"));
        match (ty.kind(), self.types.get(name)) {
            ("primitive_type" | "pointer_type" | "function_type" | "unit_type" | "lifetime", _) => {
                Some(Vec::new())
            }
            ("reference_type", _) => Some(ty.fields("type").filter(|_| !is_by_address).collect()),
            ("array_type", _) => Some(vec![ty.field("element")?]),
            ("tuple_type", _) => Some(ty.children().collect()),
            (_, []) if INERT.contains(&name) || is_number(name) => Some(Vec::new()),
            (_, []) if NEVER_DROPPED.contains(&name) && operation == Operation::Drop => {
                Some(Vec::new())
            }
            (_, []) => TRANSPARENT.contains(&name).then(|| arguments().collect()),
            (_, declarations) => {
                let mut parts: Vec<Node> = arguments().collect();
                for &item in declarations {
                    let has =
                        |wanted: &str| derives(item).iter().any(|derive| derive.text() == wanted);
                    match operation {
                        Operation::Drop if self.with_drop.contains(name) => return None,
                        Operation::Drop if has("Copy") => {}
                        Operation::Derived(wanted) if !item.is("type_item") && !has(wanted) => {
                            return None;
                        }
                        _ => parts.extend(item.descendants().filter(is_held_type)),
                    }
                }
                Some(parts)
            }
        }
    }
}

pub fn is_macro_attribute(attribute: Node) -> bool {
    attribute.words().next().is_some_and(|name| !INERT_ATTRIBUTES.contains(&name))
}

fn is_held_type(part: &Node) -> bool {
    let owners = ["field_declaration", "ordered_field_declaration_list", "type_item"];
    part.role() == "type" && part.parent().is_some_and(|owner| owner.is_any(&owners))
}

/// Whether it is one of the standard library's C, atomic or non-zero numbers.
fn is_number(name: &str) -> bool {
    [("c_", C_NUMBERS), ("Atomic", INTEGERS), ("NonZero", INTEGERS)].iter().any(
        |(prefix, rests)| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rests.split(' ').any(|known| known == rest))
        },
    )
}

/// `C` for `a::b::C<D>`.
pub fn last_name(ty: Node<'_>) -> &str {
    let bare = if ty.is("generic_type") { ty.field("type").unwrap_or(ty) } else { ty };
    bare.field("name").unwrap_or(bare).text()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patch::by_name::parse_all;
    use crate::patch::text::{FileKind, Grammar, Sources};

    const TYPES: &str = "
        #[derive(Default)] struct Plain(u8);
        struct ByHand(u8);
        struct Guard; impl Drop for Guard { fn drop(&mut self) {} }
        enum Holder { Empty, Full { guard: Guard } }
        type Alias = [Guard; 2];";

    #[test]
    fn a_field_runs_code_unless_its_type_is_known_to_be_plain() {
        for (ty, expected) in [
            ("(u8, *mut Guard, std::ffi::c_int, AtomicU64)", [false, false]),
            ("Option<Plain>", [false, false]),
            ("ByHand", [false, true]),
            ("ManuallyDrop<Guard>", [false, true]),
            ("Holder", [true, true]),
            ("Alias", [true, true]),
            ("other::Unread", [true, true]),
        ] {
            let (folder, text) =
                (tempfile::tempdir().unwrap(), format!("struct S {{ f: {ty} }}{TYPES}"));
            std::fs::write(folder.path().join("a.rs"), text).unwrap();
            let sources = Sources::read(folder.path()).unwrap();
            let trees = parse_all(&sources, FileKind::Rust, Grammar::Rust);
            let items = Items::new(trees[0].root().descendants());
            let field = fields(items.types.get("S")[0]).next().unwrap().field("type").unwrap();
            let found = [Operation::Drop, Operation::Derived("Default")]
                .map(|operation| items.runs_code(field, operation, &mut Vec::new()));
            assert_eq!(found, expected, "{ty}");
        }
    }
}
