//! However a file was saved, every command reads it as the clean one, and lines outside its constructs keep their bytes.

use crate::support::Folder;
use itertools::Itertools;
use regex::bytes::Regex;
use std::fs;

/// Files that print 10100 together. In each, a construct runs from its first directive to the line before `printed`.
type Program = &'static [(&'static str, &'static str)];

const FREE: Program = &[
    (
        "main.f90",
        "program main
  use scaling
  implicit none
  include 'size.inc'
  integer :: i, total
  total = 0 ! café
  !$acc parallel loop &
  !$acc& reduction(+:total)
  do i = 1, n
    ! déjà vu
    total = total + &
      scaled(i)
  end do
  print '(i0)', total ! printed
end program main
",
    ),
    (
        "scaling.f90",
        "module scaling\ncontains\n  integer function scaled(k)\n    scaled = 2 * k\n  end function\nend module\n",
    ),
    ("size.inc", "  integer, parameter :: n = 100\n"),
];

const FIXED: Program = &[
    (
        "main.f",
        "      program main
      include 'size.inc'
      integer total, scaled
c     café
      total = 0
c$acc parallel loop
c$acc& reduction(+:total)
      do 10 i = 1, n
c       déjà vu
        total = total +
     1    scaled(i)
   10 continue
c     printed
      print '(i0)', total
      end
",
    ),
    ("scaling.f", "      integer function\n     1  scaled(k)\n      scaled = 2 * k\n      end\n"),
    ("size.inc", "      parameter (n = 100)\n"),
];

const C: Program = &[
    (
        "main.c",
        r#"#include <stdio.h>
#include "size.h"
int main(void) {
  int total = 0; // café
#pragma acc parallel loop \
  reduction(+:total)
  for (int i = 1; i <= N; i++) {
    /* déjà vu */
    total += scaled(i);
  }
  printf("%d\n", total); // printed
  return 0;
}
"#,
    ),
    ("scaling.c", "// Twice.\nint scaled(int k) {\n  return 2 * k;\n}\n"),
    ("size.h", "#define N 100\nint scaled(int k);\n"),
];

/// One way to save a program.
#[derive(Clone, Copy)]
struct Variant {
    name: &'static str,
    bytes: fn(&str) -> Vec<u8>,
    folder: &'static str,
    /// Of the main file, as is the extension.
    stem: &'static str,
    extension: Option<&'static str>,
}

const CLEAN: Variant =
    Variant { name: "clean", bytes: |text| text.into(), extension: None, folder: "in", stem: "main" };

const fn saved(name: &'static str, bytes: fn(&str) -> Vec<u8>) -> Variant {
    Variant { name, bytes, ..CLEAN }
}

