//! What reading the source finds out about one type: its text, and all that depends on its order.

use std::ops::Range;

use foldhash::HashSet;

use super::lazy::Method;
pub use super::obstacle::{Cause, Obstacle};
use super::text::{Body, Edit, FileId, List, Place, Span};

/// A report lists no more unchecked uses of one type than this.
const MOST_DOUBTS: usize = 50;

/// A type as the binary has it, reduced to what its source must agree with.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// Without scopes or template arguments.
    pub name: String,
    /// Its typedefs, likewise.
    pub aliases: Vec<String>,
    /// The namespaces, modules or package around it, outermost first.
    pub scopes: Vec<String>,
    /// Rust and Go record no position for a type.
    pub position: Option<(FileId, usize)>,
    pub members: Vec<WantedMember>,
    pub is_cpp: bool,
    /// The user named it on the command line.
    pub is_named: bool,
}

impl Wanted {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().chain([&self.name]).map(String::as_str)
    }
}

#[derive(Clone, Debug)]
pub struct WantedMember {
    pub name: String,
    pub type_name: String,
    /// Zero where the debug info gives none.
    pub line: usize,
    /// Its size, if it is a number, a pointer or an array of those.
    pub scalar_bytes: Option<u64>,
    pub bit_width: Option<u32>,
    /// Set where the member's enum is to be narrowed.
    pub narrow_type: Option<NarrowType>,
    /// It is to move behind a pointer.
    pub is_boxed: bool,
}

/// The smallest integer that holds all of an enum's values.
#[derive(Clone, Copy, Debug)]
pub struct NarrowType {
    pub bytes: u32,
    pub is_signed: bool,
    /// Other types may have members of the enum too.
    pub may_be_shared: bool,
}

/// The edit that narrows a member's enum. Members of one enum have equal edits.
#[derive(Clone, Debug)]
pub struct Narrowing {
    /// As the binary counts them.
    pub member: usize,
    pub bytes: u32,
    pub edit: Edit,
}

/// The edits that move a member behind a pointer: to its declaration, and to each of its uses.
#[derive(Clone, Debug)]
pub struct Boxing {
    /// As the binary counts them.
    pub member: usize,
    pub edits: Vec<Edit>,
    pub methods: Vec<Method>,
}

/// Members are counted as in the source, where a disabled `#if` may hold more than the binary has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Each of these keeps its position, and nothing crosses it.
    Stay(Range<usize>),
    /// The text of these is not moved, though other members may pass them.
    Unmoved(Range<usize>),
    /// These two do not pass each other.
    InOrder(usize, usize),
    /// These remain neighbours, in their order.
    Together(Range<usize>),
    /// No byte of the type may move, not even by a change to a type that it holds.
    Frozen,
}

impl Rule {
    pub fn stay(member: usize) -> Self {
        Self::Stay(member..member + 1)
    }
}

#[derive(Clone, Debug)]
pub struct Restriction {
    pub rule: Rule,
    pub obstacle: Obstacle,
}

/// A use of the type that padscan could not follow, and that may depend on the member order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub place: Place,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Study {
    pub body: Body,
    /// For each member in the binary, its number in the source.
    pub in_source: Vec<usize>,
    pub restrictions: Vec<Restriction>,
    pub lists: Vec<List>,
    pub narrowings: Vec<Narrowing>,
    /// One for each member that is to be boxed, or the reason why it cannot be.
    pub boxings: Vec<Result<Boxing, Obstacle>>,
    /// A type that has any of these is unproven.
    pub doubts: Vec<Doubt>,
    /// Those of `restrictions`, for telling at once whether one is new.
    rules: HashSet<Rule>,
    listed: HashSet<(FileId, Span)>,
}

impl Study {
    /// Fails if the source does not declare the binary's members, in their order.
    pub fn new(body: Body, wanted: &Wanted) -> Result<Self, Obstacle> {
        let stale = Cause::Stale.at(body.place(body.head.start));
        let (mut in_source, mut names) = (Vec::new(), wanted.members.iter().peekable());
        for (index, member) in body.members.iter().enumerate() {
            if names.next_if(|next| next.name == member.name).is_some() {
                in_source.push(index);
            } else if !member.is_conditional {
                return Err(stale);
            }
        }
        if names.next().is_some() {
            return Err(stale);
        }
        let (rules, listed) = (HashSet::default(), HashSet::default());
        Ok(Self {
            body,
            in_source,
            restrictions: Vec::new(),
            lists: Vec::new(),
            narrowings: Vec::new(),
            boxings: Vec::new(),
            doubts: Vec::new(),
            rules,
            listed,
        })
    }

    pub fn restrict(&mut self, rule: Rule, obstacle: Obstacle) {
        if self.rules.insert(rule.clone()) {
            self.restrictions.push(Restriction { rule, obstacle });
        }
    }

    /// Records a use that could not be followed. `reason` is a clause, such as "it is passed to `f`".
    pub fn doubt(&mut self, place: Place, reason: impl Into<String>) {
        let doubt = Doubt { place, reason: reason.into() };
        if self.doubts.len() < MOST_DOUBTS && !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// Freezes an unproven type. A dependency that the code shows stays the reason, if there is one.
    pub fn refuse_if_unproven(&mut self) {
        if let Some(Doubt { place, reason }) = self.doubts.first().cloned() {
            self.restrict(Rule::Frozen, Cause::Unproven.at(place).citing(reason));
        }
    }

    pub fn add_list(&mut self, list: List) {
        if self.listed.insert((list.file, list.inside.clone())) {
            self.lists.push(list);
        }
    }

    pub fn keep_order(&mut self, obstacle: Obstacle) {
        self.restrict(Rule::Stay(0..self.body.members.len()), obstacle);
    }

    /// The members, taken in this order, do not pass one another.
    pub fn keep_in_order(&mut self, members: &[usize], obstacle: Obstacle) {
        for pair in members.windows(2) {
            self.restrict(Rule::InOrder(pair[0], pair[1]), obstacle.clone());
        }
    }

    /// The source's member as the binary has it, if it does.
    pub fn built<'a>(&self, wanted: &'a Wanted, member: usize) -> Option<&'a WantedMember> {
        Some(&wanted.members[self.in_source.binary_search(&member).ok()?])
    }
}
