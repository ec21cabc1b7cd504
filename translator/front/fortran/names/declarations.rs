//! Reads specification statements into a [`Scope`]. Each reader gives `None` for what it does not understand.

use super::scope::Use;
use super::{Attribute, Entity, Scope};
use crate::front::fortran::syntax::{Header, Keyword, Line, Node, ProgramUnit, Text, spelling, split_type};

const ATTRIBUTES: &[(&str, Option<Attribute>)] = &[
    ("allocatable", Some(Attribute::Allocatable)),
    ("pointer", Some(Attribute::Pointer)),
    ("target", Some(Attribute::Target)),
    ("contiguous", Some(Attribute::Contiguous)),
    ("parameter", Some(Attribute::Parameter)),
    ("save", Some(Attribute::Save)),
    ("static", Some(Attribute::Save)),
    ("optional", Some(Attribute::Optional)),
    ("value", Some(Attribute::Value)),
    ("intent(in)", Some(Attribute::IntentIn)),
    ("intent(out)", Some(Attribute::IntentOut)),
    ("external", Some(Attribute::External)),
    ("intrinsic", Some(Attribute::Intrinsic)),
    ("intent(inout)", None),
    ("dimension", None),
    ("public", None),
    ("private", None),
    ("protected", None),
    ("volatile", None),
    ("asynchronous", None),
    ("automatic", None),
    ("bind", None),
];

/// A name, or a generic specification such as `operator(==)`, in its one spelling.
pub fn generic_name(text: Text) -> String {
    match text.after("operator").and_then(Text::group) {
        Some((operator, _)) => format!("operator({})", spelling(operator)),
        None => text.squeezed(),
    }
}

/// Whether this may be a statement function.
fn formula_name(line: &Line) -> Option<String> {
    let (name, rest) = line.text.name().filter(|_| line.keyword == Keyword::Assignment)?;
    let (dummies, rest) = rest.group()?;
    (rest.starts("=") && dummies.list().into_iter().all(Text::is_name)).then(|| name.lower())
}

impl<'a> Scope<'a> {
    pub fn entity(&mut self, name: Text<'a>) -> &mut Entity<'a> {
        self.entities.entry(name.lower()).or_insert_with(|| Entity::new(name))
    }

    pub(super) fn read_header(&mut self, header: &'a Header<'a>) {
        self.header = Some(header);
        for &dummy in header.dummies.iter().filter(|dummy| dummy.is_name()) {
            self.entity(dummy).mark(Attribute::Dummy);
        }
        if let Some(result) = header.result {
            let entity = self.entity(result);
            entity.mark(Attribute::Result);
            entity.ty = header.result_type;
        }
    }

    pub(super) fn read_procedures(&mut self, procedures: &'a [ProgramUnit<'a>]) {
        for procedure in procedures {
            let entity = self.entities.entry(procedure.header.name.clone());
            *entity.or_insert_with(|| Entity::new(procedure.header.text)) =
                Entity { procedure: Some(procedure), ..Entity::new(procedure.header.text) };
        }
    }

