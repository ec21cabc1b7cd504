//! Recognises the forms of `atomic` in lowered statements, where side effects are statements of their own.

use super::{AtomicForm, Directive};
use crate::ir::{
    self, Atomic, Capture, Diagnostic, Expr, ExprKind, Language, Stmt, StmtKind, Storage, SymbolId, Type, Unit,
};

/// Makes one indivisible statement of all that the statements under `atomic` were lowered to.
pub fn atomic(directive: &Directive, lowered: Vec<Stmt>, unit: &Unit) -> Result<Vec<Stmt>, Diagnostic> {
    let form = directive.clauses.atomic;
    let mut statements = Vec::new();
    flatten(lowered, &mut statements);
    let place = statements
        .iter()
        .rfind(|stmt| Store::of(0, stmt, unit).is_some())
        .map_or(&directive.place, |stmt| &stmt.place)
        .clone();
    let mut end = statements.len();
    loop {
        let (main, after) = statements.split_at(end);
        let is_apart = |atomic: &Atomic| !after.iter().any(|stmt| uses(stmt, &atomic.target));
        if let Some((mut all, atomic)) =
            (Statements { all: main, unit }).recognise(form).filter(|(_, atomic)| is_apart(atomic))
        {
            all.push(Stmt::new(StmtKind::Atomic(Box::new(atomic)), &place));
            all.extend_from_slice(after);
            return Ok(all);
        }
        // The `k++` of `x += k++` comes last.
        let Some((last, rest)) = main.split_last() else { break };
        if !Store::of(0, last, unit).is_some_and(|store| rest.iter().any(|stmt| uses(stmt, store.target))) {
            break;
        }
        end -= 1;
    }
    let (name, wanted) = expected(form, directive.language);
    let error =
        Diagnostic::error("atomic-form", &place, format!("this is not a statement that `atomic {name}` can take"));
    Err(error.help(format!("it takes {wanted}, where `x` is one scalar, written the same way each time")))
}

fn expected(form: AtomicForm, language: Language) -> (&'static str, &'static str) {
    match (form, language) {
        (AtomicForm::Read, _) => ("read", "`v = x`"),
        (AtomicForm::Write, _) => ("write", "`x = expr`"),
        (AtomicForm::Update, Language::C) => ("update", "`x++`, `x op= expr`, `x = x op expr` or `x = expr op x`"),
        (AtomicForm::Update, _) => ("update", "`x = x op expr`, `x = expr op x` or `x = max(x, expr)`"),
        (AtomicForm::Capture, _) => ("capture", "an update or a write of `x`, with `v = x` before or after it"),
    }
}

fn flatten(lowered: Vec<Stmt>, all: &mut Vec<Stmt>) {
    for stmt in lowered {
        match stmt.kind {
            StmtKind::Block(inner) => flatten(inner, all),
            _ => all.push(stmt),
        }
    }
}

/// An assignment to something of the user's.
struct Store<'a> {
    at: usize,
    target: &'a Expr,
    value: &'a Expr,
}

impl<'a> Store<'a> {
    fn of(at: usize, stmt: &'a Stmt, unit: &Unit) -> Option<Store<'a>> {
        let StmtKind::Assign { target, value } = &stmt.kind else { return None };
        temporary(target, unit).is_none().then_some(Store { at, target, value })
    }
}

fn temporary(expr: &Expr, unit: &Unit) -> Option<SymbolId> {
    expr.as_variable().filter(|symbol| matches!(unit.symbols[*symbol].storage, Storage::Temporary))
}

fn holds(expr: &Expr, part: &Expr) -> bool {
    expr.any(&|inner| inner == part)
}

fn uses(stmt: &Stmt, part: &Expr) -> bool {
    stmt.parts().0.iter().any(|expr| holds(expr, part))
}

/// Replaces all copies of `part`, and nothing inside their replacements.
fn replace(expr: &mut Expr, part: &Expr, with: &Expr) {
    if expr == part {
        *expr = with.clone();
    } else {
        expr.operands_mut().into_iter().for_each(|operand| replace(operand, part, with));
    }
}

/// Strips the conversion of an assignment, and those on the way that lose nothing.
fn assigned(value: &Expr) -> &Expr {
    let ExprKind::Convert(operand) = &value.kind else { return value };
    match (&operand.ty, &operand.unconverted().ty) {
        (Type::Bool, Type::Logical(_))
        | (Type::Int(4), Type::Int(1 | 2) | Type::Unsigned(1 | 2) | Type::Char | Type::Bool) => operand.unconverted(),
        _ => operand,
    }
}

struct Statements<'a> {
    all: &'a [Stmt],
    unit: &'a Unit,
}

