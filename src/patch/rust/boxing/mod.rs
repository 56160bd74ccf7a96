//! Boxes a rare variant, an `Option`'s payload or an awaited future, with rustc as the front end.
//!
//! `slots` finds in the source what the census would box. The `probe` is one build in which rustc
//! reports each use of those slots. Each use becomes a `site`, which has a few forms that keep its
//! meaning: `variants` and `options` make the sites of expressions, and `patterns`, `matches` and
//! `bindings` those of patterns. `repair` builds again and again, and moves each site that rustc's
//! `diagnostics` point at on to its next form. A slot whose site runs out of forms is taken back.

mod bindings;
mod code;
mod diagnostics;
mod doubts;
mod matches;
mod options;
mod patterns;
mod probe;
mod repair;
mod site;
mod slots;
mod variants;

use code::Code;
use probe::Probe;
use slots::Target;

use crate::input::Error;
use crate::patch::builder::Builder;
use crate::patch::by_name::parse_all;
use crate::patch::study::{Cause, Doubt, Obstacle, Wanted};
use crate::patch::survey::Survey;
use crate::patch::text::{Edit, FileKind, Grammar};

/// A Rust type of which a census would box some members.
pub struct Boxes {
    wanted: Wanted,
    pub outcome: Result<Boxed, Obstacle>,
    pub doubts: Vec<Doubt>,
}

/// The boxes that rustc accepted in one type.
#[derive(Clone)]
pub struct Boxed {
    pub text: Vec<Edit>,
    /// Each box in a few words.
    pub changes: Vec<String>,
    pub held_back_by: Option<Obstacle>,
    /// An estimate, which errs towards the larger size.
    pub size: u64,
}

impl Boxes {
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, outcome: Err(Cause::NeedsBuild.nowhere()), doubts: Vec::new() }
    }
}

/// Settles the outcome of each candidate that has boxes. Without a builder none is boxed.
pub fn write_boxes(survey: &mut Survey, builder: Option<&mut Builder>) -> Result<(), Error> {
    let Survey { advisor, sources, candidates, .. } = survey;
    let trees = parse_all(sources, FileKind::Rust, Grammar::Rust);
    let code = Code::new(sources, &trees);
    let mut jobs: Vec<(Target, &mut Boxes)> = Vec::new();
    for candidate in candidates {
        let Some(boxes) = &mut candidate.boxes else { continue };
        match Target::read(&code, advisor, candidate.instances[0], &boxes.wanted) {
            Ok(target) if jobs.iter().any(|(earlier, _)| earlier.item == target.item) => {
                boxes.outcome = Err(Cause::SeveralLayouts.at(target.item.place()));
            }
            Ok(target) => jobs.push((target, boxes)),
            Err(obstacle) => boxes.outcome = Err(obstacle),
        }
    }
    let Some(builder) = builder else { return Ok(()) };
    let probe =
        Probe::run(&code, jobs.iter().flat_map(|(target, _)| target.slots.clone()), builder)?;
    for (mut target, boxes) in jobs {
        if !boxes.wanted.is_named {
            target.refuse(|slot| {
                let Doubt { place, reason } = doubts::of(&code, &probe, slot).into_iter().next()?;
                Some(Cause::Unproven.at(place).citing(reason))
            });
        }
        boxes.outcome = repair::repair(&code, &probe, &mut target, builder)?;
        boxes.doubts = target.slots.iter().flat_map(|own| doubts::of(&code, &probe, own)).collect();
        boxes.doubts.sort_by_key(|doubt| doubt.place);
        boxes.doubts.dedup();
    }
    Ok(())
}
