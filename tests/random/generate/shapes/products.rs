//! Sums over an inner loop whose operands many points share, for tiles, strips and groups.

use crate::generate::Generator;
use crate::generate::loops::{Form, Span};
use crate::generate::scope::{Order, Scope};
use crate::generate::sizes::Sizes;
use crate::language::{Array, Dialect, Extent, Lines, Precedence, Range, Type, Value, Variable};

const OPERAND: Range = Range { most: 12.0, fraction: 2 };

/// The arrays of `result = sum(left * right)`.
struct Product {
    result: Array,
    operands: Vec<Array>,
    /// The loops over the terms.
    terms: Vec<Span>,
    /// Whether the first operand's subscripts are the point's plus the term's.
    slides: bool,
    /// Whether it may then slide beyond that operand's bounds.
    crosses_edges: bool,
}

impl Generator {
    /// Matrix products: plain, batched, of an array with its transpose, and over triangles.
    pub fn product(&mut self) -> Lines {
        let mut side = |least: usize| least + self.dice.one_of([0, 1, 2, 5]);
        self.sizes = Sizes {
            small: vec![[side(0), side(0), side(0)], [side(62), side(64), side(15)], [side(31), side(130), side(31)]],
            large: vec![[side(382), side(360), side(32)]],
            constant: 1,
        };
        let (ty, is_symmetric, is_batched) = (self.summed_type(), self.dice.chance(25), self.dice.chance(12));
        let columns = if is_symmetric { "n1" } else { "n2" };
        let batch: &[Extent] = if is_batched { &["nc"] } else { &[] };
        if is_symmetric {
            self.sizes.small[2][0] = 70;
        }
        let summed: &[Extent] = if !is_batched && self.dice.chance(15) { &["nc", "n3"] } else { &["n3"] };
        let left = self.operand(ty, &[batch, &["n1"], summed].concat());
        let is_twice = is_symmetric && self.dice.chance(60);
        let right = if is_twice { left.clone() } else { self.operand(ty, &[summed, &[columns]].concat()) };
        let mut operands = vec![left, right];
        if self.dice.chance(25) {
            let extents = self.dice.one_of([&["n3"][..], &["n1", "n3"], &["n1", "n2"]]);
            operands.push(self.operand(ty, extents));
        }
        let result = self.array_of_sums(ty, &[batch, &["n1", columns]].concat());
        let mut spans: Vec<Span> = [batch, &["n1", columns]].concat().into_iter().map(|e| self.plain_span(e)).collect();
        let mut terms = self.plain_span("n3");
        for span in [spans.last_mut().expect("there are columns"), &mut terms] {
            let odd = [Form::FromOuter(0), Form::FromOuter(1), Form::ToOuter, Form::Step(-1), Form::Step(2)];
            span.form = if self.dice.chance(25) { self.dice.one_of(odd) } else { span.form };
        }
        if is_batched && self.dice.chance(50) {
            spans.swap(0, 1);
        }
        let outer_terms = summed[..summed.len() - 1].iter().map(|extent| Span::whole(extent));
        let terms = outer_terms.chain([terms]).collect();
        self.product_region(&Product { result, operands, terms, slides: false, crosses_edges: false }, &spans)
    }

    /// Each body sums over all the others.
    pub fn pairs_of_bodies(&mut self) -> Lines {
        let mut count = |options: [usize; 3]| [self.dice.one_of(options), 2, 2];
        let small = vec![count([0, 1, 2]), count([31, 64, 65]), count([129, 258, 515])];
        self.sizes = Sizes { small, large: vec![count([1023, 1500, 2049])], constant: 2 };
        let ty = self.summed_type();
        let operands = (0..self.dice.between(1..=3)).map(|_| self.operand(ty, &["n1"])).collect();
        let result = self.array_of_sums(ty, &["n1"]);
        let (bodies, terms) = (self.any_span("n1"), vec![self.any_span("n1")]);
        self.product_region(&Product { result, operands, terms, slides: false, crosses_edges: false }, &[bodies])
    }

