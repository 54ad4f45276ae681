//! The tuner's results as text, and the file that processes share. `docs/tuning.md` gives the format.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::recipe::Recipe;
use super::search::Finding;
use crate::program::disk;

pub(super) const TITLE: &str = "ocl-core-ext tuning, version";
pub(super) const VERSION: u64 = 2;
const HEADINGS: &str = "# kernel\tprogram\toptions\tdevice\tsize up to\tlocal\tstate\tvariant";
const NAME: &str = "tuning.txt";

/// The most that is read of the file. Writing keeps the latest lines that fit half of it.
const MAX_BYTES: usize = 4 << 20;

/// How long a writer waits for its turn. The end of the process may be waiting for that writer.
const PATIENCE: Duration = Duration::from_millis(200);

/// What a hash of the source starts with. One without it is of the text that version 0.1 gave the driver.
const OF_SOURCE: &str = "src-";

/// The word in the last column for a result that is to be reviewed.
const NOISY: &str = "noisy";

/// The first five columns of a line, which say what its result is for.
pub(super) type Key = String;

/// `class` has an entry per axis.
pub(super) fn key(kernel: &str, program: u64, options: &str, device: &str, class: &[usize]) -> Key {
    let [kernel, options, device] = [kernel, options.trim(), device].map(str::escape_default);
    let class = crossed(class);
    format!("{kernel}\t{OF_SOURCE}{program:016x}\t{options}\t{device}\t{class}")
}

/// The key with an empty `program` column.
pub(super) fn for_any_program(key: &str) -> Key {
    let mut columns: Vec<_> = key.split('\t').collect();
    if let Some(program) = columns.get_mut(1) {
        *program = "";
    }
    columns.join("\t")
}

/// The key under which a line is looked up. A hash of the driver's text cannot be worked out again, so
/// such a line goes by its other columns.
pub(super) fn lookup_key(key: &str) -> Key {
    match key.split('\t').nth(1) {
        Some(program) if program.starts_with(OF_SOURCE) => key.into(),
        _ => for_any_program(key),
    }
}

fn crossed(sizes: &[usize]) -> String {
    let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
    sizes.join("x")
}

fn rank(key: &str) -> usize {
    let class = key.rsplit('\t').next().unwrap_or_default();
    class.split('x').count().min(3)
}

/// The version that the first line states, unless that line is damaged.
pub(super) fn version(text: &str) -> Option<u64> {
    let first = text.trim_start_matches('\u{feff}').lines().next()?;
    first.strip_prefix(TITLE)?.trim().parse().ok()
}

/// The lines that are whole.
pub(super) fn read(text: &str) -> Vec<(Key, Finding)> {
    text.lines().filter_map(read_line).collect()
}

/// A line of version 1 has no column after the state, and nor has one with nothing to say there.
fn read_line(line: &str) -> Option<(Key, Finding)> {
    let (line, notes) = match line.trim_end().rsplit_once('\t')? {
        (rest, notes) if rest.split('\t').count() == 7 => (rest, notes),
        _ => (line.trim_end(), ""),
    };
    let words = || notes.split_whitespace().filter(|&word| word != NOISY);
    let recipe = match words().next() {
        Some(_) => Some(Recipe::parse(words())?),
        None => None,
    };
    let is_noisy = notes.ends_with(NOISY);
    let (rest, state) = line.rsplit_once('\t')?;
    let (key, sizes) = rest.rsplit_once('\t')?;
    let settled = match state {
        "settled" => true,
        "searching" => false,
        _ => return None,
    };
    let is_plain = |byte: u8| byte == b'\t' || (b' '..=b'~').contains(&byte);
    let whole = key.bytes().all(is_plain) && key.split('\t').count() == 5;
    if !whole || key.starts_with('#') || sizes.split('x').count() != rank(key) {
        return None;
    }
    let mut local = [1; 3];
    for (size, text) in local.iter_mut().zip(sizes.split('x')) {
        *size = text.parse().ok().filter(|&size| size > 0)?;
    }
    Some((
        key.into(),
        Finding {
            local,
            recipe,
            settled,
            is_noisy,
        },
    ))
}

pub(super) fn write(results: &[(Key, Finding)]) -> String {
    let mut text = format!("{TITLE} {VERSION}\n{HEADINGS}\n");
    for (key, finding) in results {
        let state = if finding.settled {
            "settled"
        } else {
            "searching"
        };
        let recipe = finding.recipe.map(|recipe| recipe.to_string());
        let notes = Vec::from_iter(
            recipe
                .into_iter()
                .chain(finding.is_noisy.then(|| NOISY.into())),
        );
        let local = crossed(&finding.local[..rank(key)]);
        let line = format!("{key}\t{local}\t{state}\t{}", notes.join(" "));
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

/// What the shared file holds, as far as this version can tell.
pub(super) fn load() -> Vec<(Key, Finding)> {
    let lines = disk::root().and_then(|folder| load_from(&folder.join(NAME)).ok());
    lines.unwrap_or_default()
}

fn load_from(path: &Path) -> io::Result<Vec<(Key, Finding)>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Ok(file) => file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
        Err(error) => return Err(error),
    };
    let text = String::from_utf8_lossy(&bytes);
    match version(&text) {
        Some(version) if version > VERSION => Err(io::ErrorKind::Unsupported.into()),
        _ => Ok(read(&text)),
    }
}

