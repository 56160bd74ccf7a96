//! Prints a [`TypeExpr`]. C and C++ wrap a type around the declared name. Rust and Go name nearly
//! every type in their debug info, so only Rust's arrays need a syntax of their own.

use super::{ArrayKind, PointerKind, Qualifier, TypeExpr, names};

/// A C declaration in pieces. For `const int (*rows)[4]`, they are `const int`, ` (*` and `)[4]`.
#[derive(Default)]
pub struct Spelling {
    text: String,
    /// Where the first piece ends in `text`.
    specifier_end: usize,
    after_name: String,
}

impl TypeExpr {
    /// The type alone, as a cast would spell it.
    pub fn spell(&self) -> String {
        let Spelling { text, after_name, .. } = self.spelling();
        names::bounded(text + &after_name)
    }

    /// A C declaration of `name` with this type.
    pub fn declare(&self, name: &str) -> String {
        let spelling = self.spelling();
        format!("{}{}", spelling.specifier(), spelling.declarator(name))
    }

    pub fn spelling(&self) -> Spelling {
        let mut spelling = Spelling::default();
        spelling.add(self, Vec::new());
        spelling
    }
}

impl Spelling {
    /// The name of the innermost type, with its qualifiers.
    pub fn specifier(&self) -> &str {
        &self.text[..self.specifier_end]
    }

    /// All that follows the specifier in a declaration of `name`.
    pub fn declarator(&self, name: &str) -> String {
        let before_name = &self.text[self.specifier_end..];
        let gap = if before_name.ends_with(['*', '&']) { "" } else { " " };
        format!("{before_name}{gap}{name}{}", self.after_name)
    }

    /// `qualifiers` apply to `ty`, and are listed from the outside in.
    fn add(&mut self, ty: &TypeExpr, mut qualifiers: Vec<Qualifier>) {
        match ty {
            TypeExpr::Void => self.add_specifier(&qualifiers, "", "void"),
            TypeExpr::Unknown => self.add_specifier(&qualifiers, "", "?"),
            TypeExpr::Ellipsis => self.add_specifier(&qualifiers, "", "..."),
            TypeExpr::Builtin(builtin) => self.add_specifier(&qualifiers, "", &builtin.name),
            TypeExpr::Typedef(typedef) => self.add_specifier(&qualifiers, "", &typedef.0.text),
            TypeExpr::Named(name) => {
                let keyword = name.kind.filter(|_| name.is_tag).map_or("", |kind| kind.keyword());
                self.add_specifier(&qualifiers, keyword, &name.text);
            }
            TypeExpr::Qualified(qualifier, inner) => {
                // gcc qualifies both an array and its element.
                qualifiers.retain(|outer| outer != qualifier);
                qualifiers.push(*qualifier);
                self.add(inner, qualifiers);
            }
            TypeExpr::Pointer(kind, pointee) => {
                let mark = match kind {
                    PointerKind::Plain | PointerKind::Owning => "*",
                    PointerKind::Reference => "&",
                    PointerKind::RvalueReference => "&&",
                };
                self.add_pointer(mark, pointee, &qualifiers);
            }
            TypeExpr::MemberPointer { class, member } => {
                self.add_pointer(&format!("{}::*", class.spell()), member, &qualifiers);
            }
            TypeExpr::Array { kind: ArrayKind::C, length, element } => {
                self.after_name += &length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                self.add(element, qualifiers);
            }
            TypeExpr::Array { kind: ArrayKind::Rust, length, element } => {
                let length = length.map_or(String::new(), |length| format!("; {length}"));
                self.add_specifier(&qualifiers, "", &format!("[{}{length}]", element.spell()));
            }
            TypeExpr::Array { kind: ArrayKind::Vector, length, element } => {
                let (lanes, lane) = (length.unwrap_or(0), element.spell());
                let text = format!("{lane} __attribute__((vector_size({lanes} * sizeof({lane}))))");
                self.add_specifier(&qualifiers, "", &text);
            }
            TypeExpr::Function { result, parameters } => {
                let parameters: Vec<String> = parameters.iter().map(TypeExpr::spell).collect();
                self.after_name.extend(["(", &parameters.join(", "), ")"]);
                self.add(result, qualifiers);
            }
        }
    }

    fn add_specifier(&mut self, qualifiers: &[Qualifier], keyword: &str, name: &str) {
        let words = qualifiers.iter().map(|qualifier| qualifier.keyword()).chain([keyword]);
        self.text.extend(words.filter(|word| !word.is_empty()).flat_map(|word| [word, " "]));
        self.text += name;
        self.specifier_end = self.text.len();
    }

    fn add_pointer(&mut self, mark: &str, pointee: &TypeExpr, qualifiers: &[Qualifier]) {
        let needs_brackets = matches!(
            pointee.layers().find(|layer| !matches!(layer, TypeExpr::Qualified(..))),
            Some(TypeExpr::Function { .. } | TypeExpr::Array { kind: ArrayKind::C, .. })
        );
        let (open, close) = if needs_brackets { ("(", ")") } else { ("", "") };
        self.after_name += close;
        self.add(pointee, Vec::new());
        let gap = if self.text.ends_with(['*', '&']) { "" } else { " " };
        let qualifiers: Vec<_> = qualifiers.iter().rev().map(|own| own.keyword()).collect();
        self.text.extend([gap, open, mark, &qualifiers.join(" ")]);
    }
}

impl Qualifier {
    fn keyword(self) -> &'static str {
        match self {
            Self::Const => "const",
            Self::Volatile => "volatile",
            Self::Restrict => "__restrict",
            Self::Atomic => "_Atomic",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::BuiltinKind;
    use ArrayKind::{C, Rust};
    use PointerKind::Plain;
    use Qualifier::{Const, Volatile};

    #[test]
    fn a_declaration_wraps_the_type_around_the_name() {
        let int = || TypeExpr::builtin("int", BuiltinKind::Signed, 4);
        let parameters = [int(), TypeExpr::Ellipsis].into();
        let function = TypeExpr::Function { result: int().pointer(Plain).into(), parameters };
        for (ty, declaration) in [
            (int().pointer(Plain).qualified(Const).qualified(Volatile), "int *const volatile x"),
            (int().qualified(Const).array(C, Some(2)).qualified(Const), "const int x[2]"),
            (int().array(C, Some(4)).pointer(Plain).array(C, None), "int (*x[])[4]"),
            (function.pointer(Plain).pointer(Plain), "int *(**x)(int, ...)"),
        ] {
            assert_eq!(ty.declare("x"), declaration);
        }
        assert_eq!(int().array(Rust, Some(2)).array(Rust, None).spell(), "[[int; 2]]");
    }
}
