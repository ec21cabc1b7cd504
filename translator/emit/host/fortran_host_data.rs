//! `host_data` in Fortran: a pointer with the variable's bounds and its device address takes the variable's name.

use super::block::Block;
use super::fortran::Fortran;
use super::layout::Code;
use super::{Job, Wrapper, host_data, interfaces};
use crate::ir::{DataItem, Diagnostic, Layout, Type};
use crate::source::words;
use itertools::Itertools;
use std::ops::Range;

pub fn wrap(fortran: &mut Fortran, job: Job, body: Range<usize>) -> Result<Wrapper, Diagnostic> {
    let construct = job.construct;
    // The user's statements go in an ASSOCIATE inside the block, so the block must hide none of their names.
    let directives = crate::source::Extract::within(&fortran.source.directives, &body)
        .iter()
        .map(|directive| directive.text.as_str());
    let texts = [&fortran.source.text[body.clone()], &construct.text].into_iter().chain(directives);
    let mut outer = Block::new(&fortran.module, texts);
    let items: Vec<_> = construct.data.iter().unique_by(|item| whole(item).to_ascii_lowercase()).collect();
    let pointers: Vec<_> = items.iter().map(|item| declare(fortran, &mut outer, item)).try_collect()?;
    let mut block = Block::new(
        &fortran.module,
        pointers.iter().map(|(pointer, _)| pointer).chain([&construct.text]).map(String::as_str),
    );
    let (mut wrapper, mut associations) = (Wrapper::default(), Vec::new());
    let int = block.own("c_int");
    let mut wanted = format!("1_{int}");
    if let Some(condition) = &construct.condition {
        wanted = block.local("wanted");
        block.declarations.push(Code::new(1, format!("integer({int}) :: {wanted}")));
        block.push(0, format!("{wanted} = 0"));
        block.push(0, format!("if ({condition}) {wanted} = 1"));
    }
    for (item, (pointer, ty)) in items.into_iter().zip(pointers) {
        aim(fortran, &mut block, job, item, (&pointer, ty), &wanted);
        let whole = whole(item);
        if words(whole).next() == Some(whole) {
            associations.push(format!("{whole} => {pointer}"));
            // An associate name is neither optional, allocatable nor a pointer.
            for inquiry in ["present", "allocated", "associated"] {
                let found = host_data::occurrences(fortran.source, body.clone(), &format!("{inquiry}({whole})"));
                wrapper.renames.extend(found.into_iter().map(|range| (range, format!("associated({pointer})"))));
            }
        } else {
            let found = host_data::occurrences(fortran.source, body.clone(), whole);
            wrapper.renames.extend(found.into_iter().map(|range| (range, pointer.clone())));
            fortran.renamed.push((body.clone(), whole.into(), pointer));
        }
    }
    outer.statements.extend(fortran.close(block).into_iter().map(|code| code.indented(1)));
    if !associations.is_empty() {
        outer.push(0, format!("associate ({})", associations.join(", ")));
        wrapper.close.push(Code::new(1, "end associate"));
    }
    wrapper.close.push(Code::new(0, "end block"));
    wrapper.open = fortran.open(outer);
    Ok(wrapper)
}

/// The item without its subarray.
fn whole(item: &DataItem) -> &str {
    let text = item.host.text.as_str();
    if item.variable.as_ref().is_none_or(|variable| variable.section.is_empty()) {
        return text;
    }
    let mut depth = 0;
    let opens_last_group = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    text[..text.rfind(opens_last_group).unwrap_or(text.len())].trim_end()
}

/// Declares the pointer for an item, and gives its name and the item's type.
fn declare<'a>(fortran: &Fortran, block: &mut Block, item: &'a DataItem) -> Result<(String, &'a Type), Diagnostic> {
    let ty = item.variable.as_ref().map(|variable| &variable.base.ty);
    let Some((ty, spelling)) = ty.and_then(|ty| Some((ty, spell(fortran, block, ty.element())?))) else {
        let message = format!("accport does not know the type of `{}`, which `use_device` needs", item.text);
        return Err(Diagnostic::error("unsupported-type", &item.place, message).help("name a whole variable or member"));
    };
    let pointer = block.local(&format!("{}_device", words(whole(item)).last().unwrap_or("data")));
    block.declarations.push(Code::new(
        1,
        match ty.as_array() {
            Some(array) => {
                format!("{spelling}, pointer, contiguous :: {pointer}({})", vec![":"; array.dimensions.len()].join(","))
            }
            None => format!("{spelling}, pointer :: {pointer}"),
        },
    ));
    Ok((pointer, ty))
}

fn aim(
    fortran: &mut Fortran,
    block: &mut Block,
    job: Job,
    item: &DataItem,
    (pointer, ty): (&str, &Type),
    wanted: &str,
) {
    let name = whole(item);
    let function = fortran.function(block, "accport_use_device_fortran", interfaces::use_device);
    let (int, long, null) = (block.own("c_int"), block.own("c_long"), block.own("c_null_char"));
    let (label, site, if_present) = (host_data::label(item), host_data::site(job), u8::from(job.construct.if_present));
    let address = format!("{function}({name}, {wanted}, {if_present}_{int}, '{label}' // {null}, '{site}' // {null})");
    let convert = block.own("c_f_pointer");
    let is_optional =
        ty.is_array() && item.symbol.is_some_and(|symbol| fortran.unit.symbols[symbol].optional) && !name.contains('%');
    let depth = usize::from(is_optional);
    if is_optional {
        let present = block.intrinsic("present");
        block.push(0, format!("nullify ({pointer})"));
        block.push(0, format!("if ({present}({name})) then"));
    }
    if let Some(array) = ty.as_array() {
        let rank = array.dimensions.len();
        if !array.layout.is_contiguous() {
            let test = block.intrinsic("is_contiguous");
            block.push(
                depth,
                format!("if (.not. {test}({name})) error stop '{site}: use_device needs {label} to be contiguous'"),
            );
        }
        let (size, lbound) = (block.intrinsic("size"), block.intrinsic("lbound"));
        let extent = |dimension| match array.layout {
            Layout::AssumedSize if dimension == rank => format!("{}_{long}", i32::MAX / 2),
            _ => format!("{size}({name}, {dimension}, {long})"),
        };
        block.push(depth, format!("call {convert}({address}, {pointer}, [{}])", (1..=rank).map(extent).join(", ")));
        let lower = (1..=rank).map(|dimension| format!("{lbound}({name}, {dimension}, {long}):")).join(", ");
        block.push(depth, format!("{pointer}({lower}) => {pointer}"));
    } else {
        block.push(depth, format!("call {convert}({address}, {pointer})"));
    }
    if is_optional {
        block.push(0, "end if");
    }
}

fn spell(fortran: &Fortran, block: &mut Block, element: &Type) -> Option<String> {
    match element {
        Type::Logical(bytes) => Some(format!("logical({bytes})")),
        Type::Text(length) => Some(format!("character({length})")),
        Type::Record(record) => Some(format!("type({})", fortran.unit.records[*record].name)),
        _ => interfaces::fortran_number(element).map(|(word, kind)| format!("{word}({})", block.own(kind))),
    }
}
