//! Applies the steps of every function to the graph.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::call_order::call_order;
use super::graph::{Graph, Node};
use super::shapes::Shapes;
use super::{Refinements, exposure, overlays, round_trips};
use crate::patch::c::facts::*;

/// A function whose parameters lead to more nodes than this is not copied for each call.
const MOST_COPIED_NODES: usize = 400;
/// A variadic function that is called through a pointer is followed for this many further arguments.
const MOST_FURTHER_ARGUMENTS: usize = 16;

#[derive(Clone, Copy)]
struct Value {
    node: Node,
    kind: Kind,
}

/// What a call gives to a function, and gets from it.
#[derive(Clone, Default)]
struct Signature {
    object: Option<Value>,
    parameters: Vec<Option<Value>>,
    result: Option<Value>,
    rest: Option<Value>,
}

impl Signature {
    fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        let others = [&mut self.object, &mut self.result, &mut self.rest];
        self.parameters.iter_mut().chain(others).flatten()
    }
}

pub struct Solver<'a> {
    shapes: &'a Shapes<'a>,
    refinements: &'a Refinements,
    graph: Graph,
    /// For each function, the value of each variable. Once it is solved, only its signature is kept.
    variables: Vec<Vec<Value>>,
    signatures: Vec<Signature>,
    /// The kind with which each global variable was first met.
    kinds: HashMap<Key, Kind>,
    /// For each function, the nodes that a call copies. There are none until the function is solved.
    copied: Vec<Rc<[Node]>>,
}

impl<'a> Solver<'a> {
    pub fn solve(shapes: &'a Shapes<'a>, refinements: &'a Refinements) -> Graph {
        let (order, count) = (call_order(shapes, refinements), shapes.linked.functions.len());
        let mut solver = Self {
            shapes,
            refinements,
            graph: Graph::default(),
            variables: vec![Vec::new(); count],
            signatures: vec![Signature::default(); count],
            kinds: HashMap::default(),
            copied: vec![Rc::default(); count],
        };
        for function in (0..count).filter(|&function| order.is_shared[function]) {
            solver.declare(function);
            solver.share(function);
        }
        for group in &order.groups {
            let first_node = solver.graph.len();
            group.iter().filter(|&&own| !order.is_shared[own]).for_each(|&own| solver.declare(own));
            group.iter().for_each(|&function| solver.apply_steps(function));
            solver.link_overlaid_pointers(first_node);
            // A copy has only what the signature leads to, so what leads to the signature acts now.
            exposure::spread(shapes, &mut solver.graph, first_node, false);
            solver.prepare_copies(group);
        }
        solver.fill_slots();
        solver.link_inherited_constructors();
        if !shapes.linked.has_main() {
            solver.admit_callers();
        }
        solver.link_overlaid_pointers(0);
        round_trips::join(&mut solver.graph);
        exposure::spread(shapes, &mut solver.graph, 0, true);
        solver.graph
    }

    fn new_value(&mut self, kind: Kind) -> Value {
        let Kind::Record(record) = kind else { return Value { node: self.graph.add(), kind } };
        match self.shapes.get(record) {
            Some(shape) if shape.is_told_apart => Value { node: self.graph.add(), kind },
            Some(shape) => Value { node: self.graph.global(shape.family), kind },
            None => self.new_value(Kind::Untyped),
        }
    }

    fn declare(&mut self, index: usize) {
        let function = self.shapes.linked.functions[index].function;
        let values: Vec<Value> =
            function.variables.iter().map(|&kind| self.new_value(kind)).collect();
        let value = |var: Option<Var>| var.map(|var| values[var.0 as usize]);
        self.signatures[index] = Signature {
            object: value(function.object),
            parameters: function.parameters.iter().map(|&var| value(var)).collect(),
            result: value(function.result),
            rest: value(function.rest),
        };
        self.variables[index] = values;
    }

    fn share(&mut self, function: usize) {
        self.signatures[function].values().for_each(|value| self.graph.make_global(value.node));
    }

    /// Sharing one function of a group may make nodes of the others global, so that comes first.
    fn prepare_copies(&mut self, group: &[usize]) {
        for is_final in [false, true].into_iter().skip(usize::from(group.len() == 1)) {
            for &function in group {
                let starts = self.signatures[function].values().map(|value| value.node);
                match self.graph.local_nodes(starts, MOST_COPIED_NODES) {
                    Some(nodes) if is_final => self.copied[function] = nodes.into(),
                    Some(_) => {}
                    None => self.share(function),
                }
            }
        }
    }

