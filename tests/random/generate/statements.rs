//! Random statements.

use super::Generator;
use super::loops::Span;
use super::scope::{Order, Place, Scope, View};
use crate::language::{Dialect, Lines, Range, Storage, Type, Value, Variable};

/// Gives nothing if the statement cannot stand in the scope.
type Kind = fn(&mut Generator, &mut Scope) -> Option<Lines>;

impl Generator {
    pub fn statements(&mut self, scope: &mut Scope, most: i32) -> Lines {
        (0..self.dice.between(1..=most)).flat_map(|_| self.part(|this| this.statement(scope))).flatten().collect()
    }

    /// Some statements, of which the last leaves a trace of the others.
    pub fn body(&mut self, scope: &mut Scope, most: i32) -> Lines {
        let mut lines = if self.dice.chance(75) { self.statements(scope, most) } else { Vec::new() };
        lines.extend(self.part(|this| this.accumulate(scope)).flatten().unwrap_or_default());
        lines.extend(self.part(|this| this.store(scope)).flatten().unwrap_or_default());
        lines
    }

    fn statement(&mut self, scope: &mut Scope) -> Lines {
        let simple: [(usize, Kind); 5] = [
            (2, Self::name_a_position),
            (5, Self::store),
            (5, Self::define_scalar),
            (2, Self::change_scalar),
            (2, Self::accumulate),
        ];
        let compound: [(usize, Kind); 16] = [
            (2, Self::rename_a_scalar),
            (2, Self::loop_with_counter),
            (3, Self::false_reduction),
            (2, Self::name_a_row),
            (3, Self::keep_last_value),
            (6, Self::branch),
            (3, Self::jump),
            (7, Self::any_nest),
            (1, Self::while_loop),
            (1, Self::switch),
            (3, Self::private_array),
            (3, Self::array_syntax),
            (2, Self::subroutine_call),
            (5, Self::atomic),
            (1, Self::raise_flag),
            (1, Self::compound_assignment),
        ];
        loop {
            let is_compound = scope.room > 0 && self.dice.chance(scope.style.variety);
            let kind = self.dice.weighted(if is_compound { &compound } else { &simple });
            if let Some(lines) = kind(self, scope) {
                return lines;
            }
        }
    }

    pub fn store(&mut self, scope: &mut Scope) -> Option<Lines> {
        let target = self.writable_element(scope)?;
        let mut value = self.value(scope, 2);
        if let Some(latest) = scope.scalars.last().filter(|_| self.dice.chance(50)) {
            value = self.arithmetic(&value, "+", &latest.variable.value());
        }
        // An update shows an iteration that runs twice.
        if self.dice.chance(40) {
            value = self.arithmetic(&target, "+", &value);
        }
        Some(vec![self.language.assign(&target, &value)])
    }

    pub fn define_scalar(&mut self, scope: &mut Scope) -> Option<Lines> {
        let value = self.value(scope, 2);
        Some(vec![self.keep(scope, &value).1])
    }

    /// Stores a value in a scalar that was not in scope.
    pub fn keep(&mut self, scope: &mut Scope, value: &Value) -> (Variable, String) {
        let is_free = |old: &&Variable| {
            !scope.renamed.contains(&old.name) && scope.scalars.iter().all(|scalar| scalar.variable.name != old.name)
        };
        let old = self.dice.any_of(self.case.procedure.temporaries.iter().filter(is_free)).cloned();
        let (ty, reuses) = (self.any_type(), self.dice.chance(50) && !self.case.declares_in_blocks);
        let new = self.variable("t", ty);
        let variable = old.filter(|_| reuses).unwrap_or(new);
        self.case.procedure.temporaries.push(variable.clone());
        scope.define(&variable);
        let assignment = self.first_assignment(&variable, value);
        (variable, assignment)
    }

    /// Gives a new scalar its value. It is private to the innermost asserted loop, by a clause or by its declaration.
    pub fn first_assignment(&mut self, variable: &Variable, value: &Value) -> String {
        let assignment = self.language.assign(&variable.value(), value);
        if self.case.declares_in_blocks {
            return self.language.declare(variable.ty, &assignment);
        }
        self.declare_scalar(variable);
        self.case.procedure.private_scalars.push(variable.name.clone());
        assignment
    }

    pub fn change_scalar(&mut self, scope: &mut Scope) -> Option<Lines> {
        let allows_hazard = self.dice.chance(3 * scope.style.hazards);
        let may_change = |order| order == Order::Sequential || (order == Order::Automatic && allows_hazard);
        let target =
            self.dice.any_of(scope.scalars.iter().filter(|scalar| may_change(scalar.crosses)))?.variable.value();
        let value = self.value(scope, 1);
        let value = if self.dice.chance(50) { self.arithmetic(&target, "+", &value) } else { value };
        Some(vec![self.language.assign(&target, &value)])
    }

