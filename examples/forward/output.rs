//! The files that packets go to. One is claimed first, and emptied only when all is known to be well.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use pcap_file::pcap::{PcapHeader, PcapWriteError, PcapWriter, RawPcapPacket};
use same_file::Handle;

/// A file that is open for writing and still as it was. Dropping it undoes its creation.
pub struct Claim {
    pub identity: Handle,
    created: Created,
}

struct Created(Option<PathBuf>);

impl Drop for Created {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

impl Claim {
    pub fn new(path: &Path) -> io::Result<Self> {
        let is_new = !path.try_exists()?;
        let mut options = File::options();
        let file = options
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        // Through a dangling link, what was created is the link's target.
        let created = Created(is_new.then(|| path.canonicalize()).transpose()?);
        Ok(Self {
            identity: Handle::from_file(file)?,
            created,
        })
    }

    /// Empties the file, and starts a capture in it.
    pub fn start(mut self, header: PcapHeader) -> io::Result<Output> {
        let file = self.identity.as_file().try_clone()?;
        // A pipe or a device has no length to set.
        if file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        let buffered = BufWriter::with_capacity(64 << 10, file);
        let writer = PcapWriter::with_header(buffered, header).map_err(cause)?;
        self.created.0 = None;
        Ok(Output {
            identity: self.identity,
            writer,
            packets: 0,
            bytes: 0,
        })
    }
}

pub struct Output {
    pub identity: Handle,
    writer: PcapWriter<BufWriter<File>>,
    pub packets: u64,
    pub bytes: u64,
}

impl Output {
    /// Appends packets. When it returns, the file is a whole capture.
    pub fn write<'a>(
        &mut self,
        packets: impl Iterator<Item = RawPcapPacket<'a>>,
    ) -> io::Result<()> {
        let (mut count, mut bytes) = (0, 0);
        for packet in packets {
            self.writer.write_raw_packet(&packet).map_err(cause)?;
            count += 1;
            bytes += u64::from(packet.incl_len);
        }
        self.flush()?;
        self.packets += count;
        self.bytes += bytes;
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(cause)
    }
}

fn cause(error: PcapWriteError) -> io::Error {
    match error {
        PcapWriteError::Io(cause) | PcapWriteError::FieldWriteFailed(_, cause) => cause,
        other => io::Error::other(other),
    }
}
