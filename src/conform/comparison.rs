//! Holds the engine's layouts of a family against a compiler's.

use super::declare::declare;
use super::source::{class_name, member_name};
use super::spec::Family;
use crate::abi::{self, Layout, Target};
use crate::model::Dialect;
use crate::schema::Measurement;

/// A compiler's bits for each class of a family, parallel to the class's [`subjects`].
pub type Answers = Vec<Vec<Option<u64>>>;

/// Something about a class that both sides can measure. Classes are positions in the family.
pub enum Subject {
    Base {
        position: usize,
        class: usize,
    },
    /// The class and the position of each anonymous member on the way, and then of the member.
    Member(Vec<(usize, usize)>),
    VirtualBase(usize),
    Size,
}

/// What is measured about a class. It follows from the source alone, so that neither side can
/// escape a comparison by leaving something out.
pub fn subjects(family: &Family, at: usize) -> Vec<Subject> {
    let mut subjects = Vec::new();
    if family.classes[at].is_anonymous {
        return subjects;
    }
    for (position, base) in family.classes[at].bases.iter().enumerate() {
        if !base.is_virtual {
            subjects.push(Subject::Base { position, class: base.class });
        }
    }
    add_members(family, at, &[], &mut subjects);
    subjects.extend(family.virtual_bases(at).into_iter().map(Subject::VirtualBase));
    subjects.push(Subject::Size);
    subjects
}

fn add_members(family: &Family, at: usize, outer: &[(usize, usize)], subjects: &mut Vec<Subject>) {
    for (position, member) in family.classes[at].members.iter().enumerate() {
        let path = [outer, &[(at, position)]].concat();
        match member.class() {
            Some(inner) if family.classes[inner].is_anonymous => {
                add_members(family, inner, &path, subjects);
            }
            _ if member.is_named() => subjects.push(Subject::Member(path)),
            _ => {}
        }
    }
}

impl Subject {
    /// `number` is the family's position in its source file.
    pub fn name(&self, number: usize) -> String {
        match self {
            Self::Base { class, .. } => format!("base {}", class_name(number, *class)),
            Self::Member(path) => {
                let (class, position) = path[path.len() - 1];
                member_name(class, position)
            }
            Self::VirtualBase(class) => format!("virtual base {}", class_name(number, *class)),
            Self::Size => "size".to_owned(),
        }
    }

    fn predicted_bits(&self, at: usize, layouts: &[Option<Layout>]) -> Option<u64> {
        let layout = layouts[at].as_ref()?;
        match self {
            Self::Base { position, .. } => Some(layout.bases[*position].bit_offset),
            Self::Member(path) => {
                let offset = |&(class, position): &(usize, usize)| {
                    Some(layouts[class].as_ref()?.fields[position].bit_offset)
                };
                path.iter().map(offset).sum()
            }
            Self::VirtualBase(class) => {
                let base = layout.virtual_bases.iter().find(|base| base.class.index() == *class)?;
                Some(base.placement.bit_offset)
            }
            Self::Size => Some(layout.size * 8),
        }
    }
}

/// For each class of a family: the engine's layout, and the measurements of both sides.
pub struct Compared {
    pub layouts: Vec<Option<Layout>>,
    pub measurements: Vec<Vec<Measurement>>,
}

pub fn lay_out(family: &Family, dialect: Dialect, target: &Target) -> Vec<Option<Layout>> {
    let mut layouts = Vec::new();
    for at in 0..family.classes.len() {
        let declaration = declare(family, at, dialect, target);
        layouts.push(abi::lay_out(&declaration, target, &layouts).ok());
    }
    layouts
}

impl Compared {
    pub fn new(family: &Family, answers: &Answers, dialect: Dialect, target: &Target) -> Self {
        let layouts = lay_out(family, dialect, target);
        let measure = |at: usize| {
            let mut measurements = Vec::new();
            for (position, subject) in subjects(family, at).iter().enumerate() {
                let actual_bits = answers[at].get(position).copied().flatten();
                // A virtual base's offset is in the object only where a vtable is.
                if actual_bits.is_some() || !matches!(subject, Subject::VirtualBase(_)) {
                    let predicted_bits = subject.predicted_bits(at, &layouts);
                    measurements.push(Measurement {
                        subject: subject.name(0),
                        predicted_bits,
                        actual_bits,
                    });
                }
            }
            measurements
        };
        Self { measurements: (0..family.classes.len()).map(measure).collect(), layouts }
    }

    pub fn agrees(&self, class: usize) -> bool {
        self.measurements[class].iter().all(Measurement::agrees)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conform::leaf_types::CHAR;
    use crate::conform::spec::{Class, Kind, Member};
    use crate::model::{Compiler, Extent, Language, limits};

    /// Whether the engine agrees with these answers about `struct { char m[count]; }`.
    fn agrees(count: u64, offset: Option<u64>, size: Option<u64>) -> bool {
        let member = Member { extent: Extent::Array(count), ..Member::of(Kind::Leaf(CHAR)) };
        let family = Family { classes: vec![Class { members: vec![member], ..Class::default() }] };
        let target = Target::from_triple("x86_64-linux-gnu").unwrap();
        let dialect = Dialect::new(Language::C, Compiler::Gcc);
        Compared::new(&family, &vec![vec![offset, size]], dialect, target).agrees(0)
    }

    #[test]
    fn a_wrong_or_missing_answer_is_a_disagreement() {
        assert!(agrees(3, Some(0), Some(24)));
        assert!(!agrees(3, Some(0), Some(32)));
        assert!(!agrees(3, None, Some(24)));
    }

    #[test]
    fn a_type_that_the_engine_cannot_lay_out_is_a_disagreement() {
        let past_limit = limits::TYPE_BYTES + 1;
        assert!(!agrees(past_limit, Some(0), Some(past_limit * 8)));
        assert!(!agrees(past_limit, None, None));
    }
}