    /// The signature for one call of a function.
    fn instance(&mut self, function: usize) -> Signature {
        let (mut signature, originals) =
            (self.signatures[function].clone(), self.copied[function].clone());
        let copies = self.graph.copy(&originals);
        signature.values().for_each(|value| value.node = copies.of(&self.graph, value.node));
        signature
    }

    fn apply_steps(&mut self, index: usize) {
        let Definition { function, is_in_binary } = self.shapes.linked.functions[index];
        let values = std::mem::take(&mut self.variables[index]);
        let value = |var: Var| values[var.0 as usize];
        for (position, step) in function.steps.iter().enumerate() {
            match *step {
                Step::Flow { from, to, site } => {
                    self.flow(Some(value(from)), Some(value(to)), site)
                }
                Step::Join(one, other) => self.graph.join(value(one).node, value(other).node),
                Step::Field { object, field, value: member } => {
                    self.member(value(object), field, value(member))
                }
                Step::Cell { pointer, cell, value: held } => {
                    self.graph.store(value(pointer).node, cell, value(held).node)
                }
                Step::Global { key, value: own, site } => self.variable(key, value(own), site),
                Step::Mark { value: own, mark: Mark::Exposed(_, outsider), site } => {
                    self.expose(value(own), outsider, site)
                }
                Step::Mark { value: own, mark, site } => {
                    self.graph.mark(value(own).node, mark, site)
                }
                Step::Address { function, value: own, site } => {
                    self.address(function, value(own).node, site)
                }
                Step::Call(Call { callee, object, ref arguments, result, site }) => {
                    let parameters = arguments.iter().map(|argument| argument.map(value)).collect();
                    let (object, result) = (object.map(value), result.map(value));
                    let given = Signature { object, parameters, result, rest: None };
                    let call = function.call_key(position);
                    if let Callee::Pointer(pointer) = callee {
                        self.graph.mark(value(pointer).node, Mark::Called(call), site);
                    }
                    match (callee, self.refinements.targets.get(&call)) {
                        (Callee::Function(callee), _) => {
                            self.call(callee, given, is_in_binary, site)
                        }
                        (Callee::Stored(key), _) => self.call_stored(key, &given, site),
                        (_, Some(known)) => known
                            .iter()
                            .for_each(|&callee| self.call(callee, given.clone(), false, site)),
                        (Callee::Pointer(pointer), None) => {
                            let taken = self.signature_behind(value(pointer).node, &given);
                            self.pass(&given, &taken, site);
                        }
                    }
                }
            }
        }
    }

    fn flow(&mut self, from: Option<Value>, to: Option<Value>, site: Site) {
        let (Some(from), Some(to)) = (from, to) else { return };
        match (from.kind, to.kind) {
            (Kind::Record(one), Kind::Record(other)) if !self.shapes.linked.is_same(one, other) => {
                let cast = Some(self.new_value(Kind::Untyped));
                self.flow(Some(from), cast, site);
                self.flow(cast, Some(to), site);
            }
            (Kind::Record(_), Kind::Number) | (Kind::Number, Kind::Record(_)) => {}
            (Kind::Record(record), Kind::Untyped) => {
                self.convert(to.node, from.node, record, Mark::MadeFrom(record), site)
            }
            (Kind::Untyped, Kind::Record(record)) => {
                self.convert(from.node, to.node, record, Mark::TakenFor(record), site)
            }
            _ => self.graph.join(from.node, to.node),
        }
    }

    fn convert(&mut self, untyped: Node, object: Node, record: Key, mark: Mark, site: Site) {
        self.graph.mark(untyped, mark, site);
        let Some(shape) = self.shapes.get(record) else { return };
        if shape.is_told_apart && shape.tagged_in == Some(site.file) {
            self.graph.mark(untyped, Mark::Tagged(Key::of(site)), site);
            if self.refinements.carriers.contains(&Key::of(site)) {
                return self.graph.store(object, Cell::Content, untyped);
            }
        }
        if shape.is_storage {
            let content = self.graph.cell(object, Cell::Content);
            self.graph.store(untyped, Cell::Content, content);
        }
        self.graph.store(untyped, Cell::Object(shape.head), object);
    }

