//! Reads a formula: an expression in C's notation, over a holder's members and the global variables.

use super::formula::{Formula, Operator};
use super::names::Names;
use crate::heap::graph::NodeId;
use crate::heap::shapes::Field;

/// It bounds how deep a formula can nest.
const MAX_TOKENS: usize = 200;

pub const SHIFT_LEFT: Operator = |a, b| a.checked_shl(b.try_into().ok()?);

/// The binary operators, from the lowest precedence to the highest, as in C.
const LEVELS: [&[(&str, Operator)]; 8] = [
    &[("|", |a, b| Some(a | b))],
    &[("^", |a, b| Some(a ^ b))],
    &[("&", |a, b| Some(a & b))],
    &[("==", |a, b| Some((a == b).into())), ("!=", |a, b| Some((a != b).into()))],
    &[
        ("<", |a, b| Some(((a as i64) < b as i64).into())),
        (">", |a, b| Some((a as i64 > b as i64).into())),
    ],
    &[("<<", SHIFT_LEFT), (">>", |a, b| a.checked_shr(b.try_into().ok()?))],
    &[("+", |a, b| Some(a.wrapping_add(b))), ("-", |a, b| Some(a.wrapping_sub(b)))],
    &[("*", |a, b| Some(a.wrapping_mul(b))), ("/", u64::checked_div), ("%", u64::checked_rem)],
];

/// The types that a formula's names refer to.
#[derive(Clone, Copy)]
pub struct Scope {
    pub holder: Option<NodeId>,
    /// What `self` points to.
    pub pointee: NodeId,
}

/// A part of a formula, before it is known whether its value or its address is wanted.
enum Term {
    /// With the type that it points to, if it is a pointer.
    Value(Formula, Option<NodeId>),
    /// `field` is there for an integer or a pointer, and counts from `address`.
    Object { address: Formula, ty: NodeId, field: Option<Field> },
}

/// The formula, and its type if it is just a member or a variable.
pub fn parse(text: &str, scope: Scope, names: &Names) -> Result<(Formula, Option<NodeId>), String> {
    let mut tokens = tokens(text);
    if tokens.len() > MAX_TOKENS {
        return Err(format!("a formula may have at most {MAX_TOKENS} words and signs"));
    }
    tokens.reverse();
    let mut parser = Parser { tokens, text, scope, names };
    let term = parser.binary(0)?;
    if let Some(extra) = parser.tokens.pop() {
        return Err(format!("`{extra}` is out of place in `{text}`"));
    }
    let ty = if let Term::Object { ty, .. } = term { Some(ty) } else { None };
    Ok((parser.value(term)?, ty))
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | ':' | '$')
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let is_pair = ["->", "<<", ">>", "==", "!="].iter().any(|pair| rest.starts_with(pair));
        let length = match is_in_word(first) {
            true => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
            false => first.len_utf8() + usize::from(is_pair),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

pub fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse::<i128>().ok().map(|value| value as u64),
    }
}

