//! The options of `list`: filters on what a type holds, and an order.

use std::cmp::Reverse;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::lookup::wildcards;
use super::named::{self, Found};
use super::options::QueryError;
use super::ranking::Listed;
use super::scan::{Scan, TypeRef};
use crate::explain::Object;
use crate::model::{Naming, Program, Record, RecordId, TypeId};

#[derive(Clone, Debug, clap::Args)]
pub struct ListOptions {
    /// The column to sort by: names go from A, and numbers from the largest
    #[arg(long, value_enum, ignore_case = true, default_value_t = SortKey::Size)]
    pub sort: SortKey,
    /// Only types of at least this size
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    pub min_size: Option<u64>,
    /// Only types that have this one as a member, an array or a base
    #[arg(long, value_name = "TYPE")]
    pub contains: Option<String>,
    /// Only types with a member that points or refers to this one
    #[arg(long, value_name = "TYPE")]
    pub points_to: Option<String>,
    /// Only types with a member of this name; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    pub member: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SortKey {
    Size,
    Padding,
    Holes,
    Saves,
    Name,
}

pub fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let bytes = parsed.ok().filter(|&bytes| bytes < 1 << 60);
    bytes.ok_or("give a number of bytes, such as 712 or 0x2c8")
}

/// The filters, with their names looked up. A type must pass each one.
pub struct Filters<'a> {
    scan: &'a Scan,
    min_size: u64,
    tests: Vec<MemberTest>,
}

enum MemberTest {
    Contains(HashSet<Found>),
    PointsTo(HashSet<Found>),
    IsNamed(Box<dyn Fn(&str) -> bool + Send + Sync>),
}

impl<'a> Filters<'a> {
    pub fn new(scan: &'a Scan, options: &ListOptions) -> Result<Self, QueryError> {
        let mut tests = Vec::new();
        let find = |pattern| named::names_for(scan, std::slice::from_ref(pattern)).find(pattern);
        if let Some(pattern) = &options.contains {
            tests.push(MemberTest::Contains(find(pattern)?.into_iter().collect()));
        }
        if let Some(pattern) = &options.points_to {
            tests.push(MemberTest::PointsTo(find(pattern)?.into_iter().collect()));
        }
        if let Some(wanted) = options.member.clone() {
            tests.push(MemberTest::IsNamed(match wildcards(&wanted) {
                Some(glob) => Box::new(move |name| !name.is_empty() && glob.is_match(name)),
                None => Box::new(move |name| name == wanted),
            }));
        }
        Ok(Self { scan, min_size: options.min_size.unwrap_or(0), tests })
    }

    pub fn passes(&self, at: TypeRef) -> bool {
        (self.min_size == 0 || self.scan.size(at) >= self.min_size)
            && self.tests.iter().all(|test| !self.matching(test, at).is_empty())
    }

    /// The members and bases through which a type passes the filters.
    pub fn through(&self, at: TypeRef) -> Vec<String> {
        self.tests.iter().flat_map(|test| self.matching(test, at)).unique().collect()
    }

    fn matching(&self, test: &MemberTest, at: TypeRef) -> Vec<String> {
        let (program, mut found) = (&self.scan.analysis(at).verified.program, Vec::new());
        if let MemberTest::Contains(wanted) = test {
            let bases =
                program[at.id].declaration.bases.iter().filter_map(|base| base.class.record());
            for base in bases {
                if wanted.contains(&Found { analysis: at.analysis, id: TypeId::Record(base) }) {
                    found.push(format!("base {}", program[base].name));
                }
            }
        }
        each_member(program, at.id, "", &mut |owner, member, prefix| {
            if test.holds(at.analysis, owner, member) {
                found.push(format!("{prefix}{}", owner.members[member].name));
            }
        });
        found
    }
}

impl MemberTest {
    fn holds(&self, analysis: usize, owner: &Record, member: usize) -> bool {
        let (wanted, by_value) = match self {
            Self::Contains(wanted) => (wanted, true),
            Self::PointsTo(wanted) => (wanted, false),
            Self::IsNamed(matches) => return matches(&owner.members[member].name),
        };
        let named = owner.members[member].named.filter(|named| named.is_by_value() == by_value);
        let typedef = owner.members[member].ty.first_typedef();
        let typedef = typedef.filter(|typedef| typedef.is_by_value() == by_value);
        let mut ids = named.into_iter().chain(typedef).map(|named| named.target);
        ids.any(|id| wanted.contains(&Found { analysis, id }))
    }
}

/// Visits the members that a type declares, those inside its anonymous members and variants too.
fn each_member(
    program: &Program,
    id: RecordId,
    prefix: &str,
    visit: &mut dyn FnMut(&Record, usize, &str),
) {
    let record = &program[id];
    for (position, (member, field)) in
        record.members.iter().zip(&record.declaration.fields).enumerate()
    {
        match field.ty.element.record().filter(|&inner| program[inner].naming == Naming::Inline) {
            Some(inner) if member.name.is_empty() => each_member(program, inner, prefix, visit),
            Some(inner) => each_member(program, inner, &format!("{prefix}{}.", member.name), visit),
            None => visit(record, position, prefix),
        }
    }
}

/// Names go from A, and numbers from the largest.
pub fn sort(scan: &Scan, key: SortKey, listed: &mut [Listed]) {
    listed.par_sort_by_cached_key(|&Listed { at, saved, .. }| {
        let analysis = scan.analysis(at);
        let size = analysis.verified.size(at.id);
        let figure = match key {
            SortKey::Size => size,
            SortKey::Padding => analysis.bits(at.id).padding(),
            SortKey::Holes => Object::new(analysis, at.id).gaps(size * 8).len() as u64,
            SortKey::Saves => saved,
            SortKey::Name => 0,
        };
        (Reverse(figure), scan.name_key(at))
    });
}
