//! Which OpenMP directives the front ends must see.

use super::clean::{Mark, trimmed};
use super::{Extract, Source, words};

/// What an OpenMP directive is to a file that offloads with OpenMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is the host compiler's business.
    Host,
    /// It means something in device code, and stays as it is in host code.
    Shared,
    Offload,
}

const OFFLOADING: [&str; 3] = ["target", "declaretarget", "declaremapper"];
const FOR_THE_HOST: [&str; 10] =
    ["declare", "threadprivate", "allocate", "assume", "requires", "unroll", "tile", "nothing", "error", "meta"];

/// What follows the word `omp`, without blanks, `begin` or `end`.
fn name(text: &str) -> String {
    text.replace([' ', '\t'], "").to_ascii_lowercase().trim_start_matches("end").trim_start_matches("begin").into()
}

/// `text` follows the word `omp`.
fn role(text: &str) -> Role {
    let name = name(text);
    let starts = |words: &[&str]| words.iter().any(|word| name.starts_with(word));
    let needs_device = starts(&["meta"]) && name.contains(":target")
        || starts(&["requires"]) && (name.contains("shared_memory") || name.contains("reverse_offload"));
    if starts(&OFFLOADING) || needs_device {
        Role::Offload
    } else if starts(&FOR_THE_HOST) {
        Role::Host
    } else {
        Role::Shared
    }
}

/// The role of any pragma, and what the front ends see of it.
pub fn classify(pragma: &[Mark]) -> (Role, &[Mark]) {
    let text = String::from_iter(pragma.iter().map(|mark| char::from(mark.byte)));
    match text.strip_prefix("omp").filter(|rest| rest.starts_with([' ', '\t'])).map(role) {
        None | Some(Role::Host) => (Role::Host, pragma),
        Some(role) => (role, trimmed(&pragma["omp".len()..])),
    }
}

pub fn is_dependent_task(pragma: &Extract) -> bool {
    ["task", "depend"].iter().all(|wanted| words(&pragma.text).any(|word| word.eq_ignore_ascii_case(wanted)))
}

impl Source {
    /// The first directive that gives a procedure another body in some contexts.
    pub fn declared_variant(&self) -> Option<&Extract> {
        let declares = |pragma: &&Extract| {
            pragma.text.strip_prefix("omp ").is_some_and(|text| name(text).starts_with("declarevariant"))
        };
        self.pragmas.iter().filter(declares).find(|pragma| !self.is_system(pragma.range.start))
    }

    /// The first OpenMP offload directive that is not among the `directives`.
    pub fn unread_offload(&self) -> Option<&Extract> {
        let offloads = |pragma: &&Extract| pragma.text.strip_prefix("omp ").map(role) == Some(Role::Offload);
        self.pragmas.iter().filter(offloads).find(|pragma| !self.is_system(pragma.range.start))
    }

    /// Whether a directive is also the host compiler's, outside regions.
    pub fn is_shared(&self, directive: &Extract) -> bool {
        self.pragmas.binary_search_by_key(&directive.range.start, |pragma| pragma.range.start).is_ok()
    }

    /// The word that the `directives` were written with.
    pub fn sentinel(&self) -> &'static str {
        if self.reads_openmp { "omp" } else { "acc" }
    }
}
