//! Prints expressions, with no more brackets and casts than C++ or a reader needs.

use super::layout::string_literal;
use super::printer::{Form, Printer};
use super::subscripts::takes_address;
use super::types::{field_names, flat_element};
use crate::ir::*;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Select,
    Or,
    And,
    Bits,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

pub fn operator(op: BinaryOp) -> (&'static str, Binding) {
    match op {
        BinaryOp::Add => ("+", Binding::Sum),
        BinaryOp::Subtract => ("-", Binding::Sum),
        BinaryOp::Multiply => ("*", Binding::Product),
        BinaryOp::Divide => ("/", Binding::Product),
        BinaryOp::Remainder => ("%", Binding::Product),
        BinaryOp::Power => ("power", Binding::Postfix),
        BinaryOp::Max => ("max", Binding::Postfix),
        BinaryOp::Min => ("min", Binding::Postfix),
        BinaryOp::BitAnd => ("&", Binding::Bits),
        BinaryOp::BitOr => ("|", Binding::Bits),
        BinaryOp::BitXor => ("^", Binding::Bits),
        BinaryOp::ShiftLeft => ("<<", Binding::Shift),
        BinaryOp::ShiftRight => (">>", Binding::Shift),
        BinaryOp::And => ("&&", Binding::And),
        BinaryOp::Or => ("||", Binding::Or),
        BinaryOp::Equal => ("==", Binding::Comparison),
        BinaryOp::NotEqual => ("!=", Binding::Comparison),
        BinaryOp::Less => ("<", Binding::Comparison),
        BinaryOp::LessEqual => ("<=", Binding::Comparison),
        BinaryOp::Greater => (">", Binding::Comparison),
        BinaryOp::GreaterEqual => (">=", Binding::Comparison),
    }
}

/// What C++ converts by itself to the expression's type, without loss or warning, beside a value of that type.
pub fn widened(expr: &Expr) -> Option<Expr> {
    let narrow = match &expr.kind {
        ExprKind::Convert(narrow) => (**narrow).clone(),
        ExprKind::Int(value) if expr.ty == Type::LONG && i32::try_from(*value).is_ok() => {
            Expr::int(*value, Type::INT, &expr.place)
        }
        _ => return None,
    };
    let widens = match (&narrow.ty, &expr.ty) {
        (Type::Int(from), Type::Int(to)) | (Type::Real(from), Type::Real(to)) => from < to,
        (Type::Int(_), Type::Real(_)) => !matches!(narrow.kind, ExprKind::Int(_)),
        _ => false,
    };
    widens.then_some(narrow)
}

impl Printer<'_, '_> {
    pub fn expr(&mut self, expr: &Expr) -> String {
        self.print(expr).0
    }

    /// Where any integer type will do.
    pub fn integer(&mut self, expr: &Expr) -> String {
        self.expr(&widened(expr).unwrap_or_else(|| expr.clone()))
    }

    pub fn condition(&mut self, expr: &Expr) -> String {
        self.truth(expr, Binding::Select)
    }

    fn truth(&mut self, expr: &Expr, least: Binding) -> String {
        match &expr.kind {
            ExprKind::Convert(value) if matches!(value.ty, Type::Logical(_) | Type::Bool) => self.truth(value, least),
            _ => self.operand(expr, least),
        }
    }

    pub fn operand(&mut self, expr: &Expr, least: Binding) -> String {
        let (text, binding) = self.print(expr);
        if binding < least { format!("({text})") } else { text }
    }

    pub fn list(&mut self, exprs: &[Expr], print: fn(&mut Self, &Expr) -> String) -> String {
        exprs.iter().map(|expr| print(self, expr)).collect::<Vec<_>>().join(", ")
    }

