//! Diagnostics as SARIF 2.1.0, which code-review services read.

use super::{severity_name, shown};
use crate::driver::rules;
use crate::ir::{Diagnostic, Place};
use itertools::Itertools;
use serde_json::{Value, json};

fn physical_location(place: &Place) -> Value {
    let path = shown(&place.file);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
    let encoded = path
        .bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .join("");
    json!({
        "artifactLocation": { "uri": if path.starts_with('/') { format!("file://{encoded}") } else { encoded } },
        "region": { "startLine": place.line, "startColumn": place.column, "endColumn": place.column + place.length },
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter().enumerate().map(|(id, (place, label))| {
        json!({ "id": id, "physicalLocation": physical_location(place), "message": { "text": label } })
    });
    json!({
        "ruleId": diagnostic.rule,
        "level": severity_name(diagnostic.severity),
        "message": { "text": std::iter::once(&diagnostic.message).chain(&diagnostic.help).join("\n") },
        "locations": [{ "physicalLocation": physical_location(&diagnostic.place) }],
        "relatedLocations": related.collect_vec(),
    })
}

pub fn log(diagnostics: &[Diagnostic]) -> Value {
    let raised =
        rules::all().into_iter().filter(|rule| diagnostics.iter().any(|diagnostic| diagnostic.rule == rule.name));
    let rules = raised.map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary() },
            "help": { "text": rule.page, "markdown": rule.page },
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "accport", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec() } },
            "results": diagnostics.iter().map(result).collect_vec(),
        }],
    })
}
