//! Which sections and variables differ in size between two binaries.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::scan::Scan;
use super::statics::{Variable, Weigher};
use crate::schema::{SizeChange, StaticChanges};

/// None unless both scans have static data. Variables of one name count as one, so that a variable
/// which moves to another file or section is no change.
pub fn static_changes(old: &Scan, new: &Scan) -> Option<StaticChanges> {
    old.static_data.first().zip(new.static_data.first())?;
    let (mut sections, mut variables) = (Sizes::default(), Sizes::default());
    for (side, scan) in [old, new].into_iter().enumerate() {
        let statics = Weigher::without_advice(scan).statics(Variable::all(scan).collect());
        for section in statics.sections {
            let size = if section.executable { section.variable_bytes } else { section.size };
            sections.add(side, section.name, None, size);
        }
        for variable in statics.variables {
            variables.add(side, variable.name, Some(variable.section), variable.size);
        }
    }
    Some(StaticChanges { sections: sections.changes(), variables: variables.changes() })
}

/// For each name: its section, and its size on the old and on the new side.
#[derive(Default)]
struct Sizes(BTreeMap<String, (Option<String>, [Option<u64>; 2])>);

impl Sizes {
    fn add(&mut self, side: usize, name: String, section: Option<String>, size: u64) {
        let (known_section, sizes) = self.0.entry(name).or_default();
        *known_section = section;
        sizes[side] = Some(sizes[side].unwrap_or(0).saturating_add(size));
    }

    fn changes(self) -> Vec<SizeChange> {
        let change = |(name, (section, sizes)): (_, (_, [_; 2]))| SizeChange {
            name,
            section,
            old_size: sizes[0],
            new_size: sizes[1],
        };
        let mut changes: Vec<SizeChange> = self.0.into_iter().map(change).collect();
        changes.retain(|change| change.growth() != 0);
        changes.sort_by_key(|change| Reverse(change.growth()));
        changes
    }
}
