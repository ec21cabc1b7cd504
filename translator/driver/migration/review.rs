//! Each construct beside what was made of it.

use crate::driver::pipeline::Outcome;
use crate::driver::report::Lines;
use crate::driver::report::remarks::{self, Explained};
use itertools::Itertools;
use std::collections::HashMap;

pub struct Line {
    pub number: usize,
    pub text: String,
    /// The line of the construct that this one is, or comes from.
    pub origin: Option<u32>,
}

pub struct Remark {
    pub line: u32,
    pub topic: &'static str,
    pub text: String,
}

pub struct Construct {
    pub procedure: String,
    pub directive: String,
    pub first_line: u32,
    pub last_line: u32,
    pub is_region: bool,
    pub original: Vec<Line>,
    /// Its kernels and its launcher.
    pub generated: Vec<Line>,
    pub glue: String,
    pub remarks: Vec<Remark>,
}

/// In source order. Empty for a file that is not translated.
pub fn constructs(outcome: &Outcome) -> Vec<Construct> {
    let (Some(source), Some(plan), Some(translation)) = (&outcome.source, &outcome.plan, &outcome.translation) else {
        return Vec::new();
    };
    let mut glue = translation.host.glue.iter().cloned().into_group_map();
    let kernels = translation.kernels.iter();
    let kernel_lines = kernels.clone().flat_map(|kernels| kernels.text.lines().zip(&kernels.origins)).collect_vec();
    let mut ranges: HashMap<_, _> = kernels.flat_map(|kernels| kernels.constructs.iter().cloned()).into_group_map();
    let mut lines = Lines::default();
    let construct = |Explained { position, procedure, construct, remarks }: Explained| {
        let (place, end) = (&construct.place, construct.site.replaced.end);
        let last = source.place(end.saturating_sub(1)..end);
        let last_line = if last.file == place.file { last.line.max(place.line) } else { place.line };
        let original = (place.line..=last_line).map(|number| Line {
            number: number as usize,
            text: String::from_utf8_lossy(lines.line(&place.file, number).unwrap_or_default()).into_owned(),
            origin: Some(number),
        });
        let generated = ranges.remove(&position).into_iter().flatten().flatten().filter_map(|index| {
            let (text, origin) = kernel_lines.get(index)?;
            let origin = origin.as_ref().filter(|origin| origin.file == place.file).map(|origin| origin.line);
            Some(Line { number: index + 1, text: text.to_string(), origin })
        });
        let remark = |remark: &crate::plan::Remark| Remark {
            line: remark.place.line,
            topic: remarks::topic_name(remark.topic),
            text: remark.text.clone(),
        };
        Construct {
            procedure: procedure.to_owned(),
            directive: construct.text.clone(),
            first_line: place.line,
            last_line,
            is_region: construct.region().is_some(),
            original: original.collect(),
            generated: generated.collect(),
            glue: glue.remove(&position).unwrap_or_default().iter().map(|text| text.trim_end()).join("\n\n"),
            remarks: remarks.into_iter().map(remark).collect(),
        }
    };
    remarks::by_construct(plan).into_iter().map(construct).sorted_by_key(|construct| construct.first_line).collect()
}
