//! Checks the facts of random loop nests against a run that records every access.

use super::super::{Facts, LoopFacts, Obstacle, Order, Symbols};
use super::{analysed, loops};
use crate::ir::{BinaryOp, Expr, ExprKind, Unit};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::collections::HashMap;

const INDICES: [&str; 3] = ["i", "j", "k"];

/// `constant + size * n + (factor + rows * n) * index + ...`, perhaps divided.
#[derive(Clone, Debug)]
struct Form {
    constant: i64,
    size: i64,
    factors: [i64; 3],
    rows: [i64; 3],
    divided: Option<(char, i64)>,
}

#[derive(Clone, Debug)]
struct Element {
    /// `a` has two subscripts, `p` and the local `w` one, and the scalar `t` none.
    name: &'static str,
    subscripts: Vec<Form>,
}

#[derive(Clone, Debug)]
enum Node {
    Assign(Element, Option<Element>),
    If(Form, &'static str, Vec<Node>, Vec<Node>),
    For { first: Form, last: Form, step: i64, body: Vec<Node> },
    Continue,
}

fn form(depth: usize, is_subscript: bool) -> impl Strategy<Value = Form> {
    let factor = || prop_oneof![6 => Just(0), 5 => Just(1), 1 => Just(-1), 1 => Just(2)];
    let factors = [factor(), factor(), factor()];
    let row = prop_oneof![5 => Just(3), 1 => 0..3usize];
    let divided = proptest::option::weighted(0.08, (prop_oneof![Just('/'), Just('%')], 2..4i64));
    let constant = prop_oneof![3 => Just(0), 2 => -2..3i64];
    (constant, prop::bool::weighted(0.1), factors, row, divided).prop_map(
        move |(constant, size, factors, row, divided)| {
            let rows = std::array::from_fn(|at| i64::from(is_subscript && at == row && at < depth));
            let factors = std::array::from_fn(|at| if at < depth && rows[at] == 0 { factors[at] } else { 0 });
            Form { constant, size: size.into(), factors, rows, divided }
        },
    )
}

fn element(depth: usize) -> impl Strategy<Value = Element> {
    let named = move |name, rank| {
        prop::collection::vec(form(depth, true), rank).prop_map(move |subscripts| Element { name, subscripts })
    };
    let innermost = (-1..2i64, 0..2i64).prop_map(move |(constant, factor)| {
        let factors = std::array::from_fn(|at| if at + 1 == depth { factor } else { 0 });
        Element { name: "w", subscripts: vec![Form { constant, size: 0, factors, rows: [0; 3], divided: None }] }
    });
    prop_oneof![named("a", 2), named("p", 1), innermost, named("t", 0)]
}

fn nest(depth: usize) -> BoxedStrategy<Node> {
    let bound = move |size: i64| {
        (form(depth, false), prop::bool::weighted(0.75)).prop_map(move |(form, is_plain)| match is_plain {
            true => Form { size, factors: [0; 3], divided: None, ..form },
            false => form,
        })
    };
    let step = prop_oneof![6 => Just(1), 1 => Just(-1), 1 => Just(2), 1 => Just(-3)];
    (bound(0), bound(1), step, body(depth + 1, true))
        .prop_map(|(low, high, step, body)| {
            let (first, last) = if step > 0 { (low, high) } else { (high, low) };
            Node::For { first, last, step, body }
        })
        .boxed()
}

fn body(depth: usize, may_branch: bool) -> BoxedStrategy<Vec<Node>> {
    let assign = (element(depth), proptest::option::of(element(depth))).prop_map(|(to, from)| Node::Assign(to, from));
    let mut choices = vec![(8, assign.boxed())];
    if depth < INDICES.len() {
        choices.push((5, nest(depth)));
    }
    if may_branch {
        let relation = prop::sample::select(vec![">", "==", "!=", "<="]);
        let otherwise = prop_oneof![2 => Just(Vec::new()), 1 => body(depth, false)];
        let parts = (form(depth, false), relation, body(depth, false), otherwise);
        choices.push((
            2,
            parts.prop_map(|(test, relation, then, otherwise)| Node::If(test, relation, then, otherwise)).boxed(),
        ));
    } else {
        choices.push((1, Just(Node::Continue).boxed()));
    }
    prop::collection::vec(prop::strategy::Union::new_weighted(choices), 1..3).boxed()
}

impl Form {
    fn text(&self) -> String {
        let terms = (0..3)
            .flat_map(|at| [(self.factors[at], INDICES[at].into()), (self.rows[at], format!("n*{}", INDICES[at]))]);
        let terms = terms.chain([(self.size, "n".into())]).filter(|(factor, _)| *factor != 0);
        let sum = format!("{}{}", self.constant, terms.map(|(factor, term)| format!(" + {factor}*{term}")).join(""));
        self.divided.map_or(sum.clone(), |(op, by)| format!("({sum}) {op} {by}"))
    }

