//! Finds the regions that the host need not wait for, because it cannot tell before it next waits anyway.
//!
//! Only a call can read a clock or reach the device, so a region may go on running across host code without calls.

use crate::ir::*;

/// Whether a later region or the end of a data construct is sure to wait, with nothing in between that could tell.
pub fn is_awaited_later(procedure: &Procedure, position: usize) -> bool {
    let events = &procedure.host;
    let Some(own) = events.iter().position(|event| matches!(event, HostEvent::Construct(at) if *at == position)) else {
        return false;
    };
    // The later construct would wait for its own device.
    if procedure.constructs.iter().any(|construct| construct.device.is_some()) {
        return false;
    }
    // `depth` counts the loops and branches that have opened since the region, and that may be skipped.
    let (mut depth, mut loops_left) = (0usize, 0);
    for event in &events[own + 1..] {
        match event {
            HostEvent::LoopStart(_) | HostEvent::BranchStart => depth += 1,
            HostEvent::LoopEnd if depth == 0 => loops_left += 1,
            HostEvent::LoopEnd | HostEvent::BranchEnd => depth = depth.saturating_sub(1),
            _ if depth == 0 && waits(procedure, event) => {
                return heads_are_blind(procedure, &events[..own], loops_left);
            }
            _ if can_tell(procedure, event) => return false,
            _ => {}
        }
    }
    false
}

/// The same for the statements before the region in the `count` loops around it, which run after it too.
fn heads_are_blind(procedure: &Procedure, before: &[HostEvent], mut count: usize) -> bool {
    let mut depth = 0usize;
    for event in before.iter().rev() {
        match event {
            _ if count == 0 => break,
            HostEvent::LoopEnd => depth += 1,
            HostEvent::LoopStart(_) if depth == 0 => count -= 1,
            HostEvent::LoopStart(_) => depth -= 1,
            _ if can_tell(procedure, event) => return false,
            _ => {}
        }
    }
    true
}

fn waits(procedure: &Procedure, event: &HostEvent) -> bool {
    match event {
        HostEvent::EndData(position) => matches!(procedure.constructs[*position].kind, ConstructKind::Data { .. }),
        HostEvent::Construct(position) => {
            let construct = &procedure.constructs[*position];
            construct.region().is_some() && construct.queue.is_none() && construct.condition.is_none()
        }
        _ => false,
    }
}

fn can_tell(procedure: &Procedure, event: &HostEvent) -> bool {
    match event {
        HostEvent::Call { .. } | HostEvent::Jump | HostEvent::Label => true,
        HostEvent::Construct(position) => {
            use ConstructKind::*;
            !matches!(procedure.constructs[*position].kind, Compute(_) | Data { .. } | EnterData | ExitData | Update)
        }
        _ => false,
    }
}
