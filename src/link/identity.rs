//! Decides what makes two records one type: the name, the layout, the members' types, the POD
//! status, the virtual functions, and the flags that bear on layout.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;

use super::node::{Edge, Node};
use crate::model::{
    Compiler, Element, Language, Naming, Qualifier, Record, ScalarKind, Source, Specials, TypeExpr,
    names,
};

/// Whether gcc and another compiler both described C or C++ types. They spell names differently,
/// and only gcc records `= default` and an inherited alignment.
pub fn is_mixed(nodes: &[Node]) -> bool {
    let is_from_gcc = |node: &Node| {
        let dialect = node.record.declaration.dialect;
        matches!(dialect.language, Language::C | Language::Cpp).then(|| dialect.is_gcc())
    };
    let first = nodes.iter().find_map(is_from_gcc);
    nodes.par_iter().filter_map(is_from_gcc).any(|other| Some(other) != first)
}

/// Sets each node's `identity`.
pub fn assign(nodes: &mut [Node], is_mixed: bool) {
    let mut is_held = vec![false; nodes.len()];
    for edge in nodes.iter().flat_map(|node| &node.edges) {
        if let Edge::To(held) = edge {
            is_held[*held as usize] = true;
        }
    }
    let parts = |(node, &is_held): (&Node, &bool)| {
        (shape(node, is_held, is_mixed), pod_evidence(&node.record, is_mixed))
    };
    let parts: Vec<(u64, Option<PodEvidence>)> =
        nodes.par_iter().zip(&is_held).map(parts).collect();
    // A header may give a struct its constructors only in C++. The C++ class and the C struct are
    // still one type.
    let mut in_cpp: HashMap<u64, Option<PodEvidence>> = HashMap::default();
    in_cpp.extend(parts.iter().copied().filter(|(_, evidence)| evidence.is_none()));
    for (shape, evidence) in parts.iter().filter(|(_, evidence)| evidence.is_some()) {
        if let Some(least) = in_cpp.get_mut(shape) {
            *least = least.iter().chain(evidence).min().copied();
        }
    }
    for (node, (shape, evidence)) in nodes.iter_mut().zip(parts) {
        node.identity =
            FixedState::default().hash_one((shape, evidence.or_else(|| in_cpp[&shape])));
    }
}

/// What a C++ class declares that decides whether its tail padding is reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum PodEvidence {
    Nothing,
    /// Whether that is POD depends on the standard.
    OnlyDefaulted {
        is_cpp20: bool,
    },
    NonPod,
}

fn pod_evidence(record: &Record, is_mixed: bool) -> Option<PodEvidence> {
    let (declaration, specials) = (&record.declaration, record.declaration.specials);
    let user_provided = Specials::USER_CTOR | Specials::USER_DTOR | Specials::USER_COPY_ASSIGN;
    let data = Specials::NON_PUBLIC_DATA | Specials::REFERENCE_MEMBER;
    declaration.dialect.is_cpp().then(|| {
        if specials.any(user_provided | data)
            || !record.bases.is_empty()
            || record.observed.vptr.is_some()
        {
            PodEvidence::NonPod
        } else if specials == Specials::NONE {
            PodEvidence::Nothing
        } else if is_mixed {
            PodEvidence::NonPod
        } else {
            let has_constructor = specials.any(Specials::DEFAULTED_CTOR);
            PodEvidence::OnlyDefaulted {
                is_cpp20: has_constructor && declaration.dialect.standard >= 2020,
            }
        }
    })
}

fn shape(node: &Node, is_held: bool, is_mixed: bool) -> u64 {
    let record = &node.record;
    let (declaration, observed) = (&record.declaration, &record.observed);
    let state = &mut FixedState::default().build_hasher();
    hash_name(record, is_mixed, state);
    // Only its folder tells an unnamed type from its like in another file of the same name. A type
    // that another holds goes without, since units may reach its header by different paths.
    if record.naming == Naming::Unnamed && !is_held {
        record.source.as_ref().map(Source::path).hash(state);
    }
    (declaration.is_union, observed.size, observed.vptr, observed.vbptr).hash(state);
    (&observed.member_bits, &observed.base_bytes, &record.variants, node.member_types).hash(state);
    // One instance of a template can say `size_t` in one unit, and `unsigned long` in another.
    let is_instance = record.name.contains('<');
    for element in declaration.elements() {
        hash_element(element, is_instance || is_mixed, state);
    }
    for (field, member) in declaration.fields.iter().zip(&record.members) {
        (&member.name, field.ty.extent.count(), field.bit_width).hash(state);
        if !is_mixed {
            (field.align, field.ty.align).hash(state);
        }
    }
    // An implicit destructor shows only in the units that use it.
    for function in record.virtual_functions.iter().filter(|function| !function.is_destructor()) {
        (&function.name, function.slot).hash(state);
        if !is_mixed {
            function.signature.hash(state);
        }
    }
    let inherits =
        !node.edges.is_empty() || declaration.fields.iter().any(|field| field.align.is_some());
    if !is_mixed || !inherits {
        declaration.align.hash(state);
    }
    let dialect = declaration.dialect;
    (dialect.packs_all, dialect.default_pack, dialect.aligns_double).hash(state);
    state.finish()
}

