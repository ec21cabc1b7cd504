//! Makes random regions that must give the result of the same statements without directives.
//!
//! Under `kernels`, with no loop directives, any statements qualify, so those regions are full of dependences.
//! Under `parallel loop` each iteration keeps to its own elements.

use crate::syntax::{ARRAYS, Language};
use fastrand::Rng;

const NEST: [(&str, &str); 3] = [("i", "n1"), ("j", "n2"), ("k", "n3")];

pub fn program(language: Language, seed: u64, pairs: usize, shapes: &[[usize; 3]]) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    for pair in 0..pairs {
        let mut region = Region { language, asserted: rng.bool(), rng: rng.fork(), lines: Vec::new() };
        region.whole();
        let plain: Vec<&str> = region.lines.iter().map(String::as_str).filter(|line| !line.contains("acc ")).collect();
        // Scalars of a `parallel` region do not reach the host.
        let forget = ["t1", "t2", "t3"].map(|name| language.statement(&format!("{name} = 0"))).join("\n");
        let ending = if region.asserted || rng.bool() { forget } else { String::new() };
        text += &language.procedure(&format!("device_{pair}"), &format!("{}\n{ending}", region.lines.join("\n")));
        text += &language.procedure(&format!("host_{pair}"), &format!("{}\n{ending}", plain.join("\n")));
    }
    text + &language.main(pairs, shapes)
}

/// What a statement may use.
#[derive(Clone, Default)]
struct Scope {
    /// How many loops of the nest are open.
    depth: usize,
    /// For each of them, the array whose elements its iterations own.
    owned: Vec<&'static str>,
    /// The indices of the open loops that run in order.
    steps: Vec<&'static str>,
    defined: Vec<String>,
    /// The scalars that an open loop accumulates into.
    sums: Vec<String>,
    has_work: bool,
    has_few: bool,
    branches: usize,
}

struct Region {
    language: Language,
    asserted: bool,
    rng: Rng,
    lines: Vec<String>,
}

impl Region {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// Whether to break the rules that keep iterations apart.
    fn hazard(&mut self) -> bool {
        !self.asserted && self.chance(5)
    }

    fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn say(&mut self, statement: String) {
        self.lines.push(self.language.statement(&statement));
    }

    fn close(&mut self, fortran: &str) {
        self.lines.push(self.language.word("}", fortran));
    }

    fn whole(&mut self) {
        let language = self.language;
        let arrays = ARRAYS.map(|(name, extents)| language.whole(name, extents)).join(", ");
        let kind = if self.asserted { "parallel" } else { "kernels" };
        self.lines.push(language.directive(&format!("{kind} copy({arrays}) copy(total, peak, flag)")));
        self.lines.push(language.word("{", ""));
        let repeats = !self.asserted && self.chance(30);
        if repeats {
            self.lines.push(language.open_loop("sweep", "1", "3", 1));
        }
        for _ in 0..if self.asserted { 1 } else { self.rng.usize(1..4) } {
            self.nest(&Scope::default(), None);
            if !self.asserted && self.chance(30) {
                let target = self.one_of(&["total".to_owned(), "t1".to_owned(), language.element("u1", &["1".into()])]);
                let source =
                    self.one_of(&["total".to_owned(), "peak".to_owned(), language.element("v1", &["n1".into()])]);
                self.say(format!("{target} = {}", language.remainder(&format!("{source} + 5"), "101")));
            }
        }
        if repeats {
            self.close("end do");
        }
        self.close("!$acc end KIND".replace("KIND", kind).as_str());
    }

