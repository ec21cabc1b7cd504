use super::*;
use std::collections::HashMap;

/// Files in memory, with the preprocessor's output for the first.
struct Memory<'a>(HashMap<&'a str, &'a [u8]>, Result<&'a str, &'a str>);

impl Files for Memory<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        self.0.get(path.to_str().unwrap()).map(|bytes| bytes.to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
    }

    fn preprocess(&self, _: &Path) -> Result<Vec<u8>, String> {
        self.1.map(Into::into).map_err(Into::into)
    }
}

const FIXED: Form = Form::Fixed { columns: Some(72) };
const FREE: Form = Form::Free { columns: Some(132) };

fn load(form: Form, files: &[(&str, &[u8])], output: Option<Result<&str, &str>>) -> Result<Source, Error> {
    let kinds = DefaultKinds::default();
    let options = Options {
        form,
        preprocess: output.is_some(),
        include_dirs: vec!["inc".into()],
        kinds,
        openmp: true,
        ..Options::new(form)
    };
    Source::load(Path::new(files[0].0), &options, &Memory(files.iter().copied().collect(), output.unwrap_or(Ok(""))))
}

fn plain(form: Form, text: &str) -> Source {
    load(form, &[("main", text.as_bytes())], None).unwrap()
}

fn statements(source: &Source) -> Vec<&str> {
    source.text.lines().filter(|line| !line.trim().is_empty()).collect()
}

fn texts(extracts: &[Extract]) -> Vec<&str> {
    extracts.iter().map(|extract| extract.text.as_str()).collect()
}

fn place_of(source: &Source, text: &str) -> (String, u32) {
    let start = source.text.find(text).unwrap();
    let place = source.place(start..start + text.len());
    (place.to_string(), place.length)
}

#[test]
fn fixed_form_gets_the_blanks_of_free_form() {
    for (written, clean) in [
        ("DO10I=1,N", "DO 10 I = 1, N"),
        ("DO 10 I = 1.5", "DO10I = 1.5"),
        ("DO 10, E1 = 1, 2", "DO 10, E1 = 1, 2"),
        ("do20while(x.lt.1.e 3)", "do 20 while(x .lt. 1.e3)"),
        ("MY VAR = 1 000 * * 2", "MYVAR = 1000**2"),
        ("IF(1.EQ.N)GO TO 1 0", "IF(1 .EQ. N) GOTO 10"),
        ("IF(A)CALLF(X)", "IF(A) CALL F(X)"),
        ("IF(A)=1", "IF(A) = 1"),
        ("ELSEIF(.NOT.A)THEN", "ELSE IF( .NOT. A) THEN"),
        ("REAL*8D1,E2", "REAL*8 D1, E2"),
        ("CHARACTER*(*)S", "CHARACTER*(*) S"),
        ("IMPLICITDOUBLEPRECISION(A-H,O-Z)", "IMPLICIT DOUBLE PRECISION(A-H, O-Z)"),
        ("DOUBLEPRECISIONFUNCTIONF(X)", "DOUBLE PRECISION FUNCTION F(X)"),
        ("RECURSIVESUBROUTINES", "RECURSIVE SUBROUTINE S"),
        ("ROWS:DOI=1,2", "ROWS: DO I = 1, 2"),
        ("ENDDOROWS", "END DO ROWS"),
        ("ASSIGN10TOK", "ASSIGN 10 TO K"),
        ("CALL F(5HA'B!C,' x ')", "CALL F('A''B!C', ' x ')"),
        ("DATA K/2*2H; /", "DATA K/2*'; '/"),
        ("REAL*8 H", "REAL*8 H"),
    ] {
        assert_eq!(statements(&plain(FIXED, &format!("      {written}\n"))), [clean]);
    }
    let inside = plain(FIXED, "      SUBROUTINES(N)\n      REALFUNCTIONA(N)\n");
    assert_eq!(statements(&inside)[1], "REAL FUNCTIONA(N)");
}

#[test]
fn fixed_form_follows_the_column_rules() {
    let lines = [
        "call it a comment".into(),
        format!("{:72}SEQ00010", " 1 0  x = a"),
        "* between".into(),
        format!("{:72}SEQ00020", ""),
        "     +  + b ! why".into(),
        "\t1+ c".into(),
        "20\ty = 'p".into(),
        "     !q'; z = 1".into(),
        "c$    w = 2".into(),
        format!("{:72}SEQ00030", "C$ACC PARALLEL LOOP"),
        "c between".into(),
        format!("*$acc& copy({})", "a".repeat(70)),
        "!$omp barrier".into(),
    ];
    let source = plain(FIXED, &lines.join("\r\n"));
    let padded = format!("20 y = 'p{}q'", " ".repeat(60));
    assert_eq!(statements(&source), ["10 x = a+b+c", &padded, "z = 1", "w = 2"]);
    assert_eq!(texts(&source.directives), [format!("PARALLEL LOOP copy({})", "a".repeat(70))]);
    assert_eq!(texts(&source.pragmas), ["omp barrier"]);
    assert_eq!(texts(&source.comments), ["all it a comment", "between", "why"]);
    assert_eq!(place_of(&source, "b"), ("main:5:11".into(), 1));
}

#[test]
fn free_form_is_joined_and_split() {
    let text = b"\xef\xbb\xbfx = 'a!&\n  ! caf\xe9\n\n  &b' // na&\n&me; y = '\xe9' ! two\n\
        !$ACC parallel & ! why\n\n  !$acc& loop co&\n!$acc&py(a)\n!$ z = 1\n!$accuracy";
    let source = load(FREE, &[("main", text)], None).unwrap();
    assert_eq!(statements(&source), ["x = 'a!b' // name", "y = '?'", "z = 1"]);
    let at = source.text.find('?').unwrap();
    assert_eq!(source.bytes(at..at + 1), [0xe9]);
    assert_eq!(texts(&source.directives), ["parallel loop copy(a)"]);
    assert_eq!(place_of(&source, "x"), ("main:1:1".into(), 1));
    let start = source.directives[0].range.start + "parallel ".len();
    assert_eq!(source.place(start..start + 4).to_string(), "main:8:10");
}

