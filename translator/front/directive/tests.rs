use super::*;
use crate::front::DeviceType;
use crate::ir::{LoopOrder, ReductionOp, RegionKind, RoutineLevel};
use crate::source::Source;

/// The file's name gives the language and the form.
fn read_for(device: DeviceType, file: &str, text: &str) -> (Option<Directive>, Vec<Diagnostic>) {
    let sentinel = if file.ends_with(".c") { "#pragma acc" } else { "!$acc" };
    let source = Source::from_text(file, &format!("{sentinel} {text}\n"));
    let mut found = Vec::new();
    (source.directives.first().and_then(|extract| parse(&source, extract, device, &mut found)), found)
}

fn sound(file: &str, text: &str) -> Directive {
    let (directive, found) = read_for(DeviceType::Nvidia, file, text);
    assert_eq!(found, [], "{text}");
    directive.unwrap()
}

fn entries(directive: &Directive) -> Vec<(DataAction, bool, &str)> {
    directive.clauses.data.iter().map(|entry| (entry.action, entry.zero, entry.item.text.as_str())).collect()
}

#[test]
fn clauses_reach_the_model() {
    let text = "parallel loop, pcopy(a[0:n], s->p[f(1,2):c?1:2]) create(zero: t) copyin(readonly:u) reduction(&&:ok, fine) \
        gang(dim:2, static:*, 8) vector(length:32) collapse(force:2) wait(devnum: 1 : queues: 2, 3) async self";
    let directive = sound("a.c", text);
    let clauses = &directive.clauses;
    assert_eq!(directive.name, Name::Combined(RegionKind::Parallel));
    let (copy, create, copy_in) = (DataAction::Copy, DataAction::Create, DataAction::CopyIn);
    let expected =
        [(copy, false, "a[0:n]"), (copy, false, "s->p[f(1,2):c?1:2]"), (create, true, "t"), (copy_in, false, "u")];
    assert_eq!(entries(&directive), expected);
    assert_eq!(clauses.data[0].item.place.to_string(), "a.c:1:34");
    assert_eq!(clauses.reductions.iter().map(|(op, _)| *op).collect::<Vec<_>>(), [ReductionOp::And; 2]);
    let text = |fragment: &Option<Fragment>| fragment.clone().unwrap().text;
    let sizes = [&clauses.gang, &clauses.vector].map(|level| text(&level.as_ref().unwrap().size));
    assert_eq!(sizes, ["8", "32"]);
    assert_eq!([&clauses.gang_dimension, &clauses.collapse, &clauses.waits[0].device].map(text), ["2", "2", "1"]);
    assert_eq!((clauses.force, clauses.waits[0].queues.len()), (true, 2));
    assert_eq!((&clauses.queue, &clauses.on_host), (&Some(None), &Some(None)));
}

#[test]
fn fortran_ignores_case_and_fixed_form_ignores_blanks() {
    let directive = sound("a.f", "PARALLELLOOPGANGCOPY IN(MY VAR, /B/)REDUCTION(.NEQV.:L)");
    assert_eq!(entries(&directive), [(DataAction::CopyIn, false, "MYVAR"), (DataAction::CopyIn, false, "/B/")]);
    assert!(directive.clauses.gang.is_some() && sound("a.f90", "EndParallel").closes(&directive));
    assert_eq!(entries(&sound("a.f90", "UPDATE SELF(a(1:n, 2))")), [(DataAction::UpdateHost, false, "a(1:n, 2)")]);
}

#[test]
fn device_type_overrides_the_defaults() {
    let text = "routine(f) seq bind(g) device_type(nvidia) vector device_type(*) gang(dim:2) bind(\"h\")";
    for (device, level, bound) in [
        (DeviceType::Nvidia, RoutineLevel::Vector, "g"),
        (DeviceType::Radeon, RoutineLevel::Gang { dimension: 2 }, "h"),
    ] {
        let (directive, found) = read_for(device, "a.c", text);
        let directive = directive.unwrap();
        assert_eq!((directive.routine_level(), directive.bound_name(), found.len()), (level, Some(bound), 0));
    }
    assert_eq!(sound("a.c", "init device_type(acc_device_nvidia, host)").clauses.device_types, ["nvidia", "host"]);
}

#[test]
fn faults_are_named() {
    for (text, rule, column, advice) in [
        ("paralell loop", "unknown-directive", 7, "`parallel`"),
        ("entr data copyin(a)", "unknown-directive", 7, "`enter data`"),
        ("end update", "unknown-directive", 7, ""),
        ("parallel lop", "unknown-clause", 16, "`loop`"),
        ("data copyinn(a)", "unknown-clause", 12, "`copyin`"),
        ("loop copy(a)", "misplaced-clause", 12, "`data`"),
        ("parallel device_type(host) copy(a)", "misplaced-clause", 34, "before"),
        ("data copy(a", "malformed-directive", 16, ""),
        ("data copy(a,)", "malformed-directive", 19, ""),
        ("data create(zer: a)", "malformed-directive", 19, "`zero`"),
        ("loop reduction(&&:a)", "malformed-directive", 22, "`.and.`"),
        ("loop seq(2)", "malformed-directive", 16, ""),
        ("loop gang &", "malformed-directive", 17, "!$acc"),
        ("wait async(1) async(2)", "conflicting-clauses", 21, ""),
        ("routine gang vector", "conflicting-clauses", 20, ""),
        ("loop reduction(+:a) reduction(*:A)", "conflicting-clauses", 39, ""),
        ("data local(a)", "older-spelling", 12, ""),
        ("updatein(a)", "older-spelling", 7, ""),
        ("data kernel", "misplaced-clause", 12, ""),
        ("kernels num_gangs[0](n)", "nonstandard-clause", 15, "ignored"),
        ("loop gang vector gang", "redundant-clause", 24, "first"),
        ("update async", "missing-clause", 7, "`self`"),
    ] {
        let (directive, found) = read_for(DeviceType::Nvidia, "a.f90", text);
        assert_eq!(
            found.iter().map(|found| (found.rule, found.place.column)).collect::<Vec<_>>(),
            [(rule, column)],
            "{text}"
        );
        assert!(found[0].help.concat().contains(advice), "{text}: {:?}", found[0].help);
        assert_eq!(directive.is_none_or(|directive| directive.broken), found[0].is_error(), "{text}");
    }
}

#[test]
fn the_safer_of_two_clauses_wins() {
    let clauses = read_for(DeviceType::Nvidia, "a.c", "loop gang vector seq independent private(s) reduction(+:s)")
        .0
        .unwrap()
        .clauses;
    assert!(clauses.gang.is_none() && clauses.vector.is_none() && clauses.private.is_empty());
    assert_eq!((clauses.order, clauses.reductions.len()), (Some(LoopOrder::Seq), 1));
}

#[test]
fn every_clause_of_the_table_has_a_meaning() {
    for name in table::NAMES {
        for clause in table::legal(name) {
            let is_read = |argument: &&str| {
                let text = format!("{} {clause}{argument}", name.spelling());
                !read_for(DeviceType::Nvidia, "a.c", &text).0.unwrap().broken
            };
            assert!(["", "(none)", "(+:a)"].iter().any(is_read), "{clause}");
        }
    }
}
