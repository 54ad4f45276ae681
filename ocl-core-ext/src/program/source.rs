//! OpenCL C that is put together and edited at run time.

use std::borrow::Cow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::{fmt, io};

use ocl_core_ext_compiler::contract::{List, Text};
use ocl_core_ext_compiler::{Disk, Files, Part};

use crate::driver::{Error, ErrorKind, Result};

/// A file that a source carries with it: its path and its bytes.
pub type HeldFile = (Text, List<u8>);

/// The text of a program, in parts that keep their own names and line numbers in messages.
///
/// ```
/// use ocl_core_ext::Source;
///
/// let mut source = Source::new("#define GAIN 2\n");
/// source.append("kernel void amplify(global float *x) { x[get_global_id(0)] *= GAIN; }");
/// assert_eq!(source.replace("GAIN", "FACTOR"), 2);
/// assert_eq!(source.line_count(), 2);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Source {
    /// Each part's name and text.
    pub(super) parts: Vec<(String, String)>,
    /// Files that an `#include` finds before those on disk.
    pub(super) held: Vec<HeldFile>,
}

pub(super) const UNNAMED: &str = "<source>";

impl Source {
    /// A source from text, named `<source>`.
    pub fn new(text: impl Into<String>) -> Self {
        Self::named(UNNAMED, text)
    }

    /// A source from text, with the name that messages give it.
    pub fn named(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            parts: vec![(name.into(), text.into())],
            held: Vec::new(),
        }
    }

    /// A source from a file, in UTF-8 or, with a byte order mark, UTF-16. Comments may be in any
    /// encoding. What it includes is read when it is built.
    ///
    /// # Errors
    /// The file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_string_lossy();
        match Disk::default().read(&path) {
            Ok(bytes) => Ok(Self::decode(&path, &bytes)),
            Err(error) => Err(Error::new(
                ErrorKind::Io,
                format_args!("cannot read {path}: {error}"),
            )),
        }
    }

    pub(super) fn decode(name: &str, bytes: &[u8]) -> Self {
        Self::named(name, &*ocl_core_ext_compiler::decode(bytes))
    }

    /// Replaces all of the text, and keeps the name.
    pub fn set(&mut self, text: impl Into<String>) {
        self.parts = vec![(self.name().to_owned(), text.into())];
    }

    /// Adds text from a new line on. Messages call it `<part N>`, counting from 1.
    pub fn append(&mut self, text: impl Into<String>) {
        self.append_source(&Self::new(text));
    }

    /// Adds a file, as [`from_file`](Self::from_file) reads it.
    ///
    /// # Errors
    /// The file cannot be read. The source is then unchanged.
    pub fn append_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.append_source(&Self::from_file(path)?);
        Ok(())
    }

    /// Adds the parts of another source.
    pub fn append_source(&mut self, other: &Source) {
        for (name, text) in &other.parts {
            let renamed = !self.parts.is_empty() && (name == UNNAMED || name.starts_with("<part "));
            let name = if renamed {
                format!("<part {}>", self.parts.len() + 1)
            } else {
                name.clone()
            };
            self.parts.push((name, text.clone()));
        }
        self.held.extend_from_slice(&other.held);
    }

    /// Makes it empty and unnamed.
    pub fn reset(&mut self) {
        *self = Self::default();
    }

    /// How often `needle` occurs. A match lies within one part, and an empty needle has none.
    pub fn search(&self, needle: &str) -> usize {
        if needle.is_empty() {
            return 0;
        }
        self.texts().map(|text| text.matches(needle).count()).sum()
    }

    /// Replaces what [`search`](Self::search) finds, and returns how much that was.
    pub fn replace(&mut self, needle: &str, replacement: &str) -> usize {
        let count = self.search(needle);
        if count > 0 {
            for (_, text) in &mut self.parts {
                *text = text.replace(needle, replacement);
            }
        }
        count
    }

    /// Removes what [`search`](Self::search) finds, and returns how much that was.
    pub fn remove(&mut self, needle: &str) -> usize {
        self.replace(needle, "")
    }

    /// The name of its first part.
    pub fn name(&self) -> &str {
        self.parts.first().map_or(UNNAMED, |(name, _)| name)
    }

    /// The lines of all parts, without their endings.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.texts().flat_map(str::lines)
    }

    /// The number of [`lines`](Self::lines).
    pub fn line_count(&self) -> usize {
        self.lines().count()
    }

    /// The size of its text in bytes of UTF-8.
    pub fn size(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, text)| text.as_str())
    }

    pub(super) fn to_parts(&self) -> Vec<Part> {
        self.parts
            .iter()
            .cloned()
            .map(|(name, text)| Part::Text { name, text })
            .collect()
    }
}

// Held files are large and seldom differ, so they are left to equality.
impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts.hash(state);
    }
}

/// The whole text.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for text in self.texts().filter(|text| !text.is_empty()) {
            write!(f, "{separator}{text}")?;
            separator = if text.ends_with('\n') { "" } else { "\n" };
        }
        Ok(())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} lines)", self.name(), self.line_count())
    }
}

/// Finds includes among held files, and then, if that is allowed, on disk.
pub(super) struct Lookup<'a> {
    held: &'a [HeldFile],
    disk: Option<Disk>,
    from_disk: RefCell<Vec<HeldFile>>,
}

impl<'a> Lookup<'a> {
    pub fn new(held: &'a [HeldFile], disk: Option<Disk>) -> Self {
        Self {
            held,
            disk,
            from_disk: RefCell::default(),
        }
    }

    pub fn into_files_from_disk(self) -> Vec<HeldFile> {
        self.from_disk.into_inner()
    }
}

impl Files for Lookup<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut from_disk = self.from_disk.borrow_mut();
        if let Some((_, bytes)) = self
            .held
            .iter()
            .chain(&*from_disk)
            .find(|(name, _)| name == path)
        {
            return Ok(bytes.to_vec());
        }
        let bytes = self
            .disk
            .as_ref()
            .ok_or(io::ErrorKind::NotFound)?
            .read(path)?;
        from_disk.push((Cow::Owned(path.to_owned()), Cow::Owned(bytes.clone())));
        Ok(bytes)
    }
}
