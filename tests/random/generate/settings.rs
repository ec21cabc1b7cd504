//! How a program is built and run. `compare` reads this from its first lines.

use super::Generator;
use crate::language::Lines;

impl Generator {
    pub fn settings(&mut self) -> Lines {
        let dice = &mut self.dice;
        let schedule =
            dice.weighted(&[(17, ""), (2, " --schedule as-written"), (1, " --without fusion,points,tiling")]);
        let fusing = if self.may_fuse { "" } else { " --no-fma" };
        // Optimising doubles the cost of a program.
        let kernel_level = dice.weighted(&[(17, 0), (1, 1), (1, 2), (1, 3)]);
        let host_level = dice.weighted(&[(18, 0), (1, 2), (1, 3)]);
        let cores = if dice.chance(12) { " --multicore" } else { "" };
        // Threads that run backwards expose a missing barrier or a missed dependence.
        let order = if dice.chance(60) { " ACCPORT_CPU_ORDER=reverse" } else { "" };
        let lines = [
            format!("options:{schedule}{fusing}"),
            format!("host flags: -O{host_level}"),
            format!("cpu options: --kernel-flags=-O{kernel_level}{cores}"),
            format!("cpu environment: ACCPORT_WARP_SIZE={} ACCPORT_CPU_THREADS=3{order}", dice.one_of([32, 64])),
        ];
        lines.map(|line| self.language.comment(&line)).into()
    }
}
