//! Initialisers and compound literals, with designators and elided braces.

use super::super::syntax::{self as ast, Designator, Initializer};
use super::super::types::row;
use super::super::{Lowered, Lowerer, invalid, unsupported};
use super::conversions::{cast, decayed};
use super::element;
use crate::ir::{Aliasing, Expr, ExprKind, Place, Stmt, StmtKind, Storage, SymbolId, Type};
use std::collections::BTreeMap;

/// What an initialiser gives to an object. Parts that it leaves out are zero.
enum Filling {
    Value(Expr),
    Parts(BTreeMap<usize, Filling>),
}

/// The way to a part of an object: at each level, the type there and the position in it.
type Cursor = Vec<(Type, usize)>;

/// Longer runs of zeros before a designated element are not spelled out.
const LONGEST_GAP: usize = 4096;

fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Row { .. } | Type::Record(_))
}

fn is_string_for(ty: &Type, value: &Expr) -> bool {
    let holds_bytes = matches!(ty.indexed(), Some(Type::Char | Type::Int(1) | Type::Unsigned(1)));
    ty.is_array() && holds_bytes && matches!(value.kind, ExprKind::Text(_))
}

pub fn zero(ty: &Type, place: &Place) -> Expr {
    match is_aggregate(ty) {
        true => Expr::new(ExprKind::Aggregate(Vec::new()), ty.clone(), place),
        false => cast(Expr::int(0, Type::INT, place), ty),
    }
}