    pub(super) fn read_specifications(&mut self, nodes: &'a [Node<'a>]) {
        let mut has_executed = false;
        for node in nodes {
            let line = &node.line;
            if line.is_specification() || (line.keyword == Keyword::Unknown && !has_executed) {
                if node.is_unclosed || self.read_specification(node).is_none() {
                    self.doubt(line);
                }
            } else if let Some(name) = formula_name(line).filter(|_| !has_executed) {
                self.formulas.entry(name).or_insert(node);
            } else if line.keyword != Keyword::Comment && !line.is_declarative_directive() {
                has_executed = true;
            }
        }
    }

    fn doubt(&mut self, line: &Line<'a>) {
        if matches!(line.keyword, Keyword::Implicit | Keyword::Use) || line.text.starts("include") {
            self.doubt_on_all = Some(line.text);
        }
        // Names in parentheses are only used, save in the statements that declare in parentheses.
        let mut rest = line.rest;
        let is_enclosed = rest.group().is_some() || rest.starts("pointer(");
        while let Some((name, after)) = rest.names().next() {
            self.doubts.insert(name.lower(), line.text);
            rest = after.group().filter(|_| !is_enclosed).map_or(after, |(_, after)| after);
        }
    }

    fn read_specification(&mut self, node: &'a Node<'a>) -> Option<()> {
        let rest = node.line.rest;
        match node.line.keyword {
            Keyword::Declaration => self.read_declaration(rest),
            Keyword::Attribute => self.read_attribute_statement(rest),
            Keyword::Access => self.read_access(rest),
            Keyword::Use => self.read_use(&node.line),
            Keyword::Implicit => self.read_implicit(rest),
            Keyword::Common => self.read_common(rest),
            Keyword::Equivalence => self.read_equivalence(rest),
            Keyword::Data => self.read_data(rest),
            Keyword::Namelist => self.read_namelist(rest),
            Keyword::Interface => self.read_interface(node),
            Keyword::TypeDefinition => self.read_type_name(node),
            Keyword::Enum => self.read_enumerators(node),
            Keyword::Procedure => self.read_procedure_declaration(rest),
            Keyword::Generic => self.read_generic(rest),
            Keyword::Parameter => self.read_parameters(rest),
            Keyword::Entry => {
                self.entry_dummies.extend(rest.names().map(|(name, _)| name.lower()));
                Some(())
            }
            Keyword::Unknown => None,
            _ => Some(()),
        }
    }

    pub(super) fn read_declaration(&mut self, text: Text<'a>) -> Option<()> {
        let (ty, rest) = split_type(text)?;
        let (attributes, list) = match rest.split_once("::") {
            Some((attributes, list)) => (attributes.skip(",").list(), list),
            None => (Vec::new(), rest.skip(",")),
        };
        self.read_entities(list, Some(ty), &attributes)
    }

    fn read_attribute_statement(&mut self, text: Text<'a>) -> Option<()> {
        let list = ATTRIBUTES.iter().find_map(|(word, _)| text.after(word))?;
        self.saves_all |= text.is("save");
        self.read_entities(list.skip("::"), None, &[text.before(list)])
    }

    fn read_entities(&mut self, mut list: Text<'a>, ty: Option<Text<'a>>, attributes: &[Text<'a>]) -> Option<()> {
        while !list.is_empty() {
            list = match list.after("/") {
                Some(block) => block.split_once("/")?.1,
                None => self.read_entity(list, ty, attributes)?,
            };
            list = list.after(",").or(list.is_empty().then_some(list))?;
        }
        Some(())
    }

    /// Reads the first entity of a list, and gives the rest.
    fn read_entity(&mut self, list: Text<'a>, ty: Option<Text<'a>>, attributes: &[Text<'a>]) -> Option<Text<'a>> {
        let (name, mut rest) = list.name()?;
        attributes.iter().for_each(|attribute| self.apply(name, *attribute));
        let entity = self.entity(name);
        entity.ty = ty.or(entity.ty);
        loop {
            if let Some((shape, after)) = rest.group() {
                (entity.shape, rest) = (Some(shape), after);
            } else if let Some((_, after)) = rest.enclosed(b'[') {
                entity.mark(Attribute::Foreign);
                rest = after;
            } else if let Some(length) = rest.after("*") {
                rest = length.number().map(|(_, after)| after).or(length.group().map(|(_, after)| after))?;
                entity.length = Some(length.before(rest));
            } else {
                break;
            }
        }
        if let Some(value) = rest.after("=") {
            let initial = value.split_once(",").map_or(value, |(initial, _)| initial);
            entity.initial = Some(initial.skip(">"));
            rest = value.from(initial.text.len());
        } else if let Some((values, after)) = rest.after("/").and_then(|values| values.split_once("/")) {
            self.data.push((name, values));
            rest = after;
        }
        Some(rest)
    }

    fn apply(&mut self, name: Text<'a>, attribute: Text<'a>) {
        if attribute.is("public") || attribute.is("private") {
            self.is_public.insert(name.lower(), attribute.is("public"));
        }
        let entity = self.entity(name);
        if let Some((shape, _)) = attribute.after("dimension").and_then(Text::group) {
            entity.shape = Some(shape);
        }
        let known = ATTRIBUTES.iter().find(|(word, _)| attribute.starts(word));
        known.map_or(Some(Attribute::Foreign), |(_, mark)| *mark).into_iter().for_each(|mark| entity.mark(mark));
    }

    fn read_access(&mut self, text: Text<'a>) -> Option<()> {
        let list = text.after("public").or(text.after("private"))?.skip("::");
        if list.is_empty() {
            self.is_private_by_default = text.starts("private");
        }
        self.is_public.extend(list.list().into_iter().map(|name| (generic_name(name), text.starts("public"))));
        Some(())
    }

    fn read_parameters(&mut self, text: Text<'a>) -> Option<()> {
        for item in text.group().filter(|(_, rest)| rest.is_empty())?.0.list() {
            let (name, value) = item.keyword_value()?;
            let entity = self.entity(name);
            entity.mark(Attribute::Parameter);
            entity.initial = Some(value);
        }
        Some(())
    }

    fn read_use(&mut self, line: &Line<'a>) -> Option<()> {
        let (module, rest) = line.used_module()?;
        let only = rest.after(",only:");
        let mut names = std::collections::HashMap::new();
        for item in only.unwrap_or(rest.skip(",")).list() {
            let (local, remote) = item.split_once("=>").unwrap_or((item, item));
            names.insert(generic_name(local), generic_name(remote));
        }
        self.uses.push(Use { module, only: only.is_some(), names });
        Some(())
    }

    fn read_implicit(&mut self, text: Text<'a>) -> Option<()> {
        if let Some(rest) = text.after("none") {
            if !rest.is("(external)") {
                self.implicit.extend(('a'..='z').map(|letter| (letter, None)));
            }
            return Some(());
        }
        for item in text.list() {
            let open = item.text.rfind('(')?;
            let ty = item.part(0..open);
            split_type(ty).filter(|(_, rest)| rest.is_empty())?;
            for range in item.from(open).group()?.0.list() {
                let letters = range.squeezed();
                let (first, last) = (letters.chars().next()?, letters.chars().next_back()?);
                self.implicit.extend((first..=last).map(|letter| (letter, Some(ty))));
            }
        }
        Some(())
    }

    /// Reads `a, b /name/ c, d`, giving each entry with the name before it.
    fn named_lists(text: Text<'a>) -> Option<Vec<(String, Text<'a>)>> {
        let parts = text.split(b'/');
        let mut entries = Vec::new();
        for (position, list) in parts.iter().enumerate().step_by(2) {
            let name = position.checked_sub(1).map_or(String::new(), |before| parts[before].lower());
            entries.extend(list.list().into_iter().filter(|item| !item.is_empty()).map(|item| (name.clone(), item)));
        }
        (parts.len() % 2 == 1).then_some(entries)
    }

    fn read_common(&mut self, text: Text<'a>) -> Option<()> {
        for (block, item) in Self::named_lists(text)? {
            self.read_entities(item, None, &[])?;
            let name = item.name()?.0;
            self.entity(name).common = Some(block.clone());
            self.commons.entry(block).or_default().push(name.lower());
        }
        Some(())
    }

    fn read_namelist(&mut self, text: Text<'a>) -> Option<()> {
        for (group, name) in Self::named_lists(text)? {
            self.namelists.entry(group).or_default().push(name.lower());
        }
        Some(())
    }

    fn read_equivalence(&mut self, text: Text<'a>) -> Option<()> {
        for set in text.list() {
            let mut group = Vec::new();
            for object in set.group()?.0.list() {
                let name = object.name()?.0;
                self.entity(name);
                group.push(name.lower());
            }
            let joined: Vec<_> =
                self.equivalences.extract_if(.., |other| other.iter().any(|name| group.contains(name))).collect();
            group.extend(joined.into_iter().flatten());
            self.equivalences.push(group);
        }
        Some(())
    }

    fn read_data(&mut self, text: Text<'a>) -> Option<()> {
        let parts = text.split(b'/');
        self.data.extend(parts.as_chunks().0.iter().map(|[names, values]| (names.skip(","), *values)));
        (parts.len() % 2 == 1).then_some(())
    }

    fn read_interface(&mut self, node: &'a Node<'a>) -> Option<()> {
        let mut specifics = Vec::new();
        for body in &node.interfaces {
            let entity = self.entities.entry(body.header.name.clone()).or_insert_with(|| Entity::new(body.header.text));
            entity.procedure = Some(body);
            entity.mark(Attribute::Interface);
            specifics.push(body.header.name.clone());
        }
        for listed in node.body.iter().filter(|listed| listed.line.keyword == Keyword::Procedure) {
            specifics.extend(listed.line.rest.skip("::").list().into_iter().map(Text::lower));
        }
        if !node.line.rest.is_empty() {
            self.generics.entry(generic_name(node.line.rest)).or_default().extend(specifics);
        }
        Some(())
    }

    pub(super) fn read_generic(&mut self, text: Text<'a>) -> Option<()> {
        let (name, specifics) = text.split_once("::")?.1.split_once("=>")?;
        self.generics.entry(generic_name(name)).or_default().extend(specifics.list().into_iter().map(Text::lower));
        Some(())
    }

    pub(super) fn read_procedure_declaration(&mut self, text: Text<'a>) -> Option<()> {
        let rest = text.group().map_or(text, |(_, rest)| rest);
        let (attributes, list) = rest.split_once("::").unwrap_or((rest.part(0..0), rest));
        for item in list.list() {
            let name = item.name()?.0;
            attributes.skip(",").list().into_iter().for_each(|attribute| self.apply(name, attribute));
            self.entity(name).mark(Attribute::External);
        }
        Some(())
    }

    fn read_type_name(&mut self, node: &'a Node<'a>) -> Option<()> {
        let text = node.line.rest;
        let (attributes, name) = text.split_once("::").unwrap_or((text.part(0..0), text));
        let name = name.name()?.0.lower();
        for access in attributes.list().into_iter().filter(|access| access.is("public") || access.is("private")) {
            self.is_public.insert(name.clone(), access.is("public"));
        }
        self.types.insert(name, node);
        Some(())
    }

    fn read_enumerators(&mut self, node: &'a Node<'a>) -> Option<()> {
        let (mut initial, mut increment) = (None, 0);
        for listed in node.body.iter().filter(|listed| listed.line.keyword == Keyword::Enumerator) {
            for item in listed.line.rest.skip("::").list() {
                if let Some((_, value)) = item.keyword_value() {
                    (initial, increment) = (Some(value), 0);
                }
                let entity = self.entity(item.name()?.0);
                entity.mark(Attribute::Parameter);
                (entity.ty, entity.initial, entity.increment) = (Some(node.line.text), initial, increment);
                increment += 1;
            }
        }
        Some(())
    }
}
