//! What the decoding of one unit's entries shares.

use super::lines::Files;
use super::naming::Namer;
use super::objc::InstanceVariables;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, Root, View};
use crate::dwarf::runtime::ModuleProbe;
use crate::input::{Declarations, Linkage, Statics};
use crate::model::Link;

/// What to read besides the records.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub declarations: &'a Declarations,
    pub lists_declarations: bool,
    pub statics: Statics,
    /// Every enum is wanted, and every type that an export leads to.
    pub reads_interface: bool,
    pub linkage: &'a Linkage,
    pub instance_variables: &'a InstanceVariables<'a>,
    /// Set if the file is a module of a process, whose variables are wanted.
    pub probe: Option<&'a ModuleProbe<'a>>,
}

impl Request<'_> {
    /// Whether a type is needed even where only a pointer or a function's signature names it.
    pub fn follows_pointers(&self) -> bool {
        self.reads_interface || self.probe.is_some()
    }
}

pub struct Decoder<'a> {
    pub namer: Namer,
    pub files: Files<'a>,
    pub request: Request<'a>,
}

impl<'a> Decoder<'a> {
    pub fn new(view: View<'a>, root: &Root<'_, 'a>, request: Request<'a>) -> Self {
        let mut namer = Namer::default();
        namer.links_typedefs = *request.declarations != Declarations::None;
        Self { namer, files: Files::new(view, root), request }
    }

    /// To a record that is held by value.
    pub fn link_to(&mut self, ty: Die) -> Result<Link> {
        if ty.is_definition() {
            Ok(Link::Defined(ty.identity()?))
        } else {
            Ok(Link::Declared(self.namer.qualified(ty)?))
        }
    }
}