fn hash_name(record: &Record, is_mixed: bool, state: &mut impl Hasher) {
    if is_mixed {
        names::canonical(&record.name).hash(state);
    } else {
        record.name.hash(state);
    }
    if record.naming != Naming::Named && record.closure.is_none() {
        let place = record
            .source
            .as_ref()
            .map(|source| (source.file.rsplit(['/', '\\']).next(), source.line));
        place.hash(state);
    }
    // A header gives one type to C and to C++; a Rust twin is another declaration.
    let language = record.language();
    if language == Language::Cpp { Language::C } else { language }.hash(state);
}

fn hash_element(element: Element, by_size_alone: bool, state: &mut impl Hasher) {
    match element {
        Element::Record(_) => 0u8.hash(state),
        Element::Scalar(scalar) | Element::Complex(scalar) => {
            scalar.size.hash(state);
            // A unit that only declares a class does not know the shape of its member pointers.
            let is_member_pointer = matches!(
                scalar.kind,
                ScalarKind::DataMemberPointer(_) | ScalarKind::FunctionMemberPointer(_)
            );
            if !by_size_alone && !is_member_pointer {
                scalar.kind.hash(state);
            }
        }
        other => other.hash(state),
    }
}

/// A hash of the types of the members and the virtual functions. It is the same however a unit spells
/// them: with or without typedefs, in C or in C++, by gcc or by clang.
pub fn member_types(record: &Record) -> u64 {
    let mut state = TypeHasher {
        state: FixedState::default().build_hasher(),
        has_whole_names: record.declaration.dialect.compiler == Compiler::Msvc,
    };
    // In Rust and Go, a record's name settles its members' types.
    if !matches!(record.language(), Language::Rust | Language::Go) {
        let functions = record.virtual_functions.iter().filter(|one| !one.is_destructor());
        let members = record.members.iter().map(|member| &member.ty);
        members.chain(functions.map(|one| &one.ty)).for_each(|ty| hash_type(ty, false, &mut state));
    }
    state.state.finish()
}

struct TypeHasher<H> {
    state: H,
    /// A PDB writes a name in full wherever it is used. Its lambdas are numbered within their
    /// function, so that only the scope tells two of them apart.
    has_whole_names: bool,
}

fn hash_type(ty: &TypeExpr, is_parameter: bool, hasher: &mut TypeHasher<impl Hasher>) {
    // Compilers write qualifiers in any order, and gcc repeats an element's qualifiers on its array.
    // A parameter's own qualifiers are no part of the function's type.
    let (mut qualifiers, mut counts_qualifiers, mut typedef) = (0u8, !is_parameter, "");
    for layer in ty.layers() {
        let state = &mut hasher.state;
        match layer {
            TypeExpr::Qualified(Qualifier::Restrict, _) => continue,
            TypeExpr::Qualified(qualifier, _) => {
                qualifiers |= u8::from(counts_qualifiers) << *qualifier as u8;
                continue;
            }
            TypeExpr::Typedef(named) => {
                typedef = &named.0.text;
                continue;
            }
            TypeExpr::Array { .. } => {
                state.write_u8(u8::MAX);
                continue;
            }
            TypeExpr::Named(name) if hasher.has_whole_names => name.text.hash(state),
            // A type with no name goes by its typedef's. gcc leaves default arguments out of the
            // name of a template that is only declared, so only the identifier counts.
            TypeExpr::Named(name) => match names::identifier(&name.text) {
                made_up if made_up.starts_with('(') => names::identifier(typedef).hash(state),
                identifier => identifier.hash(state),
            },
            // What is a character type in C++ is a typedef of an integer in C.
            TypeExpr::Builtin(builtin) => (builtin.kind, builtin.size).hash(state),
            TypeExpr::Pointer(kind, _) => kind.hash(state),
            TypeExpr::MemberPointer { member, .. } => hash_type(member, false, hasher),
            TypeExpr::Function { result, parameters } => {
                // C writes `(void)` where C++ writes `()`.
                let is_real = |ty: &&TypeExpr| !matches!(ty, TypeExpr::Void | TypeExpr::Ellipsis);
                parameters.iter().filter(is_real).for_each(|one| hash_type(one, true, hasher));
                hash_type(result, false, hasher);
            }
            TypeExpr::Void | TypeExpr::Unknown | TypeExpr::Ellipsis => {}
        }
        (std::mem::discriminant(layer), qualifiers).hash(&mut hasher.state);
        (qualifiers, counts_qualifiers, typedef) = (0, true, "");
    }
}
