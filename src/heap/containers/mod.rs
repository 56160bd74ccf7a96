//! The standard libraries' types that keep values where their members' types do not say.
//!
//! Each has one entry in [`TABLE`]. `libstdcxx`, `libcxx` and `rust` read a type's offsets from
//! its debug info, and `arrays` and `nodes` hold the walks that the libraries share. A smart
//! pointer needs no entry, since its member is a typed pointer.

mod arrays;
mod go;
mod libcxx;
mod libstdcxx;
mod nodes;
mod rust;

use super::hints::Cases;
use super::process::Memory;
use super::shapes::{Field, Nested};
use crate::heap::graph::{NodeId, TypeGraph};
use crate::model::{Language, names};

type Read = fn(&TypeGraph, NodeId) -> Option<Reading>;

/// Names are without template arguments. The first entry that can read a type is taken.
const TABLE: &[(&str, Read)] = &[
    ("std::vector", libstdcxx::vector),
    (libstdcxx::STRING, libstdcxx::string),
    ("std::basic_string", libstdcxx::shared_string),
    ("std::__cxx11::list", libstdcxx::list),
    ("std::list", libstdcxx::list),
    ("std::forward_list", libstdcxx::forward_list),
    ("std::_Rb_tree", libstdcxx::tree),
    ("std::_Hashtable", libstdcxx::hash_table),
    ("std::deque", libstdcxx::deque),
    ("std::_Sp_counted_ptr_inplace", libstdcxx::shared_block),
    ("std::optional", libstdcxx::optional),
    ("std::variant", libstdcxx::variant),
    ("std::__1::vector", libcxx::vector),
    (libcxx::STRING, libcxx::string),
    ("std::__1::list", libcxx::list),
    ("std::__1::forward_list", libcxx::forward_list),
    ("std::__1::set", libcxx::tree::<1>),
    ("std::__1::multiset", libcxx::tree::<1>),
    ("std::__1::map", libcxx::tree::<2>),
    ("std::__1::multimap", libcxx::tree::<2>),
    ("std::__1::unordered_set", libcxx::hash_table::<1>),
    ("std::__1::unordered_multiset", libcxx::hash_table::<1>),
    ("std::__1::unordered_map", libcxx::hash_table::<2>),
    ("std::__1::unordered_multimap", libcxx::hash_table::<2>),
    ("std::__1::deque", libcxx::deque),
    ("std::__1::__shared_ptr_emplace", libcxx::shared_block),
    ("std::__1::optional", libcxx::optional),
    ("std::__1::variant", libcxx::variant),
    ("alloc::vec::Vec", rust::vec),
    ("alloc::string::String", rust::string),
    ("alloc::collections::vec_deque::VecDeque", rust::vec_deque),
    ("alloc::collections::btree::map::BTreeMap", rust::btree_map),
    ("hashbrown::raw::RawTable", rust::hash_table),
    ("alloc::sync::ArcInner", rust::shared_block),
    ("alloc::rc::RcInner", rust::shared_block),
    ("alloc::rc::RcBox", rust::shared_block),
    ("std::sync::once_lock::OnceLock", rust::lazy),
    ("std::sync::lazy_lock::LazyLock", rust::lazy),
    ("std::sys::thread_local::native::lazy::Storage", rust::lazy),
];

/// How to read a library's type.
pub enum Reading {
    Container(Box<dyn Container>),
    /// It holds one value in place, or none.
    Tagged {
        tag: Field,
        cases: Cases<Option<Nested>>,
    },
    /// It holds a value in place, or else bytes that lead nowhere.
    Wrapper(Nested),
    /// A pointer to `length` elements that something else may own.
    Slice {
        pointer: u64,
        element: NodeId,
        length: Field,
    },
    /// A pointer to a Rust `dyn` value, which follows the two counts if it is shared.
    Dyn {
        pointer: u64,
        vtable: u64,
        is_shared: bool,
    },
    /// A Go interface, whose first word is a type or a table of methods.
    Interface {
        has_table: bool,
    },
}

pub fn reading(types: &TypeGraph, id: NodeId) -> Option<Reading> {
    if !types.is_library(id) {
        return None;
    } else if types.language(id) == Some(Language::Go) {
        return go::reading(types, id);
    }
    let name = template(&types[id].name);
    let mut entries = TABLE.iter().filter(|(known, _)| *known == name);
    entries.find_map(|(_, read)| read(types, id)).or_else(|| rust::wide_pointer(types, id))
}

