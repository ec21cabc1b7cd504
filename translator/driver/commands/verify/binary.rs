//! Compares two files that are not text, record by record if Fortran wrote them.

use super::compare::{Agreement, Tolerance};
use clap::ValueEnum;
use std::ops::Range;

/// What a file's numbers are. Guessing could take a wrong integer for a real that is nearly right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Reals {
    Real32,
    Real64,
    Real32Be,
    Real64Be,
}

impl Reals {
    fn bytes(self) -> usize {
        if matches!(self, Reals::Real32 | Reals::Real32Be) { 4 } else { 8 }
    }

    fn read(self, bytes: &[u8]) -> Option<f64> {
        Some(match self {
            Reals::Real32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            Reals::Real64 => f64::from_le_bytes(*bytes.first_chunk()?),
            Reals::Real32Be => f32::from_be_bytes(*bytes.first_chunk()?).into(),
            Reals::Real64Be => f64::from_be_bytes(*bytes.first_chunk()?),
        })
    }

    /// Small integers read as reals of next to no size.
    fn is_real(self, value: f64) -> bool {
        value == 0.0 || value.abs() >= if self.bytes() == 4 { 1e-30 } else { 1e-290 }
    }
}

pub struct Mismatch {
    /// Such as `byte 17 of record 3`.
    pub place: String,
    pub details: Vec<String>,
}

/// The contents of a Fortran sequential file, in which each record has its length before it and after it.
fn records(file: &[u8], length_of: fn([u8; 4]) -> i32) -> Option<Vec<Range<usize>>> {
    let length = |at: usize| Some(length_of(*file.get(at..)?.first_chunk()?).unsigned_abs() as usize);
    let (mut records, mut at) = (Vec::new(), 0);
    while at < file.len() {
        let bytes = length(at).filter(|&bytes| length(at + 4 + bytes) == Some(bytes))?;
        records.push(at + 4..at + 4 + bytes);
        at += bytes + 8;
    }
    // Zeros alone would pass for empty records.
    records.iter().any(|record| !record.is_empty()).then_some(records)
}

/// Where the number that holds a byte starts. Counts and headers come first, so the numbers end with their record.
fn number_at(length: usize, byte: usize, width: usize) -> Option<usize> {
    length.checked_sub((length - byte).div_ceil(width) * width)
}

/// The first byte of a record at which more than rounding differs.
fn first_difference(
    pair: [&[u8]; 2],
    reals: Option<Reals>,
    tolerance: Tolerance,
    agreement: &mut Agreement,
) -> Option<usize> {
    let mut at = 0;
    loop {
        at += pair[0][at..].iter().zip(&pair[1][at..]).position(|(a, b)| a != b)?;
        let Some((reals, start)) = reals.and_then(|reals| Some((reals, number_at(pair[0].len(), at, reals.bytes())?)))
        else {
            return Some(at);
        };
        let [a, b] = pair.map(|side| reals.read(&side[start..]).unwrap_or_default());
        let agree = reals.is_real(a) && reals.is_real(b) && agreement.admits(a, b, tolerance, 0.0);
        if !(agree || a.is_nan() && b.is_nan()) {
            return Some(at);
        }
        at = start + reals.bytes();
    }
}

/// The bytes that differ, as each thing that they may be.
fn readings(pair: [&[u8]; 2], byte: usize, given: Option<Reals>) -> Vec<String> {
    let start = |width| number_at(pair[0].len(), byte, width);
    let as_real = |reals: Reals| {
        let start = start(reals.bytes())?;
        let (a, b) = (reals.read(&pair[0][start..])?, reals.read(&pair[1][start..])?);
        let (name, number) = (reals.to_possible_value()?, start / reals.bytes() + 1);
        let [x, y] = [a, b].map(|x| if reals.bytes() == 4 { format!("{:?}", x as f32) } else { format!("{x:?}") });
        let relative = (a - b).abs() / a.abs().max(b.abs());
        Some(format!("as {} number {number}: {x} and {y} ({relative:.1e} of their size apart)", name.get_name()))
    };
    let as_integer = start(4).and_then(|start| {
        let [a, b] = pair.map(|side| side[start..].first_chunk().copied().map(i32::from_le_bytes));
        Some(format!("as int32 number {}: {} and {}", start / 4 + 1, a?, b?))
    });
    let bytes = format!("the original has 0x{:02x} there, and the other 0x{:02x}", pair[0][byte], pair[1][byte]);
    let advice = "bytes must be equal, unless `--binary-as` says which reals the files hold".to_owned();
    let guesses = [as_real(Reals::Real64), as_real(Reals::Real32), as_integer, Some(advice)];
    let more = given.map_or(guesses.to_vec(), |reals| vec![as_real(reals)]);
    [bytes].into_iter().chain(more.into_iter().flatten()).collect()
}

