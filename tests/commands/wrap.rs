//! `wrap`.

use crate::support::Folder;
use crate::{SCALING_MAIN, SCALING_MODULE, SUM_C, SUM_FORTRAN};

const WRAPPERS: &str = "export FC='accport wrap --target cpu gfortran' CC='accport wrap --target cpu gcc'";

/// Adds up `weight(i)`, which another file defines.
fn caller() -> String {
    format!("#pragma acc routine seq\nint weight(int);\n{}", SUM_C.replace("+= i", "+= weight(i)"))
}

const CALLEE: &str =
    "#ifndef FACTOR\n#define FACTOR 1\n#endif\n#pragma acc routine seq\nint weight(int k) { return FACTOR * k; }\n";

fn output(folder: &Folder, script: &str) -> String {
    folder.run(&format!("{WRAPPERS}; {script}")).exits(0).stdout
}

#[test]
fn several_sources_give_one_object_each_and_nothing_else() {
    let folder = Folder::with(&[("scaling.F90", SCALING_MODULE), ("main.f90", SCALING_MAIN)]);
    let listing = output(&folder, "$FC -DFACTOR=2 -c scaling.F90 main.f90; $FC *.o; ./a.out; ls -A");
    assert_eq!(listing, "110\na.out\nmain.f90\nmain.o\nscaling.F90\nscaling.mod\nscaling.o\n");
    assert_eq!(output(&folder, "$FC -DFACTOR=3 scaling.F90 main.f90 -o both; ./both"), "165\n");
}

#[test]
fn a_module_is_read_with_the_flags_that_it_was_compiled_with() {
    let folder =
        Folder::with(&[("lib/scaling.F90", SCALING_MODULE), ("app/main.f90", SCALING_MAIN), ("build/mod/.keep", "")]);
    let script = "cd build; $FC -DFACTOR=2 -Jmod -c ../lib/scaling.F90; $FC -Imod -c ../app/main.f90; $FC *.o; ./a.out";
    assert_eq!(output(&folder, script), "110\n");
    // The interface is the same, so no makefile would compile the user again.
    assert_eq!(output(&folder, "cd build; $FC -DFACTOR=4 -Jmod -c ../lib/scaling.F90; $FC *.o; ./a.out"), "220\n");
}

#[test]
fn a_callee_that_is_compiled_later_counts_with_its_own_flags() {
    let folder = Folder::with(&[
        ("Makefile", ""),
        ("app/main.c", &caller()),
        ("app/unused.c", &CALLEE.replace("* k", "* 0")),
        ("lib/weight.c", CALLEE),
    ]);
    let script = "$CC -c app/main.c; $CC -DFACTOR=2 -c lib/weight.c; ar rcs all.a main.o weight.o; $CC all.a; ./a.out";
    assert_eq!(output(&folder, script), "10100\n");
    folder
        .run(&format!("{WRAPPERS}; rm lib/weight.c; $CC app/main.c"))
        .exits(0)
        .says("which this build has not compiled");
}

#[test]
fn dependency_files_name_the_originals() {
    let folder = Folder::with(&[
        ("src/main.c", &format!("#include \"own.h\"\n{}", caller())),
        ("src/own.h", ""),
        ("src/weight.c", CALLEE),
    ]);
    let rules = output(&folder, "$CC -MMD -MP -c src/main.c; cat main.d");
    let (target, prerequisites) = rules.split_once(':').unwrap();
    assert_eq!(target, "main.o");
    for name in ["src/main.c", "src/own.h", "src/weight.c"] {
        assert!(prerequisites.contains(name), "{rules}");
    }
    output(&folder, "printf 'main.o:\\n\\tfalse\\ninclude main.d' | make -qf -");
}

#[test]
fn libraries_and_mixed_languages_share_one_runtime() {
    let bump = "subroutine bump(a) bind(c)\n  use openacc\n  integer :: a(4), i\n  if (.not. acc_is_present(a)) stop 1
  !$acc parallel loop present(a)\n  do i = 1, 4\n    a(i) = a(i) + i\n  end do\nend subroutine bump\n";
    let main = "#include <stdio.h>\nvoid bump(int*);\nint main(void) {\n  int a[4] = {0, 0, 0, 10};
#pragma acc data copy(a)\n  bump(a);\n  printf(\"%d\\n\", a[3]);\n}\n";
    let folder = Folder::with(&[("bump.f90", bump), ("main.c", main)]);
    output(&folder, "$FC -fPIC -c bump.f90; $CC -flto -O2 -c main.c");
    assert_eq!(output(&folder, "ar rcs libstatic.a bump.o; $CC -flto main.o -L. -lstatic -lgfortran; ./a.out"), "14\n");
    assert_eq!(
        output(&folder, "$FC -shared bump.o -o libbump.so; $CC main.o -L. -lbump; LD_LIBRARY_PATH=. ./a.out"),
        "14\n"
    );
}

