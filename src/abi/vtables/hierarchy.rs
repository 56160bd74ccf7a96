//! The dynamic base subobjects of a complete object, and which of them overrides what.

use foldhash::{HashMap, HashSet};

use super::{Adjustment, Call, Classes, Function, Method, Returned, Signature};
use crate::abi::Layout;
use crate::model::{RecordId, limits};

/// A position in [`Hierarchy::parts`].
pub type PartId = usize;

/// The complete object.
pub const WHOLE: PartId = 0;

pub struct Part<'a> {
    pub class: RecordId,
    pub layout: &'a Layout,
    /// Bytes from the start of the complete object.
    pub offset: i64,
    /// The direct bases that are dynamic or virtual, in order of declaration.
    pub bases: Vec<PartId>,
    /// The part of which it is a non-virtual base.
    pub parent: Option<PartId>,
    pub is_virtual: bool,
    /// Itself and all the parts that derive from it, each after its own bases.
    pub derived: Vec<PartId>,
}

struct Declared<'a> {
    /// An implicit destructor comes last.
    methods: Vec<Method<'a>>,
    positions: HashMap<Signature<'a>, usize>,
}

pub struct Hierarchy<'a> {
    pub parts: Vec<Part<'a>>,
    classes: &'a dyn Classes,
    declared: HashMap<RecordId, Declared<'a>>,
    virtual_parts: HashMap<RecordId, PartId>,
}

impl<'a> std::ops::Index<PartId> for Hierarchy<'a> {
    type Output = Part<'a>;

    fn index(&self, part: PartId) -> &Part<'a> {
        &self.parts[part]
    }
}

impl<'a> Hierarchy<'a> {
    pub fn new(id: RecordId, classes: &'a impl Classes) -> Option<Self> {
        let (declared, virtual_parts) = Default::default();
        let mut hierarchy = Self { parts: Vec::new(), classes, declared, virtual_parts };
        hierarchy.add(classes, id, 0, None)?;
        // A class's id is larger than those of its bases.
        let mut order: Vec<PartId> = (0..hierarchy.parts.len()).collect();
        order.sort_by_key(|&part| hierarchy[part].class);
        for part in order {
            let mut waiting = vec![part];
            while let Some(inner) = waiting.pop() {
                if hierarchy[inner].derived.last() != Some(&part) {
                    hierarchy.parts[inner].derived.push(part);
                    waiting.extend(&hierarchy[inner].bases);
                }
            }
        }
        Some(hierarchy)
    }

    fn add(
        &mut self,
        classes: &'a impl Classes,
        class: RecordId,
        offset: i64,
        parent: Option<PartId>,
    ) -> Option<PartId> {
        let (part, layout) = (self.parts.len(), classes.layout(class)?);
        if part >= limits::VTABLE_SUBOBJECTS {
            return None;
        }
        let is_virtual = parent.is_none() && part != WHOLE;
        self.parts.push(Part {
            class,
            layout,
            offset,
            bases: Vec::new(),
            parent,
            is_virtual,
            derived: Vec::new(),
        });
        for (base, placed) in classes.declaration(class).bases.iter().zip(&layout.bases) {
            let id = base.class.record()?;
            let inner = match self.virtual_parts.get(&id) {
                Some(&shared) if base.is_virtual => shared,
                None if base.is_virtual => {
                    let shared =
                        self.add(classes, id, virtual_offset(self[WHOLE].layout, id)?, None)?;
                    self.virtual_parts.insert(id, shared);
                    shared
                }
                _ if !classes.layout(id)?.is_dynamic => continue,
                _ => self.add(classes, id, offset + placed.offset() as i64, Some(part))?,
            };
            self.parts[part].bases.push(inner);
        }
        if !self.declared.contains_key(&class) {
            let mut methods = classes.methods(class);
            let signature = Signature::Destructor;
            let inherits =
                self[part].bases.iter().any(|&base| self.method(base, signature).is_some());
            if inherits && methods.iter().all(|method| method.signature != signature) {
                methods.push(Method {
                    signature,
                    is_pure: false,
                    result: Returned::default(),
                    position: None,
                });
            }
            let positions =
                methods.iter().zip(0..).map(|(method, at)| (method.signature, at)).collect();
            self.declared.insert(class, Declared { methods, positions });
        }
        Some(part)
    }

    pub fn is_from_gcc(&self) -> bool {
        self.classes.declaration(self[WHOLE].class).dialect.is_gcc()
    }

    pub fn methods(&self, part: PartId) -> &[Method<'a>] {
        &self.declared[&self[part].class].methods
    }

