//! Which OpenMP directives the front ends must see.

use super::clean::{Mark, trimmed};
use super::{Extract, Source};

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

/// `text` follows the word `omp`.
fn role(text: &str) -> Role {
    let solid = text.replace([' ', '\t'], "").to_ascii_lowercase();
    let name = solid.trim_start_matches("end").trim_start_matches("begin");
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

impl Source {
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
