//! Compares what two runs printed: text and integers exactly, real numbers within a tolerance.

use itertools::{EitherOrBoth, Itertools};
use regex::Regex;
use std::sync::LazyLock;

/// A number in C's or Fortran's spelling (`1.5e3`, `1.5D3`, `0.15+104`), a word, or any other mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let number =
        r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eEdDqQ][-+]?[0-9]+|[0-9]*\.[0-9]+(?:[-+][1-3][0-9][0-9](?-u:\b))?|[0-9]+\.?";
    Regex::new(&format!(r"-?(?i-u:nan)|[-+]?(?:{number})|[A-Za-z_]+|\S")).expect("the pattern is valid")
});

/// With fewer digits, a change in the last one is too large to put down to rounding.
const DIGITS_FOR_ROUNDING: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

pub struct Comparison<'a> {
    pub tolerance: Tolerance,
    /// Lines that match are left out.
    pub ignored: &'a [Regex],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agreement {
    pub lines: usize,
    /// The numbers that were not printed alike, but are within the tolerance.
    pub rounded: usize,
    pub largest_relative: f64,
    pub not_numbers: usize,
}

impl Agreement {
    /// Counts two numbers that are not written alike if they are within the tolerance, or `rounding` of each other.
    pub fn admits(&mut self, a: f64, b: f64, tolerance: Tolerance, rounding: f64) -> bool {
        let (difference, size) = ((a - b).abs(), a.abs().max(b.abs()));
        let agree = size.is_finite() && difference <= (tolerance.relative * size).max(tolerance.absolute).max(rounding);
        if agree {
            self.rounded += 1;
            self.largest_relative = self.largest_relative.max(difference / size);
        }
        agree
    }
}

#[derive(Debug, PartialEq)]
pub struct Mismatch {
    /// Counts from 1 in the expected output.
    pub line: usize,
    /// `None` where the output has ended.
    pub expected: Option<String>,
    pub found: Option<String>,
    /// The absolute and the relative difference, where two real numbers differ.
    pub difference: Option<(f64, f64)>,
}

struct Number {
    value: f64,
    is_real: bool,
    /// What printing may have changed: one unit in the last place.
    rounding: f64,
}

fn number(token: &str) -> Option<Number> {
    let split = token
        .char_indices()
        .skip(1)
        .find(|(_, c)| "eEdDqQ+-".contains(*c))
        .map_or(token.len(), |(position, _)| position);
    let (digits, exponent) = (&token[..split], token[split..].trim_start_matches(char::is_alphabetic));
    let power: i32 = if exponent.is_empty() { 0 } else { exponent.parse().ok()? };
    let value: f64 = format!("{digits}e{power}").parse().ok().filter(|value: &f64| value.is_finite())?;
    let decimals = digits.split_once('.').map(|(_, fraction)| fraction.len() as i32);
    let significant = digits.chars().filter(char::is_ascii_digit).skip_while(|&digit| digit == '0').count();
    let is_rounded = significant >= DIGITS_FOR_ROUNDING && decimals.is_some();
    let rounding = if is_rounded { 10f64.powi(power.saturating_sub(decimals.unwrap_or(0))) } else { 0.0 };
    Some(Number { value, is_real: decimals.is_some() || !exponent.is_empty(), rounding })
}

fn is_nan(token: &str) -> bool {
    token.trim_start_matches('-').eq_ignore_ascii_case("nan")
}

/// What the runtime says, and gfortran's note of the flags that arithmetic on the host has raised.
fn is_not_the_programs(line: &str) -> bool {
    line.starts_with("accport:") || line.starts_with("Note: The following floating-point exceptions are signalling")
}

impl Comparison<'_> {
    fn lines<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
        let counts =
            |line: &str| !is_not_the_programs(line) && !self.ignored.iter().any(|pattern| pattern.is_match(line));
        (1..).zip(text.lines()).filter(move |(_, line)| counts(line))
    }

    /// The error is the difference, if it is one between real numbers.
    fn compare_line(&self, expected: &str, found: &str, agreement: &mut Agreement) -> Result<(), Option<(f64, f64)>> {
        for pair in TOKEN.find_iter(expected).zip_longest(TOKEN.find_iter(found)) {
            let (expected, found) = pair.both().map(|(a, b)| (a.as_str(), b.as_str())).ok_or(None)?;
            if expected == found || is_nan(expected) && is_nan(found) {
                continue;
            }
            let (a, b) = number(expected).zip(number(found)).filter(|(a, b)| a.is_real || b.is_real).ok_or(None)?;
            // The factor forgives the error of the subtraction itself.
            if !agreement.admits(a.value, b.value, self.tolerance, 1.001 * a.rounding.min(b.rounding)) {
                let difference = (a.value - b.value).abs();
                return Err(Some((difference, difference / a.value.abs().max(b.value.abs()))));
            }
        }
        Ok(())
    }

    /// Adds to `agreement` up to the first line that differs.
    pub fn compare(&self, expected: &str, found: &str, agreement: &mut Agreement) -> Result<(), Mismatch> {
        for pair in self.lines(expected).zip_longest(self.lines(found)) {
            let result = match pair {
                EitherOrBoth::Both((_, a), (_, b)) if a == b => Ok(()),
                EitherOrBoth::Both((_, a), (_, b)) => self.compare_line(a, b, agreement),
                _ => Err(None),
            };
            let (left, right) = pair.left_and_right();
            if let Err(difference) = result {
                let text = |side: Option<(usize, &str)>| side.map(|(_, line)| line.to_owned());
                let line = left.map_or(expected.lines().count() + 1, |(number, _)| number);
                return Err(Mismatch { line, expected: text(left), found: text(right), difference });
            }
            agreement.lines += 1;
            agreement.not_numbers +=
                left.map_or(0, |(_, line)| line.split([' ', ',', '=', '\t']).filter(|word| is_nan(word)).count());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(expected: &str, found: &str) -> bool {
        let comparison = Comparison { tolerance: Tolerance { relative: 1e-9, absolute: 0.0 }, ignored: &[] };
        comparison.compare(expected, found, &mut Agreement::default()).is_ok()
    }

    #[test]
    fn rounding_is_forgiven() {
        for (expected, found) in [
            ("sum = 1.0000000000001", "sum =  0.99999999999998"),
            ("0.1234D+05", "0.1235D+05"),
            ("0.10000000000001+101", "0.10000000000002+101"),
            ("x=100", "x=100.00000001"),
            ("-0.0 nan", "0.0 -nan"),
            ("a\nb", "a\naccport: a loop runs on one thread\nb"),
        ] {
            assert!(agree(expected, found), "{expected} and {found}");
        }
    }

    #[test]
    fn real_differences_are_not() {
        for (expected, found) in [
            ("time 0.25 s", "time 0.26 s"),
            ("count 10000000000001", "count 10000000000002"),
            ("1.0e-30", "2.0e-30"),
            ("0.1234D+05", "0.1236D+05"),
            ("1.5", "nan"),
            ("1.5", "-1.5"),
            ("1e999", "2e999"),
            ("ok", "ok\nmore"),
            ("1 2", "1 2 3"),
            ("T", "F"),
        ] {
            assert!(!agree(expected, found), "{expected} and {found}");
        }
    }
}