    /// A loop of the next level. `sum` is a scalar of the level around it that it accumulates into.
    fn nest(&mut self, outer: &Scope, sum: Option<String>) {
        let (index, extent) = NEST[outer.depth];
        let mut scope = Scope { depth: outer.depth + 1, branches: 0, ..outer.clone() };
        scope.owned.push(ARRAYS[2 * outer.depth + self.rng.usize(..2)].0);
        scope.sums.extend(sum);
        scope.defined.retain(|name| !scope.sums.contains(name));
        if self.asserted {
            let level = if self.chance(50) { ["gang", "worker", "vector"][outer.depth] } else { "" };
            let sums: String = scope.sums.iter().map(|name| format!(", {name}")).collect();
            let private = ["private(work)", "private(few)", ""][outer.depth];
            self.lines.push(
                self.language
                    .directive(&format!("loop {level} {private} reduction(+:total{sums}) reduction(max:peak)")),
            );
        }
        let diagonal = (outer.depth > 0).then(|| NEST[outer.depth - 1].0);
        let (first, last, step) = match (self.rng.u32(..12), diagonal) {
            (0, _) => (extent, "1", -1),
            (1, _) => ("2", extent, 2),
            (2, Some(outer)) => (outer, extent, 1),
            _ => ("1", extent, 1),
        };
        self.lines.push(self.language.open_loop(index, first, last, step));
        if scope.depth < 3 && self.chance(if scope.depth == 1 { 50 } else { 15 }) {
            self.nest(&scope, None);
        } else if scope.depth == 2 && scope.steps.is_empty() && self.chance(25) {
            self.product(&mut scope);
        } else {
            self.statements(&mut scope, 4);
        }
        self.close("end do");
    }

    /// The shape that tiling looks for.
    fn product(&mut self, scope: &mut Scope) {
        let target = if self.chance(50) { "t2".to_owned() } else { self.own_element(scope) };
        if self.chance(30) {
            self.statements(scope, 1);
        }
        let start = self.value(scope, 1);
        self.say(format!("{target} = {start}"));
        self.lines.push(self.language.open_loop("l", "1", "19", 1));
        let [a, b] = [("p", "i"), ("q", "j")].map(|(array, index)| {
            let mut subscripts = [index.to_owned(), "l".to_owned()];
            self.rng.shuffle(&mut subscripts);
            self.language.element(array, &subscripts)
        });
        self.say(format!("{target} = {target} + {a} * {b}"));
        self.close("end do");
        let element = self.own_element(scope);
        self.say(format!("{element} = {}", self.language.remainder(&target, "101")));
    }

