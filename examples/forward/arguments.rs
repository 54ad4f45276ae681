//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::prelude::*;

use crate::route::Route;

pub struct Arguments {
    pub input: PathBuf,
    pub routes: Vec<Route>,
}

impl Arguments {
    /// Returns `None` where help is asked for.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Option<Self>, lexopt::Error> {
        let mut parser = lexopt::Parser::from_args(words);
        let (mut input, mut routes) = (None, Vec::new());
        while let Some(argument) = parser.next()? {
            match argument {
                Long("to") => {
                    let value = parser.value()?.string()?;
                    routes.push(match value.split_once('=') {
                        Some((path, condition)) => Route::new(path, Some(condition)),
                        None => Route::new(value, None),
                    });
                }
                Long("to-path") => routes.push(Route::new(parser.value()?, None)),
                Long("if") => {
                    let route = routes.last_mut().filter(|route| route.condition.is_none());
                    let route = route.ok_or("--if follows a destination that has no condition")?;
                    route.condition = Some(parser.value()?.string()?);
                }
                Short('h') | Long("help") => return Ok(None),
                Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
                _ => return Err(argument.unexpected()),
            }
        }
        let input = input.ok_or("no capture is given to read")?;
        if routes.is_empty() {
            return Err("no destination is given with --to".into());
        }
        for path in routes.iter().map(|route| &route.path).chain([&input]) {
            match path.to_str() {
                Some("") => return Err("a path is empty".into()),
                Some("-") => return Err("write /dev/stdin or /dev/stdout in place of `-`".into()),
                // What `--to --to b.pcap` would otherwise create.
                Some(text) if text.starts_with("--") => {
                    return Err(format!("a path is missing before {text}").into());
                }
                _ => {}
            }
        }
        Ok(Some(Self { input, routes }))
    }
}
