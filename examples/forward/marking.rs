//! Generates and builds the kernel that marks, with one bit for each route, where a packet goes.

use ocl_core_ext::{ErrorKind, Kernel, Program, Queue, Source};
use pcap_file::DataLink;

use crate::error::{Error, Result};
use crate::route::Route;

/// One for each bit of a mark.
pub const MOST_ROUTES: usize = u64::BITS as usize;

/// The link types that `packet.cl` reads. 12 and 14 are raw IP as older systems wrote it.
const LINKS: [u32; 10] = [0, 1, 12, 14, 101, 108, 113, 228, 229, 276];

const HEAD: &str = "\
//@ requires len(places) >= get_global_size(0)
//@ requires len(marks) >= get_global_size(0)
kernel void forward(global ulong *marks, global const uchar *bytes, global const uint4 *places) {
    const uint4 place_ = places[get_global_id(0)];
    ulong mark_ = 0;";

/// Builds `forward(marks, bytes, places)`, or says where a condition is wrong.
///
/// The program is checked, so no condition can reach outside the three buffers.
pub fn build(queue: &Queue, link: DataLink, routes: &[&Route]) -> Result<Kernel> {
    // The upper bits only say whether frames end in a checksum.
    let number = u32::from(link) & 0xffff;
    let mut source = Source::named("packet.cl", include_str!("packet.cl"));
    source.append(HEAD);
    for (bit, route) in routes.iter().enumerate() {
        let Some(condition) = &route.condition else {
            source.append(format!("mark_ |= 1UL << {bit};"));
            continue;
        };
        if !LINKS.contains(&number) {
            return Err(Error::Condition {
                path: route.path.clone(),
                why: format!(
                    "cannot be tested on the link type {link:?}; conditions read Ethernet, \
                     Linux cooked captures, BSD loopback and raw IP"
                ),
            });
        }
        let condition = one_line(condition);
        if let Some((column, why)) = stray_text(&condition) {
            return Err(point_at(route, column, why));
        }
        source.append("{ packet_t packet_ = open_packet(bytes, place_); bool match_ = (");
        // A part of its own, so that the compiler's columns are the condition's. The bracket is in
        // it so that an expression that ends too soon is blamed here too.
        source.append_source(&Source::named(part_name(bit), condition + " );"));
        source.append(format!(
            "if (match_ && !packet_.overrun) mark_ |= 1UL << {bit}; }}"
        ));
    }
    source.append("marks[get_global_id(0)] = mark_; }");

    Program::build_checked(queue, &source, &format!("-w -D LINK={number}"))
        .and_then(|program| program.kernel("forward"))
        .map_err(|error| blame(&error, routes).unwrap_or(error.into()))
}

fn part_name(bit: usize) -> String {
    format!("condition-{bit}")
}

fn one_line(condition: &str) -> String {
    condition.replace(char::is_whitespace, " ")
}

/// Finds what would take a condition out of its brackets, and so past the reach of error messages.
fn stray_text(condition: &str) -> Option<(usize, &'static str)> {
    let text = condition.as_bytes();
    let (mut at, mut open) = (0, Vec::new());
    while at < text.len() {
        match text[at..] {
            [b'\'', b'\\', _, b'\'', ..] => at += 3,
            [b'\'', b' '..=b'[' | b']'..=b'~', b'\'', ..] => at += 2,
            [b'(', ..] => open.push(at),
            [b')', ..] if open.pop().is_none() => return Some((at, "this bracket closes nothing")),
            [b'[' | b']', ..] => return Some((at, "read a byte as in u8(l4 + 13), not by index")),
            [b'/', b'/' | b'*', ..] => return Some((at, "a condition holds no comment")),
            [byte, ..] if b";{}#\"'\\".contains(&byte) || !(b' '..=b'~').contains(&byte) => {
                return Some((at, "this character is no part of an expression"));
            }
            _ => {}
        }
        at += 1;
    }
    let unclosed = open.pop().map(|at| (at, "this bracket is never closed"));
    unclosed.or_else(|| condition.trim().is_empty().then_some((0, "it is empty")))
}

/// Turns the first message of a failed build that lies in a condition into one that quotes it.
fn blame(error: &ocl_core_ext::Error, routes: &[&Route]) -> Option<Error> {
    let log = (error.kind() == ErrorKind::Build).then(|| error.to_string())?;
    let mut heading = "";
    log.lines().find_map(|line| {
        if !line.contains(['│', '┌', '·']) {
            heading = line;
        }
        routes.iter().enumerate().find_map(|(bit, route)| {
            let (_, place) = line.split_once(&format!("{}:1:", part_name(bit)))?;
            let column: usize = place.split([':', ' ']).next()?.parse().ok()?;
            // A driver gives the reason after the place, and the library above the source that it quotes.
            let why = place.split_once(": ").map_or(heading, |(_, why)| why);
            let why = why.trim_start_matches("error: ");
            Some(point_at(route, column.saturating_sub(1), why))
        })
    })
}

fn point_at(route: &Route, column: usize, why: &str) -> Error {
    let condition = one_line(route.condition.as_deref().unwrap_or_default());
    Error::Condition {
        path: route.path.clone(),
        why: format!(
            "does not compile: {why}\n    {condition}\n    {:column$}^\n\
             A condition is an OpenCL C expression; --help lists its names.",
            "",
            column = column.min(condition.len()).min(u16::MAX.into()),
        ),
    }
}
