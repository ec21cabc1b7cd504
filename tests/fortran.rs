//! What the Fortran front end refuses, and what it must not. The corpus checks the values of what it accepts.

use accport::front::Alone;
use accport::front::{self, DeviceType};
use accport::ir::{self, Diagnostic, HostEvent, StmtKind, Unit};
use accport::source::Source;
use proptest::prelude::*;

fn lower(text: &str) -> (Unit, Vec<Diagnostic>) {
    front::lower(&Source::from_text("test.f90", text), &Alone, DeviceType::Emulated)
}

/// A subroutine with these specifications, a region with this body, and this text after its last statement.
fn program(specifications: &str, body: &str, after: &str) -> String {
    format!(
        "subroutine s(a, n)\n{specifications}\nreal :: a(n)\n!$acc parallel loop\ndo i = 1, n\n{body}\nend do\n{after}\nend\n"
    )
}

fn errors(text: &str) -> Vec<&'static str> {
    lower(text).1.into_iter().filter(Diagnostic::is_error).map(|error| error.rule).collect()
}

#[test]
fn what_cannot_be_translated_is_refused() {
    let callee = |text: &str| format!("contains\nsubroutine t(x)\n{text}\nend subroutine");
    let cases = [
        ("", "a(i) = 1 +", String::new(), "syntax-error"),
        ("", "a(i, i) = 1", String::new(), "syntax-error"),
        ("", "if (i > 1) then", String::new(), "syntax-error"),
        ("double precison x", "a(i) = x", String::new(), "syntax-error"),
        ("implicit reel (x)", "a(i) = 1", String::new(), "syntax-error"),
        ("pointer (address, x)", "a(i) = x", String::new(), "syntax-error"),
        ("parameter (k = m + 1, m = k)", "a(i) = k", String::new(), "syntax-error"),
        ("use unseen", "a(i) = 1", String::new(), "missing-module"),
        ("use unseen, only: wp\nreal(wp) x", "a(i) = x", String::new(), "missing-module"),
        ("use unseen, only: sqrt", "a(i) = sqrt(2.0)", String::new(), "missing-module"),
        ("implicit none\ninteger n, i", "a(i) = x", String::new(), "unknown-name"),
        ("character(n) word", "a(i) = len(word)", String::new(), "unsupported-type"),
        ("real, device :: x", "a(i) = x", String::new(), "unsupported-type"),
        ("", "read *, a(i)", String::new(), "unsupported-statement"),
        ("", "write (7, *) i", String::new(), "unsupported-statement"),
        ("", "do x = 1, 2\nend do", String::new(), "unsupported-statement"),
        ("", "go to 5\nif (i > 1) then\n5 a(i) = 0\nend if", String::new(), "unsupported-statement"),
        ("real, pointer :: p\nreal, target :: x", "p => x", String::new(), "unsupported-statement"),
        ("type t\nreal, allocatable :: v(:)\nend type\ntype(t) x, y", "x = y", String::new(), "unsupported-statement"),
        ("", "call t(a(i))", callee("integer :: calls = 0\ncalls = calls + 1"), "unsupported-statement"),
        ("", "call t(a(i))", callee("real, save :: last\nx = last"), "unsupported-statement"),
        ("", "call t(a(i))", callee("real, allocatable :: w(:)\nif (x > 0) allocate(w(2))"), "unsupported-statement"),
        (
            "",
            "call t(a(i))",
            callee("real, target :: y, z\nreal, pointer :: p\np => y\nif (x > 0) then\np => z\nend if\nx = p"),
            "unsupported-statement",
        ),
        ("", "call t(i)", callee("x = 0"), "unsupported-call"),
        ("", "call t(a)", callee("x = 0"), "unsupported-call"),
        ("", "a(i) = sqrt(i)", String::new(), "unsupported-call"),
        ("", "call random_number(a(i))", String::new(), "missing-routine"),
        ("", "if (i > 1) go to 9", "9 continue".into(), "branch-out-of-region"),
        ("", "a(i) = 0", "!$acc data copy(a)\ngo to (9), k\n!$acc end data\n9 continue".into(), "branch-out-of-region"),
        ("", "a(i) = 0", "go to 9\n!$acc data copy(a)\n9 continue\n!$acc end data".into(), "branch-into-region"),
        ("", "!$acc update self(a)", String::new(), "misplaced-directive"),
        ("", "a(i) = 0", "!$acc data copy(a)".into(), "misplaced-directive"),
    ];
    let mut wrong = Vec::new();
    for (specifications, body, after, rule) in cases {
        let text = program(specifications, body, &after);
        wrong.extend((errors(&text) != [rule]).then(|| format!("{text}gives {:?}, not {rule}", errors(&text))));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn what_regions_do_not_need_is_no_reason_to_refuse() {
    let cases = [
        ("", "a(i) = 0", "type *, 'an extension'\ncall k<<<1, 1>>>(a)\nx = (("),
        ("record /unknown/ r\nreal(16) q", "a(i) = 0", "!$acc update device(q)"),
        ("use unseen\ninteger n, i", "a(i) = sqrt(2.0)", "!$acc update device(from_there%part)"),
        ("use mpi", "a(i) = x + mpi_proc_null", ""),
        ("parameter (big = huge(big))", "a(i) = big", ""),
        ("", "a(i) = 0", "contains\nsubroutine t\n!$acc routine seq\nread *, x\nend subroutine"),
    ];
    for (specifications, body, after) in cases {
        let text = program(specifications, body, after);
        assert_eq!(errors(&text), [""; 0], "{text}");
        assert_eq!(lower(&text).0.regions().count(), 1, "{text}");
    }
}

#[test]
fn array_assignment_has_a_temporary_only_where_its_sides_may_overlap() {
    let cases = [
        ("a = a + b", false),
        ("a(1, :) = a(n, :)", false),
        ("a(:, 1) = a(n:1:-1, 2)", false),
        ("a = a/a(1, 1)", false),
        ("a = matmul(b, b)", false),
        ("where (a > 0) a = b", false),
        ("forall (i = 1:n) a(i, :) = a(i, :)*i", false),
        ("p = a(:, 1)", false),
        ("a(2:, :) = a(:n - 1, :)", true),
        ("a(:, j) = a(n:1:-1, k)", true),
        ("a = matmul(a, b)", true),
        ("forall (i = 2:n) a(i, 1) = a(i - 1, 1)", true),
        ("p = b(:, 1)", true),
    ];
    for (statement, is_needed) in cases {
        let specifications = "real :: a(n, n)\nreal, target :: b(n, n)\nreal, pointer :: p(:)";
        let (unit, _) =
            lower(&format!("subroutine s(a, n)\n{specifications}\n!$acc kernels\n{statement}\n!$acc end kernels\nend"));
        let (_, _, region) = unit.regions().next().expect(statement);
        let is_array =
            |stmt: &ir::Stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if unit.symbols[symbol].ty.is_array());
        assert_eq!(ir::any_stmt(&region.body, &is_array), is_needed, "{statement}");
    }
}

#[test]
fn a_variable_that_the_host_uses_under_another_name_does_not_look_dead() {
    let cases = [
        ("namelist /group/ x", "write (*, nml=group)"),
        ("equivalence (x, y)", "print *, y"),
        ("real :: f\nf(z) = z*x", "print *, f(1.0)"),
        ("", "call t\ncontains\nsubroutine t\nprint *, x\nend subroutine"),
        ("", "associate (y => x)\nprint *, y\nend associate"),
        ("", "!$acc update self(a) if(x > 0)"),
    ];
    for (specifications, after) in cases {
        let text = format!(
            "subroutine s(a)\nreal a(9)\n{specifications}\n!$acc kernels\nx = a(1)\n!$acc end kernels\n{after}\nend"
        );
        let (unit, _) = lower(&text);
        let is_x = |symbol: &ir::SymbolId| unit.symbols[*symbol].name == "x";
        let mut later = unit.procedures[0].host.iter().skip_while(|event| !matches!(event, HostEvent::Construct(0)));
        let is_used = later.any(|event| match event {
            HostEvent::Read(symbol, _) => is_x(symbol),
            HostEvent::Call { symbols, .. } => symbols.iter().any(is_x),
            _ => false,
        });
        assert!(is_used, "{text}");
    }
}

const SAMPLES: [&str; 5] = [
    include_str!("../corpus/fortran-language/array-syntax/main.f90"),
    include_str!("../corpus/fortran-language/characters-and-constructs/main.f90"),
    include_str!("../corpus/fortran-language/derived-types/main.f90"),
    include_str!("../corpus/fortran-language/intrinsics/main.f90"),
    include_str!("../corpus/fortran-language/procedures/main.f90"),
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(100, |cases| cases.parse().unwrap()),
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_region_of_a_damaged_program_is_lowered_or_reported(
        sample in 0..SAMPLES.len(),
        edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, bool)>(), 1..4),
    ) {
        let pattern = regex::Regex::new(r"\w+|\W").unwrap();
        let mut tokens: Vec<&str> = pattern.find_iter(SAMPLES[sample]).map(|token| token.as_str()).collect();
        let words: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at] != " ").collect();
        for (at, other, deletes) in edits {
            tokens[*at.get(&words)] = if deletes { "" } else { tokens[*other.get(&words)] };
        }
        let text = tokens.concat();
        // A broken continuation or directive is the normaliser's to report.
        prop_assume!(["&", "!$acc", "'", "\""].iter().all(|mark| text.matches(mark).count() == SAMPLES[sample].matches(mark).count()));
        prop_assume!(text.lines().all(|line| line.trim_start().starts_with("!$acc ") || !line.contains("!$acc")));
        let (unit, found) = lower(&text);
        prop_assert!(unit.regions().count() > 0 || found.iter().any(Diagnostic::is_error), "{text}");
    }
}
