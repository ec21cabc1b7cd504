//! Prints the functions that glue calls: their queues, their data clauses and what they do with them.

use super::layout::string_literal;
use super::printer::{File, Printer};
use super::stmt::{file_name, site};
use crate::ir::*;
use crate::plan::{Argument, Clause, Entry, Handle, Passing, Registration, Work};

const MEMBER_PARTS: [&str; 3] = ["whole", "parent", "lower"];

pub fn entry<'a>(file: &mut File<'a>, entry: &'a Entry) -> String {
    let procedure = &file.plan.unit.procedures[entry.construct.0];
    let construct = &procedure.constructs[entry.construct.1];
    let body = if let Work::Compute(launcher) = &entry.work { &launcher.body[..] } else { &[] };
    let mut printer = Printer::new(file, body, &construct.place);
    printer.checks_subscripts = false;
    let parameters: Vec<_> =
        entry.call.arguments.iter().flat_map(|argument| printer.entry_parameters(argument)).collect();
    parameters.iter().for_each(|(_, name)| printer.namer.reserve(name));
    printer.work(entry, construct);
    let ends = if matches!(entry.work, Work::EndData | Work::EndComparison) { "end of " } else { "" };
    let text = abridged(&construct.text.split_whitespace().collect::<Vec<_>>().join(" "));
    let comment = format!("{} ({}): {ends}{text}", procedure.name, file_name(&construct.place));
    printer.finish(vec![comment], None, &format!("extern \"C\" void {}", entry.call.function), &parameters)
}

pub fn handle(data: &Handle) -> String {
    match data {
        Handle::Argument(name) => name.clone(),
        Handle::Member(name) => {
            format!("member({name}, {})", MEMBER_PARTS.map(|part| format!("{name}_{part}")).join(", "))
        }
        Handle::Registered(key) => format!("region.registered({})", quoted(key)),
    }
}

pub fn quoted(text: &str) -> String {
    string_literal(text.as_bytes())
}