    fn member(&mut self, object: Value, reference: FieldRef, value: Value) {
        let (Some(shape), Some(field)) =
            (self.shapes.get(reference.record), self.shapes.linked.field(reference))
        else {
            return;
        };
        // Where the objects are not told apart, the member may be reached through a derived class.
        let object =
            if shape.is_told_apart { object.node } else { self.graph.global(shape.family) };
        if shape.is_overlay && field.held().is_none() {
            let shared = Some(self.untyped_cell(object, Cell::Member(shape.family)));
            self.flow(Some(value), shared, field.site);
            self.flow(shared, Some(value), field.site);
        }
        if reference.index == 0 && field.held().is_some() {
            // A pointer to the first member may be cast back to one to the whole.
            self.graph.join(object, value.node);
        } else {
            let cell = Cell::Member(shape.members[reference.index as usize]);
            self.graph.store(object, cell, value.node);
        }
    }

    fn link_overlaid_pointers(&mut self, first_node: usize) {
        for (members, site) in overlays::pointer_pairs(self.shapes, &self.graph, first_node) {
            let [one, other] = members.map(|(node, reference)| {
                let led_to = self.shapes.linked.field(reference)?.led_to();
                let value = self.new_value(led_to.map_or(Kind::Untyped, Kind::Record));
                self.member(Value { node, kind: Kind::Record(reference.record) }, reference, value);
                Some(value)
            });
            self.flow(one, other, site);
        }
    }

    fn untyped_cell(&mut self, node: Node, cell: Cell) -> Value {
        Value { node: self.graph.cell(node, cell), kind: Kind::Untyped }
    }

    fn variable(&mut self, key: Key, value: Value, site: Site) {
        // Two units may declare one variable with different types.
        let (node, linked) = (self.graph.global(key), self.shapes.linked);
        let first = Some(Value { node, kind: *self.kinds.entry(key).or_insert(value.kind) });
        self.flow(first, Some(value), site);
        let is_variable = |symbol: &&Symbol| matches!(symbol.kind, SymbolKind::Variable { .. });
        if linked.symbols.get(&key).is_some_and(is_variable) && !linked.defines_variable(key) {
            self.expose(value, Outsider::Symbol(key), site);
        }
    }

    fn expose(&mut self, value: Value, outsider: Outsider, site: Site) {
        match value.kind {
            Kind::Record(record) => {
                self.graph.mark(value.node, Mark::Exposed(record, outsider), site)
            }
            Kind::Untyped => self.graph.mark(value.node, Mark::Unseen(outsider), site),
            Kind::Number => {}
        }
    }

    /// The same for a value that the outsider takes for a number or for text, if it `is_data`.
    fn hand_over(&mut self, value: Option<Value>, is_data: bool, outsider: Outsider, site: Site) {
        match value {
            Some(Value { node, kind: Kind::Untyped }) if is_data => {
                self.graph.mark(node, Mark::Handed(outsider), site)
            }
            Some(value) => self.expose(value, outsider, site),
            None => {}
        }
    }

    fn call(&mut self, callee: Key, given: Signature, is_from_binary: bool, site: Site) {
        let linked = self.shapes.linked;
        let bodies = linked.bodies(callee);
        if !bodies.clone().any(|body| linked.functions[body].is_in_binary || !is_from_binary) {
            let is_beside = !bodies.is_empty();
            let outsider =
                if is_beside { Outsider::Beside(callee) } else { Outsider::Symbol(callee) };
            let (parameters, result) = match linked.symbols.get(&callee).map(|symbol| &symbol.kind)
            {
                Some(SymbolKind::Function { parameters, result }) => (&parameters[..], *result),
                _ => (&[][..], false),
            };
            for (position, &argument) in given.parameters.iter().enumerate() {
                let is_data = is_beside || parameters.get(position) == Some(&true);
                self.hand_over(argument, is_data, outsider, site);
            }
            self.hand_over(given.result, is_beside || result, outsider, site);
            self.hand_over(given.object, false, outsider, site);
        }
        for body in bodies {
            let taken = self.instance(body);
            self.pass(&given, &taken, site);
        }
    }

