//! Arrays, and the ways in which they reach a procedure.
//!
//! The generator counts each dimension from 0 to its extent, both included. The subscripts are shifted here.

use super::{Language, Lines, Value, Variable, plus};
use itertools::Itertools;

/// The name of a size: `n1`, `n2` and `n3` are arguments, and `nc` is a small constant.
pub type Extent = &'static str;

#[derive(Clone)]
pub struct Dimension {
    pub extent: Extent,
    /// The subscript of position 0.
    pub shift: i32,
    /// The declared lower bound, which is at most `shift`.
    pub lower: i32,
}

#[derive(Clone, PartialEq)]
pub enum Storage {
    /// A variable-length array of C, or an explicit-shape one of Fortran.
    Shaped,
    /// One dimension, with linearised subscripts. In C it is a pointer.
    Flat,
    /// C's `double **`.
    Rows,
    /// A pointer into another array: some elements on in C, and some columns in Fortran.
    Alias {
        of: String,
        offset: &'static str,
    },
    /// The actual argument has this stride in its first dimension.
    AssumedShape(i32),
    Allocatable,
    Pointer,
    /// A module's allocatable array, or a pointer at file scope.
    Global,
    /// The same, as the only member of a record.
    Member,
}

#[derive(Clone)]
pub struct Array {
    pub variable: Variable,
    pub dimensions: Vec<Dimension>,
    pub storage: Storage,
    /// Whether a C parameter has `restrict`.
    pub is_restricted: bool,
    /// Whether each element is the second member of a record.
    pub has_records: bool,
}

impl Dimension {
    fn count(&self) -> String {
        plus(self.extent, 1 + self.shift - self.lower)
    }

    fn bounds(&self) -> String {
        format!("{}:{}", self.lower, plus(self.extent, self.shift))
    }
}

impl Array {
    pub fn name(&self) -> &str {
        &self.variable.name
    }

    pub fn is_alias(&self) -> bool {
        matches!(self.storage, Storage::Alias { .. })
    }

    pub fn is_parameter(&self) -> bool {
        !matches!(self.storage, Storage::Global | Storage::Member)
    }

    fn count(&self) -> String {
        self.dimensions.iter().map(|dimension| format!("({})", dimension.count())).join(" * ")
    }

    fn each(&self, spell: impl Fn(&Dimension) -> String, separator: &str) -> String {
        self.dimensions.iter().map(spell).join(separator)
    }

    fn deferred(&self) -> String {
        format!("{}({})", self.name(), self.each(|_| ":".into(), ", "))
    }
}

impl Language {
    pub fn element_type(self, array: &Array) -> String {
        let ty = array.variable.ty;
        if array.has_records { self.record_type(ty) } else { self.type_name(ty) }
    }

    /// `entity` has the type of the array's elements.
    pub fn declare_like(self, array: &Array, entity: &str) -> String {
        format!("{}{} {entity}", self.element_type(array), self.either("", " ::"))
    }

