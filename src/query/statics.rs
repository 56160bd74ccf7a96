//! The static data as entries: each section and variable, its padding, and what the advice frees.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::entry::source;
use super::findings::Findings;
use super::lookup::{Names, path_matcher};
use super::options::QueryError;
use super::ranking::Listed;
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use crate::advice::Advisor;
use crate::input::readable_symbol;
use crate::model::RecordId;
use crate::model::statics::{DataSection, PlacedVariable, StaticData};
use crate::schema::{SectionEntry, StaticTotals, Statics, VariableEntry};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct StaticsOptions {
    /// Only this section, such as .bss
    #[arg(long = "section", value_name = "NAME")]
    pub sections: Vec<String>,
}

/// One variable of one input.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    input: usize,
    data: &'a StaticData,
    placed: &'a PlacedVariable,
}

impl<'a> Variable<'a> {
    pub fn all(scan: &'a Scan) -> impl Iterator<Item = Self> {
        scan.static_data.iter().flat_map(|(input, data)| {
            data.variables.iter().map(move |placed| Self { input: *input, data, placed })
        })
    }

    /// The record that it is, or is an array of.
    pub fn record(self) -> Option<TypeRef> {
        Some(TypeRef { analysis: self.data.program, id: self.placed.objects?.0 })
    }

    /// Its record, and how many objects of that record it holds.
    fn objects(self) -> Option<(TypeRef, u64)> {
        Some((self.record()?, self.placed.objects?.1))
    }

    fn name(self) -> String {
        match self.placed.ty {
            Some(_) => self.placed.name.clone(),
            None => readable_symbol(&self.placed.name),
        }
    }

    fn section(self) -> &'a DataSection {
        &self.data.sections[self.placed.section]
    }
}

/// The variables with debug info that a name or a pattern stands for.
pub fn named<'a>(scan: &'a Scan, pattern: &str) -> Vec<Variable<'a>> {
    let typed: Vec<_> = Variable::all(scan).filter(|one| one.placed.ty.is_some()).collect();
    let names = typed.iter().enumerate().map(|(at, one)| (at, one.placed.name.as_str(), &[][..]));
    let names = Names::new(names);
    let found = names.find(pattern).ok().filter(|_| names.has_in_same_case(pattern));
    found.unwrap_or_default().into_iter().map(|at| typed[at]).collect()
}

/// Weighs the variables of a scan, given the orders that are advised for some of its types.
pub struct Weigher<'a> {
    scan: &'a Scan,
    /// For each analysis: the size of each record that those orders change.
    sizes: Vec<BTreeMap<RecordId, u64>>,
}

impl<'a> Weigher<'a> {
    pub fn without_advice(scan: &'a Scan) -> Self {
        Self { scan, sizes: vec![BTreeMap::new(); scan.analyses.len()] }
    }

    pub fn new(findings: &Findings<'a>) -> Self {
        Self::of_orders(findings, |_, _| true)
    }

    /// Applies the advised order of each listed type that `is_applied` accepts.
    fn of_orders(findings: &Findings<'a>, is_applied: fn(&Advisor, RecordId) -> bool) -> Self {
        let sizes = |(analysis, advisor): (usize, &Advisor)| {
            let is_counted = |listed: &&Listed| {
                listed.saved > 0
                    && listed.at.analysis == analysis
                    && advisor.objects_at_any_depth(listed.at.id) > 0
            };
            let ids = findings.listed.par_iter().filter(is_counted).map(|listed| listed.at.id);
            let applied: Vec<RecordId> = ids.filter(|&id| is_applied(advisor, id)).collect();
            advisor.sizes_after_orders(&applied)
        };
        let sizes = findings.advisors.iter().enumerate().map(sizes).collect();
        Self { scan: findings.scan, sizes }
    }

    fn padding(&self, variable: Variable) -> u64 {
        let Some((at, count)) = variable.objects() else { return 0 };
        self.scan.analysis(at).bits(at.id).padding().saturating_mul(count) / 8
    }

    fn saves(&self, variable: Variable) -> u64 {
        let Some((at, count)) = variable.objects() else { return 0 };
        let size = self.scan.size(at);
        let advised = self.sizes[at.analysis].get(&at.id).copied().unwrap_or(size);
        size.saturating_sub(advised).saturating_mul(count)
    }

    fn total(&self, figure: fn(&Self, Variable) -> u64) -> u64 {
        Variable::all(self.scan).map(|one| figure(self, one)).fold(0, u64::saturating_add)
    }

    fn position(&self, input: usize) -> Option<usize> {
        (self.scan.inputs.len() > 1).then_some(input)
    }

    pub fn entry(&self, variable: Variable) -> VariableEntry {
        let placed = variable.placed;
        VariableEntry {
            name: variable.name(),
            aliases: placed.aliases.iter().map(|alias| readable_symbol(alias)).collect(),
            section: variable.section().header.name.clone(),
            address: placed.address,
            size: placed.size,
            size_estimated: placed.is_size_estimated,
            type_name: placed.ty.as_ref().map(|ty| ty.spell()),
            holds: variable.record().map(|at| self.scan.record(at).name.clone()),
            padding_bytes: self.padding(variable),
            saves_bytes: self.saves(variable),
            source: placed.source.as_ref().map(source),
            input: self.position(variable.input),
        }
    }

