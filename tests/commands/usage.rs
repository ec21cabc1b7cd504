//! Wrong usage and bad input.

use crate::support::Folder;
use crate::{SUM_C, SUM_FORTRAN};

#[test]
fn wrong_usage_exits_with_2_and_names_the_cause() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("notes.txt", ""), ("empty/README", "")]);
    for (command, cause) in [
        ("accport", "Usage"),
        ("accport check", "PATH"),
        ("accport check absent.c", "absent.c"),
        ("accport check notes.txt", "not a Fortran or C source"),
        ("accport check empty", "no Fortran or C source"),
        ("accport check sum.c -I", "needs a value"),
        ("accport check sum.c --allow nested-vectr", "did you mean `nested-vector`"),
        ("accport check sum.c --allow syntax-error", "errors cannot be allowed"),
        ("accport translate sum.c", "--output"),
        ("accport translate sum.c -o notes.txt", "must be a folder"),
        ("accport translate sum.c -o . --force", "inputs are never written"),
        ("accport translate sum.c -o out --target hip --arch sm_90", "no architecture of target"),
        ("accport diff sum.c --html sum.c", "inputs are never written"),
        ("accport diff sum.c --against absent", "absent"),
        ("accport verify sum.c --tolerance=-1", "not negative"),
        ("accport rules no-such-thing", "no rule"),
    ] {
        folder.run(command).exits(2).says(cause);
    }
    assert_eq!(folder.run("cat sum.c").stdout, SUM_C);
}

#[test]
fn a_missing_tool_exits_with_2_and_is_named() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("sum.f90", SUM_FORTRAN)]);
    folder.run("CC=no-such-cc accport check sum.c").exits(2).says("no-such-cc");
    folder.run("FC=no-such-fc accport verify --target cpu sum.f90").exits(2).says("no-such-fc");
    folder.run("accport wrap --target cpu no-such-fc -c sum.f90").exits(2).says("no-such-fc");
    folder.run("NVCC=no-such-nvcc accport verify --target cuda sum.c").exits(2).says("needs nvcc");
    folder.run("NVCC=none HIPCC=none accport wrap gcc -c sum.c").exits(2).says("--target cpu");
    folder.run("CXX=none accport doctor").exits(2).says("not found");
    assert!(!folder.path("sum.o").exists());
}

#[test]
fn bad_input_gets_its_place_and_leaves_no_output() {
    let folder = Folder::with(&[
        ("syntax.f90", &SUM_FORTRAN.replace("total + i", "total + (i")),
        ("module.f90", &SUM_FORTRAN.replace("implicit none", "use absent").replace("+ i", "+ table(i)")),
        ("include.f90", &SUM_FORTRAN.replace("implicit none", "include 'absent.inc'")),
        ("include.c", &SUM_C.replace("<stdio.h>", "\"absent.h\"")),
        ("call.c", &SUM_C.replace("+= i", "+= getchar()")),
    ]);
    for (file, place) in [
        ("syntax.f90", "syntax.f90:7"),
        ("module.f90", "absent"),
        ("include.f90", "include.f90:2"),
        ("include.c", "include.c:1"),
        ("call.c", "call.c:5"),
    ] {
        folder.run(&format!("accport translate {file} -o out")).exits(1).says(place);
        folder.run(&format!("accport wrap --target cpu gfortran -c {file} -o out")).exits(1).says(place);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn odd_files_cause_no_panic() {
    let folder = Folder::with(&[
        ("tree/empty.f90", ""),
        ("tree/empty.c", ""),
        ("tree/self.f", "      include 'self.f'\nC$ACC WAIT\n"),
    ]);
    let noise: Vec<u8> = (0..20_000u32).map(|k| (k.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    folder.write("tree/noise.f90", [b"!$acc kernels\n", &noise[..]].concat());
    folder.write("tree/noise.c", [b"#pragma acc kernels\n", &noise[..]].concat());
    folder.run("ln -s . tree/loop; ln -s absent tree/dangling.c; accport check tree").exits(1).says("checked 5 files");
}

#[test]
fn settings_with_a_mistake_are_named() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("accport.toml", "flag = ['-DA']")]);
    folder.run("accport check sum.c").exits(2).says("accport.toml").says("unknown field `flag`");
    folder
        .run("rm accport.toml; echo '[{' >compile_commands.json; accport check .")
        .exits(2)
        .says("compile_commands.json");
}

#[test]
fn rules_and_doctor_answer() {
    let folder = Folder::with(&[]);
    folder.run("accport rules").exits(0).says("nested-vector").says("warning");
    folder.run("accport rules nested-vector").exits(0).says("## Corrected");
    folder.run("accport doctor").exits(0).says("gfortran").says("verify runs on");
}

#[test]
fn completions_and_manual_pages_cover_the_commands() {
    let folder = Folder::with(&[]);
    folder.run("accport completions bash > script; bash -n script; cat script").exits(0).says("--compile-commands");
    folder.run("accport man pages; cat pages/accport.1 pages/accport-verify.1").exits(0).says(".TH").says("tolerance");
    for command in ["check", "explain", "translate", "diff", "verify", "wrap", "rules", "doctor", "completions", "man"]
    {
        folder.run(&format!("accport {command} --help")).exits(0).says(&format!("accport {command}")).says("Examples:");
    }
}
