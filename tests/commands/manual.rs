//! The pages of the manual hang together.

use itertools::Itertools;
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};

fn pages(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let slug = |heading: &str| heading.trim().to_lowercase().replace(' ', "-").replace(['`', '\'', ',', '.'], "");
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).any(|line| slug(line.trim_start_matches('#')) == anchor)
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let link = Regex::new(r"\[[^\]\n]+\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages(top).chain(pages(&top.join("docs"))) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_heading(&target, anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    let readme = fs::read_to_string(top.join("README.md")).unwrap();
    let is_listed = |page: &PathBuf| readme.contains(page.strip_prefix(top).unwrap().to_str().unwrap());
    assert_eq!(pages(&top.join("docs")).filter(|page| !is_listed(page)).collect_vec(), Vec::<PathBuf>::new());
}
