//! Builds scopes on demand, and finds the one that declares a name.

use super::{Entity, Scope, ScopeKind};
use crate::front::directive::{self, Directive, Name};
use crate::front::fortran::syntax::{Keyword, Line, Node, Outline, ProgramUnit, Text, UnitKind};
use crate::front::{DeviceType, Project};
use crate::ir::{Diagnostic, Language};
use crate::source::Source;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use typed_arena::Arena;

static INTRINSIC_MODULES: LazyLock<Source> = LazyLock::new(|| {
    Source::from_text("intrinsic_modules.f90", include_str!("../../../../rules/intrinsic_modules.f90"))
});

/// Libraries whose modules seldom come with their source, and how all the names that they export begin.
const LIBRARY_PREFIXES: &[(&str, &[&str])] = &[
    ("mpi", &["mpi_", "pmpi_"]),
    ("netcdf", &["nf90_"]),
    ("pnetcdf", &["nf90"]),
    ("hdf5", &["h5", "hid_t", "hsize_t", "hssize_t", "haddr_t", "size_t"]),
    ("accel_lib", &["acc_"]),
    ("omp_lib", &["omp_"]),
    ("openacc", &["acc_"]),
    ("nvtx", &["nvtx"]),
    ("cublas", &["cublas"]),
    ("cufft", &["cufft"]),
    ("curand", &["curand"]),
    ("cusparse", &["cusparse"]),
    ("cudafor", &["cuda", "c_dev"]),
];

/// Owns what scopes and texts borrow.
#[derive(Default)]
pub struct Store<'a> {
    sources: Arena<Arc<Source>>,
    outlines: Arena<Outline<'a>>,
    scopes: Arena<Scope<'a>>,
    pub texts: Arena<String>,
}

/// A derived type and a generic interface may share their name with each other, and the latter with a procedure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Entity,
    Type,
    Generic,
}

/// The scope that declares something, and its name there.
#[derive(Clone)]
pub struct Home<'a> {
    pub scope: &'a Scope<'a>,
    pub name: String,
}

impl<'a> Home<'a> {
    pub fn entity(&self) -> Option<&'a Entity<'a>> {
        self.scope.entities.get(&self.name)
    }

    pub fn key(&self) -> (usize, String) {
        (self.scope.id, self.name.clone())
    }
}

#[derive(Clone, Default)]
pub struct Lookup<'a> {
    /// Only a generic name has more than one.
    pub homes: Vec<Home<'a>>,
    /// A module with no source that may have the name.
    pub missing: Option<Text<'a>>,
    /// Whether the name is listed as coming from that module.
    pub is_listed: bool,
}

