//! What the specifications of one scope say, as text that is understood only when device code needs it.

use crate::front::directive::Directive;
use crate::front::fortran::syntax::{Header, Keyword, Node, ProgramUnit, Text};
use crate::ir::DataAction;
use indexmap::IndexMap;
use itertools::Itertools;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    /// A procedure or main program as the host runs it.
    Host,
    /// A procedure as the device runs it.
    Routine,
    /// A BLOCK, or the names that a construct or a statement binds.
    #[default]
    Construct,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub id: usize,
    pub kind: ScopeKind,
    pub parent: Option<&'a Scope<'a>>,
    pub unit: Option<&'a ProgramUnit<'a>>,
    /// For `module procedure`, that of the interface.
    pub header: Option<&'a Header<'a>>,
    pub entities: IndexMap<String, Entity<'a>>,
    pub types: HashMap<String, &'a Node<'a>>,
    /// The specific names of each generic name, `operator(+)` or `assignment(=)`.
    pub generics: HashMap<String, Vec<String>>,
    pub uses: Vec<Use<'a>>,
    /// The type of each initial letter; `None` under IMPLICIT NONE.
    pub implicit: HashMap<char, Option<Text<'a>>>,
    pub is_public: HashMap<String, bool>,
    pub is_private_by_default: bool,
    pub saves_all: bool,
    /// The dummy arguments of ENTRY statements.
    pub entry_dummies: Vec<String>,
    /// Blank COMMON has the empty name.
    pub commons: IndexMap<String, Vec<String>>,
    pub equivalences: Vec<Vec<String>>,
    pub namelists: HashMap<String, Vec<String>>,
    /// The objects and the values of each set of a DATA statement.
    pub data: Vec<(Text<'a>, Text<'a>)>,
    /// The leading assignments to `name(names)`: statement functions, unless the name is an array's.
    pub formulas: HashMap<String, &'a Node<'a>>,
    /// The specification that was not understood, for each name in one.
    pub doubts: HashMap<String, Text<'a>>,
    /// An IMPLICIT or USE statement that was not understood.
    pub doubt_on_all: Option<Text<'a>>,
    /// The variables in `declare` directives.
    pub declared: HashMap<String, DataAction>,
    pub routine_directives: Vec<Directive>,
    pub mentioned: OnceCell<HashSet<String>>,
}

#[derive(Clone)]
pub struct Entity<'a> {
    pub name: Text<'a>,
    pub ty: Option<Text<'a>>,
    /// From `name*length`.
    pub length: Option<Text<'a>>,
    pub shape: Option<Text<'a>>,
    pub initial: Option<Text<'a>>,
    pub(super) attributes: u32,
    pub common: Option<String>,
    /// A contained procedure, or an interface body.
    pub procedure: Option<&'a ProgramUnit<'a>>,
    /// What an associate name stands for.
    pub selector: Option<Text<'a>>,
    /// How much an enumerator exceeds `initial`, or zero if there is none.
    pub increment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Allocatable,
    Pointer,
    Target,
    Contiguous,
    Parameter,
    Save,
    Optional,
    Value,
    IntentIn,
    IntentOut,
    External,
    Intrinsic,
    Dummy,
    Result,
    /// Only an interface body is here.
    Interface,
    /// A coarray, a Cray pointee, or CUDA Fortran's data.
    Foreign,
}

pub struct Use<'a> {
    pub module: Text<'a>,
    pub only: bool,
    /// The module's name for each local name that is listed.
    pub names: HashMap<String, String>,
}

