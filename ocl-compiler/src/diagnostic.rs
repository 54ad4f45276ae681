//! Faults in OpenCL C, and how they are shown.

use std::fmt;

/// One fault, ready to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The message without a leading `error:`, then the quoted source with a caret, then notes.
    pub rendered: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}
