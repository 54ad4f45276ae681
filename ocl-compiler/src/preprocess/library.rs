//! Finding and reading files, each once.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::rc::Rc;

use crate::text::{Symbol, decode};
use crate::{Files, ReadFile, limits};

/// A file that was found.
pub(super) struct File {
    pub(super) path: Rc<str>,
    pub(super) text: Rc<str>,
    /// Whether it has met its `#pragma once`.
    pub(super) once: bool,
    /// The macro whose definition empties it.
    pub(super) guard: Option<Symbol>,
    /// Whether its own includes have been looked for.
    pub(super) visited: bool,
}

/// What an `#include` names.
#[derive(Clone)]
pub(super) struct Header {
    pub(super) name: String,
    pub(super) quoted: bool,
}

/// The files of one program.
pub(crate) struct Library<'a> {
    supplier: &'a dyn Files,
    folders: Vec<String>,
    files: Vec<File>,
    /// By normalised path. `Err(None)` is a file that does not exist.
    lookups: HashMap<String, Result<usize, Option<String>>>,
    bytes: usize,
    /// The files that skipped branches name.
    pub(super) skipped: Vec<usize>,
}

impl<'a> Library<'a> {
    pub(super) fn new(supplier: &'a dyn Files, folders: Vec<String>) -> Self {
        Self {
            supplier,
            folders,
            files: Vec::new(),
            lookups: HashMap::new(),
            bytes: 0,
            skipped: Vec::new(),
        }
    }

    pub(crate) fn list(&self) -> Vec<ReadFile> {
        self.files
            .iter()
            .map(|file| ReadFile {
                path: file.path.to_string(),
            })
            .collect()
    }

    pub(super) fn file_mut(&mut self, index: usize) -> &mut File {
        &mut self.files[index]
    }

    /// A file by its path, or why it cannot be read if it exists.
    pub(super) fn open(&mut self, path: &str) -> Result<usize, Option<String>> {
        let key = normalise(path);
        if let Some(known) = self.lookups.get(&key) {
            return known.clone();
        }
        let result = match self.supplier.read(path) {
            Ok(bytes) if self.bytes + bytes.len() > limits::SOURCE_BYTES => Err(Some(too_large())),
            Ok(bytes) => {
                self.bytes += bytes.len();
                let (path, text) = (path.into(), decode(&bytes));
                self.files.push(File {
                    path,
                    text,
                    once: false,
                    guard: None,
                    visited: false,
                });
                Ok(self.files.len() - 1)
            }
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Err(None),
                _ => Err(Some(error.to_string())),
            },
        };
        self.lookups.insert(key, result.clone());
        result
    }

    /// The folders that are searched, in order. The last is the one that paths start from.
    pub(super) fn search_path(&self, header: &Header, includer: &str) -> Vec<String> {
        let beside = includer
            .rfind(['/', '\\'])
            .map_or("", |slash| &includer[..=slash]);
        let folders = header
            .quoted
            .then_some(beside)
            .into_iter()
            .chain(self.folders.iter().map(String::as_str));
        let mut search_path = Vec::new();
        for folder in folders.chain([""]).map(normalise) {
            if !search_path.contains(&folder) {
                search_path.push(folder);
            }
        }
        search_path
    }

    /// The first file of that name, or else the first reason other than its absence.
    pub(super) fn find(
        &mut self,
        header: &Header,
        includer: &str,
    ) -> Result<usize, Option<String>> {
        if matches!(header.name.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]) {
            return self.open(&normalise(&header.name));
        }
        let mut reason = None;
        for folder in self.search_path(header, includer) {
            match self.open(&normalise(&format!("{folder}/{}", header.name))) {
                Ok(file) => return Ok(file),
                Err(found) => reason = reason.or(found),
            }
        }
        Err(reason)
    }
}

pub(super) fn too_large() -> String {
    format!(
        "the program is larger than the limit of {} MiB",
        limits::SOURCE_BYTES >> 20
    )
}

/// One spelling for the ways to write a path.
fn normalise(path: &str) -> String {
    let root = &path[..path.len() - path.trim_start_matches(['/', '\\']).len()];
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match root.replace('\\', "/") + &parts.join("/") {
        path if path.is_empty() => ".".into(),
        path => path,
    }
}
