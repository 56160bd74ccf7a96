//! Turns a type entry into a [`TypeExpr`].

use gimli::{DwAte, constants as dw};

use super::naming::{Namer, borrowed_text, identifier, is_nameless};
use super::types::{dimension, record_kind, subranges};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Die, Parameters};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{
    ArrayKind, Budget, BuiltinKind, Definition, Extent, Language, PointerKind, Qualifier, TypeExpr,
    TypeName,
};

impl Namer {
    /// The type as the source writes it. No entry means `void`.
    pub fn type_expr(&mut self, die: Option<Die>) -> Result<TypeExpr> {
        self.build(die, &mut Budget::default())
    }

    /// The type without its typedefs, which is much cheaper for a type that is never printed.
    pub fn plain_type_expr(&mut self, die: Option<Die>) -> Result<TypeExpr> {
        self.build(die, &mut Budget::without_typedefs())
    }

    /// The type of a function that returns `result`, without typedefs and without `this`.
    pub fn function_type(&mut self, function: Die, result: Option<Die>) -> Result<TypeExpr> {
        let budget = &mut Budget::without_typedefs();
        let result = Box::new(self.build(result, budget)?);
        Ok(TypeExpr::Function { result, parameters: self.parameters(function, budget)?.into() })
    }

    /// Appends the type arguments of a template, or of a parameter pack in it.
    pub fn type_arguments(&mut self, template: Die, arguments: &mut Vec<TypeExpr>) -> Result<()> {
        template.for_each_child(|child| match child.tag() {
            dw::DW_TAG_template_type_parameter => {
                self.plain_type_expr(child.ty()?).map(|argument| arguments.push(argument))
            }
            dw::DW_TAG_GNU_template_parameter_pack if child.tag() == template.tag() => {
                Err(Fault::Misplaced(child.tag()))
            }
            dw::DW_TAG_GNU_template_parameter_pack => self.type_arguments(child, arguments),
            _ => Ok(()),
        })
    }

    fn build(&mut self, die: Option<Die>, budget: &mut Budget) -> Result<TypeExpr> {
        let die = if budget.skips_typedefs { Die::past_typedefs(die)? } else { die };
        let Some(die) = die else { return Ok(TypeExpr::Void) };
        if !budget.take_node() {
            return Ok(TypeExpr::Unknown);
        }
        let has_name = die.abbrev.has(Attr::Name);
        match die.abbrev.role {
            Role::Record | Role::Enumeration => {
                Ok(TypeExpr::Named(self.type_name(die, budget.skips_typedefs)?))
            }
            Role::Typedef => {
                let name = self.type_name(die, false)?;
                budget.typedef(name, |budget| self.build(die.ty()?, budget))
            }
            _ if has_name
                && matches!(die.tag(), dw::DW_TAG_base_type | dw::DW_TAG_unspecified_type) =>
            {
                builtin(die)
            }
            _ if has_name && die.language() != Language::C && !budget.skips_typedefs => {
                let name = TypeName::new(&borrowed_text(die.name()?), None, Definition::Missing);
                budget.typedef(name, |budget| self.derived(die, budget))
            }
            _ => self.derived(die, budget),
        }
    }

    /// A type that is built from another one.
    fn derived(&mut self, die: Die, budget: &mut Budget) -> Result<TypeExpr> {
        let inner = self.build(die.ty()?, budget)?;
        Ok(match die.tag() {
            dw::DW_TAG_pointer_type if die.name()?.starts_with(b"alloc::boxed::") => {
                inner.pointer(PointerKind::Owning)
            }
            dw::DW_TAG_pointer_type => inner.pointer(PointerKind::Plain),
            dw::DW_TAG_reference_type => inner.pointer(PointerKind::Reference),
            dw::DW_TAG_rvalue_reference_type => inner.pointer(PointerKind::RvalueReference),
            dw::DW_TAG_const_type => inner.qualified(Qualifier::Const),
            dw::DW_TAG_volatile_type => inner.qualified(Qualifier::Volatile),
            dw::DW_TAG_restrict_type => inner.qualified(Qualifier::Restrict),
            dw::DW_TAG_atomic_type => inner.qualified(Qualifier::Atomic),
            dw::DW_TAG_ptr_to_member_type => {
                let class = die.reference(Attr::ContainingType)?.map(Die::behind_stub);
                let class = Box::new(self.build(class.transpose()?, budget)?);
                TypeExpr::MemberPointer { class, member: Box::new(inner) }
            }
            dw::DW_TAG_subroutine_type => TypeExpr::Function {
                result: Box::new(inner),
                parameters: self.parameters(die, budget)?.into(),
            },
            dw::DW_TAG_array_type => array(die, inner, budget),
            dw::DW_TAG_string_type => TypeExpr::builtin("string", BuiltinKind::Other, 0),
            _ => inner,
        })
    }

