//! `check` and `explain`.

use crate::support::Folder;
use crate::{MISSPELT, NESTED_VECTOR, SUM_C};
use serde_json::Value;

#[test]
fn each_format_gives_the_rule_and_the_place() {
    let folder = Folder::with(&[("a b.c", NESTED_VECTOR)]);
    folder.run("accport check 'a b.c'").exits(1).says("warning[nested-vector]").says("a b.c:7:");

    let json: Value = serde_json::from_str(&folder.run("accport check . --format json").exits(1).stdout).unwrap();
    let finding = json.as_array().unwrap().iter().find(|finding| finding["severity"] == "warning").unwrap();
    assert_eq!(
        (&finding["rule"], &finding["file"], &finding["line"]),
        (&"nested-vector".into(), &"a b.c".into(), &7.into())
    );

    let sarif: Value = serde_json::from_str(&folder.run("accport check . --format sarif").exits(1).stdout).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let location = &results.iter().find(|result| result["ruleId"] == "nested-vector").unwrap()["locations"][0];
    assert_eq!(location["physicalLocation"]["artifactLocation"]["uri"], "a%20b.c");
    assert_eq!(location["physicalLocation"]["region"]["startLine"], 7);
}

#[test]
fn a_warning_can_be_allowed_in_every_way() {
    let folder = Folder::with(&[
        ("plain.c", NESTED_VECTOR),
        ("line.c", &NESTED_VECTOR.replace("i++) {\n", "i++) {\n// accport: allow(nested-vector)\n")),
        ("construct.c", &NESTED_VECTOR.replace("j;\n", "j;\n/* accport: allow(other, nested-vector) */\n")),
        ("file.c", &format!("{NESTED_VECTOR}// accport: allow-file(nested-vector)\n")),
        ("elsewhere.c", &format!("{NESTED_VECTOR}// accport: allow(nested-vector)\n")),
        ("project/plain.c", NESTED_VECTOR),
        ("project/accport.toml", "allow = ['nested-vector']"),
    ]);
    folder.run("accport check plain.c --allow nested-vector").exits(0);
    folder.run("accport check line.c construct.c file.c").exits(0);
    folder.run("accport check project").exits(0);
    folder.run("accport check elsewhere.c").exits(1);
}

#[test]
fn an_error_cannot_be_allowed() {
    let folder = Folder::with(&[("a.c", MISSPELT)]);
    let json: Value = serde_json::from_str(&folder.run("accport check a.c --format json").exits(1).stdout).unwrap();
    folder.write("a.c", format!("{MISSPELT}// accport: allow-file({})\n", json[0]["rule"].as_str().unwrap()));
    folder.run("accport check a.c").exits(1).says("a.c:2:");
}

#[test]
fn flags_come_from_the_command_line_the_settings_and_the_database() {
    let guarded = "#include \"size.h\"\n#if !defined(WANTED) || _OPENACC < 201711\n#error flags are missing\n#endif\n";
    let folder = Folder::with(&[("src/a.c", &format!("{guarded}{SUM_C}")), ("include/size.h", "")]);
    folder.run("accport check src").exits(1);
    folder.run("accport check -I include src -DWANTED").exits(0);
    folder.write("accport.toml", "c-flags = ['-Iinclude']\n[files]\n'src/a.c' = ['-DWANTED']");
    folder.run("cd src; accport check a.c; rm ../accport.toml").exits(0);
    let entry =
        r#"{"directory": ".", "file": "../src/a.c", "command": "nvc -acc -Minfo -I../include -DWANTED -c ../src/a.c"}"#;
    folder.write("build/compile_commands.json", format!("[{entry}]"));
    folder.run("accport check src").exits(0);
}

#[test]
fn a_directive_that_only_a_header_brings_is_seen() {
    let folder = Folder::with(&[
        ("a.c", "#include <outer.h>\n"),
        ("lib/outer.h", "#include \"inner.h\"\n"),
        ("lib/inner.h", MISSPELT),
    ]);
    folder.run("accport check a.c -Ilib").exits(1).says("inner.h:2:");
}

#[test]
fn explain_gives_each_construct_its_remarks() {
    let folder = Folder::with(&[("sum.c", SUM_C)]);
    folder.run("accport explain sum.c").exits(0).says("sum.c:4: in main").says("5  parallel").says("reduction");
    let json: Value = serde_json::from_str(&folder.run("accport explain sum.c --format json").exits(0).stdout).unwrap();
    assert!(json[0]["remarks"].as_array().unwrap().iter().any(|remark| remark["topic"] == "kernel"));
}
