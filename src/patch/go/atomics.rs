//! Keeps the 64-bit words that `sync/atomic` uses aligned on 32-bit targets.
//!
//! There, Go aligns such a word only to 4 bytes, and the program must place it at a multiple of 8
//! from the start of its allocation. So nothing that decides the word's offset may change: the fields
//! before it, the sizes of those fields, the same in each containing struct, and the size of an
//! array's element.

use foldhash::{HashMap, HashSet};

use super::facts::Facts;
use super::types::{DefinitionId, FieldId, Origin, Ty, Types};
use crate::patch::study::{Cause, Rule, Study};
use crate::patch::text::Place;

pub struct Atomics {
    /// How many leading fields of a struct stay, and the use that needs it.
    pub leading: HashMap<DefinitionId, (usize, Place)>,
    /// The structs whose size decides a word's offset.
    pub sized: HashMap<DefinitionId, Place>,
}

impl Atomics {
    pub fn new<'a>(types: &Types<'a>, facts: &Facts<'a>) -> Self {
        let held = |ty: &Ty<'a>| match types.element(ty) {
            Ty::Struct(id) => Some(id),
            _ => None,
        };
        let mut fields_holding: HashMap<DefinitionId, Vec<FieldId>> = HashMap::default();
        for (owner, definition) in types.structs() {
            for (position, field) in definition.fields.iter().enumerate() {
                if let Some(id) = held(&field.ty) {
                    fields_holding.entry(id).or_default().push((owner, position));
                }
            }
        }
        let indirect = facts.addressed.iter().filter(|_| facts.has_atomic_pointer);
        let may_be_word = |&&(field, _): &&(FieldId, Place)| {
            let element = types.element(&types.field(field).ty);
            // The types of sync/atomic align themselves.
            matches!(element, Ty::Basic("int64" | "uint64") | Ty::Opaque(_))
                && element != Ty::Opaque(Origin::Atomic)
        };
        let mut waiting: Vec<(FieldId, Place)> =
            indirect.chain(&facts.atomic_fields).filter(may_be_word).copied().collect();
        let mut leading: HashMap<DefinitionId, (usize, Place)> = HashMap::default();
        while let Some(((owner, position), place)) = waiting.pop() {
            let known = leading.entry(owner).or_insert_with(|| {
                waiting.extend(
                    fields_holding.get(&owner).into_iter().flatten().map(|&field| (field, place)),
                );
                (0, place)
            });
            if position >= known.0 {
                *known = (position + 1, place);
            }
        }

        let elements: HashSet<DefinitionId> = facts.elements.iter().filter_map(held).collect();
        let mut waiting = Vec::new();
        for (id, definition) in types.structs() {
            let Some(&(count, place)) = leading.get(&id) else { continue };
            let before = definition.fields[..count - 1].iter().filter_map(|field| held(&field.ty));
            waiting.extend(before.chain(elements.get(&id).copied()).map(|id| (id, place)));
        }
        let mut sized = HashMap::default();
        while let Some((id, place)) = waiting.pop() {
            sized.entry(id).or_insert_with(|| {
                let inner = types.all[id].fields.iter().filter_map(|field| held(&field.ty));
                waiting.extend(inner.map(|id| (id, place)));
                place
            });
        }
        Self { leading, sized }
    }

    pub fn restrict(&self, id: DefinitionId, study: &mut Study) {
        if let Some(&(count, place)) = self.leading.get(&id) {
            study.restrict(Rule::Stay(0..count), Cause::AtomicAlignment.at(place));
        }
        if let Some(&place) = self.sized.get(&id) {
            study.keep_order(Cause::AtomicAlignment.at(place));
        }
    }
}
