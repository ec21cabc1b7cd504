//! A jump out of a `data` or `host_data` construct, which ends the construct there.

use super::directive::Directive;
use crate::ir::{Construct, DataAction, Diagnostic, Place};

/// Gives the warning. The device may not yet have written what `copyout` brings back, so that is sent first.
pub fn allow(construct: &mut Construct, directive: &Directive, jump: &Place) -> Diagnostic {
    for item in construct.data.iter_mut().filter(|item| item.action == DataAction::CopyOut && !item.always) {
        item.action = if item.zero { item.action } else { DataAction::Copy };
    }
    let message = format!("this leaves a `{}` construct before its end", directive.name.spelling());
    Diagnostic::warning("early-data-exit", jump, message)
        .related(&directive.place, "the construct starts here")
        .help("accport ends the construct wherever it is left, and copies its data back")
        .help("jump to the end of the construct instead")
}
