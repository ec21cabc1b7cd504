//! What lowering decides and refuses. The corpus checks the values that it computes.

use crate::front::Alone;
use crate::front::DeviceType;
use crate::ir::{self, Aliasing, Diagnostic, HostEvent, HostForm, HostName, StmtKind, Unit};
use crate::source::Source;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample;
use proptest::test_runner::{Config, RngSeed};

/// `@` starts a directive, and `$` ends it.
fn lower(text: &str) -> (Unit, Vec<Diagnostic>) {
    let text = text.replace('@', "\n#pragma acc ").replace('$', "\n");
    super::lower(&Source::from_text("main.c", &text), &Alone, DeviceType::Emulated)
}

fn clean(text: &str) -> Unit {
    let (unit, found) = lower(text);
    assert_eq!(found, [], "{text}");
    unit
}

fn in_region(statements: &str) -> String {
    let before = "struct list { int n, used, *at; }; int limit;
        void grow(void) { limit++; } int half(int k) { return k / 2; }
        void f(int n, unsigned u, int *p, int *restrict r, double *x, struct list *s) { int i, own[4];";
    format!("{before} @serial$ {{ {statements} }} }}")
}

fn first_region(unit: &Unit) -> &ir::Region {
    unit.regions().next().unwrap().2
}

#[test]
fn a_for_is_counted_only_if_its_trips_are_known_at_the_start() {
    let loops = [
        ("for (i = 0; i < n; i++) p[i] = 0;", true),
        ("for (i = n; 0 != i; i = i - 1);", true),
        ("for (long k = 0, m = n; k <= m; k += n);", true),
        ("for (i = 0; i < u; i++);", true),
        ("for (i = p[0]; i < p[1]; i++) x[i] = 0;", true),
        ("for (i = 0; i < p[1]; i++) r[i] = 0;", true),
        ("for (i = 0; i < s->n; i++) s->used = i;", true),
        ("for (i = 0; i < limit; i++) p[i] = half(i);", true),
        ("for (i = 0; i < half(n); i++);", true),
        ("for (i = 0; i < p[1]; i++) s->at[i] = 0;", false),
        ("for (i = 0; i < p[1]; i++) own[i] = 0;", false),
        ("for (i = 0; i < p[1]; i++) ((char *)x)[i] = 0;", false),
        ("for (i = 0; i < limit; i++) grow();", false),
        ("for (i = 0; i < n; i++) n--;", false),
        ("for (i = 0; i < n; i++) i++;", false),
        ("for (i = 0; i < n; i++) { int *q = &i; *q += 1; }", false),
        ("for (i = 1; i < n; i *= 2);", false),
        ("for (i = n; i < u; i++);", true),
        ("for (i = n; i > u; i--);", false),
        ("for (u = n; u < n; u--);", false),
        ("for (i = 0; (char)i < n; i++);", false),
    ];
    for (text, counted) in loops {
        let unit = clean(&in_region(text));
        assert_eq!(ir::any_stmt(&first_region(&unit).body, &|stmt| stmt.as_loop().is_some()), counted, "{text}");
    }
}

#[test]
fn plain_side_effects_need_no_temporary() {
    let unit = clean(&in_region(
        "p[i++] = n; x[--i] += 1; n = i = 0; p[0] = p[1] = 0; if (n && i) n--; @atomic capture$ i = p[n]++;",
    ));
    assert!(!ir::any_stmt(&first_region(&unit).body, &|stmt| matches!(stmt.kind, StmtKind::Declare(_))));
}

#[test]
fn comments_stay_with_their_statements() {
    let unit = clean(&in_region("/* first */ i = 1; // same line\n n = 2;\n // last\n"));
    let shape = first_region(&unit).body.iter().map(|stmt| match &stmt.kind {
        StmtKind::Comment(text) => text.trim(),
        _ => "=",
    });
    assert_eq!(shape.collect_vec(), ["first", "same line", "=", "=", "last"]);
}

#[test]
fn refusals_name_their_rule() {
    let in_regions = [
        ("i = nowhere;", "unknown-name"),
        ("i = s->size;", "unknown-name"),
        ("i = = 1;", "syntax-error"),
        ("i = x[0] % 2;", "syntax-error"),
        ("elsewhere(i);", "missing-routine"),
        ("half(1, 2);", "syntax-error"),
        ("void (*g)(void) = 0; g();", "unsupported-call"),
        ("static int calls; calls++;", "unsupported-statement"),
        ("__asm__(\"nop\");", "unsupported-statement"),
        ("goto in; while (n) { in: n--; }", "unsupported-statement"),
        ("switch (n) { case 0: do { case 1: i++; } while (--n); }", "unsupported-statement"),
        ("__int128 wide = 1;", "unsupported-type"),
        ("return;", "branch-out-of-region"),
        ("@loop$ for (i = 0; i < n; i++) n--;", "loop-form"),
        ("@loop$ for (i = 1; i < n; i *= 2);", "loop-form"),
        ("@loop$ i = 0;", "misplaced-directive"),
        ("@update self(n)$", "misplaced-directive"),
    ];
    let packed = "void f(struct s *p) { @serial$ p->i = 1; }";
    let files = [
        (format!("struct __attribute__((packed)) s {{ char c; int i; }}; {packed}"), "unsupported-type"),
        (format!("struct s {{ char c; int i; }} __attribute__((aligned(32))); {packed}"), "unsupported-type"),
        (format!("struct s {{ char c; _Alignas(16) int i; }}; {packed}"), "unsupported-type"),
        (
            format!("#pragma pack(push, 1)\nstruct s {{ char c; int i; }};\n#pragma pack(pop)\n{packed}"),
            "unsupported-type",
        ),
        (
            format!("typedef int wide __attribute__((aligned(16))); struct s {{ char c; wide i; }}; {packed}"),
            "unsupported-type",
        ),
        (format!("struct s {{ struct s inner; int i; }}; {packed}"), "unsupported-type"),
        (
            "struct a { struct b *b; int i; } __attribute__((packed)); struct b { struct a a; };
          void f(struct a *a, struct b *b) { @serial$ b[0] = b[1]; }"
                .into(),
            "unsupported-type",
        ),
        ("void f(int n) { typedef int row[n]; n++; @serial$ { row r; } }".into(), "unsupported-type"),
        ("void f(int *p) { @update self(p[2:])$ }".into(), "subarray-length"),
        ("void f(int n) { if (n) @wait$ n++; }".into(), "misplaced-directive"),
        ("void f(int n) { @loop$ for (; n < 9; n++); }".into(), "misplaced-directive"),
        ("void f(int n) { n = 1 + @wait$ 2; }".into(), "syntax-error"),
        ("int n; @update device(n)$".into(), "misplaced-directive"),
        ("void f(int n) { while (n) @data copy(n)$ { break; } }".into(), "early-data-exit"),
        ("void f(int n) { goto in; @data copy(n)$ { in: n++; } }".into(), "branch-into-region"),
        ("void f(int n) { switch (n) { @data copy(n)$ { case 1: n++; } } }".into(), "branch-into-region"),
    ];
    for (text, rule) in in_regions.map(|(text, rule)| (in_region(text), rule)).into_iter().chain(files) {
        assert_eq!(lower(&text).1.iter().map(|found| found.rule).collect_vec(), [rule], "{text}");
    }
}

#[test]
fn what_no_region_needs_may_be_beyond_the_parser() {
    let odd = [
        "int nested(int k) { return k; }",
        "goto *&&end; end:;",
        "n = p[0, 1];",
        "switch (n) case 1: n++;",
        "__label__ own;",
        "int *labels[] = { &&end, 0 };",
    ];
    for statement in odd {
        let unit = clean(&format!(
            "int ! junk; void g(void) {{ ? ? }} void f(int n, int *p) {{ {statement} @serial$ p[n] = 1; {statement} }}"
        ));
        assert_eq!(unit.regions().count(), 1, "{statement}");
    }
    clean("@routine seq$ void log_it(void) { unknown(); } void f(int n) { @serial$ n++; }");
}

#[test]
fn pointers_are_distinct_only_where_the_source_proves_it() {
    let unit = clean(
        "void *malloc(unsigned long); void keep(int *);
         void f(int *any, int *restrict alone, int *restrict lent) {
             int *fresh = malloc(8), *moved = malloc(8), *borrowed = lent + 1, plain = 0, watched = 0;
             moved++; keep(&watched);
             @serial$ *any = *alone + *lent + *fresh + *moved + *borrowed + plain + watched;
         }",
    );
    let with = |wanted: Aliasing| {
        unit.symbols.values().filter(|symbol| symbol.aliasing == wanted).map(|symbol| &symbol.name).join(" ")
    };
    assert_eq!(with(Aliasing::None), "alone plain");
    assert_eq!(with(Aliasing::Target), "lent fresh watched");
    assert_eq!(with(Aliasing::Pointer), "any moved borrowed");
}

#[test]
fn a_declared_first_length_serves_only_clauses_that_move_data() {
    let unit = clean("void f(int n, double a[n][4], double b[8]) { @data copy(a) present(b)$ ; }");
    let [moved, present] = &unit.procedures[0].constructs[0].data[..] else { panic!("two items") };
    assert!(
        matches!(&moved.host.form, HostForm::Subarray(spans) if spans[0].length == "n" && spans[0].through_pointer)
    );
    assert_eq!(present.host.form, HostForm::Pointer);
}

#[test]
fn glue_names_only_what_is_in_scope() {
    let unit = clean(
        "int seen, hidden; int sum(void);
         void f(void) { int hidden; @serial$ hidden = sum(); }
         int later; static int private; int sum(void) { return seen + hidden + later + private; }",
    );
    let visible = |name: &str| HostName::Visible(name.into());
    let names = first_region(&unit).host_names.values().cloned().collect_vec();
    assert_eq!(names, [visible("hidden"), visible("seen"), HostName::External("later".into())]);
}

#[test]
fn host_events_follow_the_statements() {
    let unit = clean(
        "void f(int n, int other) {
             int a[9], t = 0;
             @data copy(a[0:n])$ while (other) { @kernels$ a[0] = t; if (a[1]) t++; else break; }
             other = sizeof t; a[t] = 1; show(a);
         }",
    );
    let name = |symbol: &ir::SymbolId| unit.symbols[*symbol].name.clone();
    let events = unit.procedures[0].host.iter().map(|event| match event {
        HostEvent::Read(symbol, _) => format!("read({})", name(symbol)),
        HostEvent::Write { symbol, whole, .. } => {
            format!("{}({})", if *whole { "set" } else { "change" }, name(symbol))
        }
        HostEvent::Call { name: callee, symbols, .. } => format!("{callee}({})", symbols.iter().map(name).join(",")),
        HostEvent::LoopStart(_) => "LoopStart".to_owned(),
        other => format!("{other:?}"),
    });
    let expected = "set(t) read(n) Construct(0) LoopStart Construct(1) read(a) BranchStart read(t) set(t) BranchEnd \
                    BranchStart Jump BranchEnd LoopEnd EndData(0) read(t) change(a) show(a)";
    assert_eq!(events.format(" ").to_string(), expected);
}

