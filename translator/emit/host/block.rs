//! A Fortran BLOCK that holds glue. It names all that it needs, whatever the user has declared around it.

use super::layout::Code;
use super::names::Names;
use indexmap::IndexMap;
use itertools::Itertools;

pub struct Block {
    /// The module of interfaces.
    module: String,
    names: Names,
    /// For each module, the local name of each entity.
    uses: IndexMap<String, IndexMap<String, String>>,
    intrinsics: Vec<&'static str>,
    /// The intrinsics that come through the module under other names, because the user's text has theirs.
    pub renamed_intrinsics: Vec<&'static str>,
    /// The functions that the user's text calls. One with the name of an intrinsic is that intrinsic, or extends it.
    pub called: Vec<String>,
    pub declarations: Vec<Code>,
    pub statements: Vec<Code>,
}

impl Block {
    /// `texts` are the user's own that the block will hold.
    pub fn new<'a>(module: &'a str, texts: impl IntoIterator<Item = &'a str>) -> Block {
        let (uses, intrinsics, renamed_intrinsics, called, declarations, statements) = Default::default();
        let names = Names::of(texts.into_iter().chain([module]));
        Block { module: module.into(), names, uses, intrinsics, renamed_intrinsics, called, declarations, statements }
    }

    pub fn local(&mut self, wanted: &str) -> String {
        self.names.fresh(wanted)
    }

    /// The local name of something in a module.
    pub fn import(&mut self, module: &str, name: &str) -> String {
        self.uses.entry(module.into()).or_default().entry(name.into()).or_insert_with(|| self.names.fresh(name)).clone()
    }

    /// The local name of something in the module of interfaces, which passes on all of `iso_c_binding`.
    pub fn own(&mut self, name: &str) -> String {
        self.import(&self.module.clone(), name)
    }

    pub fn intrinsic(&mut self, name: &'static str) -> String {
        if self.called.iter().any(|called| called == name) {
            return name.into();
        } else if !self.intrinsics.contains(&name) && self.names.has(name) {
            self.renamed_intrinsics.push(name);
            return self.own(name);
        } else if !self.intrinsics.contains(&name) {
            self.names.fresh(name);
            self.intrinsics.push(name);
        }
        name.into()
    }

    pub fn push(&mut self, depth: usize, statement: impl Into<String>) {
        self.statements.push(Code::new(depth + 1, statement.into()));
    }

    /// All but `end block`.
    pub fn open(self) -> Vec<Code> {
        let mut code = vec![Code::new(0, "block")];
        for (module, names) in &self.uses {
            let mut entries = names
                .iter()
                .map(|(name, local)| if name == local { name.clone() } else { format!("{local} => {name}") });
            code.push(Code::new(1, format!("use {module}, only: {}", entries.join(", "))));
        }
        if !self.intrinsics.is_empty() {
            code.push(Code::new(1, format!("intrinsic :: {}", self.intrinsics.join(", "))));
        }
        code.into_iter().chain(self.declarations).chain(self.statements).collect()
    }
}