    fn member(self, array: &Array) -> &'static str {
        if array.has_records { self.either(".second", "%second") } else { "" }
    }

    pub fn is_flat(self, array: &Array) -> bool {
        array.storage == Storage::Flat || (self.is_c() && !matches!(array.storage, Storage::Shaped | Storage::Rows))
    }

    pub fn designator(self, array: &Array) -> String {
        let name = array.name();
        if array.storage == Storage::Member {
            format!("{name}_box{}{name}", self.either('.', '%'))
        } else {
            name.into()
        }
    }

    /// A position may be a Fortran triplet.
    pub fn element(self, array: &Array, positions: &[String]) -> Value {
        Value { text: self.subscripted(array, positions) + self.member(array), ..array.variable.value() }
    }

    /// An element, or the record that holds it.
    pub fn subscripted(self, array: &Array, positions: &[String]) -> String {
        let name = self.designator(array);
        let pairs = positions.iter().zip(&array.dimensions);
        let subscripts = if self.is_flat(array) {
            let offsets =
                pairs.map(|(position, dimension)| (plus(position, dimension.shift - dimension.lower), dimension));
            offsets.fold(String::new(), |outer, (offset, dimension)| match outer.as_str() {
                "" => offset,
                _ if outer.contains(' ') => format!("({outer}) * ({}) + {offset}", dimension.count()),
                _ => format!("{outer} * ({}) + {offset}", dimension.count()),
            })
        } else {
            let shifted = |(position, dimension): (&String, &Dimension)| {
                let shifts = [dimension.shift, dimension.shift, 0];
                let parts = if self.is_c() { vec![position.as_str()] } else { position.split(':').collect() };
                parts.iter().zip(shifts).map(|(part, shift)| plus(part, shift)).join(":")
            };
            pairs.map(shifted).join(self.either("][", ", "))
        };
        self.either(format!("{name}[{subscripts}]"), format!("{name}({subscripts})"))
    }

    /// All of the array, in a clause.
    pub fn whole(self, array: &Array) -> String {
        let name = self.designator(array);
        match self {
            Language::Fortran => name,
            Language::C if self.is_flat(array) => format!("{name}[0:{}]", array.count()),
            Language::C => name + &array.each(|dimension| format!("[0:{}]", dimension.count()), ""),
        }
    }

    /// One element, in a clause.
    pub fn only(self, element: &Value) -> String {
        element.text.trim_end_matches(self.either(".second", "%second")).replace(']', ":1]")
    }

    /// As a parameter, or as a local variable if it is `Shaped`.
    pub fn declare_array(self, array: &Array) -> String {
        let (name, restrict) = (array.name(), if array.is_restricted { "restrict " } else { "" });
        let with = |attribute| format!("{}, {attribute} :: {}", self.element_type(array), array.deferred());
        let entity = match (&array.storage, self) {
            (Storage::Shaped, Language::C) => format!("{name}[{restrict}{}]", array.each(Dimension::count, "][")),
            (Storage::Rows, _) => format!("**{name}"),
            (_, Language::C) => format!("*{restrict}{name}"),
            (Storage::Shaped, _) => format!("{name}({})", array.each(Dimension::bounds, ", ")),
            (Storage::Flat, _) => format!("{name}(0:{} - 1)", array.count()),
            (Storage::AssumedShape(_), _) => format!("{name}({})", array.each(|d| format!("{}:", d.lower), ", ")),
            (Storage::Pointer | Storage::Alias { .. }, _) => return with("pointer"),
            _ => return with("allocatable"),
        };
        self.declare_like(array, &entity)
    }

    /// The declaration of an array that is no parameter.
    pub fn declare_global(self, array: &Array) -> Lines {
        let (name, declaration) = (array.name(), self.statement(&self.declare_array(array)));
        match (&array.storage, self) {
            (Storage::Member, Language::C) => vec![format!("static struct {{ int tag; {declaration} }} {name}_box;")],
            (Storage::Member, Language::Fortran) => {
                let definition = self.block(&format!("type {name}_type"), vec![declaration], "end type");
                [definition, vec![format!("type({name}_type) :: {name}_box")]].concat()
            }
            _ => vec![format!("{}{declaration}", self.either("static ", ""))],
        }
    }

    /// What the caller does to own the array. `room` leaves space for aliases.
    pub fn owner(self, array: &Array, room: bool) -> Owner {
        match &array.storage {
            Storage::Alias { of, offset } => self.alias(array, of, offset),
            _ if self.is_c() => self.c_owner(array, room),
            _ => self.fortran_owner(array, room),
        }
    }

    fn alias(self, array: &Array, of: &str, offset: &str) -> Owner {
        if self.is_c() {
            return Owner { argument: format!("{of} + {offset}"), ..Owner::default() };
        }
        let (name, last) = (array.name(), &array.dimensions[array.dimensions.len() - 1]);
        let target = format!("{of}({}{}:)", ":, ".repeat(array.dimensions.len() - 1), plus(offset, last.lower));
        Owner {
            declaration: Some(self.declare_array(array)),
            start: vec![format!("{name}({}) => {target}", array.each(|own| format!("{}:", own.lower), ", "))],
            argument: name.to_owned(),
            ..Owner::default()
        }
    }

    fn c_owner(self, array: &Array, room: bool) -> Owner {
        let (name, designator) = (array.name(), self.designator(array));
        let mut owner = Owner { memory: designator.clone(), ..Owner::default() };
        owner.count = format!("{}{}", if room { "3 * " } else { "" }, array.count());
        let pointer =
            if array.is_parameter() { self.declare_like(array, &format!("*{name}")) } else { designator.clone() };
        owner.start.push(format!("{pointer} = malloc({} * sizeof *{designator});", owner.count));
        owner.end.push(format!("free({designator});"));
        owner.whole = format!("{designator}[0:{}]", owner.count);
        if array.has_records {
            (owner.memory, owner.count) = (format!("(void *){designator}"), format!("2 * {}", owner.count));
        }
        owner.argument = format!("(void *){name}");
        if let (Storage::Rows, [rows, columns]) = (&array.storage, &array.dimensions[..]) {
            let (rows, columns) = (rows.count(), columns.count());
            owner.start.push(format!("{};", self.declare_like(array, &format!("*{name}_rows[{rows}]"))));
            owner.start.push(format!("for (int i = 0; i < {rows}; i++) {name}_rows[i] = {name} + i * ({columns});"));
            owner.argument = format!("{name}_rows");
        }
        owner
    }

    fn fortran_owner(self, array: &Array, room: bool) -> Owner {
        let (name, designator) = (array.name(), self.designator(array));
        let mut owner = Owner { argument: name.to_owned(), memory: designator.clone(), ..Owner::default() };
        let mut bounds: Lines = array.dimensions.iter().map(Dimension::bounds).collect();
        if let Storage::AssumedShape(stride @ (..0 | 2..)) = array.storage {
            let last = format!("{} * ({})", stride.abs(), array.dimensions[0].count());
            let ends = if stride < 0 { format!("{last}:1") } else { format!("1:{last}") };
            owner.argument = format!("{name}({ends}:{stride}{})", ", :".repeat(bounds.len() - 1));
            bounds[0] = last;
        }
        if let Some((bound, last)) = bounds.last_mut().zip(array.dimensions.last()).filter(|_| room) {
            *bound += &format!(" + 2 * ({})", last.count());
        }
        let attribute = if array.storage == Storage::Pointer { "pointer" } else { "allocatable" };
        owner.declaration =
            array.is_parameter().then(|| format!("{}, {attribute} :: {}", self.element_type(array), array.deferred()));
        owner.count = format!("size({designator})");
        owner.memory += self.member(array);
        owner.whole.clone_from(&designator);
        owner.start.push(format!("allocate({designator}({}))", bounds.join(", ")));
        owner.end.push(format!("deallocate({designator})"));
        owner
    }
}

#[derive(Default)]
pub struct Owner {
    pub declaration: Option<String>,
    pub start: Lines,
    pub end: Lines,
    pub argument: String,
    /// All the memory and its number of elements. Empty for an alias.
    pub memory: String,
    pub count: String,
    /// The same in a clause.
    pub whole: String,
}