#[test]
fn a_shared_library_and_its_program_share_one_copy_of_cuda() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("library.c", &SUM_C.replace("main", "add_up"))]);
    if folder.run("accport doctor | grep '^nvcc *not found'").status == 0 {
        return eprintln!("skipped: nvcc is not installed");
    }
    let script = "export ACCPORT_ARCH=sm_90; CC='accport wrap gcc'; $CC -shared -fPIC library.c -o libown.so
$CC sum.c -o alone; $CC sum.c -L. -lown -o together
for file in alone libown.so together; do readelf -d $file | grep -c 'NEEDED.*libcudart' || true; done";
    assert_eq!(folder.run(script).exits(0).stdout, "0\n1\n1\n");
}

#[test]
fn cmake_with_ninja_takes_it_for_a_compiler() {
    let lists = "cmake_minimum_required(VERSION 3.18)\nproject(p C Fortran)\nadd_library(scaling lib/scaling.F90)
target_compile_definitions(scaling PRIVATE FACTOR=2)\nadd_executable(main main.f90)\ntarget_link_libraries(main scaling)
add_executable(sum sum.c)\n";
    let folder = Folder::with(&[
        ("CMakeLists.txt", lists),
        ("lib/scaling.F90", SCALING_MODULE),
        ("main.f90", SCALING_MAIN),
        ("sum.c", SUM_C),
    ]);
    let script = "{ cmake -B build -G Ninja; ninja -C build; } >&2; build/main; build/sum; ninja -C build | tail -1";
    assert_eq!(output(&folder, script), "110\n5050\nninja: no work to do.\n");
    assert_eq!(output(&folder, "sed -i 's/FACTOR/5/' lib/scaling.F90; ninja -C build >&2; build/main"), "275\n");
}

#[test]
fn strict_flags_and_default_kinds_do_not_break_the_glue() {
    let c89 = SUM_C.replace("int total", "int i, total").replace("(int i", "(i");
    let folder = Folder::with(&[("sum.f90", SUM_FORTRAN), ("sum.c", &c89)]);
    let strict = "-Wall -Wextra -pedantic-errors -Werror";
    let script = format!(
        "$FC {strict} -std=f95 -fdefault-real-8 -fdefault-integer-8 sum.f90; ./a.out; $CC {strict} -std=c89 sum.c; ./a.out"
    );
    let run = folder.run(&format!("{WRAPPERS}; {script}")).exits(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("5050\n5050\n", ""));
}

#[test]
fn other_vendors_flags_are_understood_or_refused() {
    let wide = SUM_FORTRAN
        .lines()
        .map(|line| format!("{}{line}\n", if line.contains('$') { "" } else { "      " }))
        .collect::<String>();
    let wide = wide.replace("  !$acc", "c$acc").replace("total + i", &format!("total {:70} + i", ""));
    let folder = Folder::with(&[("sum.f", &wide)]);
    let flags = "-acc -fopenacc -h acc -fast -ta=tesla:cc60 -gpu=cc80,fastmath,nofma,lineinfo -Minfo=accel -Mextend";
    folder.run(&format!("{WRAPPERS}; $FC {flags} sum.f; ./a.out")).exits(0).says("5050").says("sum.f:5: in total_up");
    let offload = "-mp=gpu -fopenmp-targets=nvptx64 --offload-arch=gfx90a -Mextend";
    folder.run(&format!("{WRAPPERS}; ACCPORT_VERBOSE=1 $FC {offload} -c sum.f")).exits(0).says(" -fopenmp ");
    for flag in ["-gpu=managed", "-acc=multicore", "-Mcuda", "-Mdaz"] {
        folder.run(&format!("{WRAPPERS}; $FC {flag} -c sum.f")).exits(2).says(flag).says("cannot be honoured");
    }
    folder.run(&format!("{WRAPPERS}; $FC -Mextend -freal-4-real-8 -c sum.f")).exits(1).says("unsupported-flag");
}

#[test]
fn what_needs_no_translation_goes_straight_to_the_compiler() {
    let folder =
        Folder::with(&[("plain.c", "int version = _OPENACC;\n"), ("fails", "#!/bin/sh\nexit 7\n"), ("sum.c", SUM_C)]);
    let commands = folder.run("NVCC=none HIPCC=none ACCPORT_VERBOSE=1 accport wrap gcc -c plain.c").exits(0).stderr;
    assert!(commands.starts_with("+ gcc -c plain.c") && commands.lines().count() == 1, "{commands}");
    folder.run("accport wrap gcc --version").exits(0).says("Free Software Foundation");
    folder.run("accport wrap gcc -E plain.c").exits(0).says("202211");
    folder.run("echo _OPENACC | accport wrap gcc -E -x c -").exits(0).says("202211");
    folder.run("chmod +x fails; accport wrap ./fails -c plain.c").exits(7);
    folder.run("cp sum.c sum.cpp; accport wrap --target cpu g++ -c sum.cpp").exits(1).says("neither Fortran nor C");
}

