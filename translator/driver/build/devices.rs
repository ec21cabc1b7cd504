//! The GPUs of this machine.

use super::target::Target;
use crate::driver::system::tool;
use std::fs;
use std::process::Command;

pub struct Device {
    pub name: String,
    pub architecture: String,
}

pub fn devices(target: Target) -> Vec<Device> {
    match target {
        Target::Cuda => nvidia_devices(),
        Target::Hip => amd_devices(),
        Target::Cpu => Vec::new(),
    }
}

fn nvidia_devices() -> Vec<Device> {
    let mut query = Command::new("nvidia-smi");
    let list = tool::output(query.args(["--query-gpu=name,compute_cap", "--format=csv,noheader"])).unwrap_or_default();
    let device = |(name, capability): (&str, &str)| Device {
        name: name.to_owned(),
        architecture: format!("sm_{}", capability.trim().replace('.', "")),
    };
    list.lines().filter_map(|line| line.rsplit_once(',')).map(device).collect()
}

fn amd_devices() -> Vec<Device> {
    let nodes = fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten();
    let device = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let version: u32 =
            properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?.parse().ok()?;
        let architecture = format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
        (version != 0).then(|| Device { name: "AMD GPU".to_owned(), architecture })
    };
    nodes.filter_map(device).collect()
}