    fn value(&self, n: i64, indices: &[i64]) -> i64 {
        let terms = indices.iter().enumerate().map(|(at, index)| (self.factors[at] + self.rows[at] * n) * index);
        let sum = self.constant + self.size * n + terms.sum::<i64>();
        self.divided.map_or(sum, |(op, by)| if op == '/' { sum / by } else { sum % by })
    }
}

impl Element {
    fn text(&self) -> String {
        format!("{}{}", self.name, self.subscripts.iter().map(|form| format!("[{}]", form.text())).join(""))
    }
}

fn text(body: &[Node], depth: usize) -> String {
    let statement = |node: &Node| match node {
        Node::Assign(to, from) => {
            let from = from.as_ref().map_or("1".into(), Element::text);
            format!("{} = {from} / ({} + 0.5);\n", to.text(), INDICES[..depth].join(" + "))
        }
        Node::If(test, relation, then, otherwise) => {
            format!(
                "if ({} {relation} 0) {{\n{}}} else {{\n{}}}\n",
                test.text(),
                text(then, depth),
                text(otherwise, depth)
            )
        }
        Node::For { first, last, step, body } => {
            let (i, relation) = (INDICES[depth], if *step > 0 { "<=" } else { ">=" });
            let header = format!("int {i} = {}; {i} {relation} {}; {i} += {step}", first.text(), last.text());
            format!("for ({header}) {{\n{}}}\n", text(body, depth + 1))
        }
        Node::Continue => "continue;\n".into(),
    };
    body.iter().map(statement).collect()
}

/// One iteration of one execution of a loop.
#[derive(Clone, Copy, PartialEq)]
struct Iteration {
    source: *const Node,
    execution: usize,
    index: i64,
    is_last: bool,
}

struct Access {
    element: (&'static str, Vec<i64>),
    writes: bool,
    within: Vec<Iteration>,
}

#[derive(Default)]
struct Run {
    n: i64,
    open: Vec<Iteration>,
    executions: usize,
    accesses: Vec<Access>,
}

impl Run {
    /// `None` after `continue`.
    fn execute(&mut self, body: &[Node]) -> Option<()> {
        let (n, indices) = (self.n, self.open.iter().map(|iteration| iteration.index).collect_vec());
        for node in body {
            match node {
                Node::Assign(to, from) => {
                    for (element, writes) in from.iter().map(|from| (from, false)).chain([(to, true)]) {
                        let element = (element.name, element.subscripts.iter().map(|f| f.value(n, &indices)).collect());
                        self.accesses.push(Access { element, writes, within: self.open.clone() });
                    }
                }
                Node::If(test, relation, then, otherwise) => {
                    let value = test.value(n, &indices);
                    let holds = [(">", value > 0), ("==", value == 0), ("!=", value != 0), ("<=", value <= 0)];
                    self.execute(if holds.contains(&(relation, true)) { then } else { otherwise })?;
                }
                Node::For { first, last, step, body } => {
                    self.executions += 1;
                    let (execution, mut index, last) =
                        (self.executions, first.value(n, &indices), last.value(n, &indices));
                    while (last - index) * step >= 0 {
                        self.open.push(Iteration {
                            source: node,
                            execution,
                            index,
                            is_last: (last - index - step) * step < 0,
                        });
                        self.execute(body);
                        self.open.pop();
                        index += step;
                    }
                }
                Node::Continue => return None,
            }
        }
        Some(())
    }

    /// The names whose elements different iterations of a loop share, one of them writing.
    fn conflicts(&self, source: *const Node) -> Vec<&'static str> {
        let inside = self.accesses.iter().filter_map(|access| {
            let iteration = access.within.iter().find(|iteration| iteration.source == source)?;
            Some(((iteration.execution, &access.element), (iteration.index, access.writes)))
        });
        let is_conflict =
            |uses: &[(i64, bool)]| uses.iter().any(|used| used.1) && !uses.iter().map(|used| used.0).all_equal();
        inside
            .into_group_map()
            .into_iter()
            .filter(|(_, uses)| is_conflict(uses))
            .map(|((_, element), _)| element.0)
            .collect()
    }

