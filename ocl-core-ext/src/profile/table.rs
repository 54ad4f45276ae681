//! The look of every table that profiling prints.

use std::fmt;
use std::time::Duration;

/// Writes rows in aligned columns: the first to the left, the others to the right. Columns that are
/// empty below their heading are left out.
pub(super) fn write<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = std::iter::once(headings.map(String::from))
        .chain(rows)
        .collect();
    let used = |&column: &usize| column == 0 || rows[1..].iter().any(|row| !row[column].is_empty());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let columns: Vec<_> = (0..N)
        .filter(used)
        .map(|column| (column, width(column).unwrap_or(0)))
        .collect();
    let lines = rows.iter().map(|row| {
        let cells = columns.iter().map(|&(column, width)| match column {
            0 => format!("{:<width$}", row[column]),
            _ => format!("  {:>width$}", row[column]),
        });
        cells.collect::<String>().trim_end().to_owned()
    });
    f.write_str(&lines.collect::<Vec<_>>().join("\n"))
}

pub(super) fn time(duration: Duration) -> String {
    format!("{duration:.1?}")
}

pub(super) fn gigabytes_per_second(bytes: u64, duration: Duration) -> Option<f64> {
    (bytes > 0 && !duration.is_zero()).then(|| bytes as f64 / duration.as_nanos() as f64)
}

pub(super) fn rate(bytes: u64, duration: Duration) -> String {
    gigabytes_per_second(bytes, duration).map_or_else(String::new, |rate| format!("{rate:.1}"))
}
