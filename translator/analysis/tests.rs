//! Loops with known verdicts. A comment `=> VERDICT` on a loop's line states all its facts.

use super::*;
use crate::front::Alone;
use crate::front::{self, DeviceType};
use crate::ir::{self, Loop, Place, Unit};
use crate::source::Source;
use itertools::Itertools;

mod brute_force;

fn analysed(name: &str, text: &str) -> (Unit, Facts) {
    let (unit, found) = front::lower(&Source::from_text(name, text), &Alone, DeviceType::Emulated);
    assert!(!found.iter().any(ir::Diagnostic::is_error), "{found:#?}\n{text}");
    let facts = analyse(&unit);
    (unit, facts)
}

fn loops(unit: &Unit) -> Vec<(&Place, &Loop)> {
    let mut loops = Vec::new();
    for (_, _, region) in unit.regions() {
        ir::walk(&region.body, &mut |stmt| loops.extend(stmt.as_loop().map(|counted| (&stmt.place, counted))));
    }
    loops
}

fn verdict(unit: &Unit, facts: &LoopFacts) -> String {
    let name = |symbol: &ir::SymbolId| unit.symbols[*symbol].name.as_str();
    let mut words = vec![match &facts.order {
        Order::Asserted => "asserted".to_owned(),
        Order::Proved { if_disjoint } => {
            let pairs =
                if_disjoint.iter().map(|(a, b)| format!(" unless({})", [a, b].map(name).iter().sorted().join(",")));
            format!("proved{}", pairs.sorted().join(""))
        }
        Order::Sequential(Obstacle::Dependence { symbol, certain, .. }) => {
            return format!("{} {}", if *certain { "carries" } else { "doubts" }, name(symbol));
        }
        Order::Sequential(Obstacle::Requested) => return "requested".into(),
        Order::Sequential(Obstacle::Jump(_)) => return "jumps".into(),
        Order::Sequential(Obstacle::SideEffect(_)) => return "prints".into(),
    }];
    let sets = [
        ("private", &facts.private),
        ("first", &facts.first_values),
        ("last", &facts.last_values),
        ("shared", &facts.shared_scalars),
        ("counts", &facts.counted.keys().copied().collect()),
    ];
    for (word, set) in sets.into_iter().filter(|(_, set)| !set.is_empty()) {
        words.push(format!("{word}({})", set.iter().map(name).sorted().join(",")));
    }
    for reduction in &facts.reductions {
        let element = if reduction.target.as_variable().is_some() { "" } else { "[]" };
        let target = root(&reduction.target).map_or("", |symbol| name(&symbol));
        words.push(format!("{:?}({target}{element})", reduction.op).to_lowercase());
    }
    words.join(" ")
}

fn check_verdicts(name: &str, text: &str) {
    let (unit, facts) = analysed(name, text);
    let loops = loops(&unit);
    let expected = (1..)
        .zip(text.lines())
        .filter_map(|(line, text)| Some((line, text.rsplit_once("// => ").or(text.rsplit_once("! => "))?.1)));
    let wrong = expected.filter_map(|(line, expected)| {
        let counted = loops.iter().find(|(place, _)| place.line == line);
        let found = counted.map_or("no loop".into(), |(_, counted)| verdict(&unit, &facts.loops[&counted.id]));
        (found != expected).then(|| format!("{name}:{line}: {found}, but expected {expected}"))
    });
    let wrong = wrong.collect_vec();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn c_loops() {
    check_verdicts("loops.c", include_str!("tests/loops.c"));
}

#[test]
fn fortran_loops() {
    check_verdicts("loops.f90", include_str!("tests/loops.f90"));
}

#[test]
fn data_may_come_back_under_another_name() {
    let hazards = |ending: &str| {
        let text = format!(
            "struct box {{ double *v; }};
             double f(int n, double *y, double *z, struct box b) {{
             #pragma acc enter data copyin(y[0:n], z[0:n])
             #pragma acc parallel loop
                 for (int i = 0; i < n; i++) y[i] = i;
             #pragma acc exit data copyout({ending}[0:n])
                 return y[0];
             }}"
        );
        analysed("names.c", &text).1.hazards.len()
    };
    assert_eq!(["y", "b.v", "z"].map(hazards), [0, 0, 1]);
}
