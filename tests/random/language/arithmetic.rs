//! Expressions, each with its type and a bound on its value. An operation that could overflow narrows its operands.

use super::{Language, Range, Type};

/// From the tightest binding to the loosest. Parentheses are written only where they are needed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    Atom,
    Prefix,
    Product,
    Sum,
    Shift,
    Comparison,
    BitAnd,
    BitXor,
    BitOr,
    Not,
    And,
    Or,
    Loosest,
}

#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub ty: Type,
    pub range: Range,
    pub precedence: Precedence,
}

/// Products of such values are exact in every real type.
const SMALL: Range = Range { most: 97.0, fraction: 2 };

impl Value {
    pub fn atom(text: impl Into<String>, ty: Type, range: Range) -> Value {
        Value { text: text.into(), ty, range, precedence: Precedence::Atom }
    }

    /// The text as an operand that may bind no looser than `loosest`.
    pub fn within(&self, loosest: Precedence) -> String {
        if self.precedence > loosest { format!("({})", self.text) } else { self.text.clone() }
    }

    /// A negative operand of unsigned arithmetic wraps round, so its result may be anything.
    pub fn computed(text: String, precedence: Precedence, ty: Type, range: Range) -> Value {
        Value { text, ty, range: if ty.is_unsigned() { Range::whole(ty.largest()) } else { range }, precedence }
    }

    pub fn infix(&self, operator: &str, precedence: Precedence, right: &Value, ty: Type, range: Range) -> Value {
        let loosest = if right.precedence == precedence { Precedence::Atom } else { precedence };
        let text = format!("{} {operator} {}", self.within(precedence), right.within(loosest));
        Value::computed(text, precedence, ty, range)
    }

    pub fn test(&self, operator: &str, precedence: Precedence, right: &Value) -> Value {
        self.infix(operator, precedence, right, Type::Bool, Range::whole(1.0))
    }

    /// A call whose result is like this value.
    pub fn passed_to(&self, function: &str) -> Value {
        Value::atom(format!("{function}({})", self.text), self.ty, self.range)
    }
}

impl Language {
    pub fn literal(self, number: f64, ty: Type) -> Value {
        let size = number.abs();
        let digits = match ty {
            Type::Bool if size == 0.0 => self.either("0", ".false.").to_owned(),
            Type::Bool => self.either("1", ".true.").to_owned(),
            Type::Int(8) => format!("{size}{}", self.either("L", "_8")),
            Type::Int(bytes @ (1 | 2)) if !self.is_c() => format!("{size}_{bytes}"),
            Type::Unsigned(4) => format!("{size}u"),
            Type::Unsigned(8) => format!("{size}ul"),
            Type::Int(_) | Type::Unsigned(_) => format!("{size}"),
            Type::Real(4) | Type::Complex(4) => format!("{size:?}{}", self.either("f", "")),
            Type::Real(_) | Type::Complex(_) => format!("{size:?}{}", self.either("", "d0")),
        };
        let fraction = (0..4).find(|bits| (size * 2f64.powi(*bits)).fract() == 0.0).unwrap_or(Range::ROUNDED);
        let ty = if let Type::Complex(bytes) = ty { Type::Real(bytes) } else { ty };
        let value = Value::atom(digits, ty, Range { most: size, fraction });
        if number < 0.0 && ty != Type::Bool { self.negate(&value) } else { value }
    }

    pub fn int(self, number: i32) -> Value {
        self.literal(number.into(), Type::INT)
    }

    pub fn negate(self, value: &Value) -> Value {
        let text = format!("-{}", value.within(self.either(Precedence::Atom, Precedence::Product)));
        Value::computed(text, Precedence::Sum, self.common_type(value.ty, value.ty), value.range)
    }

    /// The mathematical function of C for a real type.
    pub fn real_function(self, name: &str, ty: Type) -> String {
        format!("{name}{}", if ty.bytes() == 4 { "f" } else { "" })
    }

    /// An explicit conversion of a number that fits.
    pub fn convert(self, value: &Value, ty: Type) -> Value {
        if value.ty == ty {
            return value.clone();
        }
        let range = if ty.is_integer() { Range::whole(value.range.most) } else { value.range };
        let (text, bytes) = (&value.text, ty.bytes());
        match ty {
            _ if self.is_c() => {
                let text = format!("({}){}", self.type_name(ty), value.within(Precedence::Prefix));
                Value::computed(text, Precedence::Prefix, ty, range)
            }
            Type::Real(_) => Value::atom(format!("real({text}, {bytes})"), ty, range),
            Type::Complex(_) => Value::atom(format!("cmplx({text}, kind={bytes})"), ty, range),
            _ => Value::atom(format!("int({text}, {bytes})"), ty, range),
        }
    }

