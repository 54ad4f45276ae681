//! The README shows the example that `scripts/test` runs, and the manual holds together.

use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .collect()
}

/// The anchors of a page's headings, as GitHub and rustdoc make them.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn the_readme_holds_the_first_example_whole() {
    let readme = include_str!("../README.md");
    let (_, program) = include_str!("../examples/saxpy.rs")
        .split_once("\n\n")
        .unwrap();
    assert!(readme.contains(program));
    assert!(readme.contains(include_str!("../kernels/blas.cl")));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages()
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(PathBuf::from))
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.into()))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_is_in_the_readme_and_in_rustdoc() {
    let readme = include_str!("../README.md");
    let manual = include_str!("../ocl-core-ext/src/manual.rs");
    for page in pages() {
        let file = page.file_name().unwrap().to_str().unwrap();
        assert!(readme.contains(&format!("(docs/{file})")), "{file}");
        // That one is part of its own crate.
        assert!(manual.contains(file) || file == "algorithms.md", "{file}");
    }
}
