//! Reads `--what-if TYPE.MEMBER=NEW`, and finds the member and the new type that it names.

use std::collections::BTreeMap;
use std::str::FromStr;

use itertools::Itertools;

use super::lookup::Names;
use super::scan::{Scan, TypeRef};
use crate::abi::{self, Target};
use crate::advice::{Advisor, Edit};
use crate::model::{Element, Extent, Field, Language, RecordId, ScalarKind, Type, names};

const FORMS: &str = "Write a scalar (uint32_t), a pointer (T*), a type of the program, an array \
                     (char[16]), a bit-field (:3), or `gone`. For Rust, write u32, Box<T>, \
                     Option<&str> or [u8; 16].";

#[derive(Clone, Debug)]
pub struct WhatIf {
    pub owner: String,
    pub member: String,
    /// What the member becomes, as it was typed.
    pub new: String,
}

impl FromStr for WhatIf {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').and_then(|(path, new)| {
            let (owner, member) = path.rsplit_once('.').or_else(|| path.rsplit_once("::"))?;
            Some([owner, member, new].map(|part| part.trim().to_owned()))
        });
        let filled = parts.filter(|parts| parts.iter().all(|part| !part.is_empty()));
        let form = "write TYPE.MEMBER=NEW, such as Node.id=uint32_t or Node.cache=gone";
        let [owner, member, new] = filled.ok_or(form)?;
        Ok(Self { owner, member, new })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("--what-if {}.{}={}: {cause}\n{fix}", asked.owner, asked.member, asked.new)]
pub struct WhatIfError {
    asked: Box<WhatIf>,
    cause: String,
    fix: String,
}

impl WhatIf {
    fn refused(&self, cause: impl ToString, fix: impl ToString) -> WhatIfError {
        let (cause, fix) = (cause.to_string(), fix.to_string());
        WhatIfError { asked: Box::new(self.clone()), cause, fix }
    }
}

/// The user's own edits to each type, sorted by type.
pub type Asked = Vec<(RecordId, Vec<Edit>)>;

/// The edits that `what_ifs` stand for, in each analysis.
pub fn edits_asked(
    scan: &Scan,
    what_ifs: &[WhatIf],
    advisors: &[Advisor],
) -> Result<Vec<Asked>, WhatIfError> {
    let names = std::cell::LazyCell::new(|| scan.names());
    let (mut by_type, mut edited) =
        (vec![BTreeMap::<_, Vec<_>>::new(); advisors.len()], Vec::new());
    for what_if in what_ifs {
        let found = names.find(&what_if.owner);
        for at in found.map_err(|error| what_if.refused("no type has that name", error.hint()))? {
            let edit = Owner { scan, names: &names, at, what_if }.edit()?;
            by_type[at.analysis].entry(at.id).or_default().push(edit);
            edited.push((at, what_if));
        }
    }
    let asked: Vec<Asked> = by_type.into_iter().map(Vec::from_iter).collect();
    for (at, what_if) in edited {
        if advisors[at.analysis].what_if(at.id, &asked[at.analysis]).is_none() {
            let name = &scan.record(at).name;
            let cause = format!("the rules do not give the size of {name} after that edit");
            let fix = "`padscan show` tells what is known about each type.";
            return Err(what_if.refused(cause, fix));
        }
    }
    Ok(asked)
}

/// One type that a question names.
struct Owner<'a> {
    scan: &'a Scan,
    names: &'a Names<'a, TypeRef>,
    at: TypeRef,
    what_if: &'a WhatIf,
}

