//! A packet forwarder whose kernel is generated at run time; `docs/forwarder.md` is its manual.
//!
//! ```sh
//! cargo run --release --example forward -- in.pcap --to all.pcap --to 'dns.pcap=udp && dst_port == 53'
//! ```

mod arguments;
mod capture;
mod error;
mod forwarder;
mod marking;
mod output;
mod route;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use ocl_core_ext::{Device, Queue};

use crate::arguments::Arguments;
use crate::capture::Capture;
use crate::error::{Error, Result};
use crate::forwarder::Forwarder;

fn main() -> ExitCode {
    // As with tcpdump, the report goes to the error stream, since the other may be a destination.
    run(std::env::args_os().skip(1), &mut |text| {
        let _ = writeln!(io::stderr(), "{text}");
    })
    .into()
}

/// Returns 0, or 1 if packets were not forwarded, or 2 if the work was refused before it began.
fn run(words: impl IntoIterator<Item = OsString>, say: &mut dyn FnMut(&dyn Display)) -> u8 {
    let (failures, status) = match prepare(words) {
        Ok(None) => {
            let _ = io::stdout().write_all(include_bytes!("usage.txt"));
            return 0;
        }
        Ok(Some((mut capture, mut forwarder))) => {
            let mut failures = Vec::new();
            let ended = forward_all(&mut capture, &mut forwarder, &mut failures);
            failures.extend(ended.err());
            say(&format_args!("{forwarder}\n\n{}", forwarder.statistics()));
            if forwarder.routes().next().is_some() {
                failures.extend(forwarder.reset().err());
            }
            let status = u8::from(!failures.is_empty());
            (failures, status)
        }
        Err(refusal) => (vec![refusal], 2),
    };
    for failure in failures {
        say(&format_args!("error: {failure}"));
    }
    status
}

fn prepare(words: impl IntoIterator<Item = OsString>) -> Result<Option<(Capture, Forwarder)>> {
    let Some(Arguments { input, routes }) = Arguments::parse(words)? else {
        return Ok(None);
    };
    let capture = Capture::open(&input)?;
    let mut forwarder = Forwarder::new(&Queue::new(&Device::best()?)?, &capture)?;
    forwarder.add(&routes)?;
    Ok(Some((capture, forwarder)))
}

/// Forwards to the end of the capture. A destination that fails is removed, and the others go on.
fn forward_all(
    capture: &mut Capture,
    forwarder: &mut Forwarder,
    failures: &mut Vec<Error>,
) -> Result<()> {
    while forwarder.routes().next().is_some()
        && let Some(batch) = capture.next_batch()?
    {
        for failure in forwarder.forward(batch)? {
            if let Error::Output { path, .. } = &failure {
                match forwarder.remove(path) {
                    // Closing it meets the same fault again.
                    Ok(()) | Err(Error::Output { .. }) => {}
                    Err(other) => return Err(other),
                }
            }
            failures.push(failure);
        }
    }
    Ok(())
}
