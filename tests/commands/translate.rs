//! `translate`.

use crate::support::Folder;
use crate::{MISSPELT, SCALING_MAIN, SCALING_MODULE, SUM_C, SUM_FORTRAN};
use serde_json::Value;

/// Two programs, a module that sorts after its user, a header, and names that need quoting.
fn tree() -> Folder {
    Folder::with(&[
        ("tree/accport.toml", "flags = ['-DFACTOR=2', '-Ishared bits', '-DNOTE=\"it#s; $1\"']"),
        ("tree/Makefile", "the user's own"),
        ("tree/app/a_main.f90", SCALING_MAIN),
        ("tree/lib/z_scaling.F90", SCALING_MODULE),
        ("tree/it's #2/sum (c).c", &format!("#include \"limit.h\"\n{}", SUM_C.replace("100", "LIMIT"))),
        ("tree/shared bits/limit.h", "#define LIMIT 100\n"),
    ])
}

const SNAPSHOT: &str = "find out -type f -printf '%p %T@ %i\\n' | sort";

#[test]
fn the_tree_builds_with_make_and_without_accport() {
    let folder = tree();
    folder.run("accport translate tree -o out").exits(0).says("regions: 2 translated");
    assert_eq!(folder.run("cat out/Makefile.original").stdout, "the user's own");
    let script =
        "rm -r tree; mv out 'moved out'; cd 'moved out'; PATH=${PATH#*:}; make -sj2 TARGET=cpu >&2; ./a_main; ./sum_c";
    assert_eq!(folder.run(script).exits(0).stdout, "110\n5050\n");
    folder.run("make -C 'moved out' -q TARGET=cpu").exits(0);
}

#[test]
fn the_tree_builds_with_cmake() {
    let folder = tree();
    let script =
        "{ accport translate tree -o out --target cpu; cmake -S out -B 'my build' -G Ninja; ninja -C 'my build'; } >&2";
    assert_eq!(folder.run(&format!("{script}; cd 'my build'; ./a_main; ./sum_c")).exits(0).stdout, "110\n5050\n");
}

#[test]
fn a_second_run_changes_nothing_and_edits_are_kept() {
    let folder = tree();
    let before = folder.run(&format!("accport translate tree -o out >&2; {SNAPSHOT}")).exits(0).stdout;
    assert_eq!(
        folder.run(&format!("(cd tree; accport translate . -o ../out >&2); {SNAPSHOT}")).exits(0).stdout,
        before
    );

    folder.run("echo '// mine' >>out/app/a_main_kernels.cu; sed -i s/10/20/ tree/app/a_main.f90").exits(0);
    folder.run("accport translate tree -o out").exits(1).says("a_main_kernels.cu has been edited").says("--force");
    folder.run("grep -q mine out/app/a_main_kernels.cu").exits(0);
    folder.run("accport translate tree -o out --force").exits(0);
    folder.run("grep -q mine out/app/a_main_kernels.cu").exits(1);
}

#[test]
fn a_bad_file_is_reported_and_the_rest_is_translated() {
    let inactive = SUM_C.replace("  printf", "#ifdef NEVER\n#pragma acc wait\n#endif\n  printf");
    let folder = Folder::with(&[("tree/bad.c", &MISSPELT.replace("copyot", "copyout")), ("tree/good.c", &inactive)]);
    folder.run("accport translate tree -o tree/out").exits(0);
    folder.write("tree/bad.c", MISSPELT);
    folder.run("accport translate tree -o tree/out").exits(1).says("bad.c:2:").says("good.c:7");

    // The earlier translation of the bad file must not pass for a current one.
    assert_eq!(folder.run("cd tree/out; ls *.c *.cu").stdout, "good.c\ngood_kernels.cu\n");
    let report: Value = serde_json::from_str(&folder.run("cat tree/out/accport-report.json").stdout).unwrap();
    assert_eq!((&report["regions_translated"], &report["regions_refused"]), (&1.into(), &1.into()));
    assert_eq!(report["reasons"][0]["count"], 1);
    assert_eq!(report["inactive_directives"][0]["line"], 7);
}

#[test]
fn generated_names_avoid_the_users_and_other_languages_are_named() {
    let unnamed_program = SUM_FORTRAN.replace(" program total_up", "").replace("program total_up\n", "");
    let folder = Folder::with(&[
        ("src/sum.c", SUM_C),
        ("src/sum_kernels.h", "mine"),
        ("src/old.f90", &unnamed_program),
        ("src/other.cpp", SUM_C),
    ]);
    folder.run("accport translate src -o out").exits(1).says("other.cpp:4").says("unsupported-language");
    assert_eq!(
        folder.run("cd out; cat sum_kernels.h; test -f sum_2_kernels.cu; grep -q ^old: Makefile").exits(0).stdout,
        "mine"
    );
}

#[test]
fn a_file_that_accport_did_not_write_is_not_replaced() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("out/Makefile", "mine")]);
    folder.run("accport translate sum.c -o out").exits(1).says("--force");
    assert_eq!(folder.run("cat out/Makefile").stdout, "mine");
}

#[test]
fn the_tree_grows_only_for_the_includes_of_its_own_files() {
    let folder = Folder::with(&[
        ("top/src/sum.c", &format!("#include <own.h>\n#include <library.h>\n{SUM_C}")),
        ("top/src/include/own.h", "#include \"../../above.h\"\n"),
        ("top/above.h", ""),
        ("system/library.h", "#include \"detail.h\"\n"),
        ("system/detail.h", ""),
    ]);
    let run = folder.run("accport translate top/src -Itop/src/include -Isystem -o out >&2; ls out/{above.h,src/sum.c}");
    run.exits(0);
}
