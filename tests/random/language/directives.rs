//! Directives of OpenACC and of OpenMP offload.

use super::{Language, Lines};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    OpenAcc,
    OpenMp,
}

#[derive(Clone, Copy)]
pub enum Transfer {
    Copy,
    In,
    Out,
    Create,
    Present,
    Delete,
    UpdateHost,
    UpdateDevice,
}

/// A clause with a space before it, or nothing if its list is empty. `head` includes the opening parenthesis.
pub fn clause(head: &str, list: &[String]) -> String {
    if list.is_empty() { String::new() } else { format!(" {head}{})", list.join(", ")) }
}

impl Dialect {
    pub fn either<T>(self, openacc: T, openmp: T) -> T {
        if self == Dialect::OpenAcc { openacc } else { openmp }
    }

    pub fn transfer(self, transfer: Transfer, list: &[String]) -> String {
        let (openacc, openmp) = match transfer {
            Transfer::Copy => ("copy(", "map(tofrom: "),
            Transfer::In => ("copyin(", "map(to: "),
            Transfer::Out => ("copyout(", "map(from: "),
            Transfer::Create => ("create(", "map(alloc: "),
            Transfer::Present => ("present(", "map(alloc: "),
            Transfer::Delete => ("delete(", "map(release: "),
            Transfer::UpdateHost => ("self(", "from("),
            Transfer::UpdateDevice => ("device(", "to("),
        };
        clause(self.either(openacc, openmp), list)
    }

    /// The name of `data`, `enter data`, `exit data` or `update`.
    pub fn data_directive(self, name: &str) -> String {
        format!("{}{name}", self.either("", "target "))
    }

    pub fn directive(self, language: Language, text: &str) -> String {
        format!("{}{} {text}", language.either("#pragma ", "!$"), self.either("acc", "omp"))
    }

    pub fn construct(self, language: Language, name: &str, clauses: &str, body: Lines) -> Lines {
        let start = self.directive(language, &format!("{name}{clauses}"));
        match language {
            Language::C => [vec![start], language.block("", body, "")].concat(),
            Language::Fortran => language.block(&start, body, &self.directive(language, &format!("end {name}"))),
        }
    }
}