#[test]
fn errors_and_debuggers_point_at_the_original() {
    let folder = Folder::with(&[("sum.c", SUM_C), ("bad.c", &SUM_C.replace("return 0", "return absent"))]);
    folder.write("bad.f90", SUM_FORTRAN.replace("', total", "', absent"));
    folder.run(&format!("{WRAPPERS}; $CC -c bad.c")).exits(1).says("\nbad.c:7:");
    folder.run(&format!("{WRAPPERS}; $FC -c bad.f90")).exits(1).says("bad.f90:9:");
    assert!(!folder.path("bad.o").exists());
    output(&folder, "$CC -g -c sum.c; objdump -dl sum.o | grep -c \"^$PWD/sum.c:5\"");
}

#[test]
fn unchanged_kernels_are_not_compiled_again() {
    let folder = Folder::with(&[("sum.c", SUM_C)]);
    let script = "$CC -c sum.c; sed -i s/%d/%5d/ sum.c; ACCPORT_VERBOSE=1 $CC -c sum.c 2>&1";
    let commands = output(&folder, script);
    assert!(commands.contains("ld -r") && !commands.contains("_kernels.cpp"), "{commands}");
}

#[test]
fn a_file_with_no_directive_follows_a_declared_allocation() {
    let folder = Folder::with(&[
        (
            "a.f90",
            "module tables\n  integer, allocatable :: table(:)\n  !$acc declare create(table)\nend module tables\n",
        ),
        ("b.f90", "subroutine prepare()\n  use tables\n  allocate(table(100))\nend subroutine prepare\n"),
        (
            "c.f90",
            &SUM_FORTRAN
                .replace("implicit none", "use tables")
                .replace("total = 0", "total = 0\n  call prepare()")
                .replace("loop", "loop present(table)")
                .replace("total = total + i", "table(i) = i\n    total = total + table(i)"),
        ),
    ]);
    assert_eq!(output(&folder, "for file in ?.f90; do $FC -c $file; done; $FC ?.o; ./a.out"), "5050\n");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn large_common_blocks_stay_apart() {
    let blocks =
        "  integer :: a(99999), b(99999), c(99999), i\n  common /one/ a\n  common /two/ b\n  common /three/ c\n";
    let set =
        |name: &str, value| format!("  !$acc parallel loop\n  do i = 1, 99999\n    {name}(i) = {value}\n  end do\n");
    let report = "  call other()\n  print '(3i7)', sum(a), sum(b), sum(c)\n";
    let folder = Folder::with(&[
        ("main.f90", &format!("program main\n{blocks}{}{report}end\n", set("a", 1))),
        ("other.f90", &format!("subroutine other()\n{blocks}{}end\n", set("b", 2))),
        ("data.f90", &format!("block data\n{blocks}  data c /99999*3/\nend\n")),
    ]);
    let run =
        folder.run(&format!("{WRAPPERS}; $FC -mcmodel=medium -c *.f90; $FC main.o other.o data.o; ./a.out")).exits(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("  99999 199998 299997\n", ""));
}

#[test]
fn multicore_kernels_share_atomics_and_stop_from_any_core() {
    let program = "program cores
  integer :: hits(1)
  complex(8) :: wide(1)
  hits = 0
  wide = 0
  !$acc parallel loop
  do i = 1, 2000000
    !$acc atomic
    hits(1) = hits(1) + 1
    !$acc atomic
    wide(1) = wide(1) + (1, 2)
  end do
  print '(i0,1x,i0)', hits, nint(aimag(wide))
  !$acc parallel loop
  do i = 1, 2000000
    if (mod(i, 1000) == 0) stop 7
  end do
end
";
    let folder = Folder::with(&[("cores.f90", program)]);
    folder.run("accport wrap --target cpu --multicore gfortran cores.f90 -o cores").exits(0);
    folder
        .run("ACCPORT_CPU_THREADS=4 ACCPORT_NOTIFY=1 ./cores")
        .exits(7)
        .says("2000000 4000000")
        .says("grid=32 block=1");
    folder.run("accport wrap --target cuda --multicore gfortran -c cores.f90").exits(2).says("--target cpu");
}

#[test]
fn a_static_openmp_library_leaves_the_openacc_routines_to_the_runtime() {
    let source = r#"#include <openacc.h>
#include <stdio.h>
int main(void) {
  int sum = 0;
#pragma omp parallel num_threads(2) reduction(+:sum)
  sum += 1;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 10; i++) sum += i;
  printf("%d %d\n", sum, acc_get_num_devices(acc_device_not_host) > 0);
}
"#;
    let folder = Folder::with(&[("both.c", source)]);
    assert_eq!(output(&folder, "$CC -fopenmp -static both.c; ./a.out"), "47 1\n");
}