impl Lowerer<'_> {
    /// Gives `[]` the length that the initialiser implies.
    pub(in crate::front::c) fn completed_type(&mut self, ty: Type, initializer: &Initializer) -> Type {
        let Type::Row { element, length: None } = &ty else { return ty };
        let place = self.place(initializer.range());
        if let Ok(Filling::Parts(parts)) = self.unevaluated(|this| this.filling(&ty, initializer)) {
            return row((**element).clone(), parts.last_key_value().map_or(0, |(last, _)| last + 1), &place);
        }
        Type::Row { element: element.clone(), length: Some(Box::new(Expr::new(ExprKind::Absent, Type::LONG, &place))) }
    }

    pub(in crate::front::c) fn initialize(&mut self, target: Expr, initializer: &Initializer) -> Lowered<()> {
        self.full(|this| {
            let filling = this.filling(&target.ty, initializer)?;
            let mut rest = Vec::new();
            let value = this.spelled_out(&target, filling, &mut rest)?;
            this.assign(target, value);
            rest.into_iter().for_each(|(part, value)| this.assign(part, value));
            Ok(())
        })
    }

    /// Turns a variable that never changes into a named constant.
    pub(in crate::front::c) fn make_constant(&mut self, symbol: SymbolId, initializer: &Initializer) -> Lowered<()> {
        let target = self.unit.variable(symbol, &self.place(initializer.range()));
        let (list, ()) = self.collect(|this| this.initialize(target.clone(), initializer))?;
        let varies = |part: &Expr| match part.kind {
            ExprKind::Variable(symbol) => self.unit.symbols[symbol].constant().is_none(),
            ExprKind::Absent | ExprKind::Address(_) | ExprKind::Call { .. } => true,
            _ => false,
        };
        match &list[..] {
            [Stmt { kind: StmtKind::Assign { value, .. }, .. }] if !value.any(&varies) => {
                self.unit.symbols[symbol].storage = Storage::Constant(Box::new(value.clone()));
                Ok(())
            }
            _ => Err(unsupported(&target.place, "a `static` variable with this initialiser")),
        }
    }

    pub(super) fn compound_literal(
        &mut self,
        name: &ast::Declaration,
        initializer: &Initializer,
        place: &Place,
    ) -> Lowered<Expr> {
        let ty = self.device_type_name(name, place)?;
        let ty = self.completed_type(ty, initializer);
        let literal = self.empty_temporary("literal", ty, place);
        if let Some(symbol) = literal.as_variable().filter(|_| !literal.ty.is_pointer()) {
            self.unit.symbols[symbol].aliasing = Aliasing::Target;
            self.info(symbol).is_private = false;
        }
        self.initialize(literal.clone(), initializer)?;
        Ok(literal)
    }

    fn filling(&mut self, ty: &Type, initializer: &Initializer) -> Lowered<Filling> {
        let entries = match initializer {
            Initializer::Value(value) => return self.expr(value).and_then(|value| self.whole(ty, value)),
            Initializer::List(entries, _) => entries,
        };
        let is_text =
            |entry: &Initializer| matches!(entry, Initializer::Value(ast::Expr { kind: ast::ExprKind::Text(_), .. }));
        match &entries[..] {
            [(_, only)] if !is_aggregate(ty) => self.filling(ty, only),
            [(_, only)] if is_text(only) && ty.indexed().is_some_and(Type::is_integer) => self.filling(ty, only),
            _ => self.listed(ty, entries),
        }
    }

    fn whole(&self, ty: &Type, value: Expr) -> Lowered<Filling> {
        let (ExprKind::Text(bytes), Some(element), true) = (&value.kind, ty.indexed(), is_string_for(ty, &value))
        else {
            return self.converted(decayed(value), ty).map(Filling::Value);
        };
        let character = |byte: &u8| Filling::Value(cast(Expr::int(*byte, Type::INT, &value.place), element));
        let fitting = (0..).take_while(|&position| self.part_type(ty, position).is_some());
        Ok(Filling::Parts(fitting.zip(bytes.iter().chain(&[0]).map(character)).collect()))
    }

    fn listed(&mut self, ty: &Type, entries: &[(Vec<Designator>, Initializer)]) -> Lowered<Filling> {
        let mut parts = BTreeMap::new();
        let mut cursor = vec![(ty.clone(), self.named_from(ty, 0))];
        for (designators, entry) in entries {
            let place = self.place(entry.range());
            if !designators.is_empty() {
                cursor = self.designated(ty, designators, &place)?;
            }
            let mut part = self.type_at(&cursor, &place)?;
            let filling = match entry {
                Initializer::List(..) => self.filling(&part, entry)?,
                Initializer::Value(value) => {
                    let value = self.sequenced(|this| this.expr(value))?;
                    while is_aggregate(&part) && !is_string_for(&part, &value) && (part != value.ty || part.is_array())
                    {
                        cursor.push((part.clone(), self.named_from(&part, 0)));
                        part = self.type_at(&cursor, &place)?;
                    }
                    self.whole(&part, value)?
                }
            };
            self.put(&mut parts, &cursor, filling)
                .ok_or_else(|| unsupported(&place, "initialising part of a value again"))?;
            self.advance(&mut cursor);
        }
        Ok(Filling::Parts(parts))
    }

    fn is_union(&self, ty: &Type) -> bool {
        matches!(ty, Type::Record(record) if self.unit.records[*record].is_union)
    }

    fn part_type(&self, ty: &Type, position: usize) -> Option<Type> {
        match ty {
            Type::Record(record) => Some(self.unit.records[*record].fields.get(position)?.ty.clone()),
            Type::Row { element, length } => {
                let length = length.as_ref().and_then(|length| self.evaluate(length));
                length.is_none_or(|length| (position as i128) < length).then(|| (**element).clone())
            }
            _ => None,
        }
    }

    fn type_at(&self, cursor: &Cursor, place: &Place) -> Lowered<Type> {
        let part = cursor.last().and_then(|(ty, position)| self.part_type(ty, *position));
        part.ok_or_else(|| invalid(place, "the initialiser has more values than the object"))
    }

    /// Skips bit-fields that have no name.
    fn named_from(&self, ty: &Type, position: usize) -> usize {
        let Type::Record(record) = ty else { return position };
        position
            + self.unit.records[*record].fields.iter().skip(position).take_while(|field| field.name.is_empty()).count()
    }

    fn advance(&self, cursor: &mut Cursor) {
        while let Some((ty, position)) = cursor.pop() {
            let next = self.named_from(&ty, position + 1);
            if !self.is_union(&ty) && self.part_type(&ty, next).is_some() {
                return cursor.push((ty, next));
            }
        }
    }

    fn designated(&mut self, ty: &Type, designators: &[Designator], place: &Place) -> Lowered<Cursor> {
        let (mut cursor, mut ty) = (Vec::new(), ty.clone());
        for designator in designators {
            let path = match designator {
                Designator::Member(name) => self.member_path(&ty, name),
                Designator::Index(written) => {
                    let position = self.constant(written).and_then(|position| usize::try_from(position).ok());
                    position.and_then(|position| Some(vec![(position, self.part_type(&ty, position)?)]))
                }
                Designator::Span => return Err(unsupported(place, "a range of designators")),
            };
            for (position, inner) in path.ok_or_else(|| invalid(place, "the designator names no part of the object"))? {
                cursor.push((std::mem::replace(&mut ty, inner), position));
            }
        }
        Ok(cursor)
    }

    fn put(&self, parts: &mut BTreeMap<usize, Filling>, cursor: &[(Type, usize)], filling: Filling) -> Option<()> {
        let ((ty, position), rest) = cursor.split_first()?;
        if self.is_union(ty) {
            parts.retain(|other, _| other == position);
        }
        if rest.is_empty() {
            parts.insert(*position, filling);
            return Some(());
        }
        match parts.entry(*position).or_insert_with(|| Filling::Parts(BTreeMap::new())) {
            Filling::Parts(inner) => self.put(inner, rest, filling),
            Filling::Value(_) => None,
        }
    }

    /// The value for `target`. Parts that an aggregate cannot give are added to `rest`, to be assigned after it.
    fn spelled_out(&mut self, target: &Expr, filling: Filling, rest: &mut Vec<(Expr, Expr)>) -> Lowered<Expr> {
        let (ty, place) = (&target.ty, &target.place);
        let parts = match filling {
            Filling::Value(value) => return Ok(value),
            Filling::Parts(parts) if parts.is_empty() => return Ok(zero(ty, place)),
            Filling::Parts(parts) => parts,
        };
        let mut values = Vec::new();
        for (position, filling) in parts {
            let part = self.part(target, position)?;
            let at = rest.len();
            let value = self.spelled_out(&part, filling, rest)?;
            let gap = values.len()..position;
            let reachable = gap.len() <= LONGEST_GAP
                && (position == 0 || !self.is_union(ty))
                && gap.clone().all(|skipped| self.named_from(ty, skipped) == skipped);
            if reachable {
                values.extend(gap.filter_map(|skipped| self.part_type(ty, skipped)).map(|ty| zero(&ty, place)));
                values.push(value);
            } else {
                rest.insert(at, (part, value));
            }
        }
        // Compilers warn about a struct whose last members are left out.
        if let (Type::Record(record), false) = (ty, self.is_union(ty)) {
            let missing = self.unit.records[*record].fields[values.len()..].iter();
            values.extend(missing.take_while(|field| !field.name.is_empty()).map(|field| zero(&field.ty, place)));
        }
        Ok(Expr::new(ExprKind::Aggregate(values), ty.clone(), place))
    }

    fn part(&self, whole: &Expr, position: usize) -> Lowered<Expr> {
        match &whole.ty {
            Type::Record(record) => {
                let ty = self.unit.records[*record].fields[position].ty.clone();
                Ok(Expr::new(ExprKind::Member { base: Box::new(whole.clone()), field: position }, ty, &whole.place))
            }
            _ => element(whole.clone(), Expr::int(position as i128, Type::LONG, &whole.place)),
        }
    }
}
