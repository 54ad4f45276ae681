//! The cache on disk. Whatever goes wrong here costs a rebuild and nothing more.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::envelope::{self, Digest};

/// The most that the entries take together.
const LIMIT: u64 = 512 << 20;
/// The age at which a hit renews an entry's time, and a partial file counts as abandoned.
const STALE_AFTER: Duration = Duration::from_secs(3600);
/// How the name of a file ends until it is whole.
const PARTIAL: &str = ".part";

/// The folder for all that the library stores, unless the user has turned that off.
pub(crate) fn root() -> Option<PathBuf> {
    if std::env::var_os("OCL_CACHE").is_some_and(|value| value == "0") {
        return None;
    }
    let chosen = std::env::var_os("OCL_CACHE_DIR").filter(|path| !path.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("ocl-core-ext")))
}

/// Writes a file so that a reader sees the old one or the whole new one.
pub(crate) fn write_atomically(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let prefix = format!("{name}.");
    remove_leftovers(folder, &prefix);
    // With the permissions of any other new file, which `tempfile` would narrow.
    let mut partial = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(PARTIAL)
        .make_in(folder, |path| File::create_new(path))?;
    partial.write_all(bytes)?;
    partial.persist(folder.join(name))?;
    Ok(())
}

/// Removes what killed writers left of a file. No live writer takes an hour.
fn remove_leftovers(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_partial = |name: &str| name.starts_with(prefix) && name.ends_with(PARTIAL);
        if entry.file_name().to_str().is_some_and(is_partial)
            && entry.metadata().is_ok_and(|metadata| is_stale(&metadata))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_stale(metadata: &fs::Metadata) -> bool {
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > STALE_AFTER)
}

fn file_name(key: &Digest) -> String {
    key.map(|byte| format!("{byte:02x}")).concat()
}

/// A folder of entries that only this user can change.
pub(super) struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    pub fn open() -> Option<Self> {
        Self::open_in(root()?.join("programs"), LIMIT).ok()
    }

    fn open_in(folder: PathBuf, limit: u64) -> io::Result<Self> {
        let metadata = fs::metadata(&folder).or_else(|_| {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&folder)?;
            fs::metadata(&folder)
        })?;
        // An entry is code that this process runs.
        is_private(&metadata)
            .then_some(Self { folder, limit })
            .ok_or(io::ErrorKind::PermissionDenied.into())
    }

    fn path(&self, key: &Digest) -> PathBuf {
        self.folder.join(file_name(key))
    }

    /// Hands the sections of an undamaged entry to `read`.
    pub fn load<T>(&self, key: &Digest, read: impl FnOnce(&[&[u8]]) -> Option<T>) -> Option<T> {
        let file = File::open(self.path(key)).ok()?;
        let metadata = file
            .metadata()
            .ok()
            .filter(|data| is_private(data) && data.len() <= self.limit)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        (&file).take(self.limit).read_to_end(&mut bytes).ok()?;
        if is_stale(&metadata) {
            let _ = file.set_modified(SystemTime::now());
        }
        // The key is inside too, so a file under another's name is not taken for it.
        let sections = envelope::open(&bytes).ok()?;
        read(sections.strip_prefix(&[key.as_slice()])?)
    }

    pub fn store(&self, key: &Digest, sections: &[&[u8]]) {
        let bytes = envelope::seal(&[&[key.as_slice()], sections].concat());
        if let Some(room) = self.limit.checked_sub(bytes.len() as u64) {
            let _ = self
                .shrink_to(room)
                .and_then(|()| write_atomically(&self.folder, &file_name(key), &bytes));
        }
    }

    /// Removes the oldest entries, and with them what killed writers left.
    fn shrink_to(&self, room: u64) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let name = entry.file_name();
            let stem = name.as_encoded_bytes().get(..2 * size_of::<Digest>())?;
            let metadata = entry
                .metadata()
                .ok()
                .filter(|_| stem.iter().all(u8::is_ascii_hexdigit))?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort();
        let mut total = 0u64;
        for (_, size, path) in entries.into_iter().rev() {
            total = total.saturating_add(size);
            if total > room {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn is_private(metadata: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: the call takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    metadata.uid() == user && (metadata.is_file() || metadata.mode() & 0o022 == 0)
}

#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_and_no_other_files_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open_in(folder.path().join("programs"), 3500).unwrap();
        fs::write(cache.folder.join("notes.txt"), [0; 5000]).unwrap();
        for entry in 0..6 {
            cache.store(&[entry; 32], &[&[entry; 1000]]);
            let time = SystemTime::now() - Duration::from_secs(100 - u64::from(entry));
            File::open(cache.path(&[entry; 32]))
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        cache.store(&[6; 32], &[&[6; 4000]]);

        let load = |entry| cache.load(&[entry; 32], |sections| Some(sections[0][0]));
        assert_eq!((0..7).filter_map(load).collect::<Vec<_>>(), [3, 4, 5]);
        assert!(cache.folder.join("notes.txt").exists());
    }

    #[test]
    fn leftovers_block_no_write_and_go_once_they_are_old() {
        let folder = tempfile::tempdir().unwrap();
        let leftover =
            |count| (folder.path()).join(format!("a.{}-{count}.part", std::process::id()));
        let files = [0, 1].map(|count| File::create(leftover(count)).unwrap());
        files[0]
            .set_modified(SystemTime::now() - 2 * STALE_AFTER)
            .unwrap();
        write_atomically(folder.path(), "a", b"whole").unwrap();
        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"whole");
        assert_eq!([0, 1].map(|count| leftover(count).exists()), [false, true]);
    }

    /// A limit on the size of files fails a write as a full disk does, or else kills the writer.
    #[cfg(unix)]
    #[test]
    fn a_full_disk_or_a_killed_writer_leaves_no_entry() {
        let open = |folder: &Path| Cache::open_in(folder.join("programs"), 150_000).unwrap();
        if let Some(folder) = std::env::var_os("TEST_CHILD") {
            return open(folder.as_ref()).store(&[1; 32], &[&[0; 100_000]]);
        }
        let folder = tempfile::tempdir().unwrap();
        let cache = open(folder.path());
        let files = || fs::read_dir(&cache.folder).unwrap().count();
        let write_after = |setup: &str| {
            let mut shell = std::process::Command::new("sh");
            shell
                .args(["-c", &format!("{setup}; exec \"$0\" a_full_disk")])
                .arg(std::env::current_exe().unwrap());
            shell
                .env("TEST_CHILD", folder.path())
                .output()
                .unwrap()
                .status
                .success()
        };
        assert_eq!(
            (write_after("trap '' XFSZ; ulimit -f 60"), files()),
            (true, 0)
        );
        assert_eq!(
            (write_after("ulimit -c 0; ulimit -f 60"), files()),
            (false, 1)
        );
        assert_eq!(cache.load(&[1; 32], |_| Some(())), None);

        cache.store(&[1; 32], &[&[0; 140_000]]);
        assert_eq!(
            (
                cache.load(&[1; 32], |sections| Some(sections[0].len())),
                files()
            ),
            (Some(140_000), 1)
        );
    }
}
