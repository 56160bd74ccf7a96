//! Reduces a type as it is written to what it means, for the gates.

use foldhash::HashMap;
use itertools::Itertools;

use super::named::enum_entry;
use super::scan::Scan;
use crate::model::{
    ArrayKind, Builtin, BuiltinKind, EnumId, Enumeration, Naming, PointerKind, Program, Qualifier,
    RecordId, RecordKind, TypeExpr, TypeId, TypeName, VirtualFunction,
};
use crate::schema::{EnumEntry, Meaning, Term};

/// The enums of a scan, each under a key that no other has.
pub struct Enums {
    pub entries: Vec<EnumEntry>,
    /// For each analysis, the position in `entries` of each of its enums.
    positions: Vec<Vec<usize>>,
}

impl Enums {
    pub fn new(scan: &Scan) -> Self {
        let (mut entries, mut known) = (Vec::new(), HashMap::default());
        let mut position_of = |one: &Enumeration| {
            // A header gives one enum to C and to C++.
            let identity = (one.name.clone(), one.size, one.enumerators.clone());
            *known.entry(identity).or_insert_with(|| {
                entries.push(enum_entry(one));
                entries.len() - 1
            })
        };
        let programs = scan.analyses.iter().map(|analysis| &analysis.verified.program);
        let positions =
            programs.map(|program| program.enums.iter().map(&mut position_of).collect());
        let positions = positions.collect();
        give_ids(&mut entries);
        Self { entries, positions }
    }

    pub fn meanings<'a>(&'a self, scan: &'a Scan, analysis: usize) -> Meanings<'a> {
        let program = &scan.analyses[analysis].verified.program;
        Meanings { program, enums: &self.entries, positions: &self.positions[analysis] }
    }
}

/// An enum with no name, or with another's, goes by its first enumerator.
fn give_ids(entries: &mut [EnumEntry]) {
    let counts = entries.iter().counts_by(|entry| entry.name.clone());
    let mut taken: HashMap<String, usize> = HashMap::default();
    for entry in entries.iter_mut().filter(|entry| entry.name.is_empty() || counts[&entry.name] > 1)
    {
        let id =
            format!("{}({})", entry.name, entry.values.first().map_or("", |first| &first.name));
        let repeats = taken.entry(id.clone()).or_default();
        *repeats += 1;
        entry.id = Some(if *repeats == 1 { id } else { format!("{id} {repeats}") });
    }
}

#[derive(Clone, Copy)]
pub struct Meanings<'a> {
    program: &'a Program,
    enums: &'a [EnumEntry],
    positions: &'a [usize],
}

impl Meanings<'_> {
    pub fn of(self, ty: &TypeExpr) -> Meaning {
        let mut terms = Vec::new();
        self.add(ty, true, &mut terms);
        Meaning(terms)
    }

    pub fn of_function(self, function: &VirtualFunction) -> Meaning {
        let mut terms = Vec::from_iter(function.is_const.then_some(Term::Const));
        self.add(&function.ty, true, &mut terms);
        Meaning(terms)
    }

    pub fn enum_key(self, id: EnumId) -> String {
        self.enums[self.positions[id.0 as usize]].key().to_owned()
    }

    /// What a meaning calls a record. One that nothing names goes by its first member.
    pub fn record_key(self, id: RecordId) -> String {
        let record = &self.program[id];
        match record.members.first().filter(|_| record.naming == Naming::Unnamed) {
            Some(first) => format!("{}({})", record.name, first.name),
            None => record.name.clone(),
        }
    }

    /// The qualifiers of a parameter or a result are no part of a function's type, and so
    /// `keeps_qualifiers` is false for those.
    fn add(self, ty: &TypeExpr, mut keeps_qualifiers: bool, terms: &mut Vec<Term>) {
        // Compilers write qualifiers in any order, and on an array as well as on its element.
        let mut qualifiers = Vec::new();
        for layer in ty.layers() {
            let term = match layer {
                TypeExpr::Typedef(_) => continue,
                TypeExpr::Qualified(qualifier, _) => {
                    qualifiers.extend(keeps_qualifiers.then_some(*qualifier));
                    continue;
                }
                TypeExpr::Array { kind: ArrayKind::C | ArrayKind::Rust, length, .. } => {
                    terms.push(Term::Array(length.filter(|&length| length > 0)));
                    continue;
                }
                TypeExpr::Array { length, .. } => Term::Vector(length.unwrap_or(0)),
                TypeExpr::Void => Term::Builtin("void".to_owned()),
                TypeExpr::Ellipsis => Term::Builtin("...".to_owned()),
                TypeExpr::Unknown => Term::Unknown,
                TypeExpr::Builtin(builtin) => Term::Builtin(builtin_name(builtin)),
                TypeExpr::Named(name) => self.named(name),
                TypeExpr::Pointer(PointerKind::Reference, _) => Term::Reference,
                TypeExpr::Pointer(PointerKind::RvalueReference, _) => Term::RvalueReference,
                TypeExpr::Pointer(..) => Term::Pointer,
                TypeExpr::MemberPointer { .. } => Term::MemberPointer,
                TypeExpr::Function { parameters, .. } => Term::Function(real(parameters).len()),
            };
            let order = [
                (Qualifier::Const, Term::Const),
                (Qualifier::Volatile, Term::Volatile),
                (Qualifier::Atomic, Term::Atomic),
            ];
            let present = order.into_iter().filter(|(one, _)| qualifiers.contains(one));
            terms.extend(present.map(|(_, term)| term));
            terms.push(term);
            qualifiers.clear();
            keeps_qualifiers = true;
            match layer {
                TypeExpr::Array { element, .. } => self.add(element, true, terms),
                TypeExpr::MemberPointer { class, member } => {
                    [class, member].into_iter().for_each(|part| self.add(part, true, terms));
                }
                TypeExpr::Function { result, parameters } => {
                    self.add(result, false, terms);
                    real(parameters).iter().for_each(|parameter| self.add(parameter, false, terms));
                }
                _ => {}
            }
        }
    }

    fn named(self, name: &TypeName) -> Term {
        match name.id() {
            Some(TypeId::Record(id)) => Term::Record(self.record_key(id)),
            Some(TypeId::Enum(id)) => Term::Enum(self.enum_key(id)),
            _ if name.kind == Some(RecordKind::Enum) => Term::Enum(name.text.to_string()),
            _ => Term::Record(name.text.to_string()),
        }
    }
}

/// C writes `(void)` where C++ writes `()`.
fn real(parameters: &[TypeExpr]) -> &[TypeExpr] {
    if let [TypeExpr::Void] = parameters { &[] } else { parameters }
}

/// `long` and `long long` of one width are one type here, since `int64_t` is either. Plain `char`
/// is its own, since its sign follows the target.
fn builtin_name(&Builtin { ref name, kind, size }: &Builtin) -> String {
    let family = match kind {
        BuiltinKind::Bool if size == 1 => return "bool".to_owned(),
        _ if size == 1 && &**name == "char" => return "char".to_owned(),
        BuiltinKind::Bool => "bool",
        BuiltinKind::Signed => "int",
        BuiltinKind::Unsigned => "uint",
        BuiltinKind::Other if name.contains("nullptr") => return "nullptr".to_owned(),
        BuiltinKind::Other if name.to_lowercase().contains("complex") => "complex",
        BuiltinKind::Other if size > 8 && name.contains("long") => return "long double".to_owned(),
        BuiltinKind::Other => "float",
    };
    format!("{family}{}", u64::from(size) * 8)
}