const fn named(extension: &'static str) -> Variant {
    Variant { name: extension, extension: Some(extension), ..CLEAN }
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> Vec<u8> {
    text.lines().enumerate().map(|(number, line)| change(number, line)).join("").into()
}

/// Keeps the name of the included file.
fn recased(text: &str, is_upper: fn(usize) -> bool) -> Vec<u8> {
    let recase = |(at, c): (usize, char)| if is_upper(at) { c.to_ascii_uppercase() } else { c };
    let line = |(number, part): (usize, &str)| match number % 2 {
        0 => part.char_indices().map(recase).collect(),
        _ => part.to_owned(),
    };
    text.split('\'').enumerate().map(line).join("'").into()
}

const OF_ANY_FILE: &[Variant] = &[
    saved("CRLF", |text| text.replace('\n', "\r\n").into()),
    saved("mixed line ends", |text| each_line(text, |number, line| line.to_owned() + ["\n", "\r\n"][number % 2])),
    saved("byte-order mark", |text| format!("\u{feff}{text}").into()),
    saved("Latin-1", |text| text.chars().map(|c| c as u8).collect()),
    saved("other scripts", |text| text.replace('é', "e\u{301}ж語🎨\u{a0}").into()),
    saved("no final newline", |text| text.trim_end().into()),
    saved("blanks at the ends", |text| (text.replace('\n', " \n").replace("\\ ", "\\") + "\n  \n\n").into()),
    saved("page breaks", |text| format!("\x0c\n{text}\x0c\n").into()),
    Variant { name: "spaces in paths", folder: "my files (copy 2) é語", stem: "main program", ..CLEAN },
    Variant { name: "quotes in paths", folder: "it's \"$HOME\" #1", stem: "main's \"new\"", ..CLEAN },
];

const OF_FORTRAN: &[Variant] =
    &[saved("capitals", |text| recased(text, |_| true)), saved("mixed case", |text| recased(text, |at| at % 3 == 0))];

const OF_FREE_FORM: &[Variant] = &[
    saved("tabs", |text| text.replace("  ", "\t").replace("acc p", "acc\tp").into()),
    saved("gaps in continuations", |text| text.replace("&\n", "& ! why\n\n  ! because\n").into()),
    named("F90"),
    named("f95"),
    named("F03"),
    named("f08"),
    named("f18"),
];

const OF_FIXED_FORM: &[Variant] = &[
    saved("tab format", |text| {
        text.replace("\n     1", "\n\t1").replace("      ", "\t").replace("   10 ", "10\t").into()
    }),
    saved("sequence numbers", |text| {
        each_line(&text.replace(['é', 'à'], "e"), |number, line| format!("{line:72}MAIN{:04}\n", 10 * number))
    }),
    saved("gaps in continuations", |text| {
        text.replace("\nc$acc&", "\n\n* why\n!$acc+").replace("\n     1", "\n\n! why\n     $").into()
    }),
    named("F"),
    named("for"),
    named("FOR"),
    named("ftn"),
    named("f77"),
    named("fpp"),
];

const OF_C: &[Variant] = &[
    saved("CR", |text| text.replace('\n', "\r").into()),
    saved("tabs", |text| text.replace("  ", "\t").replace("#pragma acc ", "\t#\tpragma\tacc\t").into()),
    saved("gaps in continuations", |text| text.replace("\\\n", "/* why\n\n*/ \\\n\\\n").into()),
];

/// Without comments, the places and names that come from the file's name, and letter case.
fn essence(kernels: &[u8]) -> String {
    let incidental = Regex::new(r#"//.*|region\(".*"\)|"C" void \w+|\s+"#).unwrap();
    String::from_utf8(incidental.replace_all(kernels, b"").to_ascii_lowercase()).expect("kernels are UTF-8")
}

fn keeps_host_lines(original: &[u8], translated: &[u8]) -> bool {
    let lines = |bytes| {
        Vec::from_iter(
            Regex::new(r"(?-u)[^\r\n]*(\r\n|\r|\n)|[^\r\n]+").unwrap().find_iter(bytes).map(|line| line.as_bytes()),
        )
    };
    let original = lines(original);
    let find = |word: &str| {
        original.iter().position(|line| String::from_utf8_lossy(line).to_lowercase().contains(word)).unwrap()
    };
    let mut translated = lines(translated).into_iter();
    // Glue may come between a byte-order mark and the first line, and after a last line that had no ending.
    let mut kept = original[..find("acc")].iter().chain(&original[find("printed")..]);
    kept.all(|line| {
        translated.any(|other| other.starts_with(line) || Some(other) == line.strip_prefix("\u{feff}".as_bytes()))
    })
}

/// Takes the variant through every command, and gives its kernels. A link in the sources leads back to their folder.
fn kernels_of(folder: &Folder, program: Program, variant: Variant) -> String {
    eprintln!("variant: {}", variant.name);
    folder.run("find . -mindepth 1 -delete").exits(0);
    let mut paths = Vec::new();
    for (position, (name, text)) in program.iter().enumerate() {
        let (_, extension) = name.split_once('.').unwrap();
        let main = format!("{}.{}", variant.stem, variant.extension.unwrap_or(extension));
        paths.push(if position == 0 { main } else { name.to_string() });
        folder.write(&format!("{}/{}", variant.folder, paths[position]), (variant.bytes)(text));
    }
    let compiler = if program == C { "gcc" } else { "gfortran" };
    let script = r#"
        ln -s . "$1/loop"
        accport check "$1" >&2
        accport translate "$1" -o out --target cpu >&2
        cp -R "$1" patched
        (cd "$1"; accport diff . --target cpu) | (cd patched; git apply --whitespace=nowarn)
        for file in patched/*.*; do cmp "$file" "out/${file#patched/}"; done
        for file in "$3" "$2"; do accport wrap --target cpu --kernel-flags=-O0 "$4" -c "$1/$file"; done
        accport wrap --target cpu "$4" ./*.o -o program
        ./program
        accport verify "$1" --target cpu --kernel-flags=-O0 >&2
        cp out/*_kernels.cpp kernels"#;
    assert_eq!(folder.run_with(script, [variant.folder, &paths[0], &paths[1], compiler]).exits(0).stdout, "10100\n");
    let read = |path: &str| fs::read(folder.path(path)).unwrap();
    let [original, translated] = [variant.folder, "out"].map(|top| read(&format!("{top}/{}", paths[0])));
    assert!(keeps_host_lines(&original, &translated), "{}", String::from_utf8_lossy(&translated));
    essence(&read("kernels"))
}

fn all_agree(program: Program, variants: &[&[Variant]]) {
    // One folder for all lets the cache supply most kernels.
    let folder = Folder::with(&[]);
    let clean = kernels_of(&folder, program, CLEAN);
    assert!(clean.contains("__global__") && clean.contains("2*k"), "{clean}");
    variants.concat().into_iter().for_each(|variant| assert_eq!(kernels_of(&folder, program, variant), clean));
}

#[test]
fn free_form() {
    all_agree(FREE, &[OF_ANY_FILE, OF_FORTRAN, OF_FREE_FORM]);
}

#[test]
fn fixed_form() {
    all_agree(FIXED, &[OF_ANY_FILE, OF_FORTRAN, OF_FIXED_FORM]);
}

#[test]
fn c() {
    all_agree(C, &[OF_ANY_FILE, OF_C]);
}
