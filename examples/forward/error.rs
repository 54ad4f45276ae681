//! What can go wrong, in the words that the user reads.

use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}\n\nusage: forward IN.pcap --to OUT.pcap[=CONDITION]...   (--help says more)")]
    Usage(#[from] lexopt::Error),
    #[error("cannot read {}: {why}", .path.display())]
    Input { path: PathBuf, why: String },
    #[error(
        "{} breaks off in packet {}, which starts at byte {offset}: {why}; the {whole} packets before it are whole",
        .path.display(), .whole + 1
    )]
    Broken {
        path: PathBuf,
        whole: u64,
        offset: u64,
        why: String,
    },
    #[error("the condition for {} {why}", .path.display())]
    Condition { path: PathBuf, why: String },
    #[error("{} is the input, so it cannot be a destination", .0.display())]
    IsInput(PathBuf),
    #[error("{} is already set as a destination, under the name {}", .path.display(), .earlier.display())]
    AlreadySet { path: PathBuf, earlier: PathBuf },
    #[error("{} is not set as a destination", .0.display())]
    NotSet(PathBuf),
    #[error("no destination is set")]
    NoneSet,
    #[error("that makes {count} destinations, and {most} is the most")]
    TooMany { count: usize, most: usize },
    #[error("cannot write {}: {cause}", .path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Device(#[from] ocl_core_ext::Error),
}