    fn print(&mut self, expr: &Expr) -> (String, Binding) {
        if let Some((_, name)) = self.evaluated.iter().find(|(known, _)| known == expr) {
            return (name.clone(), Binding::Postfix);
        }
        if self.checks_subscripts && takes_address(expr) {
            self.checks_subscripts = false;
            let printed = self.print(expr);
            self.checks_subscripts = true;
            return printed;
        }
        let text = match &expr.kind {
            ExprKind::Int(value) => return self.literal(*value, &expr.ty),
            ExprKind::Real(digits) => real_literal(digits, &expr.ty),
            ExprKind::Text(bytes) => match expr.ty {
                Type::Text(_) => format!("{}({})", self.type_name(&expr.ty).to_lowercase(), string_literal(bytes)),
                _ => format!("const_cast<char*>({})", string_literal(bytes)),
            },
            ExprKind::Variable(symbol) => match self.variable(*symbol) {
                (name, Form::Moving) => format!("{name}.get()"),
                (name, Form::Optional) => return (format!("*{name}"), Binding::Prefix),
                (name, _) => name,
            },
            ExprKind::Index { base, subscripts } if self.is_checked(base) => self.checked(expr, base, subscripts),
            ExprKind::Index { base, subscripts } => {
                let (array, subscripts) = (self.operand(base, Binding::Postfix), self.list(subscripts, Self::integer));
                if base.ty.as_array().is_some() {
                    format!("{array}({subscripts})")
                } else {
                    format!("{array}[{subscripts}]")
                }
            }
            ExprKind::Member { .. } if self.is_indirect(expr) => {
                return (format!("*{}", self.member(expr)), Binding::Prefix);
            }
            ExprKind::Member { .. } => self.member(expr),
            ExprKind::Section { base, subscripts } => {
                let array = self.view(base);
                let subscripts: Vec<String> = subscripts.iter().map(|subscript| self.subscript(subscript)).collect();
                format!("{array}.section({})", subscripts.join(", "))
            }
            ExprKind::Address(operand) => {
                return (format!("&{}", self.operand(operand, Binding::Prefix)), Binding::Prefix);
            }
            ExprKind::Unary(op, operand) => return self.unary(*op, operand, &expr.ty),
            ExprKind::Binary(op, left, right) => {
                let printed = self.binary(*op, left, right);
                return self.narrowed(printed, &expr.ty);
            }
            ExprKind::Select { condition, then, otherwise } => {
                let condition = self.truth(condition, Binding::Or);
                let (then, otherwise) = (self.operand(then, Binding::Or), self.expr(otherwise));
                return (format!("{condition} ? {then} : {otherwise}"), Binding::Select);
            }
            ExprKind::Convert(operand) => return self.convert(operand, &expr.ty),
            ExprKind::Intrinsic { name, arguments } => self.intrinsic(name, arguments, &expr.ty),
            ExprKind::Call { routine, arguments } => self.call(*routine, arguments),
            ExprKind::Absent => "{}".to_owned(),
            ExprKind::Bound { which, array, dimension } => {
                let bound = format!("{}.{}({dimension})", self.view(array), format!("{which:?}").to_lowercase());
                if expr.ty == Type::LONG { bound } else { self.cast(&expr.ty, &bound) }
            }
            ExprKind::Exists(operand) => match operand.as_variable().map(|symbol| self.variable(symbol)) {
                Some((name, Form::Optional)) => return (format!("{name} != nullptr"), Binding::Comparison),
                _ if self.is_indirect(operand) => format!("{}.exists()", self.member(operand)),
                _ if operand.ty.is_array() => format!("{}.exists()", self.view(operand)),
                _ => "true".to_owned(),
            },
            ExprKind::Aggregate(_) => format!("{}{}", self.type_name(&expr.ty), self.initialiser(expr)),
        };
        (text, Binding::Postfix)
    }

