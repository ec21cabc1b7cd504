//! Lets libFuzzer try the law that `ACCPORT_FUZZ` names. `tools/fuzz` builds and runs this.

#![no_main]

mod laws;

use std::sync::LazyLock;

static LAW: LazyLock<laws::Law> = LazyLock::new(|| {
    let wanted = std::env::var("ACCPORT_FUZZ").unwrap_or_default();
    laws::LAWS.into_iter().find(|(name, _)| *name == wanted).expect("ACCPORT_FUZZ names a law").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| LAW(input));