    /// Convolutions, with windows of constant or of run-time size.
    pub fn filter(&mut self) -> Lines {
        let rank = self.dice.one_of(1..=2);
        self.sizes = Sizes::for_streaming(&mut self.dice, rank);
        self.sizes.small.iter_mut().for_each(|size| size[2] = self.dice.one_of(0..=6));
        let (ty, extents) = (self.summed_type(), &["n1", "n2"][..rank]);
        let windows: Vec<Extent> = extents.iter().map(|_| self.dice.one_of(["nc", "nc", "n3"])).collect();
        let operands = vec![self.operand(ty, extents), self.operand(ty, &windows)];
        let result = self.array_of_sums(ty, extents);
        let crosses_edges = self.dice.chance(50);
        let point = |(extent, window): (&Extent, &Extent)| match self.plain_span(extent) {
            span if crosses_edges => span,
            span => Span { form: Form::Before(window), ..span },
        };
        let spans: Vec<Span> = extents.iter().zip(&windows).map(point).collect();
        let terms = windows
            .iter()
            .map(|window| Span { form: Form::Step(self.dice.one_of([1, 1, 1, -1])), ..self.plain_span(window) })
            .collect();
        self.product_region(&Product { result, operands, terms, slides: true, crosses_edges }, &spans)
    }

    fn summed_type(&mut self) -> Type {
        let usual = [Type::Real(8), Type::Real(8), Type::Real(4), Type::INT, Type::Int(8)];
        let ty = self.dice.one_of(usual);
        self.case.types.truncate(1);
        self.case.types.extend([ty, ty]);
        ty
    }

    fn operand(&mut self, ty: Type, extents: &[Extent]) -> Array {
        let ty = if self.dice.chance(15) { self.dice.one_of([Type::Int(2), Type::INT, Type::Real(4)]) } else { ty };
        let mut array = self.array(ty, extents);
        array.variable.range = if ty.is_floating() { OPERAND } else { Range::whole(OPERAND.most) };
        self.adopt(array)
    }

    fn array_of_sums(&mut self, ty: Type, extents: &[Extent]) -> Array {
        let mut array = self.array(ty, extents);
        array.variable.range = Range { most: 2e9, fraction: if ty.is_floating() { 6 } else { 0 } };
        self.adopt(array)
    }

    fn product_region(&mut self, product: &Product, spans: &[Span]) -> Lines {
        let style = self.plain_style();
        let extents: Vec<Extent> = product.result.dimensions.iter().map(|dimension| dimension.extent).collect();
        let other = self.any_array(&extents);
        let mut scope = self.host_scope(style);
        scope.write_only(&[&product.result, &other]);
        (scope.room, scope.favourite) = (2, Some(product.result.name().to_owned()));
        let sinks =
            spans.len() > 1 && !product.slides && product.terms[0].form == Form::Step(1) && self.dice.chance(20);
        self.region_of_nests(&mut scope, 1, &mut |this, scope| {
            let order = this.parallel_order(scope);
            if !sinks {
                return this.nest(scope, spans, order, &mut |this, inner| this.point(inner, product));
            }
            // The loop over the terms is outside that over the columns.
            let (rows, columns) = spans.split_at(spans.len() - 1);
            this.nest(scope, rows, order, &mut |this, row| {
                let order = this.parallel_order(row);
                let start = this.dice.chance(50).then(|| {
                    this.loops(row, columns, order, &mut |this, inner| {
                        let target = this.own_point(inner, product);
                        vec![this.start_sum(inner, &target)]
                    })
                });
                let sums = this.loops(row, &product.terms, Order::Sequential, &mut |this, step| {
                    this.loops(step, columns, order, &mut |this, inner| {
                        let target = this.own_point(inner, product);
                        this.add_term(inner, product, &target)
                    })
                });
                [start.unwrap_or_default(), sums].concat()
            })
        })
    }

    fn own_point(&mut self, scope: &Scope, product: &Product) -> Value {
        self.element(scope, scope.view(&product.result))
    }

    fn start_sum(&mut self, scope: &Scope, target: &Value) -> String {
        let start = if self.dice.chance(50) { self.language.int(0) } else { self.value(scope, 1) };
        self.language.assign(&Value { range: Range::whole(97.0), ..target.clone() }, &start)
    }

