//! Notes what planning wants to know of the text of regions: their `cache` directives, and which follow each other.

use super::{DeviceType, directive};
use crate::ir::{ConstructKind, Unit};
use crate::source::{Extract, Source};
use std::ops::Range;

pub fn annotate_regions(source: &Source, device: DeviceType, unit: &mut Unit) {
    for procedure in &mut unit.procedures {
        let mut previous_end = None;
        for construct in &mut procedure.constructs {
            let (site, end) = (&construct.site.replaced, previous_end.take());
            let ConstructKind::Compute(region) = &mut construct.kind else { continue };
            region.follows_region = end.is_some_and(|end| is_blank(source, end..site.start));
            previous_end = Some(site.end);
            let is_cache = |extract: &&Extract| extract.text.trim_start().starts_with(['c', 'C']);
            for extract in Extract::within(&source.directives, &region.statements).iter().filter(is_cache) {
                let Some(parsed) = directive::parse(source, extract, device, &mut Vec::new()) else { continue };
                region.cached.extend(parsed.cached.into_iter().map(|name| (name, parsed.place.clone())));
            }
        }
    }
}

fn is_blank(source: &Source, range: Range<usize>) -> bool {
    source.text.get(range.clone()).is_some_and(|text| text.trim_start().is_empty())
        && [&source.directives, &source.pragmas].iter().all(|extracts| Extract::within(extracts, &range).is_empty())
}