pub struct Names<'a> {
    store: &'a Store<'a>,
    project: &'a dyn Project,
    device: DeviceType,
    pub main: &'a Outline<'a>,
    outlines: HashMap<Arc<Path>, &'a Outline<'a>>,
    modules: HashMap<String, Option<&'a Scope<'a>>>,
    /// The program units of each outline, by name.
    units: HashMap<*const Outline<'a>, HashMap<&'a str, &'a ProgramUnit<'a>>>,
    imports: HashMap<(usize, Space, String), Lookup<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(store: &'a Store<'a>, source: &'a Source, project: &'a dyn Project, device: DeviceType) -> Names<'a> {
        let main = &*store.outlines.alloc(Outline::new(source));
        let outlines = HashMap::from([(source.path.clone(), main)]);
        let (modules, units, imports) = Default::default();
        Names { store, project, device, main, outlines, modules, units, imports }
    }

    pub fn directive(&self, line: &Line, found: &mut Vec<Diagnostic>) -> Option<Directive> {
        let source = line.text.source;
        let position = source.directives.binary_search_by_key(&line.text.start, |extract| extract.range.start).ok()?;
        directive::parse(source, &source.directives[position], self.device, found)
    }

    pub fn text(&self, source: &'a Source, text: &str, start: usize) -> Text<'a> {
        Text::new(source, self.store.texts.alloc(text.to_owned()), start)
    }

    fn outline(&mut self, source: &'a Source) -> &'a Outline<'a> {
        self.outlines.entry(source.path.clone()).or_insert_with(|| self.store.outlines.alloc(Outline::new(source)))
    }

    fn unit_in(&mut self, outline: &'a Outline<'a>, name: &str) -> Option<&'a ProgramUnit<'a>> {
        let by_name = || outline.units.iter().map(|unit| (unit.header.name.as_str(), unit)).collect();
        self.units.entry(outline).or_insert_with(by_name).get(name).copied()
    }

    pub fn add_scope(&self, scope: Scope<'a>) -> &'a Scope<'a> {
        self.store.scopes.alloc(Scope { id: self.store.scopes.len(), ..scope })
    }

    pub fn block_scope(&self, body: &'a [Node<'a>], parent: &'a Scope<'a>) -> &'a Scope<'a> {
        let mut scope = Scope { parent: Some(parent), ..Scope::default() };
        scope.read_specifications(body);
        scope.formulas.clear();
        self.read_directives(&mut scope, body);
        self.add_scope(scope)
    }

    pub fn unit_scope(
        &mut self,
        unit: &'a ProgramUnit<'a>,
        parent: Option<&'a Scope<'a>>,
        kind: ScopeKind,
    ) -> &'a Scope<'a> {
        let mut scope = Scope { kind, parent, unit: Some(unit), ..Scope::default() };
        let mut ancestors =
            parent.into_iter().flat_map(Scope::chain).filter(|_| unit.header.kind == UnitKind::Separate);
        let interface = ancestors.find_map(|ancestor| {
            ancestor.entities.get(&unit.header.name)?.procedure.filter(|body| body.header.kind != UnitKind::Separate)
        });
        for part in interface.into_iter().chain([unit]) {
            if scope.header.is_none() {
                scope.read_header(&part.header);
            }
            scope.read_specifications(&part.body);
            self.read_directives(&mut scope, &part.body);
        }
        scope.read_procedures(&unit.procedures);
        if unit.header.name.is_empty() && !unit.is_module() {
            scope.doubt_on_all = Some(unit.header.text);
        }
        if let Some(ancestor) = &unit.header.parent {
            scope.parent = self.module(ancestor);
            if scope.parent.is_none() {
                let module = self.text(unit.header.text.source, ancestor, unit.header.text.start);
                scope.uses.push(super::scope::Use { module, only: false, names: HashMap::new() });
            }
        }
        self.add_scope(scope)
    }

    fn read_directives(&self, scope: &mut Scope<'a>, nodes: &[Node]) {
        let in_interfaces =
            nodes.iter().filter(|node| node.line.keyword == Keyword::Interface).flat_map(|node| &node.body);
        for node in nodes.iter().chain(in_interfaces).filter(|node| node.line.is_declarative_directive()) {
            let Some(mut directive) = self.directive(&node.line, &mut Vec::new()) else { continue };
            // A fault is reported when the directive is lowered.
            _ = scope.fit_declare_target(&mut directive);
            for entry in &directive.clauses.data {
                let item = Text::new(node.line.text.source, &entry.item.text, entry.item.offset);
                let members = match item.name() {
                    Some((name, _)) => vec![name.lower()],
                    None => scope.commons.get(item.squeezed().trim_matches('/')).cloned().unwrap_or_default(),
                };
                scope.declared.extend(members.into_iter().map(|name| (name, entry.action)));
            }
            if directive.name == Name::Routine {
                scope.routine_directives.push(directive);
            }
        }
    }

    /// `None` if the module has no source, or uses itself.
    pub fn module(&mut self, name: &str) -> Option<&'a Scope<'a>> {
        if let Some(known) = self.modules.get(name) {
            return *known;
        }
        self.modules.insert(name.to_owned(), None);
        let unit = self.unit_in(self.main, name).filter(|unit| unit.is_module()).or_else(|| {
            let source =
                self.project.module(name).map_or(&*INTRINSIC_MODULES, |source| self.store.sources.alloc(source));
            let outline = self.outline(source);
            self.unit_in(outline, name).filter(|unit| unit.is_module())
        });
        let scope = unit.map(|unit| self.unit_scope(unit, None, ScopeKind::Module));
        self.modules.insert(name.to_owned(), scope);
        scope
    }

    /// The definition of an external or separate module procedure, with the scope around it.
    pub fn definition(&mut self, name: &str) -> Option<(&'a ProgramUnit<'a>, Option<&'a Scope<'a>>)> {
        self.definition_in(self.main, name).or_else(|| {
            self.project.definitions(name, Language::Fortran).into_iter().find_map(|source| {
                let outline = self.outline(self.store.sources.alloc(source));
                self.definition_in(outline, name)
            })
        })
    }

    fn definition_in(
        &mut self,
        outline: &'a Outline<'a>,
        name: &str,
    ) -> Option<(&'a ProgramUnit<'a>, Option<&'a Scope<'a>>)> {
        let is_procedure = |unit: &&ProgramUnit| matches!(unit.header.kind, UnitKind::Subroutine | UnitKind::Function);
        if let Some(unit) = self.unit_in(outline, name).filter(is_procedure) {
            return Some((unit, None));
        }
        outline.units.iter().find_map(|unit| {
            if unit.header.link_name.as_deref() == Some(name) {
                return Some((unit, None));
            }
            let procedure = unit.procedures.iter().find(|procedure| procedure.global_name() == Some(name))?;
            Some((procedure, self.module(&unit.header.name)))
        })
    }

    /// Looks in a scope, in the modules that it uses, and then in the scopes around it.
    pub fn find(&mut self, scope: &'a Scope<'a>, space: Space, name: &str) -> Lookup<'a> {
        let mut all = Lookup::default();
        for scope in scope.chain() {
            let found = self.find_here(scope, space, name);
            all.missing = all.missing.or(found.missing);
            all.is_listed = found.is_listed;
            all.homes.extend(found.homes);
            let is_hidden = space == Space::Generic && !self.find_here(scope, Space::Entity, name).homes.is_empty();
            if found.is_listed || is_hidden || (space != Space::Generic && !all.homes.is_empty()) {
                break;
            }
        }
        all
    }

    fn find_here(&mut self, scope: &'a Scope<'a>, space: Space, name: &str) -> Lookup<'a> {
        let is_declared = match space {
            Space::Entity => scope.entities.contains_key(name) || scope.doubts.contains_key(name),
            Space::Type => scope.types.contains_key(name),
            Space::Generic => scope.generics.contains_key(name),
        };
        let is_settled = is_declared && space != Space::Generic;
        let mut found =
            if is_settled || scope.uses.is_empty() { Lookup::default() } else { self.import(scope, space, name) };
        if is_declared {
            found.homes.insert(0, Home { scope, name: name.to_owned() });
        }
        found
    }

    fn import(&mut self, scope: &'a Scope<'a>, space: Space, name: &str) -> Lookup<'a> {
        let key = (scope.id, space, name.to_owned());
        if let Some(known) = self.imports.get(&key) {
            return known.clone();
        }
        self.imports.insert(key.clone(), Lookup::default());
        let mut all = Lookup::default();
        for used in &scope.uses {
            let module_name = used.module.lower();
            let listed = used.names.get(name);
            let mut same_module = scope.uses.iter().filter(|other| other.module.is(&module_name));
            if listed.is_none()
                && (used.only || same_module.any(|other| other.names.values().any(|remote| remote == name)))
            {
                continue;
            }
            let remote = listed.map_or(name, String::as_str);
            let found = match self.module(&module_name) {
                Some(module) if module.exports(remote) => self.find_here(module, space, remote),
                None if listed.is_some() || may_export(&module_name, remote) => {
                    Lookup { homes: Vec::new(), missing: Some(used.module), is_listed: listed.is_some() }
                }
                _ => continue,
            };
            all.missing = all.missing.or(found.missing);
            all.is_listed |= found.is_listed;
            for home in found.homes {
                if !all.homes.iter().any(|other| other.key() == home.key()) {
                    all.homes.push(home);
                }
            }
        }
        self.imports.insert(key, all.clone());
        all
    }
}

fn may_export(module: &str, name: &str) -> bool {
    let is_library = |library: &str| {
        module == library || ["_f08", "_v2", "_kinds"].iter().any(|end| module.strip_suffix(end) == Some(library))
    };
    let known = LIBRARY_PREFIXES.iter().find(|(library, _)| is_library(library));
    known.is_none_or(|(_, prefixes)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

/// The error for a name that may come from a module with no source.
pub fn missing_module(module: Text, name: Text) -> Diagnostic {
    if name.lower().starts_with("omp_get_") {
        return name.error("unsupported-call", format!("the library function `{name}` has no version for the device"));
    }
    name.error("missing-module", format!("`{name}` may come from module `{module}`, whose source was not found"))
        .related(&module.place(), "the module is used here")
        .help("name the module's source file or its folder too")
}
