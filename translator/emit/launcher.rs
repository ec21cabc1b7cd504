//! Prints a launcher: how it gets hold of each variable, and how it launches each kernel.

use super::entry::{handle, is_typed_address, quoted};
use super::expr::Binding as Tightness;
use super::kernel::is_template;
use super::printer::{Form, Printer};
use super::types::flat_element;
use crate::ir::*;
use crate::plan::*;

impl<'a> Printer<'a, '_> {
    pub fn launcher(&mut self, launcher: &'a Launcher, clauses: &[Clause]) {
        self.kernels = Some(&launcher.kernels);
        let comparison = self.begin_comparison(launcher.comparison.as_ref());
        // Values come first, since they may bound the data; addresses exist only once the data is mapped.
        let is_early = |binding: &&Binding| {
            matches!(binding.kind, Holding::Value(_) | Holding::Moving { .. }) && binding.kind.mapping().is_none()
        };
        let (early, late): (Vec<&Binding>, Vec<&Binding>) = launcher.variables.iter().partition(is_early);
        launcher.kernels.iter().flat_map(Kernel::launch_exprs).for_each(|expr| expr.add_named(&mut self.read));
        self.read
            .extend(launcher.kernels.iter().flat_map(|kernel| &kernel.parameters).map(|parameter| parameter.symbol));
        early.into_iter().for_each(|binding| self.hold(binding));
        self.clauses(clauses);
        late.iter().for_each(|binding| self.map_implicitly(binding));
        for mapping in late.iter().filter_map(|binding| binding.kind.mapping()).filter(|mapping| mapping.streamed) {
            self.line(format!("region.streamed({});", handle(&mapping.data)));
        }
        self.line("region.enter();");
        let is_local = |binding: &&Binding| matches!(binding.kind, Holding::Private { .. });
        late.iter()
            .copied()
            .filter(|b| !is_local(b))
            .chain(late.iter().copied().filter(is_local))
            .for_each(|b| self.hold(b));
        comparison.iter().for_each(|name| self.watch_arrays(name, launcher.comparison.as_ref()));
        let place = self.place.clone();
        self.statements(&launcher.body);
        self.place = place;
        comparison.iter().for_each(|name| self.line(format!("{name}.after_kernels();")));
        for (symbol, variable) in launcher.variables.iter().filter_map(|b| Some((b.symbol, b.returned_to.as_ref()?))) {
            let pointer = self.value_of(symbol);
            self.line(format!("region.return_pointer({}, {pointer});", handle(variable)));
        }
        self.line(match launcher.awaited {
            Awaited::AtOnce => "region.leave();",
            Awaited::UnlessBrief => "region.leave_running_if_brief();",
            Awaited::Later => "region.leave_running();",
        });
        comparison.iter().for_each(|name| self.line(format!("{name}.lend_to_statements();")));
    }

    fn map_implicitly(&mut self, Binding { symbol, text, kind, .. }: &Binding) {
        let Some(Mapping { data, geometry, lookup: Lookup::Implicit { written, part }, .. }) = kind.mapping() else {
            return;
        };
        let mut arguments =
            format!("{}, {}, Use::{}", quoted(text), handle(data), if *written { "write" } else { "read" });
        if let Some((first, last)) = part.as_deref() {
            let origin = match (self.unit.symbols[*symbol].ty.as_array(), &geometry.bounds) {
                (Some(array), Some(bounds)) => format!(" - {}[{}]", lower_bounds(bounds), array.dimensions.len() - 1),
                _ => String::new(),
            };
            let [first, last] =
                [first, last].map(|end| self.operand(&end.clone().convert(&Type::LONG), Tightness::Sum));
            arguments += &format!(", Part{{{first}{origin}, {last}{origin}}}");
        }
        self.line(format!("region.implicit({arguments});"));
    }

    fn hold(&mut self, Binding { symbol, text, kind, .. }: &Binding) {
        let ty = &self.unit.symbols[*symbol].ty;
        let (value, form) = match kind {
            Holding::Value(Start::Argument(name)) => return self.bind(*symbol, name.clone(), Form::Plain),
            Holding::Value(start) => {
                let value = self.start(*symbol, text, start).map_or("{}".to_owned(), |value| format!(" = {value}"));
                let unused = if self.read.contains(symbol) || matches!(start, Start::Current(_)) {
                    ""
                } else {
                    "[[maybe_unused]] "
                };
                let name = self.introduce(*symbol, Form::Plain);
                let declaration = self.declaration(ty, &name);
                return self.line(format!("{unused}{declaration}{value};"));
            }
            Holding::Moving { home, start } => {
                let home = home.as_ref().map(|home| format!(", {}, {}", quoted(text), self.address(ty, home)));
                let (value, name, ty) =
                    (self.start(*symbol, text, start), self.introduce(*symbol, Form::Moving), self.type_name(ty));
                self.line(format!("Scalar<{ty}> {name}(region{});", home.unwrap_or_default()));
                return value.into_iter().for_each(|value| self.line(format!("{name}.set({value});")));
            }
            Holding::Mapped(mapping) => {
                (self.mapped(*symbol, text, mapping), if ty.indexed().is_some() { Form::Plain } else { Form::Optional })
            }
            Holding::Bounds(Geometry { bounds, .. }) => match (ty.as_array(), bounds) {
                (Some(array), None) => (self.shape(array), Form::Shape),
                _ => (host_shape(ty, bounds.as_ref()), Form::Shape),
            },
            Holding::Private { copy_of, rows: Some(rows), geometry } => {
                (self.private_rows(ty, copy_of.as_ref(), rows, geometry), Form::Plain)
            }
            Holding::Private { geometry: Geometry { bounds: None, .. }, .. } => return self.declare_array(*symbol),
            Holding::Private { copy_of: Some(_), geometry: Geometry { bounds: Some(bounds), .. }, .. } => (
                format!(
                    "region.firstprivate_array<{}>({}, {})",
                    self.element_and_rank(ty),
                    handle(&bounds.0),
                    lower_bounds(bounds)
                ),
                Form::Plain,
            ),
            Holding::Private { geometry: Geometry { bounds, .. }, .. } => {
                let shape = host_shape(ty, bounds.as_ref());
                (
                    format!("View(region.temporary<{}>({shape}.size()), {shape})", self.type_name(ty.element())),
                    Form::Plain,
                )
            }
        };
        let name = self.introduce(*symbol, form);
        self.line(format!("{}auto {name} = {value};", if ty.is_pointer() { "" } else { "const " }));
    }

    fn start(&mut self, symbol: SymbolId, text: &str, start: &Start) -> Option<String> {
        let ty = &self.unit.symbols[symbol].ty;
        Some(match start {
            Start::Unset => return None,
            Start::Argument(name) => name.clone(),
            Start::Host(data) => format!("*{}", self.address(ty, data)),
            Start::Current(data) => format!("region.value({})", self.address(ty, data)),
            Start::Mapped(mapping) => self.mapped(symbol, text, mapping),
        })
    }

    fn address(&mut self, ty: &Type, data: &Handle) -> String {
        match data {
            Handle::Registered(_) => format!("static_cast<{}*>({}.address())", self.type_name(ty), handle(data)),
            _ if is_typed_address(ty) => handle(data),
            _ => format!("static_cast<{}>({})", self.type_name(&Type::Pointer(Box::new(ty.clone()))), handle(data)),
        }
    }

    fn element_and_rank(&mut self, ty: &Type) -> String {
        format!("{}, {}", self.type_name(ty.element()), ty.as_array().map_or(0, |array| array.dimensions.len()))
    }

    fn mapped(
        &mut self,
        symbol: SymbolId,
        text: &str,
        Mapping { data, geometry, lookup, read_only, .. }: &Mapping,
    ) -> String {
        let ty = &self.unit.symbols[symbol].ty;
        let constant = if *read_only && !flat_element(ty).is_pointer() && !ty.has_variable_rows(self.unit) {
            "const "
        } else {
            ""
        };
        let (prefix, name) =
            if matches!(lookup, Lookup::Device) { ("device_", String::new()) } else { ("", quoted(text) + ", ") };
        if let (Some(array), Some(bounds)) = (ty.as_array(), &geometry.bounds) {
            let method = if array.layout.is_contiguous() { "array" } else { "strided" };
            return format!(
                "region.{prefix}{method}<{constant}{}>({name}{}, {})",
                self.element_and_rank(ty),
                handle(&bounds.0),
                lower_bounds(bounds)
            );
        }
        let target = self.type_name(self.pointee(ty));
        self.with_rows(ty, format!("region.{prefix}pointer<{constant}{target}>({name}{})", handle(data)), geometry)
    }

    /// What the launcher's pointer for a C array, a C pointer or a single object points at.
    fn pointee<'t>(&self, ty: &'t Type) -> &'t Type {
        if ty.has_variable_rows(self.unit) { flat_element(ty) } else { ty.indexed().unwrap_or(ty) }
    }

    fn with_rows(&mut self, ty: &Type, pointer: String, Geometry { extents, .. }: &Geometry) -> String {
        if !ty.has_variable_rows(self.unit) {
            return pointer;
        }
        let extents = if extents.is_empty() {
            self.extents(ty)
        } else {
            format!("Extents<{}>{{{}}}", extents.len(), extents.join(", "))
        };
        format!("{}({pointer}, {extents})", self.type_name(ty))
    }

    fn private_rows(
        &mut self,
        ty: &Type,
        copy_of: Option<&Handle>,
        (first, count): &(Expr, Expr),
        geometry: &Geometry,
    ) -> String {
        let target = self.pointee(ty);
        let per_row: String = geometry.extents.iter().map(|extent| format!(" * {extent}")).collect();
        let [first, count] = [first, count].map(|number| {
            (number.constant(self.unit) != Some(0)).then(|| self.operand(number, Tightness::Product) + &per_row)
        });
        let offset = |sign| first.as_ref().map(|first| format!(" {sign} {first}")).unwrap_or_default();
        let pointer = self.type_name(&Type::Pointer(Box::new(target.clone())));
        let source = copy_of
            .map(|data| format!(", static_cast<{pointer}>({}){}", handle(data), offset('+')))
            .unwrap_or_default();
        let (target, count) = (self.type_name(target), count.unwrap_or("0".to_owned()));
        self.with_rows(ty, format!("region.temporary<{target}>({count}{source}){}", offset('-')), geometry)
    }

    pub fn launch(&mut self, number: usize) {
        let Some(kernel) = self.kernels.and_then(|kernels| kernels.get(number)) else { return };
        let arguments: Vec<String> =
            kernel.parameters.iter().flat_map(|parameter| self.launch_arguments(parameter)).collect();
        let stack = if kernel.uses_stack { ", private_stack()" } else { "" };
        let arguments: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
        let (name, mut shape) = (&kernel.name, self.launch_shape(&kernel.launch));
        if kernel.may_overlap.is_empty() {
            return self.line(format!("region.launch({name}, {shape}{arguments}{stack});"));
        }
        let test = |&(a, b)| format!("region.disjoint({}, {})", self.data_of(a), self.data_of(b));
        let tests: Vec<String> = kernel.may_overlap.iter().map(test).collect();
        // No jump may pass an initialisation, so the test has a scope of its own where there are any.
        let has_scope = !self.gotos.is_empty();
        if has_scope {
            self.open("");
        }
        let apart = self.local("apart");
        self.line(format!("const bool {apart} = {};", tests.join(" && ")));
        if kernel.overlap_orders {
            self.line(format!("if (!{apart}) region.note_overlap();"));
            shape = format!("{apart} ? {shape} : one_thread()");
        }
        let chosen = if is_template(kernel) { format!("{apart} ? {name}<true> : {name}<false>") } else { name.clone() };
        self.line(format!("region.launch({chosen}, {shape}{arguments}{stack});"));
        if has_scope {
            self.close();
        }
    }

    fn launch_shape(&mut self, launch: &Launch) -> String {
        let (mut shape, hints) = match launch {
            Launch::OneThread => return "one_thread()".to_owned(),
            Launch::Tiles { trips, .. } => return format!("tiles({})", self.list(trips, Self::integer)),
            Launch::Gangs(count) => return format!("teams({0}, 1).exactly({0})", self.integer(count)),
            Launch::Strips { trips, .. } => return format!("strips({})", self.list(trips, Self::integer)),
            Launch::Grid { trips, block, points, hints, .. } => {
                let grid = format!("grid({})", self.list(trips, Self::integer));
                let grid = match block {
                    BlockShape::Rows => grid,
                    BlockShape::Reuse => grid + ".with_reuse()",
                    BlockShape::Crosswise => grid + ".crosswise()",
                    BlockShape::Lines { bytes } => format!("with_lines({grid}, {bytes})"),
                };
                let along_x = if trips.len() > 1 { "1, " } else { "" };
                (if *points > 1 { format!("with_points({grid}, {along_x}{points})") } else { grid }, hints)
            }
            Launch::Teams { outer, inner, prefer_outer, shares_operands, may_be_wide, hints } => {
                let preference = if *prefer_outer { ".prefer_outer()" } else { "" };
                let sharing = if *shares_operands { ".with_common_operands()" } else { "" };
                let limit = if *may_be_wide { "" } else { ".one_block_each()" };
                (format!("teams({}, {}){preference}{sharing}{limit}", self.integer(outer), self.integer(inner)), hints)
            }
        };
        if !hints.threads.is_empty() {
            shape += &format!(".threads({})", self.list(&hints.threads, Self::integer));
        }
        hints.gangs.iter().fold(shape, |shape, gangs| format!("{shape}.gangs({})", self.integer(gangs)))
    }

    /// The device address of a variable's first element.
    pub fn data_of(&mut self, symbol: SymbolId) -> String {
        let ty = &self.unit.symbols[symbol].ty;
        let suffix = if ty.as_array().is_some() || ty.has_variable_rows(self.unit) { ".data()" } else { "" };
        self.value_of(symbol) + suffix
    }

    fn value_of(&mut self, symbol: SymbolId) -> String {
        match self.variable(symbol) {
            (name, Form::Moving) => format!("{name}.get()"),
            (name, _) => name,
        }
    }

    fn launch_arguments(&mut self, Parameter { symbol, role }: &Parameter) -> Vec<String> {
        let ty = &self.unit.symbols[*symbol].ty;
        if let Role::Scratch { count, layout } = role {
            let owner = match layout {
                ScratchLayout::Team => "team",
                ScratchLayout::CachedTeam => "cached_team",
                _ => "thread",
            };
            return vec![format!("{owner}_scratch<{}>({})", self.type_name(ty.element()), self.integer(count))];
        }
        let (name, form) = self.variable(*symbol);
        let label = quoted(&self.unit.symbols[*symbol].name);
        vec![match role {
            Role::Reference { result } if form == Form::Moving => {
                format!("{name}.{}()", if *result { "result" } else { "device" })
            }
            Role::Bounds if form != Form::Shape => format!("{name}.shape()"),
            Role::Reduction(op) if form == Form::Moving => format!("{name}.reduction<{op:?}>()"),
            Role::Reduction(op) => format!("reduction<{op:?}>({name})"),
            Role::ArrayReduction { op, first, count, .. } => {
                let first = first.as_ref().map(|first| self.integer(first));
                let start = match (ty.as_array(), first) {
                    (Some(_), Some(first)) => format!("&contiguous({label}, {name})({first})"),
                    (Some(_), None) => format!("contiguous({label}, {name}).data()"),
                    (None, first) => {
                        format!("({}*)&{name}[{}]", self.type_name(flat_element(ty)), first.unwrap_or("0".into()))
                    }
                };
                self.file.headers.insert("array.h");
                format!("array_reduction<{op:?}>({start}, {})", self.integer(count))
            }
            Role::Tally { .. } if ty.indexed().is_none() => format!("TallyRoom<{}>{{1}}", self.type_name(ty)),
            Role::Tally { others } => {
                let arrays: Vec<String> =
                    [symbol].into_iter().chain(others).map(|array| self.data_of(*array)).collect();
                format!("tally_room<{}>(region, {})", self.type_name(flat_element(ty)), arrays.join(", "))
            }
            Role::Memory { shape, .. } => match (ty.as_array(), shape) {
                (Some(_), ShapeFrom::Launcher) => return vec![self.data_of(*symbol), format!("{name}.shape()")],
                (Some(array), _) => {
                    self.file.headers.insert("array.h");
                    let expected = if let ShapeFrom::Twin(twin) = shape {
                        format!("{}.shape()", self.value_of(*twin))
                    } else {
                        self.shape(array)
                    };
                    format!("shaped({label}, {name}, {expected})")
                }
                (None, _) if ty.has_variable_rows(self.unit) => {
                    return vec![self.data_of(*symbol), self.value_of(*symbol) + ".extents()"];
                }
                (None, _) => self.data_of(*symbol),
            },
            _ => self.value_of(*symbol),
        }]
    }
}

pub fn lower_bounds((data, lower): &(Handle, Option<String>)) -> String {
    lower.clone().unwrap_or_else(|| format!("{}.lower()", handle(data)))
}

fn host_shape(ty: &Type, bounds: Option<&(Handle, Option<String>)>) -> String {
    let rank = ty.as_array().map_or(0, |array| array.dimensions.len());
    bounds
        .map(|bounds| format!("host_shape<{rank}>({}, {})", handle(&bounds.0), lower_bounds(bounds)))
        .unwrap_or_default()
}