#[test]
fn the_functions_of_a_file_are_those_with_external_linkage() {
    let text = "static int a(void); int a(void) { return 1; } int b();
        c(x) int x; { return x; } int (*d(void))(int) { return 0; } int e[] = { 1 };";
    assert_eq!(super::defined_functions(&Source::from_text("main.c", text)), ["c", "d"]);
}

const WORDS: &str = "int struct enum typedef static sizeof typeof asm for if else switch case default goto do \
    __builtin_offsetof _Generic n p s half list ( ) [ ] { } ; , : ? * & = ++ -> . ... 0 1.5 'c' \"s\" ' \
    @loop$ @atomic$ @wait$ @data$ @routine$ @serial$";

const VICTIM: &str = "for ( i = 0 ; i < n ; i ++ ) { int t [ 2 ] = { 1 , half ( i ) } ; \
    s -> at [ i ] = ( int ) x [ i ] * t [ 1 ] ; }";

fn edits() -> impl Strategy<Value = Vec<(sample::Index, &'static str)>> {
    prop::collection::vec((any::<sample::Index>(), sample::select(WORDS.split(' ').collect_vec())), 1..4)
}

fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    /// Whatever is put into a file, its region is lowered or there is an error.
    #[test]
    fn damage_loses_no_region_in_silence(edits in edits()) {
        let text = in_region(VICTIM);
        let mut words = text.split_whitespace().collect_vec();
        for (at, word) in edits {
            words.insert(at.index(words.len() + 1), word);
        }
        let (unit, found) = lower(&words.join(" "));
        prop_assert!(unit.regions().count() > 0 || found.iter().any(Diagnostic::is_error));
    }
}
