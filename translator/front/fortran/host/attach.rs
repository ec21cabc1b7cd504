//! Calls of `acc_attach` and `acc_detach`. A procedure would get only the pointer's target, so they become directives.

use super::declare::construct_for;
use crate::front::fortran::syntax::{Keyword, Line};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Construct, ConstructKind, DataAction, Queue};

impl<'a> Lowering<'a> {
    /// The directive that stands for a statement, if it is such a call.
    pub(super) fn attachment(&mut self, line: &Line<'a>) -> Lowered<Option<Construct>> {
        let call = line.rest.name().filter(|_| line.keyword == Keyword::Call);
        let Some((name, (list, _))) = call.and_then(|(name, rest)| Some((name.lower(), rest.group()?))) else {
            return Ok(None);
        };
        let (name, is_async) = name.strip_suffix("_async").map_or((name.as_str(), false), |name| (name, true));
        let (kind, action, words) = match name {
            "acc_attach" => (ConstructKind::EnterData, DataAction::Attach, "enter data attach"),
            "acc_detach" => (ConstructKind::ExitData, DataAction::Detach, "exit data detach"),
            "acc_detach_finalize" => (ConstructKind::ExitData, DataAction::Detach, "exit data finalize detach"),
            _ => return Ok(None),
        };
        let (mut pointer, mut queue) = (None, None);
        for (position, argument) in list.list().into_iter().enumerate() {
            match argument.keyword_value() {
                Some((keyword, value)) if keyword.starts("async") => queue = Some(value),
                Some((_, value)) => pointer = Some(value),
                None if position == 0 => pointer = Some(argument),
                None => queue = Some(argument),
            }
        }
        let pointer = pointer.filter(|_| queue.is_some() == is_async).ok_or_else(|| line.text.malformed())?;
        let data = Vec::from_iter(self.data_item(pointer, action)?);
        Ok(construct_for(kind, data, line.text).map(|construct| Construct {
            text: format!("{words}({pointer})"),
            finalize: name.ends_with("finalize"),
            queue: queue.map(|queue| Queue::Numbered(queue.to_string())),
            ..construct
        }))
    }
}
