//! Sources just beyond each limit are refused by name, and those well inside it are translated.

use crate::support::Folder;
use itertools::Itertools;

fn fortran(declarations: &str, body: &str) -> String {
    format!("subroutine f(a, n)\nreal a(n)\n{declarations}!$acc kernels\n{body}\n!$acc end kernels\nend\n")
}

fn c(declarations: &str, body: &str) -> String {
    format!("{declarations}void f(float *a, int n) {{\n#pragma acc kernels copy(a[0:n])\n{{\n{body}\n}}\n}}\n")
}

fn nest(depth: usize, open: &str, inside: &str, close: &str) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

/// `{k}` counts from 1, and `{j}` is one less.
fn chain(length: usize, link: &str) -> String {
    (1..=length).map(|k| link.replace("{k}", &k.to_string()).replace("{j}", &(k - 1).to_string())).join("")
}

/// A file's name, a size that is beyond its limit, the cause, and its text for a size.
type Case = (&'static str, usize, &'static str, fn(usize) -> String);

const CASES: &[Case] = &[
    ("brackets.f90", 201, "brackets", |n| fortran("", &format!("a(1) = {}", nest(n, "(&\n", "1", "&\n)")))),
    ("operands.f90", 4001, "operands", |n| fortran("", &format!("a(1) = {}1", "n + &\n".repeat(n)))),
    ("branches.f90", 251, "limit is 250", |n| fortran("", &nest(n, "if (n > 0) then\n", "a = 1", "\nend if"))),
    ("cases.f90", 2001, "branches", |n| {
        fortran("", &format!("select case (n)\n{}end select", chain(n, "case ({k})\n")))
    }),
    ("loops.f90", 65, "limit is 64", |n| fortran("", &(chain(n, "do i{k} = 1, n\n") + &"end do\n".repeat(n)))),
    ("data.f90", 1001, "limit is 1000", |n| nest(n, "!$acc data copy(a)\n", "a = 1\n", "!$acc end data\n") + "end\n"),
    ("constants.f90", 201, "depend", |n| {
        fortran(&chain(n, "parameter (k{k} = k{j})\n").replace("= k0", "= 1"), &format!("a = k{n}"))
    }),
    ("formulas.f90", 40, "statement functions", |n| {
        fortran(&("g0(x) = x\n".to_owned() + &chain(n, "g{k}(x) = g{j}(x) + g{j}(x)\n")), &format!("a(1) = g{n}(1.0)"))
    }),
    ("conditionals.F90", 1001, "`#if`", |n| fortran("", &nest(n, "#if 1\n", "a = 1", "\n#endif"))),
    ("brackets.c", 2001, "limit is 2000", |n| c("", &format!("a[0] = {};", nest(n, "-(", "1", ")")))),
    ("branches.c", 2001, "limit is 2000", |n| c("", &nest(n, "if (n)\n", "a[0] = 1;", ""))),
    ("loops.c", 65, "limit is 64", |n| c("", &nest(n, "while (a[0] > 1)\n", "a[0] -= 1;", ""))),
    ("data.c", 1001, "limit is 1000", |n| format!("void f(int a) {{\n{};}}", "#pragma acc data copy(a)\n".repeat(n))),
    ("types.c", 2001, "depend", |n| {
        c(&chain(n, "typedef t{j} t{k};\n").replace("t0", "int"), &format!("a[0] = (t{n})1;"))
    }),
    ("calls.c", 2001, "depend", |n| {
        let functions = chain(n, "static int g{k}(int x) { return g{j}(x); }\n").replace("g0", "");
        c(&functions, &format!("a[0] = g{n}(1);"))
    }),
    ("macros.c", 201, "expand too far", |n| {
        chain(n, "#define M{k} M{j}\n") + &c("#define M0 n\n", "a[0] = 1;").replace("0:n", &format!("0:M{n}"))
    }),
];

#[test]
fn nesting_is_refused_beyond_its_limit() {
    let folder = Folder::with(&[]);
    for (name, size, cause, text) in CASES {
        let check = |size| {
            folder.write(&format!("{name}.d/{name}"), text(size));
            folder.run(&format!("accport diff {name}.d"))
        };
        check(*size).exits(1).says("beyond-limit").says(cause).says(name);
        check(size / 5).exits(0);
    }
}

#[test]
fn files_without_end_are_refused() {
    let folder = Folder::with(&[
        ("self.c", "#include \"self.c\"\n#pragma acc wait\n"),
        ("self.f90", "include 'self.f90'\n!$acc wait\n"),
        ("self.F90", "#define A A + 1\nx = A\n!$acc wait\nend\n"),
        ("doubling.f90", "include '17.inc'\n!$acc wait\nend\n"),
        ("0.inc", "x = 1\n"),
        ("large.f90", "include 'huge.f90'\n!$acc wait\nend\n"),
    ]);
    (1..=17).for_each(|k| folder.write(&format!("{k}.inc"), format!("include '{}.inc'\n", k - 1).repeat(2)));
    folder.run("truncate --size 513M huge.f90").exits(0);
    for (name, cause) in [
        ("self.c", "nested"),
        ("self.f90", "may include itself"),
        ("self.F90", "recursion"),
        ("doubling.f90", "too many times"),
        ("huge.f90", "512 MiB"),
        ("large.f90", "512 MiB"),
    ] {
        folder.run(&format!("accport check {name}")).exits(1).says(cause);
    }
}
