//! Over which stretches of a trace the value of an object is still needed.

use super::coverage::{self, Read};
use super::trace::{Object, Reference, Time, Trace};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

/// Stretches of time, which can be asked quickly whether they hold a moment.
#[derive(Default)]
pub struct Stretches(Vec<Range<usize>>);

impl FromIterator<Range<usize>> for Stretches {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Stretches {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Stretches(ranges)
    }
}

impl Stretches {
    pub fn contains(&self, time: usize) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= time)).is_some_and(|range| range.start <= time)
    }
}

pub struct Liveness<'t, 'a> {
    pub trace: &'t Trace<'a>,
    sources: Vec<OnceCell<Time>>,
    live: RefCell<HashMap<Object, Stretches>>,
}

impl<'t, 'a> Liveness<'t, 'a> {
    pub fn new(trace: &'t Trace<'a>) -> Self {
        Liveness { trace, sources: vec![OnceCell::new(); trace.references.len()], live: RefCell::default() }
    }

    /// A time at or after which all that a read sees was written; 0 if it may see what was there on entry.
    pub fn source(&self, read: &Reference) -> Time {
        let position = self.trace.references.partition_point(|other| other.time < read.time);
        *self.sources[position].get_or_init(|| self.find_source(read))
    }

    fn find_source(&self, read: &Reference) -> Time {
        let trace = self.trace;
        let object = read.location.object;
        if read.location.pointer.is_some() {
            return 0;
        }
        let declared = trace.declared.get(&object.symbol).copied().filter(|_| !object.target);
        let known = read.since.max(declared.unwrap_or(0));
        let loops = trace.loops_around(read.scope).map(|scope| &trace.scopes[scope]);
        let floors = loops.flat_map(|scope| [scope.start, scope.before]).chain([trace.scopes[0].start]);
        let mut probe = Read::of(read);
        let mut ty = read.ty;
        if read.location.vague {
            (probe.path, ty) = (Vec::new(), &trace.unit.symbols[object.symbol].ty);
        }
        let mut better = floors.take_while(|floor| *floor > known);
        better.find(|floor| coverage::is_covered(trace, &probe, ty, *floor)).unwrap_or(known)
    }

    /// The same, where a `private` clause starts a new variable.
    fn visible_source(&self, read: &Reference) -> Time {
        self.source(read).max(if read.owner == 0 { 0 } else { self.trace.scopes[read.owner].start })
    }

    /// Whether a pointer that is not followed may read the object at any time.
    pub fn is_hidden(&self, object: Object) -> bool {
        self.trace.tangle.is_some() || self.trace.has_indirect && self.trace.is_reachable(object)
    }

    /// Whether the traced code may read what the object holds on entry.
    pub fn is_exposed(&self, object: Object) -> bool {
        self.is_hidden(object) || self.trace.references_to(object).any(|read| !read.write && self.source(read) == 0)
    }

    /// The same, but for the reads that a `private` clause takes over.
    pub fn is_read_on_entry(&self, object: Object) -> bool {
        let mut reads = self.trace.references_to(object).filter(|read| !read.write);
        self.is_hidden(object) || reads.any(|read| self.visible_source(read) == 0)
    }

    /// Whether the traced code may read what the object holds when a loop ends.
    pub fn is_read_after(&self, object: Object, scope: usize) -> bool {
        let trace = self.trace;
        let stretch = |read: &Reference| {
            let source = self.visible_source(read);
            let loops = trace.loops_around(read.scope).map(|scope| &trace.scopes[scope]);
            let repeats = loops.map(|scope| scope.start..scope.end).chain(trace.cycles.iter().cloned());
            let repeats = repeats.filter(|repeat| repeat.start > source && repeat.contains(&read.time));
            source..repeats.map(|repeat| repeat.end).max().unwrap_or(read.time)
        };
        let stretches = || trace.references_to(object).filter(|read| !read.write).map(stretch).collect();
        self.is_hidden(object)
            || self.live.borrow_mut().entry(object).or_insert_with(stretches).contains(trace.scopes[scope].end)
    }

    /// Whether every iteration of a loop, or every run of the traced code, gives all of a variable a value.
    pub fn is_defined_in(&self, object: Object, scope: usize) -> bool {
        let (trace, ty) = (self.trace, &self.trace.unit.symbols[object.symbol].ty);
        !object.target
            && (trace.scopes[scope].defined.contains(&object.symbol)
                || coverage::is_covered(trace, &Read::at_end(trace, object, scope), ty, trace.scopes[scope].start))
    }
}
