//! Spells a type as the source would.

use super::built_in::{self, built_in};
use super::codeview::{self as cv, PointerAttributes, Qualifiers};
use super::enums::Enum;
use super::fault::Result;
use super::leaf::{Leaf, Pointer, PointerMode};
use super::reader::text;
use super::types::Types;
use crate::model::{Spelling, limits, names};

/// Records that one spelling may visit. Function types can nest exponentially.
const STEPS: usize = 256;
/// Parameters that are spelled for one function.
const PARAMETERS: usize = 64;

pub fn spell(types: &Types, index: u32) -> Result<Spelling> {
    let spelling = Speller { types, steps: STEPS }.spell(index)?;
    let is_too_long = spelling.text.len() > limits::NAME_BYTES;
    Ok(if is_too_long { Spelling::plain(names::bounded(spelling.text)) } else { spelling })
}

struct Speller<'a> {
    types: &'a Types<'a>,
    steps: usize,
}

fn qualified_if(applies: bool, spelling: Spelling, word: &str) -> Spelling {
    if applies { spelling.qualified(word) } else { spelling }
}

impl Speller<'_> {
    fn spell(&mut self, index: u32) -> Result<Spelling> {
        let Some(left) = self.steps.checked_sub(1) else { return Ok(Spelling::plain("…")) };
        self.steps = left;
        Ok(match self.types.table.leaf(index)? {
            Leaf::BuiltIn(cv::T_PVOID) => Spelling::plain("std::nullptr_t"),
            Leaf::BuiltIn(index) => {
                let plain = Spelling::plain(built_in(index).map_or("?", |ty| ty.name));
                if built_in::mode(index) == cv::CV_TM_DIRECT { plain } else { plain.pointer("*") }
            }
            Leaf::Modifier { inner, qualifiers } => {
                let inner = self.spell(inner)?;
                let inner =
                    qualified_if(qualifiers.contains(Qualifiers::VOLATILE), inner, "volatile");
                qualified_if(qualifiers.contains(Qualifiers::CONST), inner, "const")
            }
            Leaf::Pointer(pointer) => self.pointer(pointer)?,
            Leaf::Function { result, arguments, .. } => {
                let parameters = self.parameters(arguments)?;
                self.spell(result)?.followed_by(&parameters)
            }
            Leaf::BitField { inner, .. } => self.spell(inner)?,
            Leaf::Array { element, bytes } => {
                let bound = match bytes.checked_div(self.types.reduce(element)?.bytes) {
                    None | Some(0) => "[]".to_owned(),
                    Some(count) => format!("[{count}]"),
                };
                self.spell(element)?.followed_by(&bound)
            }
            Leaf::Class(class) => Spelling::plain(class.title()),
            Leaf::Enum(Enum { name, .. }) | Leaf::Alias { name, .. } => Spelling::plain(text(name)),
            Leaf::Other => Spelling::plain("?"),
        })
    }

    fn pointer(&mut self, pointer: Pointer) -> Result<Spelling> {
        let mark = match pointer.mode {
            PointerMode::Plain => "*".to_owned(),
            PointerMode::Reference => "&".to_owned(),
            PointerMode::RvalueReference => "&&".to_owned(),
            _ => format!("{}::*", self.spell(pointer.class)?.text),
        };
        let spelling = self.spell(pointer.pointee)?.pointer(&mark);
        Ok(qualified_if(pointer.attributes.contains(PointerAttributes::CONST), spelling, "const"))
    }

    fn parameters(&mut self, list: u32) -> Result<String> {
        let mut spelled = Vec::new();
        for parameter in self.types.table.arguments(list)?.take(PARAMETERS) {
            spelled.push(if parameter == 0 {
                "...".to_owned()
            } else {
                self.spell(parameter)?.text
            });
        }
        Ok(format!("({})", spelled.join(", ")))
    }
}