    fn parameters(&mut self, function: Die, budget: &mut Budget) -> Result<Vec<TypeExpr>> {
        let Parameters { written, is_variadic, .. } = function.parameters()?;
        if written.is_empty() && function.language() == Language::C {
            // C writes `(void)` for no parameters, and `()` for unknown ones.
            return Ok(Vec::from_iter((!is_variadic).then_some(TypeExpr::Void)));
        }
        let mut parameters = Vec::with_capacity(written.len() + usize::from(is_variadic));
        for parameter in written.into_iter().take(Budget::PARAMETERS) {
            parameters.push(self.build(Some(parameter), budget)?);
        }
        parameters.extend(is_variadic.then_some(TypeExpr::Ellipsis));
        Ok(parameters)
    }

    /// With `is_short`, a type that has a definition gets only its identifier.
    fn type_name(&mut self, die: Die, is_short: bool) -> Result<TypeName> {
        let is_short = is_short && die.is_definition();
        if let Some(known) = self.type_names.get(&(die.address(), is_short)) {
            return Ok(known.clone());
        }
        let kind = (die.abbrev.role != Role::Typedef).then(|| record_kind(&die));
        let definition = match kind {
            None if !self.links_typedefs => Definition::Missing,
            _ if die.is_definition() => Definition::Key(die.identity()?),
            _ => Definition::Declared,
        };
        let naming_entry = match die.node().namer {
            0 if die.abbrev.has(Attr::Name) => die,
            0 => die.declaration()?,
            typedef => die.view.die(typedef),
        };
        let own = naming_entry.name()?;
        let name = match kind {
            Some(kind) if is_nameless(own) && (is_short || !die.abbrev.has(Attr::Name)) => {
                TypeName::new(kind.placeholder(), Some(kind), definition)
            }
            _ if is_short => TypeName::new(&borrowed_text(identifier(own)), kind, definition),
            _ => TypeName {
                is_tag: kind.is_some() && die.node().namer == 0 && die.language() == Language::C,
                ..TypeName::new(&self.qualified(die)?, kind, definition)
            },
        };
        self.type_names.insert((die.address(), is_short), name.clone());
        Ok(name)
    }
}

fn builtin(die: Die) -> Result<TypeExpr> {
    let kind = match DwAte(die.constant(Attr::Encoding).unwrap_or(0) as u8) {
        dw::DW_ATE_boolean => BuiltinKind::Bool,
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => BuiltinKind::Signed,
        dw::DW_ATE_unsigned | dw::DW_ATE_unsigned_char | dw::DW_ATE_UTF => BuiltinKind::Unsigned,
        _ => BuiltinKind::Other,
    };
    // Only `nullptr_t` states no size.
    let size =
        die.constant(Attr::ByteSize).map_or(die.view.dwarf.target.pointer, |size| size as u32);
    Ok(TypeExpr::builtin(&borrowed_text(die.name()?), kind, size))
}

fn array(die: Die, element: TypeExpr, budget: &mut Budget) -> TypeExpr {
    let kind = match die.language() {
        Language::Rust => ArrayKind::Rust,
        _ if die.abbrev.has(Attr::Vector) => ArrayKind::Vector,
        _ => ArrayKind::C,
    };
    let subranges = subranges(die).take_while(|_| budget.take_node());
    let extents: Vec<Extent> = subranges.map(|subrange| dimension(&subrange)).collect();
    extents.into_iter().rfold(element, |inner, extent| {
        inner.array(kind, (extent != Extent::Flexible).then(|| extent.count()))
    })
}
