//! Loops, their bounds and their directives.

use super::Generator;
use super::scope::{Index, Order, Place, Scope};
use crate::language::{Bounds, Dialect, Extent, Lines, Range, Type, Value, Variable, clause, plus};

const INDICES: [&str; 10] = ["i", "j", "k", "l", "m", "ii", "jj", "kk", "ll", "mm"];
const LEVELS: [&str; 3] = ["gang", "worker", "vector"];

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// With this step. A negative one starts from the top.
    Step(i32),
    /// The step is known only at run time.
    VariableStep,
    /// Starts at the index of a loop around it, plus this.
    FromOuter(i32),
    /// Ends at that index.
    ToOuter,
    /// Leaves room for a window of this extent.
    Before(Extent),
    /// Ends where the data says.
    Ragged,
}

/// The part of an extent that a loop covers: at most from `low` to the extent less `high`.
#[derive(Clone, Copy)]
pub struct Span {
    pub extent: Extent,
    pub low: i32,
    pub high: i32,
    pub form: Form,
}

pub type Body<'a> = &'a mut dyn FnMut(&mut Generator, &mut Scope) -> Lines;

impl Span {
    pub fn inside(extent: Extent, margin: i32) -> Span {
        Span { extent, low: margin, high: margin, form: Form::Step(1) }
    }

    pub fn whole(extent: Extent) -> Span {
        Span::inside(extent, 0)
    }

    fn is_rectangular(&self) -> bool {
        matches!(self.form, Form::Step(_) | Form::VariableStep | Form::Before(_))
    }
}

impl Generator {
    /// A span with a step of 1.
    pub fn plain_span(&mut self, extent: Extent) -> Span {
        let (low, high) = self.dice.weighted(&[(3, (0, 1)), (3, (1, 0)), (2, (0, 0)), (3, (1, 1)), (1, (2, 1))]);
        Span { extent, low, high, form: Form::Step(1) }
    }

    pub fn any_span(&mut self, extent: Extent) -> Span {
        let form = self.dice.weighted(&[
            (20, Form::Step(1)),
            (3, Form::Step(-1)),
            (2, Form::Step(2)),
            (1, Form::Step(-3)),
            (1, Form::VariableStep),
            (2, Form::FromOuter(0)),
            (1, Form::FromOuter(1)),
            (2, Form::ToOuter),
            (2, Form::Ragged),
        ]);
        Span { form, ..self.plain_span(extent) }
    }

    pub fn any_order(&mut self, scope: &Scope) -> Order {
        let asserted = match scope.place {
            _ if scope.is_redundant => return Order::Asserted,
            _ if scope.has_overlap() || self.dialect == Dialect::OpenMp => 0,
            Place::Host | Place::Routine => 0,
            Place::Kernels => 4,
            Place::Parallel | Place::Serial => 14,
        };
        self.dice.weighted(&[(asserted, Order::Asserted), (6, Order::Automatic), (1, Order::Sequential)])
    }

    /// Up to three tightly nested loops over dimensions of an array that they may write, around any statements.
    pub fn any_nest(&mut self, scope: &mut Scope) -> Option<Lines> {
        let writable = scope.views.iter().filter(|view| view.is_writable);
        let view = self.dice.any_of(writable).filter(|_| self.dice.chance(85));
        let extents = ["n1", "n2", "n3", "nc"].into_iter().filter(|extent| scope.can_open(extent));
        let mut extents: Vec<Extent> =
            extents.filter(|extent| view.is_none_or(|view| view.free_dimension(extent).is_some())).collect();
        if self.dice.chance(25) {
            extents = self.dice.shuffled(extents);
        }
        extents.truncate(self.dice.weighted(&[(5, 1), (3, 2), (2, 3)]));
        let spans: Vec<Span> = extents.into_iter().map(|extent| self.any_span(extent)).collect();
        let order = self.any_order(scope);
        (!spans.is_empty()).then(|| self.nest(scope, &spans, order, &mut |this, inner| this.body(inner, 3)))
    }

    /// Tightly nested loops, which may add to new scalars. Those are in `scope` afterwards.
    pub fn nest(&mut self, scope: &mut Scope, spans: &[Span], order: Order, body: Body) -> Lines {
        let mut outer = scope.inner();
        let (start, totals) = self.start_reductions(&mut outer);
        scope.scalars.retain(|scalar| totals.iter().all(|total| total.name != scalar.variable.name));
        let mut lines = self.loops(&outer, spans, order, body);
        let keeps_index = !self.case.declares_in_blocks && !lines[0].starts_with(&self.directive(""));
        if keeps_index && self.dice.chance(scope.style.variety / 3) {
            let index = Value::atom(INDICES[scope.indices.len()], self.index_type(), Range::whole(1e7));
            lines.push(self.keep(scope, &index).1);
        }
        if !scope.is_redundant {
            totals.iter().for_each(|total| scope.define_fixed(total));
        }
        [start, lines].concat()
    }

