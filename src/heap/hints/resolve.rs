//! Checks each hint against the program. One that could have no effect is refused.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use toml::Value;

use super::formula::Formula;
use super::names::{Member, Names};
use super::parse::{SHIFT_LEFT, Scope, number, parse};
use super::rule::{Cases, Meaning, Rule};
use super::{Effect, Hints, Settings, SiteHint, Usage};
use crate::heap::graph::{NodeId, SlotKind};
use crate::heap::runtime::Runtime;
use crate::heap::site::Site;
use crate::model::Program;

/// Named hints may use each other, and these bound what one key can expand to.
const MAX_DEPTH: u32 = 16;
const MAX_RULES: u32 = 100_000;

/// A hint as a table. A formula is a string or a number.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Hint {
    #[serde(rename = "type")]
    type_name: Option<String>,
    address: Option<Value>,
    length: Option<Value>,
    length_log2: Option<Value>,
    size: Option<Value>,
    part: bool,
    tag: Option<Value>,
    mask: Option<u64>,
    /// A hint, or a union's member, for each number, enumerator or variable.
    cases: BTreeMap<String, Value>,
}

impl Hint {
    fn read(value: &Value) -> Result<Self, String> {
        let hint = Self::deserialize(value.clone()).map_err(|error| error.message().to_owned())?;
        let fault = if hint.tag.is_some() == hint.cases.is_empty() {
            "`tag` and `cases` go together"
        } else if hint.tag.is_some() && hint.type_name.is_some() {
            "it has both a `type` and a `tag`; the case `_` stands for all other tags"
        } else if hint.mask.is_some() && hint.tag.is_none() {
            "`mask` is for a `tag`; to clear a pointer's bits, write `address = \"self & ~7\"`"
        } else if [&hint.length, &hint.length_log2, &hint.size].into_iter().flatten().count() > 1 {
            "it has more than one of `length`, `length_log2` and `size`"
        } else if value.as_table().is_some_and(|table| table.is_empty()) {
            "it has no `type`, `length` or `tag`"
        } else {
            return Ok(hint);
        };
        Err(fault.to_owned())
    }
}

impl Hints {
    /// An integer that a hint calls a pointer becomes one in `runtime`. The error names the hint,
    /// and what is wrong with it.
    pub fn resolve(
        settings: &Settings,
        program: &Program,
        runtime: &mut Runtime,
    ) -> Result<Self, String> {
        let names = Names::new(program, runtime);
        let (hints, retyped, named_in_use, rules) = Default::default();
        let mut resolver =
            Resolver { settings, names: &names, hints, retyped, named_in_use, rules };
        let refusal = |key: &str, cause| format!("the hint for `{key}`: {cause}");
        let (named, plain): (Vec<_>, Vec<_>) =
            settings.hints.iter().partition(|(key, _)| key.starts_with('@'));
        for (key, hint) in plain {
            let usage = Usage::default();
            resolver.add(key, hint, &usage).map_err(|cause| refusal(key, cause))?;
            resolver.hints.keys.push((key.clone(), usage));
        }
        if let Some((key, _)) =
            named.iter().find(|(key, _)| !resolver.named_in_use.borrow().contains(*key))
        {
            return Err(refusal(key, "no other hint uses it".to_owned()));
        }
        let Resolver { hints, retyped, .. } = resolver;
        retyped.into_iter().for_each(|site| runtime.make_pointers(site));
        Ok(hints)
    }
}

struct Resolver<'a> {
    settings: &'a Settings,
    names: &'a Names<'a>,
    hints: Hints,
    /// The integers that hold pointers.
    retyped: BTreeSet<Site>,
    named_in_use: RefCell<BTreeSet<String>>,
    rules: Cell<u32>,
}

