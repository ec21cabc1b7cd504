//! The variables, subarrays and expressions in clauses.

use super::super::expr::cast;
use super::super::names::Binding;
use super::super::syntax::{self as ast, Tokens};
use super::super::types::unknown;
use super::super::{Lowered, Lowerer, invalid};
use crate::front::directive::{Fragment, Scope};
use crate::ir::{BinaryOp, DataAction, DataItem, Diagnostic, Expr, ExprKind, HostData, HostForm, HostSpan};
use crate::ir::{Span, Type, Unit, Variable};
use std::ops::Range;

/// A clause entry, split into what precedes its subarray and the dimensions. Ranges count in the entry's text.
struct Written {
    base: Range<usize>,
    /// The start and the length, where they are given.
    dimensions: Vec<(Option<Range<usize>>, Length)>,
}

enum Length {
    Given(Range<usize>),
    /// A plain subscript.
    One,
    Rest,
}

/// A clause entry with its meaning.
struct Entry {
    base: Expr,
    host: HostData,
    /// `None` if a bound is not understood.
    section: Option<Vec<Span>>,
}

/// The colon between brackets that belongs to no `?`.
fn colon(tokens: &Tokens, open: usize) -> Option<usize> {
    let (mut at, mut questions) = (open, 0);
    loop {
        at = tokens.skip_to(at + 1, &["?", ":"]);
        match tokens.text(at) {
            "?" => questions += 1,
            ":" if questions > 0 => questions -= 1,
            ":" => return Some(at),
            _ => return None,
        }
    }
}

fn split(fragment: &Fragment) -> Lowered<Written> {
    let tokens = Tokens::new(&fragment.text, 0, &[]);
    let part = |range: Range<usize>| (!range.is_empty()).then(|| tokens.span(&range));
    let mut at = 0;
    while at < tokens.len() && (tokens.text(at) != "[" || colon(&tokens, at).is_none()) {
        at = tokens.after(at);
    }
    let mut written = Written { base: part(0..at.min(tokens.len())).unwrap_or_default(), dimensions: Vec::new() };
    while at < tokens.len() {
        let close = tokens.after(at) - 1;
        if tokens.text(at) != "[" || tokens.text(close) != "]" {
            return Err(invalid(&fragment.place, "only subscripts may follow a subarray"));
        }
        written.dimensions.push(match colon(&tokens, at) {
            Some(colon) => (part(at + 1..colon), part(colon + 1..close).map_or(Length::Rest, Length::Given)),
            None => (part(at + 1..close), Length::One),
        });
        at = close + 1;
    }
    Ok(written)
}

fn is_understood(expr: &Expr) -> bool {
    !expr.any(&|part| part.kind == ExprKind::Absent)
}