#[test]
fn includes_are_followed_or_refused() {
    let files: [(&str, &[u8]); 2] = [("main", b"  include 'a.h' ! sizes\ny = 2"), ("inc/a.h", b"\n  x = 1")];
    let source = load(FREE, &files, None).unwrap();
    assert_eq!(statements(&source), ["x = 1", "y = 2"]);
    assert_eq!(place_of(&source, "x").0, "inc/a.h:2:3");
    for (text, cause) in [("\ninclude 'b.h'", "cannot find"), ("\ninclude 'main'", "may include itself")] {
        let error = load(FREE, &[("main", text.as_bytes())], None).unwrap_err();
        assert_eq!((error.rule, error.place.line), ("missing-include", 2));
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn unreadable_text_is_refused() {
    for (form, text, rule) in [
        (FREE, &b"\xff\xfep\0r\0"[..], "syntax-error"),
        (FIXED, b"program p", "syntax-error"),
        (FREE, b"#ifdef X\n#endif", "preprocessor-error"),
    ] {
        assert_eq!(load(form, &[("main", text)], None).unwrap_err().rule, rule);
    }
    let said = "In file included from main:1:\nb.h:3:10: fatal error: c.h: No such file or directory\n";
    let error = load(Form::C, &[("main", b"")], Some(Err(said))).unwrap_err();
    assert_eq!((error.rule, error.place.to_string()), ("missing-include", "b.h:3:10".into()));
}

#[test]
fn c_maps_back_through_macros_and_markers() {
    let text = "#include <s.h>\n#define N 100\nint a =  N   + /* one */ ONE + b;\n#if 0\n// dead\n#pragma acc wait\n#endif\n\
        #pragma acc update \\\n  self(v[0:N]) async\n#line 70 \"x.y\"\nint c;\n";
    let output = "# 1 \"main\"\n# 1 \"/s.h\" 1 3\n#define ONE 1\nint s;\n# 2 \"main\" 2\n#define N 100\nint a = 100 +\n\
        # 3 \"main\" 3\n 1\n# 3 \"main\"\n + b;\n\n\n\n\n#pragma acc update self(v[0:N]) async\n# 70 \"x.y\"\nint c;\n";
    let source = load(Form::C, &[("main", text.as_bytes())], Some(Ok(output))).unwrap();
    assert_eq!(statements(&source), ["int s;", "int a = 100 + 1 + b;", "int c;"]);
    assert!(source.is_system(0) && !source.is_system(source.text.find("int a").unwrap()));
    assert_eq!(texts(&source.directives), ["update self(v[0:100]) async"]);
    assert_eq!(texts(&source.comments), ["one"]);
    assert_eq!(place_of(&source, "100"), ("main:3:10".into(), 1));
    assert_eq!(place_of(&source, "b;"), ("main:3:32".into(), 2));
    assert_eq!(place_of(&source, "c;").0, "main:11:5");
    let end = source.directives[0].range.end;
    assert_eq!(source.place(end - 5..end).to_string(), "main:9:16");
    assert_eq!(source.inactive_directives().iter().map(|place| place.line).collect::<Vec<_>>(), [6]);
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    assert_eq!(place_of(&plain(Form::C, "int a; // first\r\r\nint b;"), "b").0, "main:3:5");
}

#[test]
fn a_no_break_space_does_not_hide_a_directive() {
    for (form, sentinel) in [(Form::C, "#pragma acc"), (FREE, "!$acc"), (FIXED, "c$acc")] {
        assert_eq!(plain(form, &format!("{sentinel}\u{a0}wait")).directives.len(), 1);
    }
}

#[test]
fn markers_of_an_earlier_preprocessing_name_the_place() {
    assert_eq!(place_of(&plain(FREE, "# 40 \"first.F90\"\n\n x = 1\n"), "x").0, "first.F90:41:2");
}

#[test]
fn macros_expand_as_in_c() {
    let mut macros = Macros::default();
    for definition in
        ["N -1", "self self+N", "CAT(a,b) a ## b", "STR(x) #x", "ID(x) x", "CALL ID", "V(f,...) f(0, ##__VA_ARGS__)"]
    {
        macros.define(definition, Moment(0), false, None);
    }
    for (text, expanded) in [
        ("2-N", "2- -1"),
        ("ID(self)", "self+-1"),
        ("CAT(x,N) CAT(,N)", "xN -1"),
        ("STR(a \"N\")", r#""a \"N\"""#),
        ("CALL(ID((1,2))) ID", "(1,2) ID"),
        ("V(g) V(g,1,2)", "g(0) g(0,1,2)"),
    ] {
        assert_eq!(macros.expand(text, Moment::END).unwrap(), expanded);
    }
    (0..40).for_each(|level| macros.define(&format!("B{level} B{0} B{0}", level + 1), Moment(0), false, None));
    assert_eq!(macros.expand("B0", Moment::END), None);
}

#[test]
fn the_pretest_sees_each_sentinel() {
    for text in ["C$ACC loop", "# pragma  acc loop", "_Pragma(\"acc loop\")", "PRAGMA(acc loop)", "!$omp target"] {
        assert!(may_hold_directives(text.as_bytes()), "{text}");
    }
    assert!(!may_hold_directives(b"x = accuracy; f(access)\n#pragma omp parallel"));
}