    fn call_stored(&mut self, key: Key, given: &Signature, site: Site) {
        if self.shapes.linked.symbols.contains_key(&key) {
            let pointer = self.graph.global(key);
            let taken = self.signature_behind(pointer, given);
            self.pass(given, &taken, site);
        }
    }

    fn pass(&mut self, given: &Signature, taken: &Signature, site: Site) {
        if let (Some(given), Some(taken)) = (given.object, taken.object) {
            self.graph.join(given.node, taken.node);
        }
        for (position, &argument) in given.parameters.iter().enumerate() {
            let parameter = taken.parameters.get(position).copied().unwrap_or(taken.rest);
            self.flow(argument, parameter, site);
        }
        self.flow(taken.result, given.result, site);
    }

    /// The cells through which all calls of a pointer, and all its functions, pass the values of `like`.
    fn signature_behind(&mut self, pointer: Node, like: &Signature) -> Signature {
        let further = like.rest.into_iter().cycle().take(MOST_FURTHER_ARGUMENTS).map(Some);
        let parameters = (0..).zip(like.parameters.iter().copied().chain(further));
        // A narrow number holds no address, and would only merge the lengths of unrelated calls.
        let mut cell = |value: Option<Value>, cell| {
            value.filter(|value| value.kind != Kind::Number)?;
            Some(self.untyped_cell(pointer, cell))
        };
        let parameters =
            parameters.map(|(position, value)| cell(value, Cell::Parameter(position))).collect();
        Signature { parameters, result: cell(like.result, Cell::Result), ..Signature::default() }
    }

    fn address(&mut self, function: Key, pointer: Node, site: Site) {
        self.graph.mark(pointer, Mark::Function(function), site);
        let bodies = self.shapes.linked.bodies(function);
        if bodies.is_empty() {
            self.graph.mark(pointer, Mark::Unseen(Outsider::Symbol(function)), site);
        }
        for body in bodies {
            let taken = self.instance(body);
            let given = self.signature_behind(pointer, &taken);
            self.pass(&given, &taken, self.shapes.linked.functions[body].function.site);
        }
    }

    /// A virtual call is a call through a pointer, which leads to each method that fills its slot.
    fn fill_slots(&mut self) {
        let linked = self.shapes.linked;
        for symbol in linked.symbols.values() {
            let outsider = Outsider::Symbol(symbol.key);
            match &symbol.kind {
                SymbolKind::Method { class, slots } => {
                    for &slot in slots {
                        let slot = self.graph.global(slot);
                        self.address(symbol.key, slot, symbol.site);
                    }
                    if linked.bodies(symbol.key).is_empty() {
                        let object = self.new_value(Kind::Record(*class));
                        self.expose(object, outsider, symbol.site);
                    }
                }
                SymbolKind::LibrarySlot => {
                    let slot = self.graph.global(symbol.key);
                    self.graph.mark(slot, Mark::Unseen(outsider), symbol.site);
                }
                _ => {}
            }
        }
    }

    fn link_inherited_constructors(&mut self) {
        let linked = self.shapes.linked;
        let inherited = |own: &Definition<'a>| Some((own.function.inherited_as?, own.function.key));
        let constructors = linked.functions.iter().filter_map(inherited).dedup().into_group_map();
        for symbol in linked.symbols.values() {
            if symbol.kind == SymbolKind::InheritedConstructor {
                let (pointer, site) = (self.graph.global(symbol.key), symbol.site);
                match constructors.get(&symbol.key) {
                    Some(all) => all.iter().for_each(|&own| self.address(own, pointer, site)),
                    None => self.graph.mark(pointer, Mark::Unseen(Outsider::Hidden), site),
                }
            }
        }
    }

    /// Unknown code may give any memory to a library's functions.
    fn admit_callers(&mut self) {
        for (index, &Definition { function, is_in_binary }) in
            self.shapes.linked.functions.iter().enumerate()
        {
            if is_in_binary && function.is_entry && function.passes_untyped_pointers {
                let mut signature = self.instance(index);
                let untyped = signature.values().filter(|value| value.kind == Kind::Untyped);
                untyped.for_each(|value| self.expose(*value, Outsider::Caller, function.site));
            }
        }
    }
}