struct Parser<'a> {
    /// The next is the last.
    tokens: Vec<&'a str>,
    text: &'a str,
    scope: Scope,
    names: &'a Names<'a>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        self.take(token).then_some(()).ok_or_else(|| format!("`{}` lacks a `{token}`", self.text))
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let word = self.tokens.pop_if(|next| next.starts_with(is_in_word));
        word.ok_or_else(|| format!("`{}` lacks a name or a number", self.text))
    }

    fn value(&self, term: Term) -> Result<Formula, String> {
        match term {
            Term::Value(formula, _) => Ok(formula),
            Term::Object { address, ty, field: Some(field) } => {
                let is_signed = self.names.types[ty].kind.is_signed();
                Ok(Formula::Load { object: address.into(), field, is_signed })
            }
            Term::Object { ty, .. } if self.names.types.element(ty) != ty => Err(format!(
                "`{}` is an array, so it needs an index such as `[0]` or `[i]`",
                self.text
            )),
            Term::Object { .. } => Err(format!("`{}` is not an integer", self.text)),
        }
    }

    fn inner_value(&mut self, closing: &str) -> Result<Formula, String> {
        let term = self.binary(0)?;
        self.expect(closing)?;
        self.value(term)
    }

    fn binary(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.take(sign)) {
            let right = self.binary(level + 1)?;
            left =
                Term::Value(Formula::binary(operator, self.value(left)?, self.value(right)?), None);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Term, String> {
        if self.take("&") {
            let Term::Object { address, ty, .. } = self.unary()? else {
                return Err(format!("in `{}`, `&` needs a member or a variable", self.text));
            };
            return Ok(Term::Value(address, Some(ty)));
        }
        let Some((_, minuend)) =
            [("-", 0), ("~", u64::MAX)].into_iter().find(|(sign, _)| self.take(sign))
        else {
            return self.postfix();
        };
        let (operand, subtract) = (self.unary()?, |a: u64, b| Some(a.wrapping_sub(b)));
        let difference = Formula::binary(subtract, Formula::Number(minuend), self.value(operand)?);
        Ok(Term::Value(difference, None))
    }

    fn postfix(&mut self) -> Result<Term, String> {
        let mut term = self.primary()?;
        loop {
            term = if self.take(".") || self.take("->") {
                let (name, (address, ty)) = (self.word()?, self.referent(term)?);
                self.member(address, ty, name).ok_or(format!("there is no member `{name}`"))?
            } else if self.take("[") {
                let (index, (first, ty)) = (self.inner_value("]")?, self.referent(term)?);
                let (ty, times) =
                    (self.names.types.element(ty), |a: u64, b| Some(a.wrapping_mul(b)));
                let size = Some(self.names.types.size(ty)).filter(|&size| size > 0);
                let size = size
                    .ok_or(format!("`{}` has an index into a type of unknown size", self.text))?;
                self.object(first.plus(Formula::binary(times, index, Formula::Number(size))), ty)
            } else {
                return Ok(term);
            };
        }
    }

    /// What a pointer points to, or else the object itself.
    fn referent(&self, term: Term) -> Result<(Formula, NodeId), String> {
        match term {
            Term::Value(address, Some(ty)) => Ok((address, ty)),
            Term::Value(..) => Err(format!("`{}` uses a number as a pointer", self.text)),
            Term::Object { ty, .. } if self.names.types.pointee(ty).is_some() => {
                Ok((self.value(term)?, self.names.types.pointee(ty).unwrap_or(ty)))
            }
            Term::Object { address, ty, .. } => Ok((address, ty)),
        }
    }

    fn object(&self, address: Formula, ty: NodeId) -> Term {
        Term::Object { address, ty, field: self.names.types.whole_field(ty) }
    }

    fn member(&self, holder: Formula, ty: NodeId, name: &str) -> Option<Term> {
        let member = self.names.direct_member(self.names.defined(ty), name)?;
        let field = self.names.types.field(member.slot).map(|field| Field { offset: 0, ..field });
        let address = holder.plus(Formula::Number(member.offset));
        Some(Term::Object { address, ty: member.slot.ty, field })
    }

    fn primary(&mut self) -> Result<Term, String> {
        if self.take("(") {
            let term = self.binary(0)?;
            return self.expect(")").map(|()| term);
        }
        let (word, plain) = (self.word()?, |formula| Term::Value(formula, None));
        if self.take("(") {
            return self.call(word).map(plain);
        }
        let member = || self.member(Formula::Holder, self.scope.holder?, word);
        let variable =
            || self.names.global(word).map(|(at, ty)| self.object(Formula::Number(at), ty));
        let known = match word {
            "self" => Some(Term::Value(Formula::This, Some(self.scope.pointee))),
            "i" => member().or(Some(plain(Formula::Index))),
            _ => number(word).map(Formula::Number).map(plain).or_else(member).or_else(variable),
        };
        let enumerator = || self.names.enumerator(word, None).map(Formula::Number).map(plain);
        known
            .or_else(enumerator)
            .ok_or(format!("there is no member `{word}`, nor such a variable or enumerator"))
    }

    fn call(&mut self, function: &str) -> Result<Formula, String> {
        let size = match function {
            "sizeof" => {
                let ty = self.word().and_then(|name| self.names.named_type(name))?;
                return self.expect(")").map(|()| Formula::Number(self.names.types.size(ty)));
            }
            "abs" => {
                let magnitude = |a: u64, _| Some((a as i64).unsigned_abs());
                return Ok(Formula::binary(magnitude, self.inner_value(")")?, Formula::Number(0)));
            }
            "u8" => 1,
            "u16" => 2,
            "u32" => 4,
            "u64" => 8,
            _ => return Err(format!("`{function}` is none of sizeof, abs, u8, u16, u32 and u64")),
        };
        let object = self.inner_value(")")?.into();
        Ok(Formula::Load { object, field: Field::new(0, size), is_signed: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::hints::Frame;
    use crate::heap::process::{Memory, Snapshot};
    use crate::heap::runtime::Runtime;
    use crate::model::Program;

    fn evaluate(text: &str) -> Result<Option<u64>, String> {
        let program = Program::default();
        let (runtime, scope) =
            (Runtime::new(&program, &[]), Scope { holder: None, pointee: NodeId::VOID });
        let (formula, _) = parse(text, scope, &Names::new(&program, &runtime))?;
        let snapshot = Snapshot::of_words(4096, 16, &[(4096, 0x0403_0201)]);
        Ok(formula.read(&Memory::new(&snapshot), Frame { holder: 0, this: 4099, index: 1 }))
    }

    #[test]
    fn operators_bind_as_in_c() {
        for (text, value) in [
            ("1 + 2 * 3", Some(7)),
            ("1 << 2 + i", Some(8)),
            ("10 - 3 - 2", Some(5)),
            ("self & ~7", Some(4096)),
            ("u8(self - 1) & 0x7 | 8", Some(11)),
            ("u16(self&~7)==0x201", Some(1)),
            ("abs(-5) + (-1 < 0)", Some(6)),
            ("1 << -1", None),
            ("1 / 0", None),
            ("u64(0)", None),
        ] {
            assert_eq!(evaluate(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn a_formula_that_cannot_be_read_says_why() {
        for (text, cause) in [
            ("", "lacks a name"),
            ("(1", "lacks a `)`"),
            ("1 2", "`2` is out of place"),
            ("count", "no member `count`"),
            ("self[0]", "unknown size"),
            ("max(1)", "`max` is none of"),
            ("1 × 2", "`×` is out of place"),
            (&"(".repeat(9999), "at most 200"),
        ] {
            assert!(evaluate(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