fn template(name: &str) -> String {
    // The arrow of a Rust function type closes no bracket.
    let name = names::without_arguments(&name.replace("->", ""));
    // Android and libc++'s second ABI rename its namespace, and libstdc++'s debug mode adds one.
    let aliases = [
        ("std::__ndk1::", "std::__1::"),
        ("std::__2::", "std::__1::"),
        ("std::__Cr::", "std::__1::"),
        ("std::__cxx1998::", "std::"),
    ];
    aliases.into_iter().fold(name, |name, (alias, usual)| name.replace(alias, usual))
}

/// The size of a type that the debug info only declares, or zero if that is not known. clang leaves
/// `std::string` to the library's own debug info, which is seldom installed.
pub fn declared_size(name: &str) -> u64 {
    match name.contains("basic_string<").then(|| template(name)).as_deref() {
        Some(libstdcxx::STRING) => 32,
        Some(libcxx::STRING) => 24,
        _ => 0,
    }
}

/// Whether a container's last template argument is an allocator other than the standard one.
pub fn has_own_allocator(types: &TypeGraph, id: NodeId) -> bool {
    let arguments = types.record(id).map_or(&[][..], |record| &record.arguments);
    let is_own = |&argument: &NodeId| {
        let name = names::identifier(&types[argument].name);
        name != "allocator" && name.to_ascii_lowercase().contains("alloc")
    };
    arguments.iter().skip(1).any(is_own)
}

pub trait Container: Send + Sync {
    fn is_empty(&self, memory: &Memory, at: u64) -> bool;

    /// Tells `sink` of each block that the container at `at` owns, and then of the values in it.
    fn visit(&self, memory: &Memory, at: u64, sink: &mut dyn Sink);
}

pub trait Sink {
    /// False if there is no such block, or if it has been seen. That ends a cycle of nodes too.
    fn buffer(&mut self, buffer: &Buffer) -> bool;

    fn values(&mut self, ty: NodeId, first: u64, count: u64);

    /// For a view whose buffer was declined: its values may be a part of a block, or static.
    fn view(&mut self, _: NodeId, _first: u64, _count: u64) {}
}

/// A block that a container owns.
pub struct Buffer<'a> {
    pub start: u64,
    /// What was asked of the allocator.
    pub bytes: u64,
    /// What would be asked without the spare capacity.
    pub needed: u64,
    /// It has room for `slots` values of each of these types.
    pub holds: &'a [Nested],
    pub slots: u64,
    /// For a string: the bytes of its text, which starts at the offset in `holds`.
    pub text_bytes: Option<u64>,
    /// It is a Go slice or string, which may point anywhere.
    pub is_view: bool,
}

impl<'a> Buffer<'a> {
    pub fn element(&self) -> NodeId {
        self.holds.first().map_or(NodeId::VOID, |held| held.ty)
    }

    /// A buffer with no spare capacity.
    pub fn full(start: u64, bytes: u64, holds: &'a [Nested], slots: u64) -> Self {
        Self { start, bytes, needed: bytes, holds, slots, text_bytes: None, is_view: false }
    }

    /// A table of pointers, such as a hash table's buckets.
    fn index(start: u64, pointers: u64) -> Self {
        Self::full(start, pointers.saturating_mul(8), &[], 0)
    }
}

fn container(container: impl Container + 'static) -> Option<Reading> {
    Some(Reading::Container(Box::new(container)))
}

/// One value while `tag` is anything but `none`.
fn present_unless(tag: Field, none: u64, value: Nested) -> Option<Reading> {
    Some(Reading::Tagged { tag, cases: vec![(Some(none), None), (None, Some(value))] })
}

/// One of `alternatives`, by the position that `index` holds.
fn one_of(types: &TypeGraph, index: Nested, offset: u64, alternatives: &[NodeId]) -> Reading {
    let case = |(&ty, position)| (Some(position), Some(Nested { offset, ty }));
    let cases = alternatives.iter().zip(0..).map(case).collect();
    Reading::Tagged { tag: Field::new(index.offset, types.size(index.ty)), cases }
}