    pub fn loops(&mut self, scope: &Scope, spans: &[Span], order: Order, body: Body) -> Lines {
        let may_join = order == Order::Asserted && self.dice.chance(50);
        let joined = 1 + spans[1..].iter().take_while(|span| may_join && span.is_rectangular()).count();
        let marks = (self.case.procedure.private_scalars.len(), self.case.procedure.private_arrays.len());
        let mut inner = scope.clone();
        let mut directive = self.loop_directive(&mut inner, order, joined);
        let heads: Vec<_> =
            spans[..joined].iter().map(|span| self.open_loop(&mut inner, span, order, directive.is_some())).collect();
        let mut lines = match &spans[joined..] {
            [] => body(self, &mut inner),
            rest => {
                let keeps_order = self.dialect == Dialect::OpenAcc && self.dice.chance(85);
                let order = if keeps_order { order } else { self.any_order(&inner) };
                self.loops(&inner, rest, order, body)
            }
        };
        for (head, label) in heads.iter().rev() {
            lines = self.language.counted_loop(head, label, lines);
        }
        if let Some(directive) = directive.as_mut().filter(|_| order == Order::Asserted) {
            *directive += &self.private_clause(marks);
            *directive += &self.reduction_clauses(scope, &lines);
        }
        directive.map(|text| self.directive(&text)).into_iter().chain(lines).collect()
    }

    /// Names what the loop's statements have defined. accport must find the scalars by itself too.
    fn private_clause(&mut self, (scalars, arrays): (usize, usize)) -> String {
        let mut names = self.case.procedure.private_scalars.split_off(scalars);
        if self.dialect == Dialect::OpenAcc && self.dice.chance(40) {
            names.clear();
        }
        names.extend(self.case.procedure.private_arrays.split_off(arrays));
        names.sort();
        names.dedup();
        clause("private(", &names)
    }

    fn loop_directive(&mut self, inner: &mut Scope, order: Order, joined: usize) -> Option<String> {
        let collapse = if joined > 1 { format!(" collapse({joined})") } else { String::new() };
        if order != Order::Asserted {
            let may_have_one = self.dialect == Dialect::OpenAcc && inner.place != Place::Host && !inner.is_redundant;
            let is_written = may_have_one && self.dice.chance(30);
            return is_written.then(|| if order == Order::Automatic { "loop auto" } else { "loop seq" }.to_owned());
        }
        (inner.is_redundant, inner.is_shared_out) = (false, true);
        if self.dialect == Dialect::OpenMp {
            let shared = format!("distribute parallel {}", self.language.either("for", "do"));
            return Some(self.dice.one_of([format!("{shared} simd"), shared, "loop".to_owned()]) + &collapse);
        }
        let mut text = if inner.place == Place::Kernels { "loop independent" } else { "loop" }.to_owned();
        let free = inner.levels..LEVELS.len();
        inner.levels = inner.levels.max(1);
        for level in free {
            if self.dice.chance([50, 15, 30][level]) {
                text += &format!(" {}", LEVELS[level]);
                inner.levels = level + 1;
            }
        }
        if self.dice.chance(12) {
            let sizes: Lines = (0..joined).map(|_| self.dice.one_of(["2", "5", "8", "32", "*"]).to_owned()).collect();
            return Some(text + &clause("tile(", &sizes));
        }
        Some(text + &collapse)
    }

