//! The identifiers that stand for files in link names and build files.

use super::system::files;
use itertools::Itertools;
use std::collections::HashSet;
use std::path::Path;

/// An identifier for both languages that reads like the text, short enough for Fortran after its suffixes.
pub fn identifier(text: &str) -> String {
    let words =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_").to_lowercase();
    let name = words[words.len().saturating_sub(36)..].trim_start_matches('_');
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name.to_owned() } else { format!("file_{name}") }
}

/// An identifier for each file: its stem, with its folder or its extension where stems are the same.
pub fn unique_names(paths: &[&Path]) -> Vec<String> {
    let spellings: [fn(&Path) -> String; 3] = [
        |path| files::stem_of(path),
        |path| format!("{} {}", files::name_of(files::folder_of(path)), files::stem_of(path)),
        |path| format!("{} {}", files::name_of(files::folder_of(path)), files::name_of(path)),
    ];
    let mut names = vec![String::new(); paths.len()];
    for spelling in spellings {
        let counts = names.iter().cloned().counts();
        for (name, path) in names.iter_mut().zip(paths).filter(|(name, _)| name.is_empty() || counts[*name] > 1) {
            *name = identifier(&spelling(path));
        }
    }
    let mut taken = HashSet::new();
    for (name, path) in names.iter_mut().zip(paths) {
        // One of the user's own files may have the name that a generated one would get.
        let is_free = |name: &String| {
            ["f90", "h", "cu", "hip", "cpp"]
                .iter()
                .all(|extension| !path.with_file_name(format!("{name}_kernels.{extension}")).exists())
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        *name = [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| is_free(name) && taken.insert(name.clone()))
            .unwrap_or_default();
    }
    names
}
