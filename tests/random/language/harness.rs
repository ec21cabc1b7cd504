//! The host code around the cases: it fills their arrays, and prints a checksum of each result.

use super::{Language, Lines, Range, Type, Variable, mentions};

const TYPES: [Type; 13] = {
    use Type::*;
    [
        Bool,
        Int(1),
        Int(2),
        Int(4),
        Int(8),
        Unsigned(1),
        Unsigned(2),
        Unsigned(4),
        Unsigned(8),
        Real(4),
        Real(8),
        Complex(4),
        Complex(8),
    ]
};

const C_SUPPORT: &str = r#"#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int noise(int i, int salt) { return ((i % 1013 + salt) * (i % 19 + 7) + i / 1013) % 97 - 48; }
static unsigned long bits(double x) { unsigned long word; x += 0.0; memcpy(&word, &x, 8); return word % 1000000007; }"#;

const FORTRAN_SUPPORT: &str = "integer function noise(i, salt)
  integer :: i, salt
  noise = mod((mod(i, 1013) + salt) * (mod(i, 19) + 7) + i / 1013, 97) - 48
end function
integer(8) function bits(x)
  real(8) :: x
  bits = transfer(x + 0d0, bits)
end function";

impl Language {
    /// Gives the memory values in the variable's range.
    pub fn fill(self, variable: &Variable, memory: &str, count: &str, salt: usize) -> String {
        let scale = match variable.range {
            Range { fraction: Range::ROUNDED, .. } => 0.142857,
            Range { most: ..48.0, .. } | Range { fraction: 2.., .. } => 0.25,
            Range { most: 1e12.., .. } => 1_000_000_007.0,
            _ => 1.0,
        };
        let arguments = [memory.into(), count.into(), salt.to_string(), self.literal(scale, Type::Real(8)).text];
        self.call(&format!("fill_{}", variable.ty.tag()), &arguments)
    }

    pub fn show(self, variable: &Variable, memory: &str, count: &str) -> String {
        let arguments = [format!("\"{}\"", variable.name), memory.into(), count.into()];
        self.call(&format!("show_{}", variable.ty.tag()), &arguments)
    }

    /// Shows a copy, so that the variable's address is not taken.
    pub fn show_scalar(self, variable: &Variable) -> String {
        let Variable { name, ty, .. } = variable;
        self.show(variable, &self.either(format!("&({}){{{name}}}", self.type_name(*ty)), format!("[{name}]")), "1")
    }

    pub fn record_type(self, ty: Type) -> String {
        self.either(format!("struct pair_{}", ty.tag()), format!("type(pair_{})", ty.tag()))
    }

    fn define_record(self, ty: Type) -> Lines {
        let members = vec![self.statement(&self.declare(ty, "first, second"))];
        let in_c = vec![format!("{} {{ {} }};", self.record_type(ty), members[0])];
        self.either(in_c, self.block(&format!("type pair_{}", ty.tag()), members, "end type"))
    }

    fn fill_and_show(self, ty: Type) -> String {
        let (tag, name) = (ty.tag(), self.type_name(ty));
        if self.is_c() {
            let (value, word) = match ty {
                Type::Bool => ("noise(i, salt) > 0", "a[i]"),
                Type::Real(_) => ("noise(i, salt) * scale", "bits(a[i])"),
                Type::Complex(_) => {
                    ("(noise(i, salt) + noise(i, salt + 5) * I) * scale", "bits(creal(a[i])) + 3 * bits(cimag(a[i]))")
                }
                _ => ("(long)(noise(i, salt) * scale)", "a[i]"),
            };
            return format!(
                "static void fill_{tag}({name} *a, int n, int salt, double scale) {{
  for (int i = 0; i < n; i++) a[i] = {value};
}}
static void show_{tag}(const char *name, const {name} *a, int n) {{
  unsigned long sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 31 + {word};
  printf(\"%s %ld\\n\", name, (long)sum);
}}"
            );
        }
        let (value, word) = match ty {
            Type::Bool => ("noise(i, salt) > 0", "merge(1_8, 0_8, a(i))"),
            Type::Real(_) => ("noise(i, salt) * scale", "bits(real(a(i), 8))"),
            Type::Complex(_) => (
                "cmplx(noise(i, salt), noise(i, salt + 5), 8) * scale",
                "ieor(bits(real(a(i), 8)), ishft(bits(real(aimag(a(i)), 8)), -1))",
            ),
            _ => ("noise(i, salt) * scale", "int(a(i), 8)"),
        };
        format!(
            "subroutine fill_{tag}(a, n, salt, scale)
  integer :: n, salt, i
  {name} :: a(n)
  real(8) :: scale
  do i = 1, n
    a(i) = {value}
  end do
end subroutine
subroutine show_{tag}(name, a, n)
  character(*) :: name
  integer :: n, i
  {name} :: a(n)
  integer(8) :: total
  total = 0
  do i = 1, n
    total = mod(total * 31 + mod({word}, 1000000007_8), 2147483647_8)
  end do
  print '(a, 1x, i0)', name, total
end subroutine"
        )
    }

    pub fn announce(self, case: &str) -> String {
        let in_c = format!("printf(\"{case} at %d %d %d\\n\", n1, n2, n3);");
        self.either(in_c, format!("print '(a, 3(1x, i0))', '{case} at', n1, n2, n3"))
    }

    /// The calls in `large` are made only if the program is given an argument.
    pub fn program(self, globals: Lines, procedures: Lines, small: Lines, large: Lines) -> Lines {
        let is_used = |ty: &Type| mentions(&procedures, &format!("show_{}", ty.tag()));
        let support: Lines = TYPES.into_iter().filter(is_used).map(|ty| self.fill_and_show(ty)).collect();
        let has_record =
            |ty: &Type| [&globals, &procedures].iter().any(|lines| mentions(lines, &self.record_type(*ty)));
        let records: Lines = TYPES.into_iter().filter(has_record).flat_map(|ty| self.define_record(ty)).collect();
        let globals = [records, globals].concat();
        let test = self.either("if (argc > 1)", "if (command_argument_count() > 0) then");
        let calls = [small, self.block(test, large, "end if")].concat();
        let text = |text: &str| vec![text.to_owned()];
        match self {
            Language::C => [
                text(C_SUPPORT),
                support,
                globals,
                procedures,
                self.block("int main(int argc, char **argv)", calls, ""),
            ]
            .concat(),
            Language::Fortran => [
                text("module cases\nimplicit none"),
                globals,
                text("contains"),
                text(FORTRAN_SUPPORT),
                support,
                procedures,
                text("end module"),
                self.block("program random", [text("use cases"), calls].concat(), "end program"),
            ]
            .concat(),
        }
    }
}
