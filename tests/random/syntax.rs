//! How each language spells the pieces of a random program.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

/// The extents of each array: `n1`, `n2` and `n3` belong to the first, second and third level of a nest.
pub const ARRAYS: [(&str, &[&str]); 9] = [
    ("u1", &["n1"]),
    ("v1", &["n1"]),
    ("u2", &["n1", "n2"]),
    ("v2", &["n1", "n2"]),
    ("u3", &["n1", "n2", "n3"]),
    ("v3", &["n1", "n2", "n3"]),
    ("p", &["most", "most"]),
    ("q", &["most", "most"]),
    ("bins", &["most"]),
];
pub const RESULTS: [&str; 6] = ["total", "peak", "flag", "t1", "t2", "t3"];
const INDICES: &str = "i, j, k, l, m, sweep";

impl Language {
    fn pick(self, c: String, fortran: String) -> String {
        if self == Language::C { c } else { fortran }
    }

    /// `v2` and `v3` have their subscripts in the opposite order, so that any level can be the stride-1 one.
    fn in_storage_order<T: Clone>(name: &str, subscripts: &[T]) -> Vec<T> {
        if name.starts_with('v') { subscripts.iter().rev().cloned().collect() } else { subscripts.to_vec() }
    }

    pub fn element(self, name: &str, subscripts: &[String]) -> String {
        let subscripts = Self::in_storage_order(name, subscripts);
        self.pick(format!("{name}[{}]", subscripts.join("][")), format!("{name}({})", subscripts.join(",")))
    }

    pub fn remainder(self, value: &str, by: &str) -> String {
        self.pick(format!("(({value}) % {by})"), format!("mod({value}, {by})"))
    }

    pub fn larger(self, a: &str, b: &str) -> String {
        self.pick(format!("({a} > {b} ? {a} : {b})"), format!("max({a}, {b})"))
    }

    pub fn statement(self, text: &str) -> String {
        self.pick(format!("{text};"), text.to_owned())
    }

    pub fn directive(self, text: &str) -> String {
        self.pick(format!("#pragma acc {text}"), format!("!$acc {text}"))
    }

    pub fn open_loop(self, index: &str, first: &str, last: &str, step: i32) -> String {
        let test = if step > 0 { format!("< {last} + 1") } else { format!(">= {last}") };
        self.pick(
            format!("for ({index} = {first}; {index} {test}; {index} += {step}) {{"),
            format!("do {index} = {first}, {last}, {step}"),
        )
    }

    pub fn open_if(self, condition: &str) -> String {
        self.pick(format!("if ({condition}) {{"), format!("if ({condition}) then"))
    }

    pub fn word(self, c: &str, fortran: &str) -> String {
        self.pick(c.to_owned(), fortran.to_owned())
    }

    fn declarations(self) -> Vec<String> {
        let declare = |(name, extents): &(&str, &[&str])| {
            let extents = Self::in_storage_order(name, extents);
            self.pick(
                format!("int {name}[{} + 2]", extents.join(" + 2][")),
                format!("integer :: {name}(0:{}+1)", extents.join("+1,0:")),
            )
        };
        ARRAYS.iter().map(declare).collect()
    }

    pub fn whole(self, name: &str, extents: &[&str]) -> String {
        self.pick(format!("{name}[0:{} + 2]", Self::in_storage_order(name, extents)[0]), name.to_owned())
    }

    pub fn procedure(self, name: &str, body: &str) -> String {
        let (results, declarations) = (RESULTS.join(", "), self.declarations());
        let stores = RESULTS
            .iter()
            .enumerate()
            .map(|(k, result)| self.pick(format!("out[{k}] = {result};"), format!("out({k}) = {result}")));
        let starts = RESULTS.iter().map(|result| self.statement(&format!("{result} = 3")));
        let body = starts.chain([body.to_owned()]).chain(stores).collect::<Vec<_>>().join("\n");
        let arrays = ARRAYS.map(|(name, _)| name).join(", ");
        self.pick(
            format!(
                "static void {name}(int n1, int n2, int n3, int most, int *out, {}) {{\n\
                 int {INDICES}, {results}, work[n2 + 2], few[4];\n{body}\n}}\n",
                declarations.join(", ")
            ),
            format!(
                "subroutine {name}(n1, n2, n3, most, out, {arrays})\nimplicit none\n\
                 integer :: n1, n2, n3, most, out(0:*), {INDICES}, {results}, work(0:n2+1), few(0:3)\n{}\n{body}\nend subroutine\n",
                declarations.join("\n")
            ),
        )
    }

    /// Runs each pair of procedures on the same data at each shape, and stops at the first difference.
    pub fn main(self, pairs: usize, shapes: &[[usize; 3]]) -> String {
        let mut lines = Vec::new();
        for [n1, n2, n3] in shapes {
            let most = n1.max(n2).max(n3).max(&20);
            let mut size = RESULTS.len();
            let mut offsets = vec![0];
            for (_, extents) in ARRAYS {
                offsets.push(size);
                let extent = |name: &&str| {
                    2 + [("n1", n1), ("n2", n2), ("n3", n3)].iter().find(|(n, _)| n == name).map_or(most, |(_, n)| n)
                };
                size += extents.iter().map(extent).product::<usize>();
            }
            for pair in 0..pairs {
                lines.push(self.pick(format!("fill({size});"), format!("call fill({size})")));
                for (side, data) in [("device", "x"), ("host", "y")] {
                    let parts: Vec<String> = offsets
                        .iter()
                        .map(|at| self.pick(format!("(void *)({data} + {at})"), format!("{data}({})", at + 1)))
                        .collect();
                    let call =
                        format!("{side}_{pair}({n1}, {n2}, {n3}, {most}, {})", parts.join(&self.word(", ", ", &\n")));
                    lines.push(self.pick(format!("{call};"), format!("call {call}")));
                }
                let message = format!("pair {pair} differs at {n1} x {n2} x {n3}");
                lines.push(self.pick(
                    format!("if (memcmp(x, y, {size} * sizeof *x)) return puts(\"{message}\"), 1;"),
                    format!("if (any(x /= y)) error stop '{message}'"),
                ));
            }
        }
        let calls = lines.join("\n");
        self.pick(
            format!(
                "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nstatic int *x, *y;\n\
                 static void fill(int size) {{\nx = realloc(x, size * sizeof *x);\ny = realloc(y, size * sizeof *y);\n\
                 for (int i = 0; i < size; i++) x[i] = y[i] = (i % 1013) * (i % 17) % 89 - 30;\n}}\n\
                 int main(void) {{\n{calls}\nputs(\"ok\");\nreturn 0;\n}}\n"
            ),
            format!(
                "program pairs\ninteger, allocatable :: x(:), y(:)\n{calls}\nprint '(a)', 'ok'\ncontains\n\
                 subroutine fill(size)\ninteger :: size, i\nx = [(mod(mod(i, 1013) * mod(i, 17), 89) - 30, i = 1, size)]\ny = x\n\
                 end subroutine\nend program\n"
            ),
        )
    }
}