impl Resolver<'_> {
    fn add(&mut self, key: &str, hint: &Value, usage: &Usage) -> Result<(), String> {
        let (names, types) = (self.names, self.names.types);
        let records = |name: &str| {
            names.types_named(name).into_iter().filter(|&id| types.record(id).is_some())
        };
        // A Go type has a dot in its own name.
        let mut members = Vec::new();
        for (dot, _) in key.match_indices('.') {
            let variables = names.variables(&key[..dot]).map(|(_, root)| types.element(root.ty));
            let holders = records(&key[..dot]).chain(variables);
            members.extend(holders.map(|holder| (holder, names.member(holder, &key[dot + 1..]))));
        }
        let variables = Vec::from_iter(names.variables(key));
        let (record, is_tagged) = (records(key).next(), hint.get("tag").is_some());
        // Several types may have the name, and it is enough that one takes the hint. If none does,
        // the error is that of the most used type that has the member.
        members.sort_by_key(|(_, member)| member.is_err());
        let mut results = Vec::new();
        for (holder, member) in members {
            results.push(member.and_then(|member| self.add_member(holder, &member, hint, usage)));
        }
        if let Some(record) = record.filter(|_| is_tagged || variables.is_empty()) {
            // With several definitions, nothing says which one a declaration stands for.
            let is_clear = |&ty: &NodeId| types.record(ty).is_some() || records(key).count() == 1;
            for ty in names.types_named(key).into_iter().filter(is_clear) {
                let holder = if types.record(ty).is_some() { ty } else { record };
                let rule = self.rule(hint, Scope { holder: Some(holder), pointee: holder }, 0);
                results.push(
                    rule.map(|rule| _ = self.hints.of_types.insert(ty, (rule, usage.clone()))),
                );
            }
        } else {
            for (site, root) in variables {
                let effect = self.pointers(site, root.ty, None, hint);
                let usage = usage.clone();
                results.push(effect.and_then(|effect| {
                    self.push(SiteHint { site, holder: None, offset: 0, effect, usage })
                }));
            }
        }
        let name = key.split('.').next().unwrap_or(key);
        results.sort_by_key(Result::is_err);
        results
            .into_iter()
            .next()
            .unwrap_or(Err(format!("no struct or variable is named `{name}`")))
    }

    fn push(&mut self, hint: SiteHint) -> Result<(), String> {
        let (all, known) =
            (&mut self.hints.of_sites, self.hints.by_site.entry(hint.site).or_default());
        let mut rivals = known.iter().map(|&position| &all[position as usize]);
        match rivals.find(|rival| (rival.holder, rival.offset) == (hint.holder, hint.offset)) {
            Some(rival) if std::sync::Arc::ptr_eq(&rival.usage.0, &hint.usage.0) => {}
            Some(_) => return Err("another hint is about the same member".to_owned()),
            None => {
                // A hint about one holder's member goes before a hint about the member anywhere.
                known.insert(if hint.holder.is_some() { 0 } else { known.len() }, all.len() as u32);
                all.push(hint);
            }
        }
        Ok(())
    }

    fn add_member(
        &mut self,
        holder: NodeId,
        member: &Member,
        hint: &Value,
        usage: &Usage,
    ) -> Result<(), String> {
        let (types, ty, site) = (self.names.types, member.slot.ty, member.site);
        let scope = Scope { holder: Some(holder), pointee: types.element(ty) };
        let is_only_a_length =
            hint.as_table().is_some_and(|table| table.keys().all(|key| key.starts_with("length")));
        let is_array = types.element(ty) != ty;
        let effect = if matches!(site, Site::Member(record, _) if types.is_library(record)) {
            return Err("it is about a member of a library's type, which padscan reads by itself"
                .to_owned());
        } else if matches!(member.slot.kind, SlotKind::BitField { .. }) {
            return Err("a bit-field holds no pointer".to_owned());
        } else if types.is_union(ty)
            && names_members(hint, |name| {
                types.slots(ty).iter().any(|slot| slot.name == name)
                    || self.names.named_type(name).is_err()
            })
        {
            self.union(ty, &Hint::read(hint)?, scope)?
        } else if is_array && is_only_a_length && types.tail(ty).is_some() {
            Effect::Tail(self.rule(hint, scope, 0)?.length.ok_or("it has no `length`")?)
        } else if is_array && types.is_byte(types.element(ty)) {
            let rule = Some(self.rule(hint, scope, 0)?).filter(|rule| !rule.needs_declared_type());
            Effect::Embedded(rule.ok_or("it needs the `type` that the bytes hold")?)
        } else {
            self.pointers(site, ty, Some(holder), hint)?
        };
        let reads_holder = match &effect {
            Effect::Pointers { length, rule, tail } => {
                length.iter().chain(tail).any(Formula::reads_holder) || rule.reads_holder()
            }
            Effect::Union { tag: formula, .. } | Effect::Tail(formula) => formula.reads_holder(),
            Effect::Embedded(rule) => rule.reads_holder(),
        };
        if reads_holder && member.is_in_array {
            return Err(
                "its key leads through an array; start the key at the array's element type"
                    .to_owned(),
            );
        }
        let is_bound = reads_holder || !member.is_in_array;
        let (holder, usage) = (is_bound.then_some(holder), usage.clone());
        self.push(SiteHint { site, holder, offset: member.offset, effect, usage })
    }

    fn pointers(
        &mut self,
        site: Site,
        ty: NodeId,
        holder: Option<NodeId>,
        hint: &Value,
    ) -> Result<Effect, String> {
        let (types, element) = (self.names.types, self.names.types.element(ty));
        let is_pointer = types.pointee(element).is_some();
        let is_carrier = types.record(element).is_some()
            && types.is_library(element)
            && types.carries_pointer(element);
        let is_word = types.size(element) == 8 && !is_carrier;
        if !(is_pointer || is_carrier || is_word) {
            return Err("it is no pointer, no 64-bit word, and no array or container of pointers"
                .to_owned());
        }
        let pointee =
            if is_pointer { self.names.defined(types.innermost(ty)) } else { NodeId::VOID };
        let mut rule = self.rule(hint, Scope { holder, pointee }, 0)?;
        if rule.length.is_some() && !is_pointer && !is_word {
            return Err("a container has its own length".to_owned());
        }
        let has_inner = types.pointee(element).is_some_and(|inner| types.pointee(inner).is_some());
        let tail = rule.length.take_if(|_| element != ty && types.tail(ty).is_some());
        let length = rule.length.take_if(|_| has_inner);
        let says_more = rule.length.is_some()
            || rule.address.is_some()
            || !matches!(rule.meaning, Meaning::Declared);
        if rule.needs_declared_type() && says_more && !is_carrier && types.size(pointee) == 0 {
            return Err(
                "it needs a `type`, since the debug info does not say what it points to".to_owned()
            );
        } else if matches!(rule.meaning, Meaning::Declared)
            && is_pointer
            && pointee != types.innermost(ty)
        {
            rule.meaning = Meaning::Type(pointee);
        }
        self.retyped.extend((!is_pointer && is_word).then_some(site));
        Ok(Effect::Pointers { length, rule, tail })
    }

    fn union(&self, union: NodeId, hint: &Hint, scope: Scope) -> Result<Effect, String> {
        if [&hint.address, &hint.length, &hint.length_log2, &hint.size]
            .into_iter()
            .any(Option::is_some)
        {
            return Err(
                "a union takes only a `tag` and `cases`; give the rest to one of its members"
                    .to_owned(),
            );
        }
        let (tag, cases) = self.cases(hint, scope, |case| {
            let name = case.as_str().unwrap_or_default();
            let position = self.names.types.slots(union).iter().position(|slot| slot.name == name);
            position.ok_or_else(|| format!("the union has no member `{name}`"))
        })?;
        Ok(Effect::Union { tag, cases })
    }

    fn rule(&self, value: &Value, scope: Scope, depth: u32) -> Result<Rule, String> {
        self.rules.set(self.rules.get() + 1);
        if depth > MAX_DEPTH || self.rules.get() > MAX_RULES {
            return Err("its named hints use each other in a circle, or too often".to_owned());
        }
        let inner = |value| self.rule(value, scope, depth + 1);
        let only = |meaning| Rule { meaning, ..Rule::default() };
        let by_name =
            |name: &String| match self.settings.hints.get(name).filter(|_| name.starts_with('@')) {
                Some(named) => {
                    self.named_in_use.borrow_mut().insert(name.clone());
                    inner(named)
                }
                None if name.starts_with('@') => Err(format!("no hint is named `{name}`")),
                None => Ok(only(Meaning::Type(self.type_in(scope, name)?))),
            };
        let hint = match value {
            Value::String(name) => return by_name(name),
            Value::Boolean(false) => return Ok(only(Meaning::All(Vec::new()))),
            Value::Array(all) => {
                return Ok(only(Meaning::All(all.iter().map(inner).collect::<Result<_, _>>()?)));
            }
            _ => Hint::read(value)?,
        };
        let formula = |value: &Option<Value>| {
            value.as_ref().map(|value| Ok::<_, String>(self.formula(value, scope)?.0)).transpose()
        };
        let power = |exponent| Formula::binary(SHIFT_LEFT, Formula::Number(1), exponent);
        let meaning = match &hint.type_name {
            Some(name) if name.starts_with('@') => Meaning::All(vec![by_name(name)?]),
            Some(name) => Meaning::Type(self.type_in(scope, name)?),
            None if hint.tag.is_none() => Meaning::Declared,
            None => {
                let (tag, cases) =
                    self.cases(&hint, scope, |case| self.rule(case, scope, depth + 1))?;
                Meaning::Tagged { tag, cases }
            }
        };
        let length = formula(&hint.length)?.or(formula(&hint.length_log2)?.map(power));
        Ok(Rule {
            address: formula(&hint.address)?,
            length,
            size: formula(&hint.size)?,
            is_part: hint.part,
            meaning,
        })
    }

    /// Of several types with the name, the pointer's own is meant.
    fn type_in(&self, scope: Scope, name: &str) -> Result<NodeId, String> {
        let is_own = self.names.types.size(scope.pointee) > 0
            && self.names.types_named(name).contains(&scope.pointee);
        if is_own { Ok(scope.pointee) } else { self.names.named_type(name) }
    }

    fn formula(&self, value: &Value, scope: Scope) -> Result<(Formula, Option<NodeId>), String> {
        match value {
            Value::String(text) => parse(text, scope, self.names),
            &Value::Integer(number) => Ok((Formula::Number(number as u64), None)),
            other => Err(format!("`{other}` is neither a formula in quotes nor a number")),
        }
    }

    fn cases<T>(
        &self,
        hint: &Hint,
        scope: Scope,
        meaning: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<(Formula, Cases<T>), String> {
        let (tag, ty) =
            self.formula(hint.tag.as_ref().ok_or("a union needs a `tag` and `cases`")?, scope)?;
        let width = if let Formula::Load { field, .. } = tag { field.mask } else { u64::MAX };
        let (mask, mut cases) = (width & hint.mask.unwrap_or(u64::MAX), Vec::new());
        let is_pointer = ty.is_some_and(|ty| self.names.types.pointee(ty).is_some());
        for (name, case) in &hint.cases {
            let may_be_variable = is_pointer || name.starts_with('&');
            let global = || self.names.global(name.trim_start_matches('&'));
            let variable = || Some(may_be_variable.then(global)??.0);
            let value = number(name).or_else(variable).or_else(|| self.names.enumerator(name, ty));
            let value = value.map(|value| value & width);
            if value.is_none() && name != "_" {
                return Err(format!(
                    "`{name}` is neither a number, an enumerator, nor a variable that the tag can point to"
                ));
            } else if value.is_some_and(|value| value & !mask != 0) {
                return Err(format!("the case `{name}` has bits that the `mask` clears"));
            } else if cases.iter().any(|(known, _)| *known == value) {
                return Err(format!("the case `{name}` has the same value as another"));
            }
            cases.push((value, meaning(case)?));
        }
        Ok((Formula::binary(|tag, mask| Some(tag & mask), tag, Formula::Number(mask)), cases))
    }
}

/// Whether a hint's cases are names for which `is_member` holds. A union of one word may also be
/// given a hint as a pointer.
fn names_members(hint: &Value, is_member: impl Fn(&str) -> bool) -> bool {
    let cases =
        hint.get("cases").and_then(Value::as_table).into_iter().flat_map(|cases| cases.values());
    cases.filter_map(Value::as_str).any(|name| !name.starts_with('@') && is_member(name))
}
