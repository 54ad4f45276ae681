//! What the front end is given: source text, settings, and a way to reach included files.

use std::io;
use std::path::{Path, PathBuf};

use crate::contract::{Question, Specialisation};
use crate::limits;

/// One program.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The pieces of the program, read in order as one translation unit.
    pub parts: Vec<Part>,
    /// How to read them.
    pub settings: Settings,
}

/// A piece of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// A file that [`Files`] supplies. Messages show the path as it is given.
    File(String),
    /// Text from elsewhere. Its quoted includes are searched beside `name`.
    Text {
        /// What messages call it.
        name: String,
        /// OpenCL C.
        text: String,
    },
}

/// The settings of a binding or of a build.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Folders searched for includes, before those of `-I` options.
    pub include: Vec<String>,
    /// Macros as `(NAME or NAME(params), replacement)`. A later one replaces an earlier one, and a
    /// `-D` option replaces them all.
    pub define: Vec<(String, String)>,
    /// Build options. `-D`, `-U` and `-I` are applied here, and the rest go to the driver.
    pub options: String,
    /// The kernels wanted, or all of them. Faults in the signatures of others are not reported.
    pub only: Option<Vec<String>>,
    /// Further annotation lines as `(kernel, lines without the "//@")`.
    pub annotate: Vec<(String, String)>,
    /// What the device's compiler is taken to define, as `(NAME, its value or None for undefined)`.
    /// Unlike `define`, this changes nothing that the driver sees.
    pub assume: Vec<(String, Option<String>)>,
    /// What a real device answered. These go before `assume` and before the defaults.
    pub answers: Vec<Question>,
    /// Integer macros and enumerators whose values are wanted in [`Unit::constants`](crate::Unit).
    pub constants: Vec<String>,
    /// Whether every access of a kernel must stay in bounds, by a proof or by a test on the device.
    pub checked: bool,
    /// The kernels that `checked` leaves out.
    pub unchecked: Vec<String>,
    /// Which accesses of the checked kernels are tested on the device.
    pub testing: Testing,
    /// The variant to write in place of the usual entries. `only` then names one kernel, which allows it.
    pub variant: Option<Specialisation>,
}

/// Which accesses are tested on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Testing {
    /// Those that the proof leaves in doubt.
    #[default]
    Unproved,
    /// All, so that the text suits every launch. The kernels then have [witnesses](crate::Kernel::witnesses).
    All,
    /// As `All`, and a write outside the region of a matrix is a fault too.
    AllAndRegions,
}

/// Where files come from. Paths use `/`, and are those that messages show.
pub trait Files {
    /// The file's bytes.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
}

/// The file system, with relative paths taken from one folder.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    /// The folder that relative paths start from.
    pub root: PathBuf,
}

impl Files for Disk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = self.root.join(Path::new(path));
        let metadata = std::fs::metadata(&path)?;
        // A device or a pipe may never end.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > limits::SOURCE_BYTES as u64 {
            let limit = limits::SOURCE_BYTES >> 20;
            return Err(io::Error::other(format!(
                "it is larger than the limit of {limit} MiB"
            )));
        }
        std::fs::read(path)
    }
}

/// The files that an earlier reading listed in [`Unit::files`](crate::Unit), as `(path, bytes)`.
#[derive(Clone, Copy, Debug)]
pub struct Embedded<'a>(pub &'a [(&'a str, &'a [u8])]);

impl Files for Embedded<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = self.0.iter().find(|(name, _)| *name == path);
        found
            .map(|(_, bytes)| bytes.to_vec())
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