    /// Both values in their common type, as Fortran's intrinsics want them.
    pub fn alike(self, a: &Value, b: &Value) -> [Value; 2] {
        let ty = self.common_type(a.ty, b.ty);
        [a, b].map(|value| if self.is_c() { value.clone() } else { self.convert(value, ty) })
    }

    pub fn select(self, condition: &Value, a: &Value, b: &Value) -> Value {
        let (ty, range, [a, b]) = (self.common_type(a.ty, b.ty), a.range.union(b.range), self.alike(a, b));
        let in_c = format!("{} ? {} : {}", condition.within(Precedence::Or), a.text, b.text);
        let text = self.either(in_c, format!("merge({}, {}, {})", a.text, b.text, condition.text));
        Value::computed(text, self.either(Precedence::Loosest, Precedence::Atom), ty, range)
    }

    /// `name` is `min` or `max`.
    pub fn extreme(self, name: &str, a: &Value, b: &Value) -> Value {
        let ty = self.common_type(a.ty, b.ty);
        if self.is_c() && ty.is_integer() {
            return self.select(&self.compare(a, if name == "max" { ">" } else { "<" }, b), a, b);
        }
        let function = self.either(self.real_function(&format!("f{name}"), ty), name.to_owned());
        let [a, b] = self.alike(a, b);
        Value::atom(format!("{function}({}, {})", a.text, b.text), ty, a.range.union(b.range))
    }

    pub fn compare(self, a: &Value, operator: &str, b: &Value) -> Value {
        let operator = if operator == "!=" { self.either("!=", "/=") } else { operator };
        Value::atom(a.within(Precedence::Shift), a.ty, a.range).test(operator, Precedence::Comparison, b)
    }

    pub fn absolute(self, value: &Value) -> Value {
        match self.common_type(value.ty, value.ty) {
            _ if !self.is_c() => value.passed_to("abs"),
            Type::Unsigned(_) => value.clone(),
            Type::Int(bytes) => value.passed_to(if bytes == 8 { "labs" } else { "abs" }),
            ty => value.passed_to(&self.real_function("fabs", ty)),
        }
    }

    pub fn remainder(self, a: &Value, b: &Value) -> Value {
        let (ty, [a, b]) = (self.common_type(a.ty, b.ty), self.alike(a, b));
        let range = Range { most: b.range.most, ..a.range.union(b.range) };
        if self.is_c() && ty.is_integer() {
            return a.infix("%", Precedence::Product, &b, ty, range);
        }
        let function = self.either(self.real_function("fmod", ty), "mod".to_owned());
        Value::atom(format!("{function}({}, {})", a.text, b.text), ty, range)
    }

    pub fn part(self, value: &Value, imaginary: bool) -> Value {
        let [in_c, in_fortran] = if imaginary { ["cimag", "aimag"] } else { ["creal", "real"] };
        let function = self.either(self.real_function(in_c, value.ty), in_fortran.to_owned());
        Value { ty: Type::Real(value.ty.bytes()), ..value.passed_to(&function) }
    }

    pub fn complex(self, real: &Value, imaginary: &Value, bytes: u8) -> Value {
        let [real, imaginary] = [real, imaginary].map(|part| self.convert(part, Type::Real(bytes)));
        let in_c = format!("({} + {} * I)", real.within(Precedence::Sum), imaginary.within(Precedence::Product));
        let text = self.either(in_c, format!("cmplx({}, {}, {bytes})", real.text, imaginary.text));
        Value::atom(text, Type::Complex(bytes), real.range.union(imaginary.range))
    }

    /// Any value as one that arithmetic takes.
    pub fn number(self, value: &Value) -> Value {
        match value.ty {
            Type::Bool if self.is_c() => Value { ty: Type::INT, ..value.clone() },
            Type::Bool => self.select(value, &self.int(1), &self.int(0)),
            _ => value.clone(),
        }
    }

    /// Any value as one that can be compared.
    pub fn ordered(self, value: &Value) -> Value {
        if value.ty.is_complex() { self.part(value, true) } else { self.number(value) }
    }

