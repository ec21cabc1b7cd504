//! Over which stretches of a trace the value of an object is still needed.

use super::coverage::{self, Read};
use super::loops::directive_of;
use super::overlap::is_part_of;
use super::trace::{Object, Reference, Time, Trace};
use crate::ir::{LoopOrder, SymbolId};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

/// Whether what some code leaves in an object is read later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    No,
    /// Only where an independent loop seems to expect that it has set the variable itself.
    Doubtful,
    /// Nothing that can be seen reads it, but the variable outlives the procedure.
    Unseen,
    Yes,
}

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
    live: RefCell<HashMap<(Object, Need), Stretches>>,
    /// The objects that are lifted members.
    members: Vec<Object>,
}

impl<'t, 'a> Liveness<'t, 'a> {
    pub fn new(trace: &'t Trace<'a>) -> Self {
        let members =
            trace.objects.keys().copied().filter(|o| trace.unit.symbols[o.symbol].part_of.is_some()).collect();
        Liveness { trace, sources: vec![OnceCell::new(); trace.references.len()], live: RefCell::default(), members }
    }

    /// The objects that make up a variable.
    pub fn parts_of(&self, symbol: SymbolId) -> impl Iterator<Item = Object> {
        let members =
            self.members.iter().copied().filter(move |member| is_part_of(self.trace.unit, member.symbol, symbol));
        [false, true].map(|target| Object { symbol, target }).into_iter().chain(members)
    }

    /// The reads of an object that make a need at least this sure.
    fn reads(&self, object: Object, surely: Need) -> impl Iterator<Item = &Reference<'a>> {
        let counts = move |read: &&Reference| !read.write && (surely <= Need::Doubtful || !self.is_presumed_set(read));
        self.trace.references_to(object).filter(counts)
    }

    /// Whether a scalar is read in a loop with a directive, after that iteration has set it if the data allowed.
    fn is_presumed_set(&self, read: &Reference) -> bool {
        let trace = self.trace;
        let has_directive =
            |scope: &usize| directive_of(trace, *scope).is_some_and(|(_, d)| d.order != Some(LoopOrder::Seq));
        let Some(scope) = trace.loops_around(read.scope).find(has_directive) else { return false };
        let (span, object) = (&trace.scopes[scope], read.location.object);
        let depends_on_data = |write: &Reference| {
            let mut atoms = trace.conditions(write.guard, span.guard).flat_map(|constraint| constraint.value.atoms());
            atoms.any(|atom| trace.atoms.varies(atom, scope) && !trace.atoms.is_exact(atom))
        };
        let earlier = trace.references[span.references.clone()].iter().take_while(|write| write.time < read.time);
        !object.has_elements(trace.unit)
            && read.since < span.start
            && earlier.filter(|write| write.write && write.location.object == object).any(depends_on_data)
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
        self.trace.has_indirect && self.trace.is_reachable(object)
    }

    /// Whether the traced code may read what the object holds on entry.
    pub fn is_exposed(&self, object: Object) -> bool {
        self.is_hidden(object) || self.trace.references_to(object).any(|read| !read.write && self.source(read) == 0)
    }

    /// The same, but for the reads that a `private` clause takes over.
    pub fn is_read_on_entry(&self, object: Object, surely: Need) -> bool {
        let is_used = self.trace.objects.contains_key(&object) || self.trace.escaped.variables.contains(&object.symbol);
        is_used && self.is_hidden(object) || self.reads(object, surely).any(|read| self.visible_source(read) == 0)
    }

    /// Whether the traced code may read what the object holds when a loop ends.
    pub fn is_read_after(&self, object: Object, scope: usize, surely: Need) -> bool {
        let trace = self.trace;
        let stretch = |read: &Reference| {
            let source = self.visible_source(read);
            let loops = trace.loops_around(read.scope).map(|scope| &trace.scopes[scope]);
            let repeats = loops.map(|scope| scope.start..scope.end).chain(trace.cycles.iter().cloned());
            let repeats = repeats.filter(|repeat| repeat.start > source && repeat.contains(&read.time));
            source..repeats.map(|repeat| repeat.end).max().unwrap_or(read.time)
        };
        let stretches = || self.reads(object, surely).map(stretch).collect();
        self.is_hidden(object)
            || self
                .live
                .borrow_mut()
                .entry((object, surely))
                .or_insert_with(stretches)
                .contains(trace.scopes[scope].end)
    }

    /// Whether every iteration of a loop, or every run of the traced code, gives all of a variable a value.
    pub fn is_defined_in(&self, object: Object, scope: usize) -> bool {
        let (trace, ty) = (self.trace, &self.trace.unit.symbols[object.symbol].ty);
        !object.target
            && (trace.scopes[scope].defined.contains(&object.symbol)
                || coverage::is_covered(trace, &Read::at_end(trace, object, scope), ty, trace.scopes[scope].start))
    }
}