impl Statements<'_> {
    /// The statements that come first, and the indivisible step.
    fn recognise(&self, form: AtomicForm) -> Option<(Vec<Stmt>, Atomic)> {
        let stores: Vec<_> =
            self.all.iter().enumerate().filter_map(|(at, stmt)| Store::of(at, stmt, self.unit)).collect();
        match (form, &stores[..]) {
            (AtomicForm::Read, [.., last]) => self.read(last),
            (AtomicForm::Write | AtomicForm::Update, [.., last]) => self.update(last, None, form == AtomicForm::Write),
            (AtomicForm::Capture, [.., first, last]) => {
                self.update(last, Some(first), true).or_else(|| self.update(first, Some(last), true))
            }
            _ => None,
        }
    }

    fn read(&self, store: &Store) -> Option<(Vec<Stmt>, Atomic)> {
        let target = assigned(store.value);
        let is_variable =
            matches!(target.kind, ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. });
        let before = self.others(&[store], &[])?;
        let capture = Some(Capture { into: store.target.clone(), after_update: false });
        (is_variable && target.ty.is_scalar())
            .then(|| (before, Atomic { target: target.clone(), value: None, capture }))
    }

    fn update(&self, store: &Store, capture: Option<&Store>, may_overwrite: bool) -> Option<(Vec<Stmt>, Atomic)> {
        let target = store.target;
        let mut value = store.value.clone();
        let mut captured = capture.map(|capture| (capture.value.clone(), capture.at > store.at));
        // A temporary that holds the old or the new value is part of the indivisible step.
        let mut absorbed: Vec<(usize, &Expr, Expr)> = Vec::new();
        for (at, stmt) in self.all.iter().enumerate() {
            let StmtKind::Assign { target: name, value: held } = &stmt.kind else { continue };
            let mut held = held.clone();
            absorbed.iter().for_each(|(_, name, with)| replace(&mut held, name, with));
            if temporary(name, self.unit).is_some()
                && holds(&held, target)
                && !holds(target, name)
                && !held.ty.is_pointer()
            {
                absorbed.push((at, name, held));
            }
        }
        for (at, name, held) in &absorbed {
            replace(&mut value, name, held);
            if let Some((copy, after_update)) = captured.as_mut().filter(|(copy, _)| holds(copy, name)) {
                let is_new_value = *name == store.value;
                *after_update = is_new_value || *at > store.at;
                replace(copy, name, if is_new_value { target } else { held });
            }
        }
        let capture_part = match capture.zip(captured) {
            Some((into, (copy, after_update))) if assigned(&copy) == target && !holds(into.target, target) => {
                if into.at < store.at {
                    replace(&mut value, into.target, &copy);
                }
                // The capture is stored last, so it must not choose the target.
                (into.at > store.at || !holds(target, into.target)).then_some(())?;
                Some(Capture { into: into.target.clone(), after_update })
            }
            Some(_) => return None,
            None => None,
        };
        let core: Vec<_> = capture.into_iter().chain([store]).collect();
        let before = self.others(&core, &absorbed.iter().map(|(at, ..)| *at).collect::<Vec<_>>())?;
        let mut is_touched = false;
        ir::walk_exprs(&before, &mut |expr| {
            is_touched |= absorbed.iter().any(|(_, name, _)| expr == *name);
        });
        let reads_target = |stmt: &Stmt| stmt.parts().0.iter().any(|expr| !expr.ty.is_pointer() && holds(expr, target));
        let is_sound = !is_touched && !ir::any_stmt(&before, &reads_target) && target.ty.is_scalar();
        (is_sound && (may_overwrite || holds(&value, target)))
            .then(|| (before, Atomic { target: target.clone(), value: Some(value), capture: capture_part }))
    }

    /// The statements that work out operands, which run first. `None` if there is more than that.
    fn others(&self, core: &[&Store], absorbed: &[usize]) -> Option<Vec<Stmt>> {
        let first = core.iter().map(|store| store.at).min()?;
        let mut before = Vec::new();
        for (at, stmt) in self.all.iter().enumerate() {
            if absorbed.contains(&at) || core.iter().any(|store| store.at == at) {
                continue;
            }
            // The `k++` of `x[k++] += 1` is a side effect of an operand; a second update is not.
            if let Some(store) = Store::of(at, stmt, self.unit) {
                let mut rest = self.all.iter().filter(|other| !std::ptr::eq(*other, stmt));
                rest.find(|other| uses(other, store.target))?;
            }
            let is_late = at > first && core.iter().any(|store| store.at < at && uses(stmt, store.target));
            if is_late || matches!(stmt.kind, StmtKind::Atomic(_)) {
                return None;
            }
            before.push(stmt.clone());
        }
        Some(before)
    }
}