    fn point(&mut self, scope: &mut Scope, product: &Product) -> Lines {
        let language = self.language;
        let target = self.own_point(scope, product);
        let (guard, mut around) = (self.dice.chance(12).then(|| self.condition(scope)), scope.clone());
        around.views.retain(|view| view.array.name() != product.result.name());
        let scope = &mut around;
        let mut lines = if self.dice.chance(25) { self.statements(scope, 2) } else { Vec::new() };
        let scalar =
            self.dice.chance(60).then(|| Variable { name: self.name("sum"), ..product.result.variable.clone() });
        let sum = scalar.as_ref().map_or(target.clone(), Variable::value);
        lines.extend(scalar.as_ref().map(|scalar| self.first_assignment(scalar, &language.int(0))));
        if self.dice.chance(40) {
            lines.extend(self.part(|this| this.start_sum(scope, &sum)));
        }
        // An asserted loop may add in any order, which only these types do exactly.
        let is_exact =
            sum.ty != Type::Real(4) && scalar.is_some() && product.terms.len() == 1 && self.dialect == Dialect::OpenAcc;
        let order = if is_exact && self.dice.chance(40) { Order::Asserted } else { Order::Sequential };
        let mut inner = scope.clone();
        inner.write_only(&[]);
        for _ in 0..1 + usize::from(self.dice.chance(15)) {
            let mut sums =
                self.loops(&inner, &product.terms, order, &mut |this, step| this.add_term(step, product, &sum));
            if order == Order::Asserted {
                sums[0] += &format!(" reduction(+:{})", sum.text);
            }
            lines.extend(sums);
        }
        if let Some(scalar) = scalar {
            let total = if self.dice.chance(30) { format!("{} - ", target.text) } else { String::new() };
            lines.push(language.statement(&format!("{} = {total}{}", target.text, scalar.name)));
        }
        if self.dice.chance(30) {
            lines.extend(self.body(scope, 1));
        }
        guard.iter().fold(lines, |lines, guard| language.branch(guard, lines, Vec::new()))
    }

    fn add_term(&mut self, scope: &mut Scope, product: &Product, sum: &Value) -> Lines {
        let language = self.language;
        scope.views.retain(|view| view.array.name() != product.result.name());
        let mut before = if self.dice.chance(15) { self.statements(scope, 1) } else { Vec::new() };
        let mut factors = Vec::new();
        for (position, operand) in product.operands.iter().enumerate() {
            // Of two open loops over one extent, each operand takes its own.
            let mut own = scope.clone();
            let twins: Vec<usize> = (0..own.indices.len()).filter(|at| own.indices[*at].extent == "n1").collect();
            if let [first, second] = twins[..] {
                own.indices.remove(if position == 1 { first } else { second });
            }
            let element = self.element(&own, scope.view(operand));
            factors.push(if product.slides { element } else { self.as_term(&own, element, &mut before) });
        }
        let [.., own, other] = &scope.indices[..] else { unreachable!("a point has a loop of terms") };
        let is_pair = !product.slides && product.result.dimensions.len() == 1;
        let mut inside = None;
        if product.slides {
            (factors[0], inside) = self.in_window(scope, &product.operands[0], product.crosses_edges);
        } else if is_pair {
            let there = language.element(&product.operands[0], std::slice::from_ref(&other.variable.name));
            factors[0] = self.arithmetic(&factors[0], "-", &there);
        }
        let mut term = factors[0].clone();
        for (position, factor) in factors.iter().enumerate().skip(1) {
            let operator = if position == 1 && self.dice.chance(90) { "*" } else { self.dice.one_of(["+", "-"]) };
            term = language.arithmetic(&term, operator, factor, true);
        }
        if sum.ty.is_integer() && term.ty.is_floating() {
            term = language.convert(&term, sum.ty);
        }
        let sign = self.dice.one_of(["+", "+", "-"]);
        let total = sum.infix(sign, Precedence::Sum, &term, sum.ty, sum.range);
        let update = vec![language.statement(&format!("{} = {}", sum.text, total.text))];
        let guard = match self.dice.between(0..=8) {
            0 => Some(self.condition(scope)),
            1..=3 if is_pair => Some(language.compare(&other.variable.value(), "!=", &own.variable.value())),
            _ => None,
        };
        [before, guard.iter().chain(&inside).fold(update, |lines, guard| language.branch(guard, lines, Vec::new()))]
            .concat()
    }
}