    fn statements(&mut self, scope: &mut Scope, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            self.statement(scope);
        }
    }

    fn statement(&mut self, scope: &mut Scope) {
        let language = self.language;
        let temporary = format!("t{}", scope.depth);
        let is_shallow = scope.branches < 2;
        let value = self.value(scope, 2);
        match self.rng.u32(..22) {
            0..=2 => self.define(scope, temporary, &value),
            3 => self.say(format!("total = total + {}", language.remainder(&value, "7"))),
            4 => self.say(format!("peak = {}", language.larger("peak", &value))),
            5 if !scope.sums.is_empty() => {
                let sum = self.one_of(&scope.sums);
                self.say(format!("{sum} = {sum} + {}", language.remainder(&value, "7")));
            }
            6 | 7 if is_shallow => self.branch(scope),
            8 => {
                let condition = self.condition(scope);
                self.lines.push(language.open_if(&condition));
                let leaves = !scope.steps.is_empty() && scope.branches > 0 && !self.asserted;
                let jump = if leaves || self.hazard() {
                    language.word("break", "exit")
                } else {
                    language.word("continue", "cycle")
                };
                let statement = if self.chance(70) { jump } else { "flag = 1".to_owned() };
                self.say(statement);
                self.close("end if");
            }
            9 | 10 if is_shallow && scope.steps.len() < 2 && scope.depth < 3 => {
                let index = ["l", "m"][scope.steps.len()];
                let mut inner = Scope { branches: scope.branches + 1, ..scope.clone() };
                inner.steps.push(index);
                self.lines.extend(self.asserted.then(|| language.directive("loop seq")));
                self.lines.push(language.open_loop(index, "1", "3", 1));
                self.statements(&mut inner, 3);
                self.close("end do");
            }
            11..=13 if scope.depth < 3 => {
                let sums = self.chance(50);
                if sums {
                    self.define(scope, temporary.clone(), &value);
                }
                self.nest(scope, sums.then(|| temporary.clone()));
                if sums {
                    self.say(format!("{temporary} = {}", language.remainder(&temporary, "101")));
                }
            }
            14 | 15 if scope.depth < 3 => self.fill_private(scope),
            16 => {
                let bin = language.element("bins", &[format!("10 + {}", language.remainder(&value, "9"))]);
                self.lines.extend(self.asserted.then(|| language.directive("atomic update")));
                self.say(format!("{bin} = {bin} + 1"));
            }
            _ => {
                let element = self.own_element(scope);
                self.say(format!("{element} = {value}"));
            }
        }
    }

    fn define(&mut self, scope: &mut Scope, name: String, value: &str) {
        self.say(format!("{name} = {value}"));
        scope.defined.push(name);
    }

    fn branch(&mut self, scope: &Scope) {
        let condition = self.condition(scope);
        let inner = Scope { branches: scope.branches + 1, ..scope.clone() };
        self.lines.push(self.language.open_if(&condition));
        self.statements(&mut inner.clone(), 2);
        if self.chance(40) {
            self.lines.push(self.language.word("} else {", "else"));
            self.statements(&mut inner.clone(), 2);
        }
        self.close("end if");
    }

    fn fill_private(&mut self, scope: &mut Scope) {
        let (array, index, last) = if scope.depth == 1 { ("work", "j", "n2 + 1") } else { ("few", "k", "3") };
        let value =
            self.value(&Scope { has_work: scope.has_work && scope.depth > 1, has_few: false, ..scope.clone() }, 1);
        let directive = (self.asserted && scope.depth == 1 && self.chance(70)).then(|| self.language.directive("loop"));
        self.lines.extend(directive);
        self.lines.push(self.language.open_loop(index, "0", last, 1));
        let value = self.language.remainder(&format!("{index} + {value}"), "101");
        self.say(format!("{} = {value}", self.language.element(array, &[index.to_owned()])));
        self.close("end do");
        *if scope.depth == 1 { &mut scope.has_work } else { &mut scope.has_few } = true;
    }

    fn condition(&mut self, scope: &Scope) -> String {
        let value = self.value(scope, 1);
        format!("{} == 0", self.language.remainder(&value, self.one_of(&["2", "3", "5"])))
    }

    fn indices(&mut self, count: usize) -> Vec<String> {
        let mut subscripts: Vec<String> = NEST[..count].iter().map(|(index, _)| (*index).to_owned()).collect();
        if count > 0 && self.hazard() {
            let at = self.rng.usize(..count);
            subscripts[at] =
                self.one_of(&[format!("{} - 1", NEST[at].0), format!("{} + 1", NEST[at].0), "1".to_owned()]);
        }
        subscripts
    }

    fn own_element(&mut self, scope: &Scope) -> String {
        let subscripts = self.indices(scope.depth);
        self.language.element(scope.owned[scope.depth - 1], &subscripts)
    }

    /// A value between -100 and 100, or an index.
    fn value(&mut self, scope: &Scope, depth: usize) -> String {
        if depth == 0 || self.chance(30) {
            return self.leaf(scope);
        }
        let (left, right) = (self.value(scope, depth - 1), self.leaf(scope));
        let operator = self.one_of(&["+", "-", "*", "+"]);
        self.language.remainder(&format!("{left} {operator} {right}"), "101")
    }

    fn leaf(&mut self, scope: &Scope) -> String {
        let language = self.language;
        let indices: Vec<&str> =
            NEST[..scope.depth].iter().map(|(index, _)| *index).chain(scope.steps.iter().copied()).collect();
        let near =
            |region: &mut Self| format!("{}{}", region.one_of(&indices), region.one_of(&["", "", " - 1", " + 1"]));
        let level = self.rng.usize(..3);
        let array = ARRAYS[2 * level + self.rng.usize(..2)].0;
        match self.rng.u32(..12) {
            0 => self.one_of(&indices).to_owned(),
            1 if self.hazard() => language.remainder(self.one_of(&["t1", "t2", "t3", "total"]), "101"),
            1..=3 if !scope.defined.is_empty() => self.one_of(&scope.defined),
            4 | 5 if scope.has_work => {
                let at = if scope.depth > 1 { self.one_of(&["j", "n2 + 1 - j"]) } else { self.one_of(&["0", "n2"]) };
                language.element("work", &[at.to_owned()])
            }
            6 if scope.has_few => language.element("few", &[self.rng.u32(..4).to_string()]),
            7..=9 => {
                let mut subscripts = self.indices(scope.depth.min(level + 1));
                subscripts.extend(NEST[subscripts.len()..=level].iter().map(|(_, extent)| (*extent).to_owned()));
                // At its own level, an array that this loop does not write may be read at a neighbour.
                if level + 1 == scope.depth && scope.owned[level] != array && self.chance(50) {
                    subscripts[level] = format!("{} + 1 - {}", NEST[level].1, NEST[level].0);
                }
                language.element(array, &subscripts)
            }
            _ => language.element(self.one_of(&["p", "q"]), &[near(self), near(self)]),
        }
    }
}