    fn open_loop(&mut self, scope: &mut Scope, span: &Span, order: Order, has_directive: bool) -> (String, String) {
        let bounds = if span.form == Form::Ragged {
            self.ragged_bounds(scope, span, order, has_directive)
        } else {
            self.bounds(scope, span)
        };
        self.case.may_be_slow |=
            span.extent != "nc" && !scope.is_shared_out && (order == Order::Sequential || scope.style.hazards > 0);
        // An unsigned index must not be compared with a negative limit.
        let may_be_unsigned = self.case.has_exclusive_limits
            && span.high <= 1
            && !matches!(span.form, Form::Before(_))
            && !bounds.step.starts_with('-');
        let is_unsigned = self.case.declares_in_blocks && may_be_unsigned && self.dice.chance(12);
        let ty = if is_unsigned { Type::Unsigned(self.index_type().bytes()) } else { self.index_type() };
        let head = self.open_typed_index(scope, span, &bounds, ty);
        let label = self.name("loop");
        let [next, done] = self.language.either(["continue;", "break;"], ["cycle", "exit"]).map(String::from);
        scope.jumps.retain(|jump| !has_directive && *jump != next && *jump != done);
        scope.jumps.extend([next.clone(), next]);
        let [next_by_name, done_by_name] = self.language.jumps_to(&label);
        scope.jumps.push(next_by_name);
        if !has_directive && (order == Order::Sequential || self.dice.chance(5 * scope.style.hazards)) {
            scope.jumps.extend([done, done_by_name]);
        }
        if order != Order::Sequential {
            let index = scope.indices.last().expect("the loop is open").clone();
            self.pin_arrays(scope, &index, order);
            scope.scalars.iter_mut().filter(|scalar| scalar.crosses != Order::Asserted).for_each(|s| s.crosses = order);
        }
        (head, label)
    }

    /// Puts a new index in scope, and gives the first line of its loop.
    pub fn open_index(&mut self, scope: &mut Scope, span: &Span, bounds: &Bounds) -> String {
        self.open_typed_index(scope, span, bounds, self.index_type())
    }

    fn index_type(&self) -> Type {
        Type::Int(if self.case.has_long_indices { 8 } else { 4 })
    }

    fn open_typed_index(&mut self, scope: &mut Scope, span: &Span, bounds: &Bounds, ty: Type) -> String {
        let name = INDICES[scope.indices.len()].to_owned();
        let range = Range::whole(self.sizes.most(&[span.extent]));
        let variable = Variable { name, ty, range };
        let declared = self.case.declares_in_blocks.then_some(variable.ty);
        if declared.is_none() {
            self.declare_scalar(&variable);
            self.case.procedure.private_scalars.extend(self.language.is_c().then(|| variable.name.clone()));
        }
        let head = self.language.loop_head(&variable.name, bounds, declared, self.case.has_exclusive_limits);
        scope.indices.push(Index { variable, extent: span.extent, low: span.low, high: span.high });
        head
    }

    pub fn bounds(&mut self, scope: &Scope, span: &Span) -> Bounds {
        let language = self.language;
        let (first, last) = (span.low.to_string(), plus(span.extent, -span.high));
        let outer = if self.dice.chance(70) { scope.indices.last() } else { self.dice.any_of(&scope.indices) };
        match (span.form, outer.filter(|outer| !outer.variable.ty.is_unsigned())) {
            (Form::Before(window), _) => Bounds::upward(first, format!("{last} - {window}")),
            (Form::Step(step @ ..0), _) => Bounds { first: last, last: first, step: step.to_string() },
            (Form::Step(step), _) => Bounds { first, last, step: step.to_string() },
            (Form::VariableStep, _) if !language.is_c() && self.dice.chance(50) => {
                Bounds { first: last, last: first, step: "mod(n1, 2) - 2".to_owned() }
            }
            (Form::VariableStep, _) => {
                Bounds { first, last, step: language.either("1 + n1 % 3", "1 + mod(n1, 3)").to_owned() }
            }
            (Form::FromOuter(offset), Some(outer)) => {
                Bounds::upward(plus(&outer.variable.name, offset.max(span.low - outer.low)), last)
            }
            (Form::ToOuter, Some(outer)) if outer.extent == span.extent => {
                Bounds::upward(first, plus(&outer.variable.name, (outer.high - span.high).min(0)))
            }
            (Form::ToOuter, Some(outer)) => {
                let least = language.extreme("min", &outer.variable.value(), &self.extent_value(span.extent));
                Bounds::upward(first, plus(&format!("({})", least.text), -span.high))
            }
            _ => Bounds::upward(first, last),
        }
    }

    /// Without a directive the loop may change what its limit comes from, which only C reads again.
    fn ragged_bounds(&mut self, scope: &Scope, span: &Span, order: Order, has_directive: bool) -> Bounds {
        let mut sources = scope.clone();
        if has_directive {
            let keeps_scalars = order != Order::Sequential && scope.style.hazards == 0;
            sources.views.retain(|view| !view.is_writable && !view.array.is_alias());
            sources.scalars.retain(|scalar| scalar.crosses == Order::Asserted || keeps_scalars);
        }
        let limit = self.computed_position(&sources, span.extent);
        Bounds::upward(span.low.to_string(), plus(&limit, -span.high))
    }
}
