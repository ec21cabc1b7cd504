use super::*;
use crate::front::Alone;
use crate::front::{self, DeviceType};
use crate::source::Form;
use crate::{analysis, plan};

fn host(name: &str, text: &str, purpose: Purpose) -> String {
    let source = Source::from_text(name, text);
    let (unit, diagnostics) = front::lower(&source, &Alone, DeviceType::Nvidia);
    assert_eq!(diagnostics, []);
    let options = plan::Options {
        unit_name: "u".into(),
        schedule: Default::default(),
        skipped: Default::default(),
        compares: false,
    };
    let plan = plan::plan(&unit, &analysis::analyse(&unit), &options);
    let options = Options { unit_name: options.unit_name, purpose };
    String::from_utf8(host_file(&source, &plan.unit, &plan.glue, &options).unwrap().bytes).unwrap()
}

#[test]
fn untouched_lines_keep_their_bytes() {
    let text = "\u{feff}void f(void) {\t/* é */ \r\n  #pragma acc \\\r\n wait\r\n\r\n}";
    let expected =
        "\u{feff}#include \"u_kernels.h\"\r\nvoid f(void) {\t/* é */ \r\n  /* acc wait */\r\n  u_f_wait_1();\r\n\r\n}";
    assert_eq!(host("a.c", text, Purpose::Keep), expected);
}

#[test]
fn markers_lead_back_to_the_original() {
    let text = "#line 10 \"g.y\"\nvoid f(void) {\n#pragma acc wait\n}\n";
    let lines = ["#line 10 \"g.y\"", "void f(void) {", "/* acc wait */", "#line 11 \"g.y\"", "u_f_wait_1();", "}"];
    assert_eq!(host("a.c", text, Purpose::Compile).lines().skip(2).collect::<Vec<_>>(), lines);
}

#[test]
fn long_statements_read_back_the_same() {
    let statement = format!("10 call f({}, '{}')", vec!["x".repeat(63); 5].join(", "), "a, b ''c".repeat(40));
    for (name, form, width) in
        [("a.f", Form::Fixed { columns: Some(72) }, 72), ("a.f90", Form::Free { columns: Some(80) }, 80)]
    {
        for indent in [0, 9, 200] {
            let lines = Code::new(1, statement.as_str()).lay_out(form, indent);
            assert!(lines.iter().all(|line| line.len() <= width));
            let read = Source::from_text(name, &String::from_utf8(lines.join(&b'\n')).unwrap()).text;
            let (code, constant) = read.trim_end().split_once('\'').unwrap();
            assert_eq!(format!("{}'{constant}", code.replace(' ', "")), statement.replacen(' ', "", 7));
        }
    }
}

#[test]
fn long_names_stay_apart() {
    let mut names = names::Names::of(["Taken"]);
    let long = |middle: &str| format!("{}{middle}{}", "a".repeat(30), "b".repeat(50));
    let made = ["taken", "_x", &long("1"), &long("2")].map(|wanted| names.fresh(wanted));
    assert_eq!(made[..2], ["taken_2", "x_x"]);
    assert!(made[2].len() == 63 && made[3].len() == 63 && made[2] != made[3]);
}