pub fn compare(
    expected: &[u8],
    found: &[u8],
    reals: Option<Reals>,
    tolerance: Tolerance,
    agreement: &mut Agreement,
) -> Result<(), Mismatch> {
    let orders = [i32::from_le_bytes, i32::from_be_bytes];
    let both = orders.into_iter().find_map(|order| records(expected, order).zip(records(found, order)));
    let has_records = both.is_some();
    let whole = |file: &[u8]| Vec::from_iter(Some(0..file.len()));
    let (these, those) = both.unwrap_or_else(|| (whole(expected), whole(found)));
    let lengths = |place: String, what: &str, a: usize, b: usize| {
        Err(Mismatch { place, details: vec![format!("the original has {a} {what}, and the other {b}")] })
    };
    for (number, (this, that)) in (1..).zip(these.iter().zip(&those)) {
        let of_record = if has_records { format!(" of record {number}") } else { String::new() };
        if this.len() != that.len() {
            return lengths(format!("the length{of_record}"), "bytes", this.len(), that.len());
        }
        let pair = [&expected[this.clone()], &found[that.clone()]];
        if let Some(byte) = first_difference(pair, reals, tolerance, agreement) {
            return Err(Mismatch {
                place: format!("byte {}{of_record}", byte + 1),
                details: readings(pair, byte, reals),
            });
        }
    }
    if these.len() == those.len() { Ok(()) } else { lengths("the length".into(), "records", these.len(), those.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(count: i32, values: &[f64]) -> Vec<u8> {
        let body: Vec<u8> =
            count.to_le_bytes().into_iter().chain(values.iter().flat_map(|x| x.to_le_bytes())).collect();
        let length = (body.len() as i32).to_le_bytes();
        [&length[..], &body, &length].concat()
    }

    fn difference(expected: &[u8], found: &[u8], reals: Option<Reals>) -> Option<String> {
        let tolerance = Tolerance { relative: 1e-9, absolute: 0.0 };
        let result = compare(expected, found, reals, tolerance, &mut Agreement::default());
        result.err().map(|mismatch| format!("{}: {}", mismatch.place, mismatch.details.join("; ")))
    }

    #[test]
    fn rounding_passes_only_in_declared_reals() {
        let file = |count, last: f64| [record(1, &[2.0]), record(count, &[1.5, f64::NAN, last])].concat();
        let (exact, rounded, double) = (file(3, 0.1), file(3, 0.1f64.next_up()), Some(Reals::Real64));
        assert_eq!(difference(&exact, &exact, None), None);
        assert_eq!(difference(&exact, &rounded, double), None);
        assert!(difference(&exact, &rounded, None).unwrap().starts_with("byte 21 of record 2"));
        assert!(difference(&exact, &file(3, 0.2), double).unwrap().contains("real64 number 3: 0.1 and 0.2"));
        assert!(difference(&exact, &file(4, 0.1), double).unwrap().starts_with("byte 1 of record 2"));
        assert!(difference(&exact, &record(1, &[2.0]), double).unwrap().contains("2 records, and the other 1"));
    }

    #[test]
    fn integers_are_not_taken_for_reals() {
        let pair = |first: i32| [first.to_le_bytes(), 500_000i32.to_le_bytes()].concat();
        assert!(difference(&pair(7), &pair(8), Some(Reals::Real64)).unwrap().starts_with("byte 1:"));
        assert!(difference(&pair(7), &[0; 9], None).unwrap().contains("8 bytes, and the other 9"));
    }
}
