//! Which variables of different procedures are the same part of a COMMON block.

use super::{Home, Scope};
use crate::front::fortran::Lowering;
use crate::ir::{Symbol, SymbolId, Type};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub struct CommonSpan {
    pub block: String,
    /// `None` if the size of this or an earlier member is not known.
    pub bytes: Option<Range<i128>>,
    element: Type,
    bounds: Option<Vec<(i128, i128)>>,
}

impl CommonSpan {
    pub fn overlaps(&self, other: &CommonSpan) -> bool {
        let bytes = self.bytes.as_ref().zip(other.bytes.as_ref());
        self.block == other.block && bytes.is_none_or(|(left, right)| left.start < right.end && right.start < left.end)
    }

    pub fn key(&self, name: &str) -> String {
        match &self.bytes {
            Some(bytes) => format!("/{}/{}:{}", self.block, bytes.start, bytes.end),
            None => format!("/{}/{name}", self.block),
        }
    }
}

type Members = Rc<Vec<(String, CommonSpan)>>;

#[derive(Default)]
pub struct Commons {
    pub spans: HashMap<SymbolId, CommonSpan>,
    /// The members of each block of each scope.
    layouts: HashMap<(usize, String), Members>,
    by_key: HashMap<String, Vec<SymbolId>>,
    /// What routines have taken their members to be, for the host procedure that first called them.
    in_routines: Vec<SymbolId>,
}

impl<'a> Lowering<'a> {
    fn common_layout(&mut self, scope: &'a Scope<'a>, block: &str) -> Members {
        let key = (scope.id, block.to_owned());
        if let Some(known) = self.commons.layouts.get(&key) {
            return known.clone();
        }
        self.commons.layouts.insert(key.clone(), Rc::default());
        let (mut layout, mut end) = (Vec::new(), Some(0i128));
        for name in scope.commons.get(block).into_iter().flatten() {
            let ty = self.within(scope, |this| this.declared_type(&scope.entities[name])).ty;
            let size = self.storage_size(&ty).filter(|_| !scope.entities[name].is_indirect());
            let bytes = end.zip(size).and_then(|(end, (size, alignment))| {
                let start = end.checked_add(alignment - 1)? / alignment * alignment;
                Some(start..start.checked_add(size)?)
            });
            end = bytes.as_ref().map(|bytes| bytes.end);
            let (element, bounds) = (ty.element().clone(), self.constant_bounds(&ty));
            layout.push((name.clone(), CommonSpan { block: block.to_owned(), bytes, element, bounds }));
        }
        self.commons.layouts.insert(key, Rc::new(layout));
        self.common_layout(scope, block)
    }

    pub(super) fn span_of(&mut self, home: &Home<'a>) -> Option<CommonSpan> {
        let layout = self.common_layout(home.scope, home.entity()?.common.as_ref()?);
        layout.iter().find(|(name, _)| *name == home.name).map(|(_, span)| span.clone())
    }

    /// The variable of the construct's own procedure that has this storage, type and shape.
    pub fn host_member(&mut self, span: &CommonSpan) -> Option<Home<'a>> {
        span.bytes.as_ref()?;
        self.host_scope.chain().filter(|scope| scope.commons.contains_key(&span.block)).find_map(|scope| {
            let layout = self.common_layout(scope, &span.block);
            layout.iter().find(|(_, other)| other == span).map(|(name, _)| Home { scope, name: name.clone() })
        })
    }

    /// The symbol of a member. The host's procedures share it if they agree on its name too, as kernels keep names.
    pub(super) fn common_symbol(&mut self, home: &Home<'a>, span: CommonSpan, symbol: Symbol) -> SymbolId {
        let is_in_routine = self.is_on_device(home.scope);
        let of_host = is_in_routine.then(|| self.host_member(&span)).flatten();
        let of_host = of_host.and_then(|member| self.variable_at(&member).ok()?.as_variable());
        let alike = self.commons.by_key.entry(span.key(&symbol.name)).or_default();
        let is_same = |other: &&SymbolId| {
            self.commons.spans[*other] == span && (is_in_routine || self.unit.symbols[**other].name == symbol.name)
        };
        let shared = of_host.or_else(|| alike.iter().find(is_same).copied());
        let is_declared = symbol.declared;
        let id = shared.unwrap_or_else(|| {
            let id = self.unit.symbols.alloc(symbol);
            alike.push(id);
            self.commons.spans.insert(id, span);
            id
        });
        self.unit.symbols[id].declared |= is_declared;
        if is_in_routine && !self.commons.in_routines.contains(&id) {
            self.commons.in_routines.push(id);
        }
        id
    }

    /// Has routines lowered anew if the current host procedure calls one of their members by another name.
    pub fn renew_routines_if_commons_differ(&mut self) {
        let differs = self.commons.in_routines.clone().into_iter().any(|symbol| {
            let member = self.host_member(&self.commons.spans[&symbol].clone());
            member.and_then(|member| self.variable_at(&member).ok()?.as_variable()).is_some_and(|own| own != symbol)
        });
        if differs {
            self.commons.in_routines.clear();
            self.routines.forget();
        }
    }
}