impl<'a> Entity<'a> {
    pub fn new(name: Text<'a>) -> Entity<'a> {
        Entity {
            name,
            ty: None,
            length: None,
            shape: None,
            initial: None,
            attributes: 0,
            common: None,
            procedure: None,
            selector: None,
            increment: 0,
        }
    }

    /// `guard` is the type that SELECT TYPE has found.
    pub fn associated(name: Text<'a>, selector: Text<'a>, guard: Option<Text<'a>>) -> Entity<'a> {
        Entity { selector: Some(selector), ty: guard, ..Entity::new(name) }
    }

    pub fn is(&self, attribute: Attribute) -> bool {
        self.attributes & (1 << attribute as u32) != 0
    }

    pub fn mark(&mut self, attribute: Attribute) {
        self.attributes |= 1 << attribute as u32;
    }

    pub fn is_procedure(&self) -> bool {
        self.procedure.is_some() || self.is(Attribute::External) || self.is(Attribute::Intrinsic)
    }

    /// Whether the name hides any intrinsic procedure of the same name.
    pub fn is_users_procedure(&self) -> bool {
        self.procedure.is_some() || self.is(Attribute::External) || self.is(Attribute::Dummy)
    }

    pub fn is_indirect(&self) -> bool {
        self.is(Attribute::Allocatable) || self.is(Attribute::Pointer)
    }

    /// Whether it is `character(*)`.
    pub fn assumes_length(&self) -> bool {
        let selector = self.length.or(self.ty.and_then(|ty| ty.after("character")));
        selector.map(Text::squeezed).is_some_and(|selector| selector.contains("*)") || selector.contains("*,"))
    }

    pub fn is_polymorphic(&self) -> bool {
        self.ty.is_some_and(|ty| ty.starts("class"))
    }
}

impl<'a> Scope<'a> {
    /// This scope and those around it, innermost first.
    pub fn chain(&'a self) -> impl Iterator<Item = &'a Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.parent)
    }

    /// The innermost scope that is no construct.
    pub fn program_unit(&'a self) -> &'a Scope<'a> {
        self.chain().find(|scope| scope.kind != ScopeKind::Construct).unwrap_or(self)
    }

    pub fn name(&self) -> &str {
        self.unit.map_or("", |unit| &unit.header.name)
    }

    pub fn is_elemental(&self) -> bool {
        self.header.is_some_and(|header| header.is_elemental)
    }

    pub fn is_pure(&self) -> bool {
        let has = |prefix| {
            let words = self.header.into_iter().flat_map(|header| header.text.names()).map(|(word, _)| word);
            words.take_while(|word| !word.is("subroutine") && !word.is("function")).any(|word| word.is(prefix))
        };
        has("pure") || self.is_elemental() && !has("impure")
    }

    pub fn exports(&self, name: &str) -> bool {
        self.is_public.get(name).copied().unwrap_or(!self.is_private_by_default)
    }

    /// Whether the statements of this program unit, without its procedures, hold the name.
    pub fn mentions(&self, name: &str) -> bool {
        let names = self.mentioned.get_or_init(|| self.unit.map(|unit| names_in(&unit.body)).unwrap_or_default());
        names.contains(name)
    }

    /// The type that a name has by its first letter: `None` under IMPLICIT NONE, and `Some(None)` by default.
    pub fn implicit_type(&'a self, name: &str) -> Option<Option<Text<'a>>> {
        let letter = name.chars().next()?;
        let mut hosts = self.chain().take_while_inclusive(|scope| scope.kind != ScopeKind::Module);
        hosts.find_map(|scope| scope.implicit.get(&letter)).map_or(Some(None), |ty| ty.map(Some))
    }

    /// Whether the variable keeps its value between calls.
    pub fn is_saved(&self, entity: &Entity) -> bool {
        let name = entity.name.lower();
        let has_data =
            || self.data.iter().any(|(objects, _)| objects.list().iter().any(|object| initialises(*object, &name)));
        !entity.is(Attribute::Dummy)
            && !entity.is(Attribute::Result)
            && (self.saves_all || entity.is(Attribute::Save) || entity.initial.is_some() || has_data())
    }
}

/// Whether an object of a DATA statement is the variable or a part of it.
pub fn initialises(object: Text, name: &str) -> bool {
    match object.group() {
        Some((implied_do, _)) => {
            let mut objects = implied_do.list().into_iter().take_while(|item| item.keyword_value().is_none());
            objects.any(|object| initialises(object, name))
        }
        None => object.name().is_some_and(|(root, _)| root.is(name)),
    }
}

fn names_in(nodes: &[Node]) -> HashSet<String> {
    let mut names = HashSet::new();
    for node in nodes.iter().filter(|node| node.line.keyword != Keyword::TypeDefinition) {
        node.each_line(&mut |line| {
            if !matches!(line.keyword, Keyword::Comment | Keyword::Format | Keyword::Implicit | Keyword::End) {
                names.extend(line.rest.names().map(|(name, _)| name.lower()));
            }
        });
    }
    names
}