impl Owner<'_> {
    fn member(&self) -> Result<usize, WhatIfError> {
        let record = self.scan.record(self.at);
        let labels = record.member_labels();
        labels.iter().position(|label| *label == self.what_if.member).ok_or_else(|| {
            let cause = format!("{} has no such member of its own", record.name);
            self.what_if.refused(cause, format!("Its members are: {}.", labels.join(", ")))
        })
    }

    fn edit(&self) -> Result<Edit, WhatIfError> {
        let (member, new) = (self.member()?, &self.what_if.new);
        if new.eq_ignore_ascii_case("gone") {
            return Ok(Edit::Remove { member });
        }
        let bits = new
            .rsplit_once(':')
            .and_then(|(ty, width)| Some((ty.trim(), width.trim().parse().ok()?)));
        let present = self.scan.record(self.at).declaration.fields[member].ty;
        let ty = match bits.map_or(new.as_str(), |(ty, _)| ty) {
            "" => present,
            spelled => self.ty(spelled).ok_or_else(|| {
                self.what_if.refused(format!("`{spelled}` is not a type that padscan knows"), FORMS)
            })?,
        };
        if let Some(held) = ty.element.record()
            && let users = self.scan.analysis(self.at).verified.users.all_of(self.at.id)
            && (held == self.at.id || users.iter().any(|&(user, ..)| user == held))
        {
            return Err(self.what_if.refused("the type would hold itself", "Use a pointer."));
        }
        let width = bits.map(|(_, width)| width);
        if let Some(width) = width.filter(|&width| !self.has_bits(ty, width)) {
            return Err(self.what_if.refused(
                format!("that type cannot be a bit-field of width {width}"),
                "A bit-field is an integer in C or C++, from 1 bit up to the size of its type.",
            ));
        }
        Ok(Edit::Retype { member, ty, width, spelling: new.clone() })
    }

    fn has_bits(&self, ty: Type, width: u32) -> bool {
        use ScalarKind::{Fixed, Int, Long, Pointer, Short, WideChar};
        let (verified, record) = (&self.scan.analysis(self.at).verified, self.scan.record(self.at));
        let is_integer = matches!(ty.element, Element::Scalar(scalar)
            if matches!(scalar.kind, Fixed | Short | Int | Long | Pointer | WideChar));
        let bits =
            abi::field_bits(&Field::new(0, ty), &record.declaration, verified.target, verified);
        is_integer
            && ty.extent == Extent::Single
            && record.language().is_c_or_cpp()
            && bits.is_ok_and(|bits| (1..=bits.size).contains(&width.into()))
    }

    fn ty(&self, spelled: &str) -> Option<Type> {
        let spelled = spelled.trim().trim_start_matches("const ");
        if let Some((element, length)) =
            spelled.strip_suffix(']').and_then(|rest| rest.rsplit_once('['))
            && let Ok(length) = length.trim().parse()
        {
            return repeated(self.ty(element)?, length);
        }
        let (target, language) =
            (self.scan.analysis(self.at).verified.target, self.scan.record(self.at).language());
        let of_rust = || self.of_rust(spelled, target).filter(|_| language == Language::Rust);
        of_rust()
            .or_else(|| scalar(spelled, target, language))
            .or_else(|| self.of_the_program(spelled))
    }

    /// Arrays, and the types of Rust's library whose size is the same in every program.
    fn of_rust(&self, spelled: &str, target: &Target) -> Option<Type> {
        let word = Type::scalar(ScalarKind::Pointer, target.pointer);
        let pointer_to = |pointee: &str| {
            let is_slice = pointee.starts_with('[') && !pointee.contains(';');
            let is_unsized =
                ["str", "Path", "OsStr", "CStr"].contains(&names::unqualified(pointee));
            let is_wide = is_slice || is_unsized || pointee.starts_with("dyn ");
            if is_wide { repeated(word, 2) } else { Some(word) }
        };
        if let Some(array) = spelled.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (element, length) = array.rsplit_once(';')?;
            return repeated(self.ty(element)?, length.trim().parse().ok()?);
        }
        if let Some(rest) = spelled.strip_prefix(['&', '*']) {
            let is_prefix = |word: &&str| word.starts_with('\'') || ["mut", "const"].contains(word);
            return pointer_to(&rest.split_whitespace().skip_while(is_prefix).join(" "));
        }
        let argument = spelled.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
        match (names::identifier(spelled), argument.map(str::trim)) {
            ("Box" | "Rc" | "Arc" | "Weak" | "NonNull", Some(pointee)) => pointer_to(pointee),
            ("String" | "PathBuf", None) | ("Vec", Some(_)) => repeated(word, 3),
            ("NonZero" | "Cell" | "Wrapping", Some(inner)) => self.ty(inner),
            ("Option", Some(inner)) if has_a_spare_value(inner) => self.ty(inner),
            ("Option", Some(inner)) => repeated(scalar(inner, target, Language::Rust)?, 2),
            (name, None) => {
                let number =
                    name.strip_prefix("NonZero").or_else(|| name.strip_prefix("Atomic"))?;
                scalar(&number.to_lowercase(), target, Language::Rust)
            }
            _ => None,
        }
    }

    /// A record, an enum, or whatever some member is declared with.
    fn of_the_program(&self, spelled: &str) -> Option<Type> {
        let program = &self.scan.analysis(self.at).verified.program;
        let mut found = self.names.find(spelled).unwrap_or_default();
        found.retain(|at| at.analysis == self.at.analysis);
        if let [only] = found[..] {
            return Some(Type::of(Element::Record(only.id)));
        }
        let is_named = |name: &str| names::suffixes(name).any(|suffix| suffix == spelled);
        if let Some(found) = program.enums.iter().find(|one| is_named(&one.name)) {
            return Some(Type::scalar(ScalarKind::Fixed, found.size));
        }
        let members =
            program.records.iter().flat_map(|one| one.members.iter().zip(&one.declaration.fields));
        members.filter(|(member, _)| is_named(&member.ty.spell())).map(|(_, field)| field.ty).next()
    }
}

