//! Polymorphic objects, and those whose types have bound procedures, which Fortran cannot pass as `type(*)`.
//!
//! Glue passes their storage instead, through a function of the module of interfaces.

use crate::ir::{Type, Unit};

/// The rank of a designator, if it is such an object. `root` is the type of the variable that it starts with.
pub fn rank_of_object(designator: &str, root: &Type, unit: &Unit) -> Option<usize> {
    let (mut ty, mut rank) = (root, 0);
    for (position, part) in split(designator, '%').into_iter().enumerate() {
        let (name, subscripts) = part.split_once('(').map_or((part, None), |(name, rest)| (name, Some(rest)));
        if position > 0 {
            ty = component(ty, name.trim(), unit)?;
        }
        rank += match (subscripts, ty) {
            (Some(list), _) => split(list, ',').into_iter().filter(|item| split(item, ':').len() > 1).count(),
            (None, Type::Array(array)) => array.dimensions.len(),
            (None, Type::Opaque(spelling)) => spelling.matches(':').count(),
            (None, _) => 0,
        };
    }
    match ty.element() {
        Type::Record(record) => unit.objects.contains(record).then_some(rank),
        Type::Opaque(spelling) => (spelling.starts_with("class") || spelling.starts_with("type")).then_some(rank),
        _ => None,
    }
}

/// Splits at each mark outside parentheses.
fn split(text: &str, mark: char) -> Vec<&str> {
    let mut depth = 0;
    text.split(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0 && letter == mark
    })
    .collect()
}

/// An inherited component is in the first field.
fn component<'a>(ty: &'a Type, name: &str, unit: &'a Unit) -> Option<&'a Type> {
    let Type::Record(record) = ty.element() else { return None };
    let fields = &unit.records[*record].fields;
    let own = fields.iter().find(|field| field.name.eq_ignore_ascii_case(name)).map(|field| &field.ty);
    own.or_else(|| component(&fields.first().filter(|first| !first.indirect && !first.ty.is_array())?.ty, name, unit))
}
