//! What the planner decided, construct by construct.

use super::{json, shown};
use crate::ir::Construct;
use crate::plan::{Plan, Remark, Topic};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use serde_json::Value;
use std::fmt::Write;

pub struct Explained<'a> {
    /// The positions of the procedure in the unit and of the construct in the procedure.
    pub position: (usize, usize),
    pub procedure: &'a str,
    pub construct: &'a Construct,
    pub remarks: Vec<&'a Remark>,
}

pub fn by_construct(plan: &Plan) -> Vec<Explained<'_>> {
    let mut remarks = plan.remarks.iter().into_group_map_by(|remark| remark.construct);
    let mut explained = Vec::new();
    for (outer, procedure) in plan.unit.procedures.iter().enumerate() {
        for (inner, construct) in procedure.constructs.iter().enumerate() {
            let mut remarks = remarks.remove(&(outer, inner)).unwrap_or_default();
            remarks.sort_by_key(|remark| {
                (remark.place.file != construct.place.file, &remark.place.file, remark.place.line)
            });
            explained.push(Explained { position: (outer, inner), procedure: &procedure.name, construct, remarks });
        }
    }
    explained
}

pub fn topic_name(topic: Topic) -> &'static str {
    match topic {
        Topic::Data => "data",
        Topic::Kernel => "kernel",
        Topic::ParallelLoop => "parallel",
        Topic::SequentialLoop => "sequential",
        Topic::Private => "private",
        Topic::Reduction => "reduction",
    }
}

pub fn render(plan: &Plan) -> String {
    let mut text = String::new();
    let bold = Style::new().bold();
    for Explained { procedure, construct, remarks, .. } in by_construct(plan) {
        let place = &construct.place;
        let _ =
            writeln!(text, "{bold}{}:{}: in {procedure}: {}{bold:#}", shown(&place.file), place.line, construct.text);
        for remark in remarks {
            let colour = match remark.topic {
                Topic::ParallelLoop => AnsiColor::Green.on_default(),
                Topic::SequentialLoop => AnsiColor::Yellow.on_default(),
                _ => AnsiColor::Cyan.on_default(),
            };
            let line = remark.place.line;
            let line = if remark.place.file == place.file {
                line.to_string()
            } else {
                format!("{}:{line}", shown(&remark.place.file))
            };
            let _ = writeln!(text, "{line:>7}  {colour}{:<10}{colour:#}  {}", topic_name(remark.topic), remark.text);
        }
        text.push('\n');
    }
    text
}

pub fn to_json(plan: &Plan) -> Vec<Value> {
    let remark = |remark: &&Remark| serde_json::json!({ "place": json::location(&remark.place, shown), "topic": topic_name(remark.topic), "text": remark.text });
    let construct = |explained: Explained| {
        serde_json::json!({
            "place": json::location(&explained.construct.place, shown),
            "procedure": explained.procedure,
            "directive": explained.construct.text,
            "remarks": explained.remarks.iter().map(remark).collect_vec(),
        })
    };
    by_construct(plan).into_iter().map(construct).collect()
}