impl Lowerer<'_> {
    fn parse_part(&mut self, fragment: &Fragment, range: &Range<usize>) -> Lowered<ast::Expr> {
        let text = &fragment.text[range.clone()];
        let tokens = Tokens::new(text, fragment.offset + range.start, &[]);
        let frame = &self.frame;
        let is_type = |name: &str| match frame.scopes.iter().rev().find_map(|scope| scope.names.get(name)) {
            Some(binding) => matches!(binding, Binding::Type(_)),
            None => frame.file.outline.is_type(name),
        };
        self.parser
            .expression(&tokens, &is_type)
            .ok_or_else(|| invalid(&fragment.place, format!("`{}` cannot be parsed", crate::ir::abridged(text))))
    }

    /// The host compiler evaluates a bound, so only an unknown name in it is an error.
    fn bound(&mut self, fragment: &Fragment, range: &Range<usize>) -> Lowered<Option<Expr>> {
        let written = self.parse_part(fragment, range)?;
        match self.unevaluated(|this| this.value(&written)) {
            Err(error) if error.rule == "unknown-name" => Err(error),
            _ => Ok(self.host_value(&written).filter(|value| value.ty.is_integer())),
        }
    }

    fn last_of(&self, first: Expr, length: Expr) -> Expr {
        let one = Expr::int(1, Type::LONG, &length.place);
        let (first, length) = (cast(first, &Type::LONG), cast(length, &Type::LONG));
        let end = if first.kind == ExprKind::Int(0) { length } else { Expr::binary(BinaryOp::Add, first, length) };
        self.folded(Expr::binary(BinaryOp::Subtract, end, one))
    }

    /// The declared length of an array, or of a parameter that is declared as one, with its text for the host.
    fn declared_length(&self, base: &Expr, ty: &Type, text: &str) -> Option<(Expr, String)> {
        match ty {
            Type::Row { length, .. } => {
                Some(((**length.as_ref()?).clone(), format!("sizeof {text} / sizeof {text}[0]")))
            }
            _ if *ty == base.ty => self.variables.get(&base.as_variable()?)?.first_length.clone(),
            _ => None,
        }
    }

    /// With `whole`, a parameter that is declared as an array stands for all of it.
    fn entry(&mut self, fragment: &Fragment, whole: bool) -> Lowered<Entry> {
        let Written { base: base_range, mut dimensions } = split(fragment)?;
        let written = self.parse_part(fragment, &base_range)?;
        let base = self.unevaluated(|this| this.expr(&written))?;
        if base.ty == unknown() {
            self.check_type(&base.ty, &format!("`{}`", fragment.text), &fragment.place)?;
        }
        if !matches!(base.kind, ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. }) {
            return Err(invalid(&fragment.place, format!("`{}` is no variable", fragment.text)));
        }
        let text = fragment.text[base_range].to_owned();
        if whole
            && dimensions.is_empty()
            && base.ty.is_pointer()
            && self.declared_length(&base, &base.ty, &text).is_some()
        {
            dimensions.push((None, Length::Rest));
        }
        let (mut ty, mut spans, mut section) = (base.ty.clone(), Vec::new(), Some(Vec::new()));
        for dimension in &dimensions {
            let element = format!("({text}){}", "[0]".repeat(spans.len()));
            let (span, bounds) = self.dimension(fragment, dimension, &base, &ty, &element)?;
            ty = ty
                .indexed()
                .cloned()
                .ok_or_else(|| invalid(&fragment.place, format!("`{text}` has fewer dimensions than its subarray")))?;
            spans.push(span);
            section = section.zip(bounds).map(|(earlier, bounds)| [earlier, vec![bounds]].concat());
        }
        let form = if spans.is_empty() { HostForm::of_c(&base.ty) } else { HostForm::Subarray(spans) };
        Ok(Entry { section: section.filter(|_| is_understood(&base)), base, host: HostData { text, form } })
    }

    fn dimension(
        &mut self,
        fragment: &Fragment,
        (start, length): &(Option<Range<usize>>, Length),
        base: &Expr,
        ty: &Type,
        text: &str,
    ) -> Lowered<(HostSpan, Option<Span>)> {
        let number = |value: i32| (Some(Expr::int(value, Type::LONG, &fragment.place)), value.to_string());
        let mut given = |range: &Range<usize>| {
            self.bound(fragment, range).map(|value| (value, fragment.text[range.clone()].to_owned()))
        };
        let (first, start) = start.as_ref().map_or(Ok(number(0)), &mut given)?;
        let (count, length) = match length {
            Length::Given(range) => given(range)?,
            Length::One => number(1),
            Length::Rest => {
                let (whole, whole_text) = self.declared_length(base, ty, text).ok_or_else(|| {
                    let message = format!("`{}` needs a length, because the declaration gives none", fragment.text);
                    Diagnostic::error("subarray-length", &fragment.place, message).help("write it as `[start:length]`")
                })?;
                let rest = |first: Expr| {
                    Expr::binary(BinaryOp::Subtract, cast(whole.clone(), &Type::LONG), cast(first, &Type::LONG))
                };
                if start == "0" {
                    (Some(whole), whole_text)
                } else {
                    (first.clone().map(rest), format!("({whole_text}) - ({start})"))
                }
            }
        };
        let last = first.clone().zip(count).map(|(first, count)| self.last_of(first, count)).filter(is_understood);
        let span = last.map(|last| Span { first: first.map(|first| cast(first, &Type::LONG)), last: Some(last) });
        Ok((HostSpan { start, length, through_pointer: ty.is_pointer() }, span))
    }
}

impl Scope for Lowerer<'_> {
    fn unit(&self) -> &Unit {
        &self.unit
    }

    fn integer(&mut self, text: &Fragment) -> Lowered<Expr> {
        let value = self.bound(text, &(0..text.text.len()))?.map(|value| self.folded(value));
        value.ok_or_else(|| {
            invalid(&text.place, format!("`{}` is no integer expression that is free of calls", text.text))
        })
    }

    fn variables(&mut self, text: &Fragment) -> Lowered<Vec<Variable>> {
        let Entry { base, section, .. } = self.entry(text, true)?;
        self.check_type(&base.ty, &format!("`{}`", text.text), &text.place)?;
        let section =
            section.ok_or_else(|| invalid(&text.place, "the bounds here must be integers that are free of calls"))?;
        Ok(vec![Variable { base, section }])
    }

    fn data_items(&mut self, text: &Fragment, action: DataAction) -> Lowered<Vec<DataItem>> {
        use DataAction::*;
        let moves = matches!(action, Copy | CopyIn | CopyOut | Create | UpdateHost | UpdateDevice);
        let Entry { base, host, section } = self.entry(text, moves)?;
        let symbol = base.access().map(|access| access.symbol);
        // An enumerator has no storage to move.
        if symbol.is_some_and(|symbol| self.has(symbol, |info| info.is_enumerator)) {
            return Ok(Vec::new());
        }
        let variable = section.map(|section| Variable { base, section });
        Ok(vec![DataItem {
            action,
            zero: false,
            always: false,
            place: text.place.clone(),
            text: text.text.clone(),
            host,
            symbol,
            variable,
        }])
    }
}
