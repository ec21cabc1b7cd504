//! What a statement may read and write where it stands. These rules keep every program free of races.

use super::reductions::Accumulator;
use crate::language::{Array, Bounds, Extent, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Host,
    Kernels,
    Parallel,
    Serial,
    /// A `routine seq`.
    Routine,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// A directive says that the iterations are independent, so they must be.
    Asserted,
    /// accport decides. The iterations are independent but for a few hazards.
    Automatic,
    /// The iterations may do anything.
    Sequential,
}

/// The index of an open loop. It stays between `low` and its extent less `high`.
#[derive(Clone)]
pub struct Index {
    pub variable: Variable,
    pub extent: Extent,
    pub low: i32,
    pub high: i32,
}

/// The one position in a dimension that an iteration of an open loop owns.
#[derive(Clone)]
pub struct Pin {
    pub position: String,
    pub order: Order,
}

/// A writable array has a pin for each open asserted loop. One that such a loop does not write gets none from it.
#[derive(Clone)]
pub struct View {
    pub array: Array,
    pub pins: Vec<Option<Pin>>,
    pub is_writable: bool,
}

/// A scalar that is sure to have a value.
#[derive(Clone)]
pub struct Scalar {
    pub variable: Variable,
    /// The strictest loop that has opened since it was given one.
    pub crosses: Order,
}

/// A scalar that holds a position within an extent.
#[derive(Clone)]
pub struct Position {
    pub name: String,
    pub extent: Extent,
}

/// The subscript triplet of an array assignment that is being written.
#[derive(Clone)]
pub struct Section {
    pub extent: Extent,
    pub margin: i32,
    pub bounds: Bounds,
}

/// The chances, in percent, of what stops an optimisation.
#[derive(Clone, Copy)]
pub struct Style {
    /// That an automatic loop's iteration touches what is not its own.
    pub hazards: u32,
    /// That a subscript is not just an index.
    pub shifts: u32,
    /// That a loop starts a reduction.
    pub reductions: u32,
    /// That a statement or an operation is more than an assignment or `+`, `-` and `*`.
    pub variety: u32,
}

#[derive(Clone)]
pub struct Scope {
    pub place: Place,
    pub style: Style,
    pub indices: Vec<Index>,
    pub positions: Vec<Position>,
    pub views: Vec<View>,
    /// An array that every loop may write, if its iterations can share it out.
    pub favourite: Option<String>,
    pub scalars: Vec<Scalar>,
    /// The scalars that are in `scalars` under another name.
    pub renamed: Vec<String>,
    pub accumulators: Vec<Accumulator>,
    pub sections: Vec<Section>,
    /// The statements that may jump from here.
    pub jumps: Vec<String>,
    /// How many of gang, worker and vector are no longer free.
    pub levels: usize,
    /// Whether every gang runs this code, so that it may write nothing that they share.
    pub is_redundant: bool,
    /// Whether an asserted loop is open.
    pub is_shared_out: bool,
    /// How many more constructs may open.
    pub room: u32,
    /// How often the open `while` loops can repeat this code.
    pub repeats: f64,
}

impl View {
    pub fn of(array: &Array) -> View {
        View { pins: vec![None; array.dimensions.len()], array: array.clone(), is_writable: true }
    }

    pub fn free_dimension(&self, extent: Extent) -> Option<usize> {
        self.array.dimensions.iter().zip(&self.pins).position(|(own, pin)| own.extent == extent && pin.is_none())
    }
}

impl Scope {
    pub fn on_host(arrays: &[Array], style: Style) -> Scope {
        Scope {
            place: Place::Host,
            style,
            indices: Vec::new(),
            positions: Vec::new(),
            views: arrays.iter().map(View::of).collect(),
            scalars: Vec::new(),
            favourite: None,
            renamed: Vec::new(),
            accumulators: Vec::new(),
            sections: Vec::new(),
            jumps: Vec::new(),
            levels: 0,
            is_redundant: false,
            is_shared_out: false,
            room: 4,
            repeats: 1.0,
        }
    }

    pub fn inner(&self) -> Scope {
        Scope { room: self.room.saturating_sub(1), ..self.clone() }
    }

    pub fn define(&mut self, variable: &Variable) {
        self.scalars.push(Scalar { variable: variable.clone(), crosses: Order::Sequential });
    }

    /// A scalar that may only be read, such as a total that a loop around may add to again.
    pub fn define_fixed(&mut self, variable: &Variable) {
        self.scalars.push(Scalar { variable: variable.clone(), crosses: Order::Asserted });
    }

    pub fn freeze_scalars(&mut self) {
        self.scalars.iter_mut().for_each(|scalar| scalar.crosses = Order::Asserted);
    }

    pub fn write_only(&mut self, arrays: &[&Array]) {
        for view in &mut self.views {
            view.is_writable &= arrays.iter().any(|array| array.name() == view.array.name());
        }
    }

    /// Whether two names may reach one element. Then no loop may be asserted.
    pub fn has_overlap(&self) -> bool {
        self.views.iter().filter(|view| view.array.is_alias()).count() > 1
    }

    pub fn view(&self, array: &Array) -> &View {
        self.views.iter().find(|view| view.array.name() == array.name()).expect("the array is in scope")
    }

    /// Whether a loop over the extent keeps the work within the size of the largest array, but for short loops.
    pub fn can_open(&self, extent: Extent) -> bool {
        self.indices.iter().filter(|index| index.extent == extent).count() <= usize::from(extent == "nc")
    }
}
