//! What advice needs to know about a whole program, whatever the user's options are.
//!
//! Each part takes a pass over all the records. The cache keeps them, so that advice on one type
//! reads only the types around it.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::hazards::{Exposure, KinIndex, exposures, register_blocks};
use super::templates::Templates;
use super::weight::{Objects, Usage, usages};
use crate::explain::Analysis;
use crate::model::{Program, RecordId};

#[derive(Serialize, Deserialize)]
pub struct Overview {
    pub(super) templates: Templates,
    pub(super) kin: KinIndex,
    pub(super) exposures: Vec<Option<Exposure>>,
    pub(super) usages: Vec<Option<Usage>>,
    /// For each enum, the records that have a member of it, in the program's order.
    pub(super) enum_users: Vec<Vec<RecordId>>,
    /// The objects in global variables.
    pub(super) globals: Objects,
    /// The types whose layout a device fixes.
    pub(super) registers: HashSet<RecordId>,
}

impl Overview {
    pub fn new(analysis: &Analysis) -> Self {
        let (verified, program) = (&analysis.verified, &analysis.verified.program);
        let of_templates = || {
            let templates = Templates::new(program);
            (KinIndex::new(verified, &templates), templates)
        };
        let of_objects = || rayon::join(|| usages(analysis), || Objects::new(verified, None));
        let of_members = || (exposures(analysis), enum_users(program), register_blocks(program));
        let ((kin, templates), ((usages, globals), (exposures, enum_users, registers))) =
            rayon::join(of_templates, || rayon::join(of_objects, of_members));
        Self { templates, kin, exposures, usages, enum_users, globals, registers }
    }
}

fn enum_users(program: &Program) -> Vec<Vec<RecordId>> {
    let mut users = vec![Vec::new(); program.enums.len()];
    for id in program.ids() {
        for enumeration in program[id].members.iter().filter_map(|member| member.enumeration()) {
            let users = &mut users[enumeration.0 as usize];
            if users.last() != Some(&id) {
                users.push(id);
            }
        }
    }
    users
}
