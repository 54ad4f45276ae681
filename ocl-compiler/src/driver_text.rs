//! The driver's text as a whole, and the way back from its lines to the user's.

use crate::DriverText;
use crate::contract::GUARD_PREFIX;

impl DriverText {
    /// The whole program.
    pub fn text(&self) -> String {
        [self.prelude.as_str(), &self.body, &self.appendix].concat()
    }
}

/// Rewrites the positions in the build log of a driver that ignores `#line` to the user's files and
/// lines, and drops NVIDIA's remark on each guard kernel. `text` is what [`DriverText::text`] gave that driver.
pub fn locate_log(text: &str, log: &str) -> String {
    // What Oclgrind and NVIDIA call the text.
    let mut names = vec!["input.cl", "<kernel>"];
    // Each `#line` as (its own line, the number that it gives, the file).
    let mut marks = vec![(0, 1, String::from("<define>"))];
    for (index, line) in text.lines().enumerate() {
        let Some(operands) = line.trim_start().strip_prefix("#line ") else {
            continue;
        };
        let (number, name) = operands
            .trim()
            .split_once(' ')
            .unwrap_or((operands.trim(), ""));
        if let (Ok(number), Some((_, _, current))) = (number.parse::<u32>(), marks.last()) {
            let quoted = name
                .trim()
                .strip_prefix('"')
                .and_then(|name| name.rsplit_once('"'));
            let name = quoted.map_or(current.clone(), |(name, _)| {
                let unquoted = |part: &str| part.replace("\\042", "\"").replace("\\\"", "\"");
                Vec::from_iter(name.split("\\\\").map(unquoted)).join("\\")
            });
            marks.push((index + 1, number as usize, name));
        }
    }
    // If the user's own file has that name, a driver that obeys `#line` prints it too.
    names.retain(|theirs| marks.iter().all(|(_, _, name)| name != theirs));
    let remark = format!("Warning: Function {GUARD_PREFIX}");
    let locate = |line: &str| {
        let (_, rest) = line
            .split_once(':')
            .filter(|(name, _)| names.contains(name))?;
        let (digits, rest) = rest.split_once(':')?;
        let physical = digits.parse::<u32>().ok()? as usize;
        let (own, number, name) =
            marks[..marks.partition_point(|(own, ..)| *own < physical)].last()?;
        Some(format!("{name}:{}:{rest}", number + (physical - own - 1)))
    };
    log.split_inclusive('\n')
        .filter(|line| !line.contains(&remark))
        .map(|line| locate(line).unwrap_or_else(|| line.into()))
        .collect()
}
