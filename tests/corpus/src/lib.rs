//! The bindings of darktable, ufo-filters and hashcat, which must compile without a warning.
#![deny(warnings, missing_docs)]

#[cfg(feature = "all")]
include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