impl<'a> Printer<'a, '_> {
    fn entry_parameters(&mut self, Argument { name, passing, .. }: &Argument) -> Vec<(String, String)> {
        let ty = match passing {
            Passing::Value { ty, .. } => self.type_name(ty),
            Passing::Address { ty, .. } if is_typed_address(ty) => format!("{}*", self.type_name(ty)),
            Passing::Address { .. } => "void*".to_owned(),
            Passing::Data { data: HostData { form: HostForm::Fortran { member: Some(_) }, .. }, .. } => {
                let names = [name.clone()].into_iter().chain(MEMBER_PARTS.map(|part| format!("{name}_{part}")));
                let types = ["Descriptor*", "Descriptor*", "Descriptor*", "const long*"];
                return names.zip(types).map(|(name, ty)| (format!("{ty} {name}"), name)).collect();
            }
            Passing::Data { .. } if self.unit.language == Language::C => "const Data*".to_owned(),
            Passing::Data { .. } => "Descriptor*".to_owned(),
            Passing::LowerBounds(_) => "const long*".to_owned(),
            Passing::Integer(_) => "long".to_owned(),
            Passing::Condition(_) => "bool".to_owned(),
        };
        vec![(format!("{ty} {name}"), name.clone())]
    }

    fn work(&mut self, entry: &'a Entry, construct: &Construct) {
        let verb = match &entry.work {
            Work::EndData => return self.line("end_data();"),
            Work::EndComparison => return self.line("end_comparison();"),
            Work::Init(choice) => return self.choose_device("init_device", choice),
            Work::Shutdown(choice) => return self.choose_device("shutdown_device", choice),
            Work::Set { device, default_queue } => {
                if !device.types.is_empty() || device.number.is_some() {
                    self.choose_device("set_device", device);
                }
                return default_queue.iter().for_each(|queue| self.line(format!("set_default_queue({queue});")));
            }
            Work::Compute(_) | Work::Undeclare(_) => None,
            Work::BeginData { .. } => Some("begin_data"),
            Work::EnterData | Work::Declare(_) => Some("enter_data"),
            Work::Watch => Some("watch"),
            Work::Follow(_) => Some("follow"),
            Work::ExitData => Some("exit_data"),
            Work::Update => Some("update"),
            Work::Wait => Some("run_waits"),
        };
        self.line(format!("Directive region({});", site(&construct.place)));
        if let Work::BeginData { condition: Some(wanted) } = &entry.work {
            self.line(format!("if (!{wanted}) return region.skip_data();"));
        }
        self.options(entry, construct);
        match &entry.work {
            Work::Compute(launcher) => self.launcher(launcher, &entry.clauses),
            Work::Undeclare(globals) => globals.iter().for_each(|global| self.register("undeclare", global)),
            _ => self.clauses(&entry.clauses),
        }
        verb.into_iter().for_each(|verb| self.line(format!("region.{verb}();")));
        if let Work::Declare(globals) | Work::Follow(globals) = &entry.work {
            globals.iter().for_each(|global| self.register("declare", global));
        }
    }

    fn options(&mut self, entry: &Entry, construct: &Construct) {
        entry.device.iter().for_each(|number| self.line(format!("region.use_device({number});")));
        match &entry.queue {
            Some(Queue::Default) => self.line("region.async();"),
            Some(Queue::Numbered(queue)) => self.line(format!("region.async({queue});")),
            None => {}
        }
        for Wait { queue, device } in &entry.waits {
            let method = if queue.is_none() && device.is_some() { "wait_device" } else { "wait" };
            let arguments: Vec<&str> = queue.iter().chain(device).map(String::as_str).collect();
            self.line(format!("region.{method}({});", arguments.join(", ")));
        }
        let flags = [
            ("finalize", construct.finalize),
            ("if_present", construct.if_present),
            ("finish_copies", entry.finish_copies),
        ];
        flags.into_iter().filter(|(_, set)| *set).for_each(|(flag, _)| self.line(format!("region.{flag}();")));
    }

    pub fn clauses(&mut self, clauses: &[Clause]) {
        for Clause { action, zero, always, text, data } in clauses {
            let method = match action {
                DataAction::Copy => "copy",
                DataAction::CopyIn => "copyin",
                DataAction::CopyOut => "copyout",
                DataAction::Create => "create",
                DataAction::Present | DataAction::UseDevice | DataAction::DevicePointer => "present",
                DataAction::NoCreate => "no_create",
                DataAction::Attach => "attach",
                DataAction::Detach => "detach",
                DataAction::Delete => "release",
                DataAction::UpdateHost => "update_host",
                DataAction::UpdateDevice => "update_device",
                DataAction::Link => "link",
            };
            let fill = if *zero { ", Fill::zero" } else { "" };
            self.line(format!("region.{method}({}, {}{fill});", quoted(text), handle(data)));
            if *always {
                self.line("region.always();");
            }
        }
    }

    fn register(&mut self, method: &str, Registration { key, data, lower }: &Registration) {
        let lower = lower.as_ref().map(|lower| format!(", {lower}")).unwrap_or_default();
        self.line(format!("region.{method}({}, {}{lower});", quoted(key), handle(data)));
    }

    fn choose_device(&mut self, function: &str, DeviceChoice { types, number }: &DeviceChoice) {
        let named: Vec<String> = types.iter().map(|name| quoted(name)).collect();
        for kind in if named.is_empty() { vec!["nullptr".to_owned()] } else { named } {
            self.line(format!("{function}({kind}, {});", number.as_deref().unwrap_or("any_device")));
        }
    }
}

/// Other addresses arrive as `void*`, since their types belong to this file alone.
pub fn is_typed_address(ty: &Type) -> bool {
    ty.is_scalar() && !ty.is_pointer()
}
