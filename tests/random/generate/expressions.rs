//! Random expressions. Each has one right value, to the last bit.

use super::Generator;
use super::scope::{Place, Scope};
use crate::language::{Precedence, Range, Type, Value};

type Operation = fn(&mut Generator, &Scope, Value, Value) -> Value;

impl Generator {
    pub fn value(&mut self, scope: &Scope, depth: u32) -> Value {
        let whole = self.part(|this| {
            if depth == 0 || this.dice.chance(15) {
                return this.leaf(scope);
            }
            let operands = vec![this.value(scope, depth - 1), this.value(scope, depth / 2)];
            let [a, b] = this.dice.shuffled(operands).try_into().ok().expect("there are two");
            let operations: [(usize, Operation); 11] = [
                (4, Self::quotient),
                (3, Self::remainder),
                (2, Self::power),
                (3, Self::extreme),
                (2, Self::signed),
                (3, Self::selection),
                (3, Self::bits),
                (2, Self::shifted),
                (3, Self::converted),
                (2, Self::rounded),
                (1, |this, scope, _, _| this.condition(scope)),
            ];
            let is_varied = this.dice.chance(scope.style.variety);
            let operation = if is_varied { this.dice.weighted(&operations) } else { Self::sum_or_product };
            operation(this, scope, a, b)
        });
        whole.unwrap_or_else(|| self.language.int(3))
    }

    pub fn leaf(&mut self, scope: &Scope) -> Value {
        let found = match self.dice.between(0..=19) {
            0..=2 => self.dice.any_of(&scope.indices).map(|index| index.variable.value()),
            3..=7 => self.dice.any_of(scope.scalars.iter().rev().take(5)).map(|scalar| scalar.variable.value()),
            8 | 9 => Some(self.constant()),
            _ => self.any_section(scope),
        };
        found.or_else(|| self.any_element(scope)).unwrap_or_else(|| self.constant())
    }

    pub fn constant(&mut self) -> Value {
        let ty = self.any_type();
        let whole = f64::from(self.dice.between(-9..=12));
        let scale = if ty.is_floating() { self.dice.one_of([1.0, 4.0, 10.0]) } else { 1.0 };
        self.language.literal(whole / scale, ty)
    }

    pub fn arithmetic(&self, a: &Value, operator: &str, b: &Value) -> Value {
        self.language.arithmetic(a, operator, b, self.may_fuse)
    }

    fn sum_or_product(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let operator = self.dice.one_of(["+", "+", "-", "*"]);
        self.arithmetic(&a, operator, &b)
    }

    /// A value of either sign whose magnitude is at least 1.
    fn divisor(&mut self, value: &Value) -> Value {
        let language = self.language;
        let value = language.ordered(value);
        if self.dice.chance(50) {
            return language.literal(self.dice.one_of([2.0, 3.0, 4.0, 7.0, -2.0, -5.0]), value.ty);
        }
        // Its magnitude cannot wrap round to 0.
        let small = language.narrow(&value, Range { most: 23.0, fraction: Range::ROUNDED });
        let size = self.arithmetic(&language.absolute(&small), "+", &language.int(1));
        if self.dice.chance(30) { language.negate(&size) } else { size }
    }

    fn quotient(&mut self, scope: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        let a = language.ordered(&a);
        if language.is_c() && self.dice.chance(25) {
            let b = language.integer(&b);
            let otherwise = language.ordered(&self.leaf(scope));
            return language.select(&b, &language.divide(&a, &b), &otherwise);
        }
        language.divide(&a, &self.divisor(&b))
    }

    fn remainder(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let rest = self.language.remainder(&self.language.ordered(&a), &self.divisor(&b));
        if self.language.is_c() || self.dice.chance(50) {
            return rest;
        }
        Value { text: rest.text.replacen("mod", "modulo", 1), ..rest }
    }

