//! Where packets go, and which of them.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Route {
    pub path: PathBuf,
    /// An OpenCL C expression over the names of `packet.cl`. With none, every packet goes.
    pub condition: Option<String>,
}

impl Route {
    pub fn new(path: impl Into<PathBuf>, condition: Option<&str>) -> Self {
        Self {
            path: path.into(),
            condition: condition.map(String::from),
        }
    }
}