    pub fn integer(self, value: &Value) -> Value {
        let value = self.ordered(value);
        let bytes = if value.range.most < Type::INT.largest() { 4 } else { 8 };
        let fitting = Range { most: Type::Int(8).largest(), fraction: Range::ROUNDED };
        if value.ty.is_integer() { value } else { self.convert(&self.narrow(&value, fitting), Type::Int(bytes)) }
    }

    /// A number in the range that depends on as much of the value as it can.
    pub fn narrow(self, value: &Value, range: Range) -> Value {
        let value = self.number(value);
        if value.range.is_within(range) {
            value
        } else if value.ty.is_complex() {
            let [real, imaginary] = [false, true].map(|which| self.narrow(&self.part(&value, which), range));
            self.complex(&real, &imaginary, value.ty.bytes())
        } else if value.range.fraction > range.fraction {
            self.narrow(&self.integer(&value), range)
        } else {
            let most = range.most.floor().min(999_983.0);
            let rest = self.remainder(&value, &self.literal(most, value.ty));
            Value { range: Range { most, ..value.range }, ..rest }
        }
    }

    /// A value that may be assigned to a variable of this type and range. The assignment converts it.
    pub fn fit(self, value: &Value, ty: Type, range: Range) -> Value {
        match ty {
            Type::Bool if value.ty == ty || self.is_c() => value.clone(),
            Type::Bool => self.compare(&self.ordered(value), ">", &self.int(0)),
            Type::Complex(_) => self.narrow(value, range),
            _ if self.wraps(ty) && range.most >= ty.largest() => self.integer(value),
            Type::Unsigned(_) => self.narrow(&self.integer(value), range),
            Type::Real(_) => self.narrow(&self.ordered(value), range),
            _ => self.narrow(&self.ordered(value), Range { fraction: Range::ROUNDED, ..range }),
        }
    }

    /// `+`, `-` or `*`. With `exact`, a real product is not rounded, so that fusing it with a sum changes nothing.
    pub fn arithmetic(self, a: &Value, operator: &str, b: &Value, exact: bool) -> Value {
        let (a, b) = (self.number(a), self.number(b));
        let ty = self.common_type(a.ty, b.ty);
        let (precedence, range) = if operator == "*" {
            let most = a.range.most * b.range.most * if a.ty.is_complex() && b.ty.is_complex() { 2.0 } else { 1.0 };
            (Precedence::Product, Range { most, fraction: (a.range.fraction + b.range.fraction).min(Range::ROUNDED) })
        } else {
            (Precedence::Sum, Range { most: a.range.most + b.range.most, ..a.range.union(b.range) })
        };
        let is_rounded = operator == "*" && (exact || ty.is_complex()) && !range.is_exact_in(ty);
        if ty.is_unsigned() || (range.most <= ty.largest() && !is_rounded) {
            a.infix(operator, precedence, &b, ty, range)
        } else if ty.bytes() < 4 {
            self.arithmetic(&self.convert(&a, Type::INT), operator, &b, exact)
        } else {
            self.arithmetic(&self.narrow(&a, SMALL), operator, &self.narrow(&b, SMALL), exact)
        }
    }

    /// `b` is at least 1 in magnitude.
    pub fn divide(self, a: &Value, b: &Value) -> Value {
        let ty = self.common_type(a.ty, b.ty);
        let a = self.narrow(a, Range { most: ty.largest(), fraction: Range::ROUNDED });
        let fraction = if ty.is_integer() { 0 } else { Range::ROUNDED };
        a.infix("/", Precedence::Product, b, ty, Range { fraction, ..a.range })
    }

    /// `operator` is C's `&`, `|` or `^`, on integers.
    pub fn bitwise(self, a: &Value, operator: &str, b: &Value) -> Value {
        let (ty, [a, b]) = (self.common_type(a.ty, b.ty), self.alike(a, b));
        let half = Range::whole((ty.largest() / 2.0).floor());
        let [a, b] = [a, b].map(|value| if ty.is_unsigned() { value } else { self.narrow(&value, half) });
        let range = Range::whole(2.0 * a.range.union(b.range).most + 1.0);
        let (precedence, function) = match operator {
            "&" => (Precedence::BitAnd, "iand"),
            "|" => (Precedence::BitOr, "ior"),
            _ => (Precedence::BitXor, "ieor"),
        };
        let call = Value::atom(format!("{function}({}, {})", a.text, b.text), ty, range);
        self.either(a.infix(operator, precedence, &b, ty, range), call)
    }
}
