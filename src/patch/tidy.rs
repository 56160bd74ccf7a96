//! Among orders of one size, looks for one that parts the fewest members which belong together.

use super::study::Study;
use super::text::trivia;

/// The search is cubic, so a type with more members keeps the order that it was given.
const MOST_MEMBERS: usize = 128;

/// `fits` tells whether an order obeys the rules and is as small. No more lines move than in `order`.
pub fn tidied(
    study: &Study,
    text: &[u8],
    mut order: Vec<usize>,
    fits: impl Fn(&[usize]) -> bool,
) -> Vec<usize> {
    let count = order.len();
    if count > MOST_MEMBERS {
        return order;
    }
    let statement =
        |member: usize| &study.body.statements[study.body.statement_of(study.in_source[member])];
    let lines: Vec<usize> = (0..count)
        .map(|member| trivia::newlines(text, statement(member).whole.clone()) + 1)
        .collect();
    let bonds: Vec<usize> = (1..count).map(|member| bond(study, text, member)).collect();
    let kept_bonds = |order: &[usize]| -> usize {
        order.windows(2).filter(|pair| pair[0] + 1 == pair[1]).map(|pair| bonds[pair[0]]).sum()
    };
    loop {
        let (to_beat, staying) = (kept_bonds(&order), staying_lines(&order, &lines));
        // The first member is the likeliest to matter to code that was not seen.
        let is_better = |other: &Vec<usize>| {
            (other[0] == 0 || order[0] != 0)
                && kept_bonds(other) > to_beat
                && fits(other)
                && staying_lines(other, &lines) >= staying
        };
        // One move is undone, and another is made in its place.
        let strays = (0..count).filter(|&at| {
            let (before, after) =
                (at.checked_sub(1).map(|before| order[before] + 1), order.get(at + 1));
            before != Some(order[at]) && after != Some(&(order[at] + 1))
        });
        let better = strays.map(|at| put_back(&order, at)).find_map(|start| {
            let moves = (0..count).flat_map(|from| (0..count).map(move |to| (from, to)));
            moves.map(|(from, to)| moved(&start, from, to)).find(is_better)
        });
        match better {
            Some(better) => order = better,
            None => return order,
        }
    }
}

/// A heuristic: how much a member belongs with the one before it, by its paragraph and its name.
fn bond(study: &Study, text: &[u8], member: usize) -> usize {
    let body = &study.body;
    let [above, below] = [member - 1, member].map(|member| study.in_source[member]);
    let gap = body.statements[body.statement_of(above)].whole.end
        ..body.statements[body.statement_of(below)].whole.start;
    let words = |member: usize| body.members[member].name.split('_').filter(|word| word.len() > 1);
    let is_same_paragraph = gap.is_empty() || trivia::newlines(text, gap) < 2;
    let shares_a_word = words(above).any(|word| words(below).any(|other| other == word));
    1 + 2 * usize::from(is_same_paragraph) + usize::from(shares_a_word)
}

/// The most lines that can stay where they are.
fn staying_lines(order: &[usize], lines: &[usize]) -> usize {
    let mut ending_with = vec![0; order.len()];
    for &member in order {
        ending_with[member] = lines[member] + ending_with[..member].iter().max().unwrap_or(&0);
    }
    ending_with.into_iter().max().unwrap_or(0)
}

fn moved(order: &[usize], from: usize, to: usize) -> Vec<usize> {
    let mut order = order.to_vec();
    let member = order.remove(from);
    order.insert(to, member);
    order
}

/// With the member at `at` behind the one that it follows in the source.
fn put_back(order: &[usize], at: usize) -> Vec<usize> {
    let previous = order.iter().position(|&member| member + 1 == order[at]);
    moved(order, at, previous.map_or(0, |previous| previous + usize::from(previous < at)))
}