    pub fn method(&self, part: PartId, signature: Signature<'a>) -> Option<Method<'a>> {
        let declared = &self.declared[&self[part].class];
        Some(declared.methods[*declared.positions.get(&signature)?])
    }

    pub fn virtual_part(&self, class: RecordId) -> Option<PartId> {
        self.virtual_parts.get(&class).copied()
    }

    /// The base that shares the part's vptr in a complete object of the part's own class.
    pub fn primary(&self, part: PartId) -> Option<PartId> {
        let class = self[part].layout.primary_base?;
        let mut own = self[part].bases.iter().copied();
        own.find(|&base| self[base].class == class && !self[base].is_virtual)
            .or_else(|| self.virtual_part(class))
    }

    /// The part, and then each that holds the one before as a non-virtual base.
    pub fn outwards(&self, part: PartId) -> impl Iterator<Item = PartId> {
        std::iter::successors(Some(part), |&inner| self[inner].parent)
    }

    /// The virtual base in which `part` lies, unless `outer` lies in the same one.
    pub fn virtual_base_between(&self, outer: PartId, part: PartId) -> Option<PartId> {
        let last = self.outwards(part).find(|&one| one == outer || self[one].parent.is_none());
        last.filter(|&root| root != outer && self[root].is_virtual)
    }

    /// The parts inside `outer`, itself included.
    pub fn inside(&self, outer: PartId) -> impl Iterator<Item = PartId> {
        let key = move |part: PartId| (self[part].class, part);
        let holds = move |part: &PartId| {
            self[*part].derived.binary_search_by_key(&key(outer), |&one| key(one)).is_ok()
        };
        (0..self.parts.len()).filter(holds)
    }

    /// Whether a base of the part declares the function too.
    pub fn overrides(&self, part: PartId, signature: Signature<'a>) -> bool {
        self.inside(part).any(|inner| inner != part && self.method(inner, signature).is_some())
    }

    /// The final overrider of a function that `part` declares. It derives from all the others.
    pub fn overrider(
        &self,
        part: PartId,
        signature: Signature<'a>,
    ) -> Option<(PartId, Method<'a>)> {
        self[part]
            .derived
            .iter()
            .rev()
            .find_map(|&outer| Some((outer, self.method(outer, signature)?)))
    }

    /// The same, in a complete object of the class of `outer`.
    pub fn overrider_within(
        &self,
        outer: PartId,
        part: PartId,
        signature: Signature<'a>,
    ) -> Option<Method<'a>> {
        let inside =
            self[part].derived.iter().rev().filter(|&&one| self[one].derived.contains(&outer));
        inside.copied().find_map(|one| self.method(one, signature))
    }

    /// A call of the method of `part`, from a slot that was made for `declared`.
    pub fn call(
        &self,
        (part, method): (PartId, Method<'a>),
        declared: &Method,
    ) -> Option<Call<'a>> {
        Some(Call {
            function: Function { owner: self[part].class, method },
            is_new: !self.overrides(part, method.signature),
            deletes: false,
            is_unused: false,
            this: Adjustment::default(),
            adjusts_result: !method.is_pure && self.moves_result(&method, declared)?,
        })
    }

    /// Whether the overrider's result has another address once it is converted to the result of the
    /// function that it overrides. None if the debug info does not define the classes.
    pub fn moves_result(&self, overrider: &Method, overridden: &Method) -> Option<bool> {
        let (from, to) = (overrider.result, overridden.result);
        let Some((from, to)) = from.class.zip(to.class) else {
            return (from.identifier == to.identifier).then_some(false);
        };
        if overrider.result.identifier == overridden.result.identifier && from <= to {
            return Some(false);
        }
        let (mut waiting, mut seen) = (vec![from], HashSet::default());
        while let Some(class) = waiting.pop() {
            if class == to {
                return Some(false);
            }
            let bases = self
                .classes
                .declaration(class)
                .bases
                .iter()
                .zip(&self.classes.layout(class)?.bases);
            let leading = bases.filter(|(base, placed)| !base.is_virtual && placed.bit_offset == 0);
            waiting.extend(
                leading
                    .filter_map(|(base, _)| base.class.record())
                    .filter(|&base| seen.insert(base)),
            );
        }
        Some(true)
    }
}

/// Where a virtual base lies in a complete object with this layout.
pub fn virtual_offset(layout: &Layout, class: RecordId) -> Option<i64> {
    Some(layout.virtual_bases.iter().find(|base| base.class == class)?.placement.offset() as i64)
}
