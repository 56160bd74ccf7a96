//! The static data as tiles: each section, and the variables in it.

use itertools::Itertools;
use serde::Serialize;

use super::links::Links;
use crate::report::text::fit;
use crate::schema::{Head, SectionEntry, VariableEntry};

/// A section's smaller variables would be too small to see, so they share a tile.
const VARIABLES: usize = 300;
const NAME_COLUMNS: usize = 80;

#[derive(Serialize)]
pub struct StaticTile {
    name: String,
    bytes: u64,
    wasted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inside: Vec<StaticTile>,
}

impl StaticTile {
    fn new(name: &str, bytes: u64, wasted: u64) -> Self {
        Self { name: fit::name(name, NAME_COLUMNS), bytes, wasted, link: None, inside: Vec::new() }
    }
}

/// Empty if no variable is known.
pub fn tiles(head: &Head, links: &mut Links) -> Vec<StaticTile> {
    let known = head.statics.as_ref().filter(|statics| !statics.variables.is_empty());
    let Some(statics) = known else { return Vec::new() };
    let by_section = statics.variables.iter().into_group_map_by(|one| (one.input, &one.section));
    let tile = |section: &SectionEntry| {
        let target = &head.inputs[section.input.unwrap_or(0)].target;
        let variables =
            by_section.get(&(section.input, &section.name)).map_or(&[][..], Vec::as_slice);
        let variable = |variable: &&VariableEntry| StaticTile {
            link: variable.holds.as_ref().map(|name| links.to(name, target)),
            ..StaticTile::new(&variable.name, variable.size, variable.padding_bytes)
        };
        let mut inside: Vec<_> = variables.iter().take(VARIABLES).map(variable).collect();
        let rest =
            |all: u64, of: fn(&StaticTile) -> u64| all.saturating_sub(inside.iter().map(of).sum());
        let bytes = rest(section.variable_bytes, |tile| tile.bytes);
        let wasted = rest(section.padding_bytes, |tile| tile.wasted);
        // What no variable covers among code is code.
        let unknown = if section.executable { 0 } else { section.unknown_bytes };
        inside.extend([
            StaticTile::new("other variables", bytes, wasted),
            StaticTile::new("gaps", section.gap_bytes, 0),
            StaticTile::new("no symbol", unknown, 0),
        ]);
        inside.retain(|tile| tile.bytes > 0);
        let bytes = section.variable_bytes + section.gap_bytes + unknown;
        StaticTile { inside, ..StaticTile::new(&section.name, bytes, section.padding_bytes) }
    };
    statics.sections.iter().map(tile).collect()
}
