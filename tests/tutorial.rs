//! Follows the tutorial as a reader does, and compares what each command prints with the page.
//!
//! A block of Rust or C is the file that its first line names, a `diff` edits the file that has its old
//! lines, and a `console` block has commands with their output, in which a line of `…` stands for any lines.
//! The library comes from the git URL in `TUTORIAL_URL`, or else from this checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Reader {
    folder: PathBuf,
    files: Vec<PathBuf>,
    commands: usize,
}

impl Reader {
    fn write(&mut self, block: &str) {
        let (name, _) = block.split_once('\n').unwrap();
        let path = self.folder.join(name.strip_prefix("// ").unwrap());
        fs::write(&path, block).unwrap();
        self.files.push(path);
    }

    fn edit(&self, diff: &str) {
        let without = |sign| {
            let kept = diff.lines().filter(|line| !line.starts_with(sign));
            String::from_iter(kept.map(|line| format!("{}\n", line.get(1..).unwrap_or(""))))
        };
        let (old, new) = (without('+'), without('-'));
        let text = |path| fs::read_to_string(path).unwrap();
        let path = self.files.iter().find(|path| text(*path).contains(&old));
        let path = path.unwrap_or_else(|| panic!("no file has the old lines of\n{diff}"));
        fs::write(path, text(path).replacen(&old, &new, 1)).unwrap();
    }

    fn run(&mut self, command: &str, shown: &str) {
        if let Some(folder) = command.strip_prefix("cd ") {
            return self.folder.push(folder);
        }
        let library = match env::var("TUTORIAL_URL") {
            Ok(url) => ["--git".into(), url],
            Err(_) => ["--path".into(), format!("{ROOT}/ocl-core-ext")],
        };
        let output = Command::new("sh")
            .args([
                "-c",
                &(command.replace("--git URL", "\"$@\"") + " 2>&1"),
                "sh",
            ])
            .args(library)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", Path::new(ROOT).join("target/outside"))
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_TERM_QUIET", "true")
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        print!("$ {command}\n{printed}");
        let fails = (shown.to_lowercase().lines()).any(|line| line.starts_with("error"));
        assert!(
            output.status.success() != fails && agrees(shown, &printed),
            "for the last command, the tutorial shows\n{shown}"
        );
        self.commands += 1;
    }
}

/// In a table of times, any number stands for any other.
fn agrees(shown: &str, printed: &str) -> bool {
    let is_timed = shown.contains("µs") || shown.contains("ms ");
    let lines = |text: &str| -> Vec<String> {
        let word = |word: &str| match word.starts_with(|c: char| c.is_ascii_digit()) {
            true => "0 ".into(),
            false => format!("{word} "),
        };
        let line = |line: &str| match is_timed && line != "…" {
            true => line.split_whitespace().map(word).collect(),
            false => line.trim_end().into(),
        };
        text.trim_end().lines().map(line).collect()
    };
    fits(&lines(shown), &lines(printed))
}

fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap == "…" => {
            (0..=printed.len()).any(|len| fits(rest, &printed[len..]))
        }
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
fn every_step_prints_what_the_tutorial_shows() {
    let page = include_str!("../docs/tutorial.md").replace("\r\n", "\n");
    let home = tempfile::tempdir().unwrap();
    let mut reader = Reader {
        folder: home.path().into(),
        files: Vec::new(),
        commands: 0,
    };
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("c" | "rust", file) => reader.write(file),
            ("diff", diff) => reader.edit(diff),
            ("console", session) => {
                for turn in format!("\n{session}").split("\n$ ").skip(1) {
                    let (command, shown) = turn.split_once('\n').unwrap_or((turn, ""));
                    reader.run(command, shown);
                }
            }
            (kind, _) => panic!("a block of `{kind}` cannot be followed"),
        }
    }
    assert!(reader.commands >= 10, "only {} commands", reader.commands);
}

#[test]
fn only_a_gap_or_a_time_may_differ() {
    assert!(agrees("error\n…\nend", "error\na\nb\nend\n"));
    assert!(agrees("k 1.5ms 2", "k  900.1µs 30"));
    for printed in ["at 2", "at 1\nmore", ""] {
        assert!(!agrees("at 1", printed));
    }
}
