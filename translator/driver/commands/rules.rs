//! `accport rules`.

use crate::driver::failure::Result;
use crate::driver::{report, rules};
use clap::Args;

#[derive(Args)]
pub struct Arguments {
    /// A name that a diagnostic showed in brackets
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    if let Some(name) = &arguments.name {
        report::print(rules::find(name)?.page);
        return Ok(0);
    }
    let all = rules::all();
    let width = all.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    report::print(
        all.iter()
            .map(|rule| format!("{:width$}  {:7}  {}\n", rule.name, rule.severity(), rule.summary()))
            .collect::<String>(),
    );
    Ok(0)
}
