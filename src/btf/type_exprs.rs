//! Turns a BTF type into a [`TypeExpr`].

use super::table::{Entry, Kind, Result};
use super::types::{Types, array_of, record_kind};
use crate::model::{ArrayKind, Budget, BuiltinKind, PointerKind, TypeExpr, TypeName};

/// The flag in an integer's encoding that marks it as signed.
const SIGNED: u32 = 1 << 24;

impl Types<'_> {
    pub fn type_expr(&self, id: u32) -> Result<TypeExpr> {
        self.build(id, &mut Budget::default())
    }

    fn build(&self, id: u32, budget: &mut Budget) -> Result<TypeExpr> {
        if id == 0 {
            return Ok(TypeExpr::Void);
        } else if !budget.take_node() {
            return Ok(TypeExpr::Unknown);
        }
        let entry = self.table.get(id)?;
        let (name, inner) = (|| self.table.text(entry.name), entry.value);
        Ok(match entry.kind {
            Kind::Pointer => self.build(inner, budget)?.pointer(PointerKind::Plain),
            Kind::Qualifier(Some(qualifier)) => self.build(inner, budget)?.qualified(qualifier),
            Kind::Qualifier(None) => self.build(inner, budget)?,
            Kind::Typedef if budget.skips_typedefs => self.build(inner, budget)?,
            Kind::Typedef => {
                let name = TypeName::new(&name()?, None, (&self.link(id)?).into());
                budget.typedef(name, |budget| self.build(inner, budget))?
            }
            Kind::Array => {
                let (element, count) = array_of(entry);
                self.build(element, budget)?
                    .array(ArrayKind::C, (count > 0).then_some(count.into()))
            }
            Kind::Prototype => {
                let result = Box::new(self.build(inner, budget)?);
                let parameter = |[_name, ty]: [u32; 2]| match ty {
                    0 => Ok(TypeExpr::Ellipsis),
                    _ => self.build(ty, budget),
                };
                let parameters = entry.groups().take(Budget::PARAMETERS).map(parameter);
                TypeExpr::Function { result, parameters: parameters.collect::<Result<_>>()? }
            }
            Kind::Struct | Kind::Union | Kind::Forward | Kind::Enum(_) => {
                let (tag, kind) = (name()?, record_kind(entry));
                let text = if tag.is_empty() { kind.placeholder() } else { &tag };
                let name = TypeName::new(text, Some(kind), (&self.link(id)?).into());
                TypeExpr::Named(TypeName { is_tag: !tag.is_empty(), ..name })
            }
            _ => builtin(&name()?, entry),
        })
    }
}

fn builtin(name: &str, entry: &Entry) -> TypeExpr {
    let kind = match entry.groups().next().filter(|_| entry.kind == Kind::Int) {
        None => BuiltinKind::Other,
        Some(_) if name == "_Bool" || name == "bool" => BuiltinKind::Bool,
        Some([encoding]) if encoding & SIGNED != 0 => BuiltinKind::Signed,
        Some(_) => BuiltinKind::Unsigned,
    };
    TypeExpr::builtin(name, kind, entry.value)
}
