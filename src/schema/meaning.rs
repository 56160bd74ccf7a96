//! A type without its spelling, in the form in which the gates store and compare it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// More terms than a reader ever builds for one type. It bounds the recursion over a saved one.
const MOST_TERMS: usize = 4096;

/// A type after typedefs, as terms in prefix order: `["*", "const", "record Item"]` is a pointer
/// to a constant `Item`. A number has its width in its name, as in `int32`. `function N` is followed
/// by the result and N parameters, and `::*` by the class and the member's type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<Term>")]
pub struct Meaning(pub Vec<Term>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(from = "String", into = "String")]
pub enum Term {
    Builtin(String),
    Record(String),
    /// The enum's `id`, or its name if it has no `id`.
    Enum(String),
    Pointer,
    Reference,
    RvalueReference,
    MemberPointer,
    Const,
    Volatile,
    Atomic,
    Array(Option<u64>),
    Vector(u64),
    Function(usize),
    /// The debug info does not describe it.
    Unknown,
}

const MARKS: [(Term, &str); 9] = [
    (Term::Pointer, "*"),
    (Term::Reference, "&"),
    (Term::RvalueReference, "&&"),
    (Term::MemberPointer, "::*"),
    (Term::Const, "const"),
    (Term::Volatile, "volatile"),
    (Term::Atomic, "atomic"),
    (Term::Array(None), "array"),
    (Term::Unknown, "?"),
];

impl Term {
    /// How many types follow it as its parts.
    pub fn arity(&self) -> usize {
        match self {
            Self::Builtin(_) | Self::Record(_) | Self::Enum(_) | Self::Unknown => 0,
            Self::MemberPointer => 2,
            Self::Function(parameters) => parameters.saturating_add(1),
            _ => 1,
        }
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        match term {
            Term::Builtin(name) => name,
            Term::Record(name) => format!("record {name}"),
            Term::Enum(name) => format!("enum {name}"),
            Term::Array(Some(length)) => format!("array {length}"),
            Term::Vector(lanes) => format!("vector {lanes}"),
            Term::Function(parameters) => format!("function {parameters}"),
            mark => {
                MARKS.iter().filter(|(known, _)| *known == mark).map(|(_, text)| *text).collect()
            }
        }
    }
}

impl From<String> for Term {
    fn from(text: String) -> Self {
        let term = match text.split_once(' ') {
            Some(("record", name)) => Some(Self::Record(name.to_owned())),
            Some(("enum", name)) => Some(Self::Enum(name.to_owned())),
            Some(("array", length)) => length.parse().ok().map(|length| Self::Array(Some(length))),
            Some(("vector", lanes)) => lanes.parse().ok().map(Self::Vector),
            Some(("function", parameters)) => parameters.parse().ok().map(Self::Function),
            _ => MARKS.into_iter().find(|(_, mark)| *mark == text).map(|(term, _)| term),
        };
        term.unwrap_or(Self::Builtin(text))
    }
}

/// Takes one whole type off the front of `terms`. None if they end before it does.
pub fn take_type<'a>(terms: &mut &'a [Term]) -> Option<&'a [Term]> {
    let mut wanted = 1usize;
    let last = terms.iter().position(|term| {
        wanted = (wanted - 1).saturating_add(term.arity());
        wanted == 0
    })?;
    terms.split_off(..=last)
}

/// The types that the first of `terms` is built from.
pub fn operands(terms: &[Term]) -> impl Iterator<Item = &[Term]> {
    let mut rest = terms.get(1..).unwrap_or_default();
    std::iter::from_fn(move || take_type(&mut rest))
}

impl TryFrom<Vec<Term>> for Meaning {
    type Error = &'static str;

    fn try_from(terms: Vec<Term>) -> Result<Self, Self::Error> {
        let is_one_type =
            take_type(&mut &terms[..]).is_some_and(|first| first.len() == terms.len());
        if is_one_type && terms.len() <= MOST_TERMS {
            Ok(Self(terms))
        } else {
            Err("a `meaning` is not one whole type")
        }
    }
}

impl Meaning {
    /// The names of the records in it.
    pub fn records(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|term| if let Term::Record(name) = term { Some(&**name) } else { None })
    }
}

/// For messages, as in `*fn(*const char, int32) -> void`.
impl fmt::Display for Meaning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&written(&self.0))
    }
}

pub fn written(terms: &[Term]) -> String {
    let parts: Vec<String> = operands(terms).map(written).collect();
    match (terms.first(), &parts[..]) {
        (Some(Term::Builtin(name) | Term::Record(name) | Term::Enum(name)), _) => name.clone(),
        (Some(Term::Function(_)), [result, parameters @ ..]) => {
            format!("fn({}) -> {result}", parameters.join(", "))
        }
        (Some(Term::MemberPointer), [class, member]) => format!("{class}::*{member}"),
        (Some(Term::Array(Some(length))), [element]) => format!("[{element}; {length}]"),
        (Some(Term::Array(None)), [element]) => format!("[{element}]"),
        (Some(mark @ (Term::Pointer | Term::Reference | Term::RvalueReference)), [pointee]) => {
            String::from(mark.clone()) + pointee
        }
        (Some(word), [inner]) => format!("{} {inner}", String::from(word.clone())),
        _ => "?".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meaning_is_read_as_it_was_written() {
        let text = r#"["*","function 2","void","array 4","const","record a b","::*","record C","long double"]"#;
        let meaning: Meaning = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&meaning).unwrap(), text);
        assert_eq!(meaning.to_string(), "*fn([const a b; 4], C::*long double) -> void");
    }

    #[test]
    fn a_broken_meaning_is_refused() {
        let deep = format!("[{}\"void\"]", "\"*\",".repeat(MOST_TERMS));
        for text in
            ["[]", r#"["*"]"#, r#"["void","void"]"#, r#"["function 18446744073709551615"]"#, &deep]
        {
            assert!(serde_json::from_str::<Meaning>(text).is_err(), "{text:.40}");
        }
    }
}