    fn power(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        let a = language.ordered(&a);
        if a.ty.is_floating() && self.dice.chance(50) {
            let root = language.either(language.real_function("sqrt", a.ty), "sqrt".to_owned());
            let range = Range { most: a.range.most.sqrt() + 1.0, fraction: Range::ROUNDED };
            return Value { range, ..language.absolute(&a).passed_to(&root) };
        } else if language.is_c() {
            return self.arithmetic(&a, "*", &a);
        }
        let base = language.narrow(&a, Range { most: 11.0, fraction: 2 });
        let base = language.convert(&base, language.common_type(base.ty, Type::INT));
        let varying = language.narrow(&language.integer(&b), Range::whole(3.0));
        let (base, exponent) = match self.dice.between(0..=3) {
            0 => (base, language.absolute(&varying)),
            1 => (language.int(self.dice.one_of([-1, 2, -2])), varying),
            _ => (base, language.int(self.dice.between(2..=3))),
        };
        let ty = language.common_type(base.ty, exponent.ty);
        let range = Range { most: 1331.0, fraction: 3 * base.range.fraction };
        let text = format!("{}**{}", base.within(Precedence::Atom), exponent.within(Precedence::Atom));
        Value::computed(text, Precedence::Prefix, ty, range)
    }

    fn extreme(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        language.extreme(self.dice.one_of(["min", "max"]), &language.ordered(&a), &language.ordered(&b))
    }

    fn signed(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        if a.ty.is_complex() {
            return a.passed_to(&language.either(language.real_function("conj", a.ty), "conjg".to_owned()));
        }
        // A difference from 1 is never a negative zero.
        let (a, b) = (language.number(&a), self.arithmetic(&language.ordered(&b), "-", &language.int(1)));
        let (ty, [size, sign]) = (language.common_type(a.ty, b.ty), language.alike(&a, &b));
        match self.dice.between(0..=3) {
            0 => language.negate(&a),
            1 | 2 if ty.is_floating() || !language.is_c() => {
                let function = language.either(language.real_function("copysign", ty), "sign".to_owned());
                Value::atom(format!("{function}({}, {})", size.text, sign.text), ty, a.range)
            }
            _ => language.absolute(&a),
        }
    }

    fn selection(&mut self, scope: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        if let Some((guard, guarded)) = self.boundary_guard(scope).filter(|_| language.is_c()) {
            return language.select(&guard, &language.number(&self.value(&guarded, 1)), &language.number(&b));
        }
        language.select(&self.condition(scope), &language.number(&a), &language.number(&b))
    }

    fn bits(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        let (a, b) = (language.integer(&a), language.integer(&b));
        if self.dice.chance(80) {
            return language.bitwise(&a, self.dice.one_of(["&", "|", "^"]), &b);
        }
        let a = language.narrow(&a, Range::whole(a.ty.largest() - 1.0));
        let text = language.either(format!("~{}", a.within(Precedence::Prefix)), format!("not({})", a.text));
        Value::computed(text, Precedence::Prefix, language.common_type(a.ty, a.ty), Range::whole(a.range.most + 1.0))
    }

    fn shifted(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        let a = language.integer(&a);
        let count = language.bitwise(&language.integer(&b), "&", &language.int(7));
        let count = if self.dice.chance(50) { count } else { language.int(self.dice.between(0..=7)) };
        let (a, is_left) = (language.convert(&a, language.common_type(a.ty, Type::INT)), self.dice.chance(50));
        let small = language.absolute(&language.narrow(&a, Range::whole(1009.0)));
        let range = if is_left { Range::whole(1009.0 * 128.0) } else { a.range };
        let a = if is_left && !a.ty.is_unsigned() { small } else { a };
        if language.is_c() {
            return a.infix(if is_left { "<<" } else { ">>" }, Precedence::Shift, &count, a.ty, range);
        }
        let (function, rest, range) = match self.dice.between(0..=2) {
            _ if is_left => (self.dice.one_of(["ishft", "shiftl", "ibset"]), "", range),
            0 => ("ibits", ", 5", Range::whole(31.0)),
            _ => ("shifta", "", range),
        };
        Value::atom(format!("{function}({}, {}{rest})", a.text, count.text), a.ty, range)
    }

