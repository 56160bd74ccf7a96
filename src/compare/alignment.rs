//! Lays two meanings side by side, and pairs the named types in them.

use foldhash::HashMap;

use super::snapshot::Snapshot;
use crate::phrases::some_of;
use crate::schema::{EnumEntry, EnumValue, Meaning, Term, operands};

/// How alike two types must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Rigour {
    /// They are the same type after typedefs.
    Source,
    /// Compiled code cannot tell them apart. Qualifiers do not count, a reference is a pointer,
    /// `void *` stands for any pointer, and an enum for an integer of its size.
    Binary,
}

/// How a type is used by the type or the export that names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Pointer,
    Value,
    Argument,
    Result,
}

/// The old type and the new one that stand in the same place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pair<'a> {
    Records([&'a str; 2], Reach),
    Enums([&'a str; 2]),
}

pub struct Aligner<'a> {
    /// The old side's enums and the new side's, by key.
    enums: [HashMap<&'a str, &'a EnumEntry>; 2],
}

impl<'a> Aligner<'a> {
    pub fn new(sides: [&'a Snapshot; 2]) -> Self {
        Self {
            enums: sides.map(|side| side.enums.iter().map(|entry| (entry.key(), entry)).collect()),
        }
    }

    /// None if a side does not define its enum.
    pub fn enums(&self, [old, new]: [&str; 2]) -> Option<[&'a EnumEntry; 2]> {
        Some([self.enums[0].get(old)?, self.enums[1].get(new)?])
    }

    /// None if the two differ in more than the types that they name.
    pub fn align<'m>(&self, [old, new]: [&'m Meaning; 2], rigour: Rigour) -> Option<Vec<Pair<'m>>> {
        let (mut pairs, mut waiting) = (Vec::new(), vec![(&old.0[..], &new.0[..], Reach::Value)]);
        while let Some((old, new, reach)) = waiting.pop() {
            let [old, new] = [old, new].map(|terms| significant(terms, rigour));
            let inner = match (old.first()?, new.first()?) {
                (Term::Unknown, _) | (_, Term::Unknown) => continue,
                (Term::Record(old), Term::Record(new)) => {
                    pairs.push(Pair::Records([old, new], reach));
                    continue;
                }
                (Term::Enum(old), Term::Enum(new)) => {
                    pairs.push(Pair::Enums([old, new]));
                    continue;
                }
                (old, new)
                    if is_pointer(old)
                        && (old == new || (is_pointer(new) && rigour == Rigour::Binary)) =>
                {
                    Reach::Pointer
                }
                (Term::Function(old), Term::Function(new)) if old == new => Reach::Argument,
                (Term::MemberPointer, Term::MemberPointer) => Reach::Pointer,
                (old, new) if old == new => reach,
                (old, new) if rigour == Rigour::Binary && self.stands_for([old, new], reach) => {
                    continue;
                }
                _ => return None,
            };
            let first = waiting.len();
            waiting.extend(operands(old).zip(operands(new)).map(|(old, new)| (old, new, inner)));
            if let (Term::Function(_), Some(result)) = (&old[0], waiting.get_mut(first)) {
                result.2 = Reach::Result;
            }
        }
        Some(pairs)
    }

    fn stands_for(&self, terms: [&Term; 2], reach: Reach) -> bool {
        let is_either = |test: &dyn Fn(usize, &Term, &str) -> bool| {
            (0..2).any(|side| matches!(terms[1 - side], Term::Builtin(other) if test(side, terms[side], other)))
        };
        is_either(&|side, term, other| match term {
            _ if other == "void" => reach == Reach::Pointer,
            Term::Builtin(name) if name == "char" => {
                other == "int8" || (other == "uint8" && reach == Reach::Pointer)
            }
            Term::Enum(key) => self.enums[side].get(&**key).is_some_and(|entry| {
                let bits = other
                    .trim_start_matches('u')
                    .strip_prefix("int")
                    .and_then(|bits| bits.parse().ok());
                bits == entry.size.checked_mul(8)
            }),
            _ => false,
        })
    }
}

fn is_pointer(term: &Term) -> bool {
    matches!(term, Term::Pointer | Term::Reference | Term::RvalueReference)
}

/// `_Atomic` shows in the layout where it matters, and only DWARF 5 records it.
fn significant(terms: &[Term], rigour: Rigour) -> &[Term] {
    let is_skipped = |term: &&Term| match term {
        Term::Const | Term::Volatile | Term::Atomic => rigour == Rigour::Binary,
        _ => false,
    };
    &terms[terms.iter().take_while(is_skipped).count()..]
}

/// In words, the old values that no longer mean what they did. An enumerator may be added, and one
/// may be renamed.
pub fn renumbering(old: &[EnumValue], new: &[EnumValue]) -> Option<String> {
    let [before, after] = [old, new].map(|values| -> HashMap<&str, &EnumValue> {
        values.iter().map(|one| (&*one.name, one)).collect()
    });
    let number = |one: &EnumValue| one.value.as_ref().map_or("?".to_owned(), ToString::to_string);
    let changed = old.iter().filter_map(|was| match after.get(&*was.name) {
        Some(now) => (now.value != was.value)
            .then(|| format!("{} changed {} → {}", was.name, number(was), number(now))),
        None => {
            let takes_over = |now: &EnumValue| {
                now.value == was.value
                    && before.get(&*now.name).is_none_or(|own| own.value == now.value)
            };
            (!new.iter().any(takes_over)).then(|| format!("{} removed", was.name))
        }
    });
    Some(some_of(changed, 3)).filter(|said| !said.is_empty())
}