    fn sections(&self, input: usize, data: &StaticData) -> Vec<SectionEntry> {
        let entry =
            |DataSection { header, variable_bytes, gap_bytes }: &DataSection| SectionEntry {
                name: header.name.clone(),
                address: header.address,
                size: header.size,
                writable: header.is_writable,
                in_file: header.file_bytes > 0,
                file_bytes: header.file_bytes,
                executable: header.is_executable,
                thread_local: header.is_thread_local,
                variable_bytes: *variable_bytes,
                gap_bytes: *gap_bytes,
                unknown_bytes: header.size - variable_bytes - gap_bytes,
                padding_bytes: 0,
                saves_bytes: 0,
                input: self.position(input),
            };
        let mut sections: Vec<SectionEntry> = data.sections.iter().map(entry).collect();
        for placed in &data.variables {
            let (variable, section) =
                (Variable { input, data, placed }, &mut sections[placed.section]);
            section.padding_bytes += self.padding(variable);
            section.saves_bytes += self.saves(variable);
        }
        sections
    }

    /// Every section, and the `variables` with the largest first.
    pub fn statics(&self, mut variables: Vec<Variable>) -> Statics {
        variables.sort_by_key(|variable| Reverse(variable.placed.size));
        let sections =
            self.scan.static_data.iter().flat_map(|(input, data)| self.sections(*input, data));
        Statics {
            sections: sections.collect(),
            variables: variables.into_par_iter().map(|variable| self.entry(variable)).collect(),
        }
    }

    /// None if no input has sections. `findings` are those that this weigher was made from.
    pub fn totals(&self, findings: &Findings) -> Option<StaticTotals> {
        self.scan.static_data.first()?;
        let is_safe = |advisor: &Advisor, id| {
            advisor.dangers_of_advice(id).is_empty() && !advisor.risks_false_sharing(id)
        };
        let saves_bytes = self.total(Self::saves);
        let mut totals = StaticTotals {
            padding_bytes: self.total(Self::padding),
            saves_bytes,
            risky_bytes: saves_bytes
                .saturating_sub(Weigher::of_orders(findings, is_safe).total(Weigher::saves)),
            ..StaticTotals::default()
        };
        let add = |sum: &mut u64, bytes: u64| *sum = sum.saturating_add(bytes);
        for (_, data) in &self.scan.static_data {
            add(&mut totals.code_bytes, data.code_bytes);
            for DataSection { header, variable_bytes, .. } in &data.sections {
                let bytes = if header.is_executable { *variable_bytes } else { header.size };
                let stored = header.file_bytes.min(bytes);
                add(&mut totals.bytes, bytes);
                add(&mut totals.ram_bytes, if header.is_writable { bytes } else { 0 });
                add(&mut totals.file_bytes, stored);
                add(&mut totals.code_bytes, header.file_bytes - stored);
            }
        }
        Some(totals)
    }
}

/// The variables that `--section`, `--type`, `--path` and `--exclude` leave.
pub fn select<'a>(
    scan: &'a Scan,
    filter: &Filter,
    options: &StaticsOptions,
) -> Result<Vec<Variable<'a>>, QueryError> {
    let sections = scan.static_data.iter().flat_map(|(_, data)| &data.sections);
    let names: Vec<&str> = sections.map(|section| section.header.name.as_str()).collect();
    if let Some(unknown) =
        options.sections.iter().find(|wanted| !names.iter().any(|name| is_section(wanted, name)))
    {
        return Err(QueryError::UnknownSection { name: unknown.clone(), known: names.join(", ") });
    }
    let mut variables: Vec<Variable> = Variable::all(scan).collect();
    variables.retain(|variable| options.wants(&variable.section().header.name));
    if !filter.types.is_empty() {
        let types = Filter { types: filter.types.clone(), ..Filter::default() };
        let types: foldhash::HashSet<TypeRef> = scan.select(&types)?.kept.into_iter().collect();
        variables.retain(|variable| variable.record().is_some_and(|at| types.contains(&at)));
    }
    let is_in = |variable: &Variable, matches: &dyn Fn(&str) -> bool| {
        variable.placed.source.as_ref().is_some_and(|source| matches(&source.file))
    };
    if let Some(first) = filter.paths.first() {
        let matchers: Vec<_> = filter.paths.iter().map(|pattern| path_matcher(pattern)).collect();
        variables.retain(|variable| matchers.iter().any(|matches| is_in(variable, matches)));
        if variables.is_empty() {
            return Err(QueryError::NoVariableIn(first.clone()));
        }
    }
    for pattern in &filter.exclude {
        let (by_name, by_path) = (named(scan, pattern), path_matcher(pattern));
        let by_name: foldhash::HashSet<_> =
            by_name.iter().map(|one| std::ptr::from_ref(one.placed)).collect();
        let types = scan.names().find(pattern).unwrap_or_default();
        variables.retain(|variable| {
            let is_excluded = by_name.contains(&std::ptr::from_ref(variable.placed))
                || variable.record().is_some_and(|at| types.binary_search(&at).is_ok())
                || (pattern.contains(['/', '.']) && is_in(variable, &by_path));
            !is_excluded
        });
    }
    Ok(variables)
}

impl StaticsOptions {
    pub fn wants(&self, section: &str) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|wanted| is_section(wanted, section))
    }
}

/// `bss` stands for `.bss` and for `__bss`, in any letter case.
fn is_section(typed: &str, name: &str) -> bool {
    let [typed, name] = [typed, name].map(|text| text.trim().trim_start_matches(['.', '_']));
    typed.eq_ignore_ascii_case(name)
}
