//! Which records hold which: the reverse of a declaration's dependencies.

use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Program, Record, RecordId};

#[derive(Debug, Serialize, Deserialize)]
pub struct Users {
    /// Where each record's users start in `users`.
    starts: Vec<u32>,
    users: Vec<RecordId>,
}

impl Users {
    pub fn new<'p>(program: &'p Program) -> Self {
        let of_user = |(position, user): (usize, &'p Record)| {
            user.declaration.dependencies().map(move |held| (held, RecordId::new(position)))
        };
        let records = program.records.par_iter().with_min_len(Program::SHARE);
        let edges: Vec<_> = records.enumerate().flat_map_iter(of_user).collect();
        let mut starts = vec![0u32; program.records.len() + 2];
        for (held, _) in &edges {
            starts[held.index() + 2] += 1;
        }
        for position in 1..starts.len() {
            starts[position] += starts[position - 1];
        }
        let mut users = vec![RecordId(0); starts[starts.len() - 1] as usize];
        for (held, user) in edges {
            let next = &mut starts[held.index() + 1];
            users[*next as usize] = user;
            *next += 1;
        }
        Self { starts, users }
    }

    /// The records that have `id` as a base or a member, in the program's order.
    pub fn of(&self, id: RecordId) -> impl Iterator<Item = RecordId> {
        let range = self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize;
        self.users[range].chunk_by(|a, b| a == b).map(|run| run[0])
    }

    /// Every record that holds `id`, nearest first: the record, what it holds directly, and its depth.
    pub fn all_of(&self, id: RecordId) -> Vec<(RecordId, RecordId, usize)> {
        let (mut found, mut seen) = (vec![(id, id, 0)], HashSet::default());
        let mut next = 0;
        while let Some(&(held, _, depth)) = found.get(next) {
            let unseen = self.of(held).filter(|&user| seen.insert(user));
            found.extend(unseen.map(|user| (user, held, depth + 1)));
            next += 1;
        }
        found.split_off(1)
    }
}
