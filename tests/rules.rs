//! Holds every page of `rules/` to the same laws, and checks that every rule in the code has a page.

use accport::driver::{diagnose, rules};
use accport::ir::{Diagnostic, Severity};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use std::collections::BTreeSet;
use std::path::Path;

/// No source file alone raises these.
const WITHOUT_EXAMPLES: [&str; 3] = ["internal-error", "unsupported-flag", "unsupported-language"];

/// The diagnostics of the example under a heading.
fn diagnose_example(page: &str, heading: &str) -> Result<Vec<Diagnostic>, String> {
    let block = Regex::new(&format!(r"(?s)\n## {heading}\n.*?```(fortran|c)\n(.*?)```")).unwrap();
    let (_, [language, text]) = block.captures(page).ok_or(format!("there is no example under `{heading}`"))?.extract();
    let folder = tempfile::tempdir().unwrap();
    let needs_preprocessor = text.lines().any(|line| line.starts_with('#'));
    let path = folder.path().join(match language {
        "c" => "example.c",
        _ if needs_preprocessor => "example.F90",
        _ => "example.f90",
    });
    std::fs::write(&path, text).unwrap();
    diagnose(&path).map_err(|failure| failure.to_string())
}

fn check_page(rule: &rules::Rule) -> Result<(), String> {
    let name = rule.name;
    if !rule.page.starts_with(&format!("# {name}\n\nSeverity: ")) || !rule.summary().ends_with('.') {
        return Err("it does not start with its name, its severity and a summary".into());
    }
    if WITHOUT_EXAMPLES.contains(&name) {
        return Ok(());
    }
    let list =
        |found: &[Diagnostic]| found.iter().map(|d| format!("{:?} {}: {}", d.severity, d.rule, d.message)).join("; ");
    let wrong = diagnose_example(rule.page, "Wrong")?;
    if !wrong
        .iter()
        .any(|found| found.rule == name && format!("{:?}", found.severity).to_lowercase() == rule.severity())
    {
        return Err(format!("the wrong example raises [{}]", list(&wrong)));
    }
    let corrected = diagnose_example(rule.page, "Corrected")?;
    if corrected.iter().any(|found| found.rule == name || found.severity != Severity::Note) {
        return Err(format!("the corrected example raises [{}]", list(&corrected)));
    }
    Ok(())
}

#[test]
fn examples_raise_their_rule_and_corrections_do_not() {
    let check = |rule: &rules::Rule| check_page(rule).err().map(|problem| format!("{}: {problem}", rule.name));
    let problems: Vec<String> = rules::all().par_iter().filter_map(check).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn the_code_and_the_pages_name_the_same_rules() {
    let raised = Regex::new(r#"(?:Diagnostic::(?:error|warning|note)\(|Diagnostic::new\([\w:]+,|\brule:)\s*"([^"]+)""#);
    let raised = raised.unwrap();
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("translator")).into_iter().flatten();
    let sources = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"));
    let code = sources.map(|file| std::fs::read_to_string(file.path()).unwrap()).join("\n");
    let pages: BTreeSet<&str> = rules::all().iter().map(|rule| rule.name).collect();
    let names: BTreeSet<&str> = raised.captures_iter(&code).map(|found| found.extract::<1>().1[0]).collect();
    assert_eq!(names.difference(&pages).join(" "), "", "these rules have no page");
    let unused = pages.iter().filter(|name| !code.contains(&format!("\"{name}\""))).join(" ");
    assert_eq!(unused, "", "nothing raises these rules");
}
