//! Writes recorded commands in Chrome's trace event format.

use std::collections::BTreeSet;
use std::io::{self, Write};

use tinyjson::JsonValue;

use super::recorder::{Label, Records};

/// A device is a process in the trace, and a queue is one of its threads.
pub(super) fn write(mut out: impl Write, records: &Records) -> io::Result<()> {
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let mut separator = "\n";
    let mut emit = |event: JsonValue| {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        event.write_to(&mut out)
    };

    let tracks: BTreeSet<_> = records
        .spans
        .iter()
        .map(|span| (span.device, span.queue))
        .collect();
    for (device, queue) in tracks {
        let device_name = records.devices[device].device.name();
        for (kind, name) in [
            ("process_name", device_name),
            ("thread_name", &format!("queue {queue}")),
        ] {
            emit(event(
                "M",
                kind,
                device,
                queue,
                [("args", object([("name", text(name))]))],
            ))?;
        }
    }
    for span in &records.spans {
        let label = &records.totals[span.row].0;
        let category = if matches!(label, Label::Kernel(_)) {
            "kernel"
        } else {
            "transfer"
        };
        let fields = [
            ("cat", text(category)),
            ("ts", (span.start.max(0) as f64 / 1000.0).into()),
            ("dur", (span.nanoseconds as f64 / 1000.0).into()),
        ];
        emit(event("X", label.name(), span.device, span.queue, fields))?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

fn event<const N: usize>(
    phase: &str,
    name: &str,
    device: usize,
    queue: u64,
    more: [(&str, JsonValue); N],
) -> JsonValue {
    let common = [
        ("ph", text(phase)),
        ("name", text(name)),
        ("pid", (device as f64 + 1.0).into()),
        ("tid", (queue as f64).into()),
    ];
    object(common.into_iter().chain(more))
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, JsonValue)>) -> JsonValue {
    JsonValue::Object(
        fields
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    )
}

fn text(text: &str) -> JsonValue {
    JsonValue::String(text.to_owned())
}