    fn converted(&mut self, _: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        match self.any_type() {
            Type::Bool => language.compare(&language.ordered(&a), "<", &language.ordered(&b)),
            Type::Complex(bytes) => {
                let [a, b] =
                    [a, b].map(|part| language.fit(&part, Type::Real(bytes), Range { most: 97.0, fraction: 2 }));
                language.complex(&a, &b, bytes)
            }
            ty => {
                let whole = Range { most: ty.largest(), fraction: Range::ROUNDED };
                let value = language.convert(&language.fit(&a, ty, whole), ty);
                Value { range: Range { most: value.range.most.min(ty.largest() + 1.0), ..value.range }, ..value }
            }
        }
    }

    fn rounded(&mut self, scope: &Scope, a: Value, b: Value) -> Value {
        let language = self.language;
        let a = language.ordered(&a);
        if !a.ty.is_floating() {
            let may_call = scope.place != Place::Host && scope.sections.is_empty() && scope.room > 0;
            return if may_call { self.function_call(scope) } else { self.sum_or_product(scope, a, b) };
        }
        let a = language.narrow(&a, Range { most: 1e9, fraction: Range::ROUNDED });
        let in_c = language.real_function(self.dice.one_of(["floor", "ceil", "round", "rint", "trunc"]), a.ty);
        let in_fortran =
            [("floor", Type::INT), ("ceiling", Type::INT), ("nint", Type::INT), ("aint", a.ty), ("anint", a.ty)];
        let (function, ty) = language.either((in_c.as_str(), a.ty), self.dice.one_of(in_fortran));
        Value { ty, range: Range::whole(a.range.most + 1.0), ..a.passed_to(function) }
    }

    pub fn condition(&mut self, scope: &Scope) -> Value {
        let language = self.language;
        let first = self.simple_condition(scope);
        match self.dice.between(0..=11) {
            0 => first.test(language.either("||", ".or."), Precedence::Or, &self.simple_condition(scope)),
            1 => first.test(language.either("&&", ".and."), Precedence::And, &self.simple_condition(scope)),
            2 if language.is_c() => match self.boundary_guard(scope) {
                Some((guard, guarded)) => guard.test("&&", Precedence::And, &self.simple_condition(&guarded)),
                None => first,
            },
            2 => first.test(self.dice.one_of([".eqv.", ".neqv."]), Precedence::Loosest, &self.simple_condition(scope)),
            3 => {
                let (not, operand) = language.either(("!", Precedence::Atom), (".not. ", Precedence::Comparison));
                let precedence = language.either(Precedence::Prefix, Precedence::Not);
                Value { text: format!("{not}{}", first.within(operand)), precedence, ..first }
            }
            _ => first,
        }
    }

    fn simple_condition(&mut self, scope: &Scope) -> Value {
        let language = self.language;
        let depth = self.dice.between(0..=1) as u32;
        let value = self.value(scope, depth);
        if value.ty == Type::Bool {
            value
        } else if self.dice.chance(40) {
            let rest = language.remainder(&language.integer(&value), &language.int(self.dice.between(2..=5)));
            language.compare(&rest, self.dice.one_of(["==", "!="]), &language.int(0))
        } else {
            let other = language.ordered(&self.leaf(scope));
            language.compare(&language.ordered(&value), self.dice.one_of(["<", "<=", ">", ">="]), &other)
        }
    }

    /// A test that keeps an index from an end of its range, and the scope in which subscripts rely on that.
    pub fn boundary_guard(&mut self, scope: &Scope) -> Option<(Value, Scope)> {
        let language = self.language;
        let mut guarded = scope.clone();
        guarded.style.shifts = 70;
        let index = self.dice.any_of(&mut guarded.indices).filter(|_| self.dice.chance(40))?;
        let guard = if self.dice.chance(50) {
            index.low += 1;
            language.compare(&index.variable.value(), ">=", &language.int(index.low))
        } else {
            index.high += 1;
            let reach = self.arithmetic(&index.variable.value(), "+", &language.int(index.high));
            language.compare(&reach, "<=", &self.extent_value(index.extent))
        };
        Some((guard, guarded))
    }
}