    /// Whether each read still gets its value if the loop's private variables are as the facts say.
    fn allows_copies(&self, source: *const Node, facts: &LoopFacts, has: impl Fn(&Symbols, &str) -> bool) -> bool {
        let mut writers = HashMap::new();
        self.accesses.iter().filter(|access| has(&facts.private, access.element.0)).all(|access| {
            let (name, here) = (access.element.0, access.within.iter().find(|iteration| iteration.source == source));
            if access.writes {
                writers.insert(&access.element, here);
                return true;
            }
            let writer = writers.get(&access.element).copied().flatten();
            let has_left = writer.is_none_or(|writer| writer.is_last && has(&facts.last_values, name));
            let is_earlier = writer.zip(here).is_none_or(|(writer, here)| writer.execution != here.execution);
            writer == here || has_left && is_earlier && (here.is_none() || has(&facts.first_values, name))
        })
    }
}

fn evaluate(expr: &Expr, n: i64) -> i64 {
    match &expr.kind {
        ExprKind::Int(value) => *value as i64,
        ExprKind::Variable(_) => n,
        ExprKind::Convert(operand) => evaluate(operand, n),
        ExprKind::Select { condition, then, otherwise } => {
            evaluate(if evaluate(condition, n) != 0 { then } else { otherwise }, n)
        }
        ExprKind::Binary(op, left, right) => {
            let (a, b) = (evaluate(left, n), evaluate(right, n));
            match op {
                BinaryOp::Add => a + b,
                BinaryOp::Subtract => a - b,
                BinaryOp::Multiply => a * b,
                BinaryOp::Divide => a / b,
                BinaryOp::Min | BinaryOp::And => a.min(b),
                BinaryOp::Max | BinaryOp::Or => a.max(b),
                BinaryOp::GreaterEqual => (a >= b).into(),
                BinaryOp::Equal => (a == b).into(),
                BinaryOp::NotEqual => (a != b).into(),
                _ => panic!("a section has {op:?}"),
            }
        }
        other => panic!("a section has {other:?}"),
    }
}

fn sources(body: &[Node]) -> Vec<*const Node> {
    let inside = |node: &Node| match node {
        Node::For { body, .. } => [vec![node as *const Node], sources(body)].concat(),
        Node::If(_, _, then, otherwise) => [sources(then), sources(otherwise)].concat(),
        _ => Vec::new(),
    };
    body.iter().flat_map(inside).collect()
}

fn check_section(unit: &Unit, facts: &Facts, runs: &[Run]) -> Result<bool, String> {
    let mut variables = facts.regions.values().flat_map(|region| &region.variables);
    let section =
        variables.find(|(symbol, _)| unit.symbols[**symbol].name == "p").and_then(|(_, p)| p.section.as_ref());
    let Some((first, last)) = section.and_then(|span| span.first.as_ref().zip(span.last.as_ref())) else {
        return Ok(false);
    };
    for run in runs {
        let touched = run.accesses.iter().filter(|access| access.element.0 == "p").map(|access| access.element.1[0]);
        let claimed = Some((evaluate(first, run.n), evaluate(last, run.n))).filter(|(first, last)| first <= last);
        if touched.minmax().into_option() != claimed {
            return Err(format!("the section is {claimed:?} for n = {}", run.n));
        }
    }
    Ok(true)
}

/// Returns what kinds of claim it has confirmed.
fn check(program: &[Node]) -> Result<Vec<&'static str>, String> {
    let head =
        "void f(int n, double (*restrict a)[99], double *restrict p) {\ndouble t = 0, w[99];\n#pragma acc kernels";
    let source = format!("{head}\n{{\n{}}}\n}}\n", text(program, 0));
    let (unit, facts) = analysed("random.c", &source);
    let run = |n: i64| {
        let mut run = Run { n, ..Run::default() };
        run.execute(program);
        run
    };
    let runs = (-1..6).map(run).collect_vec();
    let has = |set: &Symbols, name: &str| set.iter().any(|symbol| unit.symbols[*symbol].name == name);
    // A dependence is certain provided that the loops run, which nothing tells of such bounds.
    let has_opaque_bounds = source.lines().any(|line| line.starts_with("for") && line.contains(['/', '%']));
    let mut confirmed = Vec::new();
    for ((place, counted), node) in loops(&unit).into_iter().zip_eq(sources(program)) {
        let own = &facts.loops[&counted.id];
        let (claim, holds) = match &own.order {
            Order::Sequential(Obstacle::Dependence { symbol, certain: true, .. })
                if unit.symbols[*symbol].name != "t" && !has_opaque_bounds =>
            {
                let shows = |run: &Run| run.conflicts(node).contains(&&*unit.symbols[*symbol].name);
                ("certain", runs.iter().any(shows) || (-12..-1).chain(6..20).any(|n| shows(&run(n))))
            }
            Order::Sequential(_) => continue,
            _ => {
                let is_sound = |run: &Run| {
                    run.conflicts(node).iter().all(|name| has(&own.private, name)) && run.allows_copies(node, own, has)
                };
                (if has(&own.private, "w") { "private array" } else { "independent" }, runs.iter().all(is_sound))
            }
        };
        if !holds {
            return Err(format!("the loop on line {} is not {claim}: {own:?}\n{source}", place.line));
        }
        confirmed.push(claim);
    }
    let has_section = check_section(&unit, &facts, &runs).map_err(|problem| format!("{problem}\n{source}"))?;
    confirmed.extend(has_section.then_some("section"));
    Ok(confirmed)
}

/// `PROPTEST_CASES` asks for a longer run.
#[test]
fn facts_agree_with_brute_force() {
    let config = Config { failure_persistence: None, ..Config::default() };
    let config = Config { cases: config.cases.max(600), ..config };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let confirmed = std::cell::RefCell::new(Vec::new());
    let outcome = runner.run(&prop::collection::vec(nest(0), 1..3), |program| {
        confirmed.borrow_mut().extend(check(&program).map_err(TestCaseError::fail)?);
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(reason, _)) = &outcome {
        panic!("{reason}");
    }
    let counts = confirmed.into_inner().into_iter().counts();
    println!("confirmed: {counts:?}");
    assert!(outcome.is_ok() && counts.len() == 4 && counts.values().all(|count| *count >= 10), "{counts:?}");
}
