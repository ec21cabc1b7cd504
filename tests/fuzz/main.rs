//! A short, seeded run of the laws that `tools/fuzz` tries for longer.

mod laws;

use itertools::Itertools;

/// The entries of libFuzzer's dictionary, whose escapes are all `\xHH`.
fn words() -> Vec<Vec<u8>> {
    let unescape = |line: &str| {
        let mut parts = line.trim_matches('"').split("\\x");
        let mut word = Vec::from(parts.next().unwrap_or_default());
        for part in parts {
            word.push(u8::from_str_radix(&part[..2], 16).unwrap());
            word.extend(part[2..].bytes());
        }
        word
    };
    include_str!("words.dict").lines().filter(|line| line.starts_with('"')).map(unescape).collect()
}

#[test]
fn any_string_of_words_is_read_or_refused() {
    let (words, mut random) = (words(), fastrand::Rng::with_seed(1));
    for _ in 0..1500 {
        let mut input = (0..random.usize(..30)).flat_map(|_| random.choice(&words).unwrap()).copied().collect_vec();
        input.push(random.u8(..));
        println!("{}", input.escape_ascii());
        laws::LAWS.iter().for_each(|(_, law)| law(&input));
    }
}