/// Adds results to the shared file. A search that has not ended does not replace one that has.
pub(super) fn store(results: &[(Key, Finding)]) -> io::Result<()> {
    let folder = disk::root().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(&folder)?;
    // The file itself is replaced, which would leave a lock on it behind.
    let lock = File::create(folder.join("tuning.lock"))?;
    await_turn(&lock);
    let lines = merge(load_from(&folder.join(NAME))?, results);
    disk::write_atomically(&folder, NAME, write(&lines).as_bytes())
}

/// Takes the lock, unless its holder seems to be stopped. Writers out of turn can lose each other's
/// latest lines, but cannot damage the file.
fn await_turn(lock: &File) {
    let since = Instant::now();
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && since.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(2));
    }
}

fn merge(mut lines: Vec<(Key, Finding)>, results: &[(Key, Finding)]) -> Vec<(Key, Finding)> {
    let settled = lines.iter().filter(|(_, finding)| finding.settled);
    let settled: HashSet<_> = settled.map(|(key, _)| key.clone()).collect();
    let is_news = |(key, finding): &&(Key, Finding)| finding.settled || !settled.contains(key);
    let news = results.iter().filter(is_news);
    let superseded: HashSet<_> = news.clone().map(|(key, _)| for_any_program(key)).collect();
    lines.retain(|(key, _)| !superseded.contains(&lookup_key(key)));
    lines.extend(news.cloned());

    let (mut seen, mut bytes) = (HashSet::new(), 0);
    let latest = lines.into_iter().rev();
    let mut kept: Vec<_> = latest
        .filter(|(key, _)| seen.insert(key.clone()))
        .take_while(|(key, _)| {
            bytes += key.len();
            bytes <= MAX_BYTES / 2
        })
        .collect();
    kept.reverse();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(number: u64, size: usize, settled: bool) -> (Key, Finding) {
        let key = key("k", number, "-D A=\"\t\né\"", "Device", &[1024]);
        let local = [size, 1, 1];
        (
            key,
            Finding {
                local,
                recipe: None,
                settled,
                is_noisy: false,
            },
        )
    }

    #[test]
    fn a_text_cut_anywhere_gives_its_whole_lines_and_no_others() {
        let lines = [line(1, 128, true), line(2, 256, false)];
        let text = write(&lines);
        for end in 0..text.len() {
            let whole = text[..=end].matches('\n').count().saturating_sub(2);
            assert_eq!(read(&text[..end]), lines[..whole], "{:?}", &text[..end]);
        }
    }

    #[test]
    fn a_variant_and_a_doubt_are_read_as_they_were_written() {
        for (notes, is_noisy) in [
            ("plain", false),
            ("constants interior items=4", true),
            ("items=16", false),
            ("constants batches", false),
        ] {
            let (key, finding) = line(1, 64, true);
            let recipe = Some(Recipe::parse(notes.split(' ')).unwrap());
            let lines = [(
                key,
                Finding {
                    recipe,
                    is_noisy,
                    ..finding
                },
            )];
            let text = write(&lines);
            assert!(text.contains(&format!("\tsettled\t{notes}")), "{text}");
            assert_eq!(read(&text), lines);
            assert_eq!(read(&text.replace(notes, "items=3")), []);
        }
    }

    #[test]
    fn a_result_replaces_the_lines_of_version_0_1_that_it_was_found_by() {
        let early = |(key, finding): (Key, Finding)| (key.replace(OF_SOURCE, ""), finding);
        let another_kernel = (
            early(line(1, 8, true)).0.replacen('k', "j", 1),
            line(1, 8, true).1,
        );
        let old = vec![
            early(line(1, 8, true)),
            another_kernel.clone(),
            line(2, 8, true),
        ];
        let new = [line(3, 64, true)];
        assert_eq!(
            merge(old, &new),
            [another_kernel, line(2, 8, true), line(3, 64, true)]
        );
    }

    #[test]
    fn merging_keeps_what_has_settled_and_the_latest_that_fit() {
        let old = vec![line(1, 8, true), line(2, 8, false), line(3, 8, true)];
        let new = [line(1, 64, false), line(2, 64, false), line(3, 64, true)];
        assert_eq!(merge(old, &new), [&[line(1, 8, true)], &new[1..]].concat());

        let many = (4..100_000).map(|number| line(number, 8, true)).collect();
        let kept = merge(many, &new);
        assert!(kept.ends_with(&new) && write(&kept).len() < MAX_BYTES);
    }
}
