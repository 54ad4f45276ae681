//! Writes recorded commands in Chrome's trace event format.

use std::collections::HashSet;
use std::fmt::{self, Write as _};
use std::io::{self, Write};

use super::recorder::{Label, Records};

/// A device is a process in the trace, and a queue is one of its threads.
pub(super) fn write(mut out: impl Write, records: &Records) -> io::Result<()> {
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let (mut separator, mut tracks) = ("\n", HashSet::new());
    for span in &records.spans {
        let (pid, tid) = (span.device + 1, span.queue);
        let mut emit = |phase: char, name: &str, more: fmt::Arguments<'_>| {
            let (before, name) = (std::mem::replace(&mut separator, ",\n"), Quoted(name));
            write!(
                out,
                r#"{before}{{"ph":"{phase}","name":{name},"pid":{pid},"tid":{tid},{more}}}"#
            )
        };
        if tracks.insert((pid, tid)) {
            for (kind, name) in [
                ("process_name", records.devices[span.device].device.name()),
                ("thread_name", &format!("queue {tid}")),
            ] {
                let name = Quoted(name);
                emit('M', kind, format_args!(r#""args":{{"name":{name}}}"#))?;
            }
        }
        let label = &records.totals[span.row].0;
        let category = if matches!(label, Label::Kernel(_)) {
            "kernel"
        } else {
            "transfer"
        };
        let start = span.start.max(0) as f64 / 1000.0;
        let duration = span.nanoseconds as f64 / 1000.0;
        let more = format_args!(r#""cat":"{category}","ts":{start},"dur":{duration}"#);
        emit('X', label.name(), more)?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// Prints as a string of JSON.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                ..' ' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_backslashes_and_control_characters_are_escaped() {
        let quoted = Quoted("a \"b\" \\ \n\0 \u{ae}").to_string();
        assert_eq!(quoted, r#""a \"b\" \\ \u000a\u0000 ®""#);
    }
}