    fn literal(&mut self, value: i128, ty: &Type) -> (String, Binding) {
        let text = match ty {
            Type::Bool => (value != 0).to_string(),
            Type::Pointer(_) if value == 0 => format!("static_cast<{}>(nullptr)", self.type_name(ty)),
            Type::Int(bytes @ (4 | 8)) if value == -(1 << (8 * bytes - 1)) => {
                return (format!("{} - 1", self.literal(value + 1, ty).0), Binding::Sum);
            }
            Type::Int(4) | Type::Logical(4) => value.to_string(),
            Type::Int(8) => format!("{value}L"),
            Type::Unsigned(4) => format!("{value}u"),
            Type::Unsigned(8) => format!("{value}ul"),
            Type::Real(_) => real_literal(&value.to_string(), ty),
            _ => self.cast(ty, &value.to_string()),
        };
        let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Postfix };
        (text, binding)
    }

    /// Braces for an aggregate, which leave out its type.
    pub fn initialiser(&mut self, value: &Expr) -> String {
        let ExprKind::Aggregate(parts) = &value.kind else { return self.expr(value) };
        let fields = match value.ty {
            Type::Record(record) if !self.unit.records[record].is_union && !parts.is_empty() => {
                &self.unit.records[record].fields[..]
            }
            _ => &[],
        };
        // C++ compilers warn about members that are left out.
        let missing =
            fields.iter().filter(|field| field.bits.is_none() || !field.name.is_empty()).skip(parts.len()).count();
        let parts = self.list(parts, Self::initialiser) + &", {}".repeat(missing);
        if value.ty.as_array().is_some() { format!("{{{{{parts}}}}}") } else { format!("{{{parts}}}") }
    }

    fn field(&self, expr: &Expr) -> Option<&Field> {
        let ExprKind::Member { base, field } = &expr.kind else { return None };
        let Type::Record(record) = base.ty.element() else { return None };
        self.unit.records[*record].fields.get(*field)
    }

    fn is_indirect(&self, expr: &Expr) -> bool {
        self.field(expr).is_some_and(|field| field.indirect)
    }

    fn member(&mut self, expr: &Expr) -> String {
        let ExprKind::Member { base, field } = &expr.kind else { return String::new() };
        let Type::Record(record) = base.ty.element() else { return String::new() };
        let (owner, name) =
            (self.type_name(base.ty.element()), field_names(&self.unit.records[*record]).swap_remove(*field));
        match &base.kind {
            _ if base.ty.is_array() => format!("{}.member(&{owner}::{name})", self.view(base)),
            ExprKind::Index { base: pointer, subscripts }
                if pointer.ty.is_pointer() && subscripts[0].kind == ExprKind::Int(0) =>
            {
                format!("{}->{name}", self.operand(pointer, Binding::Postfix))
            }
            _ => format!("{}.{name}", self.operand(base, Binding::Postfix)),
        }
    }

    /// A Fortran array as something that has bounds and sections.
    pub fn view(&mut self, array: &Expr) -> String {
        let is_fixed = match &array.kind {
            ExprKind::Variable(symbol) => self.variable(*symbol).1 == Form::Fixed,
            ExprKind::Aggregate(_) => true,
            _ => self.field(array).and_then(|field| field.ty.as_array()).is_some_and(|a| a.layout == Layout::Explicit),
        };
        self.operand(array, Binding::Postfix) + if is_fixed { ".view()" } else { "" }
    }

    fn subscript(&mut self, subscript: &Subscript) -> String {
        match subscript {
            Subscript::At(at) => self.integer(at),
            Subscript::Range { first, last, step } => {
                let step = if step.constant(self.unit) == Some(1) {
                    String::new()
                } else {
                    format!(", {}", self.integer(step))
                };
                format!("range({}, {}{step})", self.integer(first), self.integer(last))
            }
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr, ty: &Type) -> (String, Binding) {
        let text = match op {
            UnaryOp::Not => format!("!{}", self.truth(operand, Binding::Prefix)),
            UnaryOp::Negate => format!("-{}", self.operand(operand, Binding::Postfix)),
            UnaryOp::BitNot => format!("~{}", self.operand(operand, Binding::Prefix)),
        };
        self.narrowed((text, Binding::Prefix), ty)
    }

    /// C++ computes with `int` where Fortran has a smaller kind.
    fn narrowed(&mut self, printed: (String, Binding), ty: &Type) -> (String, Binding) {
        if matches!(ty, Type::Int(1 | 2) | Type::Unsigned(1 | 2)) {
            (self.cast(ty, &printed.0), Binding::Postfix)
        } else {
            printed
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> (String, Binding) {
        let (symbol, binding) = operator(op);
        // Brackets stand wherever compilers warn about their absence.
        let (least_left, least_right) = match binding {
            Binding::Postfix => return (format!("{symbol}({}, {})", self.expr(left), self.expr(right)), binding),
            Binding::And | Binding::Or => {
                let continues = matches!(left.kind, ExprKind::Binary(inner, ..) if inner == op);
                let left = self.truth(left, if continues { binding } else { Binding::Comparison });
                return (format!("{left} {symbol} {}", self.truth(right, Binding::Comparison)), binding);
            }
            Binding::Bits | Binding::Shift => (Binding::Prefix, Binding::Prefix),
            Binding::Comparison if left.ty == Type::Bool => (Binding::Postfix, Binding::Postfix),
            Binding::Comparison => (Binding::Shift, Binding::Shift),
            Binding::Sum => (Binding::Sum, Binding::Product),
            _ => (Binding::Product, Binding::Prefix),
        };
        let is_arithmetic = binding != Binding::Shift && (left.ty == right.ty || left.ty.is_pointer());
        let narrow_right = widened(right).filter(|_| is_arithmetic);
        let narrow_left = widened(left).filter(|_| is_arithmetic && narrow_right.is_none());
        let left = self.operand(narrow_left.as_ref().unwrap_or(left), least_left);
        let right = self.operand(narrow_right.as_ref().unwrap_or(right), least_right);
        (format!("{left} {symbol} {right}"), binding)
    }

    pub fn cast(&mut self, ty: &Type, value: &str) -> String {
        let name = self.type_name(ty);
        // g++ first tries `float(int(a[n]))` as a function type, and can crash on its variable-length parameter.
        let looks_like_parameter = value.split_once('(').is_some_and(|(inner, rest)| {
            ["bool", "char", "short", "int", "unsigned", "long", "float", "double"].contains(&inner)
                && rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_').starts_with('[')
        });
        if name.contains(' ') || looks_like_parameter {
            format!("static_cast<{name}>({value})")
        } else {
            format!("{name}({value})")
        }
    }

    fn convert(&mut self, operand: &Expr, to: &Type) -> (String, Binding) {
        let text = match (&operand.ty, to) {
            (_, Type::Void) => format!("static_cast<void>({})", self.expr(operand)),
            (Type::Complex(_), Type::Bool) => {
                let zero = self.cast(&operand.ty, "0");
                return (format!("{} != {zero}", self.operand(operand, Binding::Shift)), Binding::Comparison);
            }
            (Type::Bool, Type::Logical(4)) if matches!(operand.kind, ExprKind::Int(_)) => {
                return self.print(&Expr { ty: to.clone(), ..operand.clone() });
            }
            (from, Type::Bool) => {
                let zero = if from.indexed().is_some() { "nullptr" } else { "0" };
                return (format!("{} != {zero}", self.operand(operand, Binding::Shift)), Binding::Comparison);
            }
            (Type::Complex(_), Type::Complex(_)) => {
                let value = self.expr(operand);
                self.cast(to, &value)
            }
            (Type::Complex(bytes), _) => {
                let real = format!("{}.re", self.operand(operand, Binding::Postfix));
                if *to == Type::Real(*bytes) { real } else { self.cast(to, &real) }
            }
            (_, Type::Complex(bytes)) => {
                let real = self.expr(&operand.clone().convert(&Type::Real(*bytes)));
                self.cast(to, &real)
            }
            (_, Type::Pointer(_)) => return self.convert_pointer(operand, to),
            (from, _) if from.indexed().is_some() => {
                let address = format!("reinterpret_cast<unsigned long>({})", self.flat_pointer(operand));
                if *to == Type::Unsigned(8) { address } else { self.cast(to, &address) }
            }
            _ => match operand.kind {
                ExprKind::Int(value) if (0..1 << 24).contains(&value) && !matches!(to, Type::Text(_)) => {
                    return self.literal(value, to);
                }
                _ => {
                    let value = self.expr(operand);
                    self.cast(to, &value)
                }
            },
        };
        (text, Binding::Postfix)
    }

    fn convert_pointer(&mut self, operand: &Expr, to: &Type) -> (String, Binding) {
        let is_constant = operand.access().is_some_and(|access| self.unit.symbols[access.symbol].constant().is_some());
        let text = if operand.ty.indexed() == to.indexed() && !is_constant {
            return self.print(operand);
        } else if operand.constant(self.unit) == Some(0) {
            return self.literal(0, to);
        } else if to.has_variable_rows(self.unit) {
            let (element, pointer) = (self.type_name(flat_element(to)), self.flat_pointer(operand));
            format!("{}(({element}*){pointer}, {})", self.type_name(to), self.extents(to))
        } else {
            let wide = if operand.ty.is_integer() { &operand.clone().convert(&Type::LONG) } else { operand };
            return (format!("({}){}", self.type_name(to), self.flat_pointer(wide)), Binding::Prefix);
        };
        (text, Binding::Postfix)
    }

    /// A C array or pointer as a C++ pointer, even if its rows vary in length.
    pub fn flat_pointer(&mut self, expr: &Expr) -> String {
        self.operand(expr, Binding::Postfix) + if expr.ty.has_variable_rows(self.unit) { ".data()" } else { "" }
    }

    fn intrinsic(&mut self, name: &str, arguments: &[Expr], ty: &Type) -> String {
        match name {
            "many" => name.to_owned(),
            "note_overlap" => "region.note_overlap()".to_owned(),
            "disjoint" | "elements_behind" => {
                let arrays: Vec<String> =
                    arguments.iter().filter_map(Expr::as_variable).map(|array| self.data_of(array)).collect();
                format!("region.{name}({})", arrays.join(", "))
            }
            _ if name.ends_with("::identity") => format!("{name}<{}>()", self.type_name(ty)),
            "prefetch" | "prefetch_next" => {
                self.file.headers.insert("prefetch.h");
                format!("{name}({})", self.list(arguments, Self::expr))
            }
            "trips" | "tiles_pay" | "lines_pay" | "looks_ahead" | "below" | "above" | "final_index" | "last_index" => {
                format!("{name}({})", self.list(arguments, Self::integer))
            }
            _ => {
                let is_complex =
                    arguments.iter().map(|argument| &argument.ty).chain([ty]).any(|ty| matches!(ty, Type::Complex(_)));
                if self.file.plan.calls_library(name) {
                    self.file.headers.insert(match (self.unit.language, is_complex) {
                        (Language::Fortran, false) => "fortran_intrinsics.h",
                        (Language::Fortran, true) => "fortran_complex.h",
                        (Language::C, false) => "c_math.h",
                        (Language::C, true) => "c_complex.h",
                    });
                }
                format!("{name}({})", self.list(arguments, Self::expr))
            }
        }
    }
}

fn real_literal(digits: &str, ty: &Type) -> String {
    let point = if digits.contains(['.', 'e', 'E', 'p', 'P']) { "" } else { ".0" };
    let zero = if digits.ends_with('.') { "0" } else { "" };
    format!("{digits}{point}{zero}{}", if *ty == Type::Real(4) { "f" } else { "" })
}