    /// C's assignment operators, which convert twice.
    fn compound_assignment(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let target = self.writable_element(scope).filter(|target| language.is_c() && target.ty.is_integer())?;
        let operand = language.narrow(&language.integer(&self.value(scope, 1)), Range::whole(97.0)).text;
        let change = match self.dice.between(0..=3) {
            0 => self.dice.one_of(["/= -3", "/= 2.5", "%= 5", ">>= 1", "*= 0.75f"]).to_owned(),
            _ if language.wraps(target.ty) => format!("{}= {operand}", self.dice.one_of(["+", "-", "*", "^", "|"])),
            _ => return None,
        };
        Some(vec![format!("{} {change};", target.text)])
    }

    pub fn branch(&mut self, scope: &mut Scope) -> Option<Lines> {
        let (condition, guarded) = self.boundary_guard(scope).unwrap_or_else(|| (self.condition(scope), scope.clone()));
        let then = self.statements(&mut guarded.inner(), 2);
        let otherwise = if self.dice.chance(40) { self.statements(&mut scope.inner(), 2) } else { Vec::new() };
        Some(self.language.branch(&condition, then, otherwise))
    }

    fn jump(&mut self, scope: &mut Scope) -> Option<Lines> {
        let jump = self.dice.any_of(&scope.jumps)?.clone();
        Some(self.language.branch(&self.condition(scope), vec![jump], Vec::new()))
    }

    pub fn small_integer(&mut self, scope: &Scope, most: f64) -> Value {
        let language = self.language;
        language.convert(&language.narrow(&language.integer(&self.value(scope, 1)), Range::whole(most)), Type::INT)
    }

    fn while_loop(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let left = Variable { range: Range::whole(7.0), ..self.variable("left", Type::INT) };
        let count = self.small_integer(scope, 5.0);
        let start = self.first_assignment(&left, &count);
        let mut inner = Scope { repeats: 3.0 * scope.repeats, ..scope.inner() };
        inner.jumps = language.either(["continue;", "break;"], ["cycle", "exit"]).map(String::from).into();
        inner.define_fixed(&left);
        let body = [vec![language.statement(&format!("{0} = {0} - 2", left.name))], self.body(&mut inner, 2)].concat();
        Some([vec![start], language.while_loop(&language.compare(&left.value(), ">", &language.int(0)), body)].concat())
    }

    fn switch(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let selector = self.small_integer(scope, 4.0).text;
        let labels =
            language.either(["case 0:", "case -1: case 2:", "default:"], ["case (0)", "case (:-2, 2)", "case default"]);
        let mut cases = Vec::new();
        for label in labels {
            let mut body = self.statements(&mut scope.inner(), 1);
            body.extend((language.is_c() && self.dice.chance(70)).then(|| "break;".to_owned()));
            cases.extend(language.block(label, body, "").into_iter().filter(|line| !line.is_empty()));
        }
        let head = format!("{} ({selector})", language.either("switch", "select case"));
        Some(language.block(&head, cases, "end select"))
    }

    /// Fills a local array, which the statements after it may use.
    pub fn private_array(&mut self, scope: &mut Scope) -> Option<Lines> {
        let extent = self.dice.one_of(["nc", "nc", "n2", "n3"]);
        let is_short = extent == "nc" || (self.sizes.most(&[extent]) < 2000.0 && !self.case.procedure.is_routine);
        if scope.place == Place::Host || scope.is_redundant || !scope.can_open(extent) || !is_short {
            return None;
        }
        let ty = self.any_type();
        let array = self.array_with("w", ty, &[extent], Storage::Shaped);
        self.case.procedure.locals.push((array.name().to_owned(), self.language.declare_array(&array)));
        let order = self.any_order(scope);
        let may_cache = self.dialect == Dialect::OpenAcc && scope.is_shared_out && !self.case.procedure.is_routine;
        let cache = (may_cache && self.dice.chance(30))
            .then(|| self.directive(&format!("cache({})", self.language.whole(&array))));
        let lines = self.nest(scope, &[Span::whole(extent)], order, &mut |this, inner| {
            let index = inner.indices.last().expect("the loop is open").variable.value();
            let value = this.value(inner, 1);
            let value = this.arithmetic(&value, "+", &index);
            vec![this.language.assign(&this.language.element(&array, &[index.text]), &value)]
        });
        self.case.procedure.private_arrays.push(array.name().to_owned());
        scope.views.push(View::of(&array));
        let reader = self.element(scope, scope.view(&array));
        Some(cache.into_iter().chain(lines).chain([self.keep(scope, &reader).1]).collect())
    }
}