fn repeated(element: Type, count: u64) -> Option<Type> {
    Some(Type { extent: element.extent.within(Extent::Array(count)), ..element })
}

/// Whether Rust can store `None` in a value that this type never has.
fn has_a_spare_value(spelled: &str) -> bool {
    let name = names::identifier(spelled);
    let owners =
        ["Box", "Rc", "Arc", "Weak", "NonNull", "String", "PathBuf", "Vec", "bool", "char"];
    spelled.starts_with('&') || name.starts_with("NonZero") || owners.contains(&name)
}

/// The scalars of C, C++, Rust and Go.
fn scalar(spelled: &str, target: &Target, language: Language) -> Option<Type> {
    let pointer = Type::scalar(ScalarKind::Pointer, target.pointer);
    let is_wide = spelled.starts_with("&[") || spelled.contains("dyn ") || spelled == "&str";
    if spelled.ends_with(['*', '&']) || (spelled.starts_with(['*', '&']) && !is_wide) {
        return Some(pointer);
    }
    let canonical = names::canonical(spelled.trim_start_matches("std::"));
    let name = canonical.trim_start_matches("unsigned ").trim_start_matches("signed ");
    let (kind, size) = match name {
        "int" | "uint" if language == Language::Go => return Some(pointer),
        "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" | "usize" | "isize"
        | "uintptr" => return Some(pointer),
        "char" if language == Language::Rust => (ScalarKind::Fixed, 4),
        "char" | "bool" | "_Bool" | "byte" => (ScalarKind::Fixed, 1),
        "short" => (ScalarKind::Short, 2),
        "int" => (ScalarKind::Int, target.int),
        "long" => (ScalarKind::Long, target.long),
        "long long" => (ScalarKind::Fixed, 8),
        "float" | "f32" | "float32" => (ScalarKind::Float, 4),
        "double" => (ScalarKind::Double, target.double),
        "f64" | "float64" => (ScalarKind::Double, 8),
        "long double" => (ScalarKind::LongDouble, target.long_double),
        _ => {
            let name = name.trim_start_matches("__").trim_end_matches("_t");
            let bits =
                ["uint", "int", "u", "i", "s"].iter().find_map(|sign| name.strip_prefix(sign))?;
            let bits: u32 = bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128].contains(bits))?;
            (ScalarKind::Fixed, bits / 8)
        }
    };
    Some(Type::scalar(kind, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_member_is_what_follows_the_last_dot() {
        let WhatIf { owner, member, new } = "main.Span.from = int16".parse().unwrap();
        assert_eq!([owner, member, new], ["main.Span", "from", "int16"]);
        assert!(
            ["Node=int", "Node.id", "Node.id="].iter().all(|text| text.parse::<WhatIf>().is_err())
        );
    }

    #[test]
    fn scalars_are_known_as_each_language_spells_them() {
        let target = Target::from_triple("i686-linux-gnu").unwrap();
        let size = |spelled| match scalar(spelled, target, Language::Cpp)?.element {
            Element::Scalar(scalar) => Some(scalar.size),
            _ => None,
        };
        let spellings = [
            "std::uint16_t",
            "u8",
            "int64",
            "unsigned",
            "unsigned char",
            "long int",
            "Node *",
            "long double",
        ];
        assert_eq!(spellings.map(size), [2, 1, 8, 4, 1, 4, 4, 12].map(Some));
        assert_eq!(["uint24_t", "Node", "&str"].map(size), [None; 3]);
    }
}
