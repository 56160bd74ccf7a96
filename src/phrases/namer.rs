//! The names that advice about one type is given in.

use crate::advice::{self, Advisor, NewOrder};
use crate::model::{Record, RecordId};
use crate::schema::Move;

pub struct Namer<'a> {
    pub advisor: &'a Advisor<'a>,
    pub id: RecordId,
    /// The name of each member.
    pub labels: Vec<String>,
}

impl<'a> Namer<'a> {
    pub fn new(advisor: &'a Advisor<'a>, id: RecordId) -> Self {
        Self { advisor, id, labels: advisor.analysis.record(id).member_labels() }
    }

    pub fn record(&self) -> &'a Record {
        self.advisor.analysis.record(self.id)
    }

    pub fn name(&self, id: RecordId) -> &'a str {
        &self.advisor.analysis.record(id).name
    }

    pub fn members(&self, members: &[usize]) -> Vec<String> {
        members.iter().map(|&member| self.labels[member].clone()).collect()
    }

    pub fn moves(&self, moves: &[advice::Move]) -> Vec<Move> {
        named_moves(moves, &self.labels)
    }

    /// The members in their order after an edit, and the moves that give that order. The flag of a
    /// split optional starts just after its value.
    pub fn new_order(&self, order: &NewOrder) -> (Vec<String>, Vec<Move>) {
        let NewOrder { fields, arrangement } = order;
        let label = |position: usize| match fields[position].member() {
            Some(member) if position > 0 && fields[position - 1].member() == Some(member) => {
                format!("has_{}", self.labels[member])
            }
            Some(member) => self.labels[member].clone(),
            None => "(unnamed)".to_owned(),
        };
        let labels: Vec<String> = (0..fields.len()).map(label).collect();
        let order = arrangement.order.members.iter().map(|&position| labels[position].clone());
        (order.collect(), named_moves(&arrangement.moves, &labels))
    }
}

fn named_moves(moves: &[advice::Move], labels: &[String]) -> Vec<Move> {
    let named = |&advice::Move { member, side, anchor }: &advice::Move| Move {
        member: labels[member].clone(),
        side,
        anchor: labels[anchor].clone(),
    };
    moves.iter().map(named).collect()
}
