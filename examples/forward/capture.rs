//! Reads a capture in batches of a bounded size.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ocl_core_ext::Uint4;
use pcap_file::pcap::{PcapHeader, PcapReadError, PcapReader, PcapValidationError, RawPcapPacket};
use same_file::Handle;

use crate::error::{Error, Result};

pub const BATCH_PACKETS: usize = 1 << 16;
pub const BATCH_BYTES: usize = 8 << 20;
/// The longest packet that tcpdump reads. A record that claims more is damaged.
const LONGEST_PACKET: usize = 256 << 10;

const FILE_HEADER: u64 = 24;
const RECORD_HEADER: u64 = 16;
const PCAPNG_MAGIC: u32 = 0x0a0d_0d0a;

/// Consecutive packets, laid out as the kernel takes them.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    places: Vec<Uint4>,
    /// Seconds and their fraction, in the capture's own unit.
    times: Vec<[u32; 2]>,
}

impl Batch {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For each packet: its start in `bytes`, its length there, and its length on the wire.
    pub fn places(&self) -> &[Uint4] {
        &self.places
    }

    pub fn packet(&self, index: usize) -> RawPcapPacket<'_> {
        let [start, incl_len, orig_len, _] = self.places[index].into();
        let [ts_sec, ts_frac] = self.times[index];
        RawPcapPacket {
            ts_sec,
            ts_frac,
            incl_len,
            orig_len,
            data: self.bytes[start as usize..][..incl_len as usize].into(),
        }
    }

    fn has_room(&self) -> bool {
        self.places.len() < BATCH_PACKETS && self.bytes.len() + LONGEST_PACKET <= BATCH_BYTES
    }

    fn push(&mut self, packet: &RawPcapPacket<'_>) {
        let start = self.bytes.len() as u32;
        self.places
            .push([start, packet.incl_len, packet.orig_len, 0].into());
        self.times.push([packet.ts_sec, packet.ts_frac]);
        self.bytes.extend_from_slice(&packet.data);
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.places.clear();
        self.times.clear();
    }
}

pub struct Capture {
    path: PathBuf,
    identity: Arc<Handle>,
    reader: PcapReader<File>,
    batch: Batch,
    packets: u64,
    offset: u64,
    /// Why reading has stopped. It is reported once the packets before it are handed out.
    fault: Option<String>,
}

impl Capture {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |why| Error::Input {
            path: path.into(),
            why,
        };
        let failed = |cause: io::Error| refuse(cause.to_string());
        let identity = Handle::from_path(path).map_err(failed)?;
        let file = identity.as_file().try_clone().map_err(failed)?;
        let reader = PcapReader::with_capacity(file, 4 * LONGEST_PACKET).map_err(|error| {
            refuse(match error {
                PcapReadError::Validation(PcapValidationError::InvalidMagicNumber(
                    PCAPNG_MAGIC,
                )) => format!(
                    "it is pcapng; convert it with `tcpdump --nano -r {path:?} -w converted.pcap`"
                ),
                PcapReadError::Io(cause) if cause.kind() != ErrorKind::UnexpectedEof => {
                    cause.to_string()
                }
                _ => "it does not start with the header of a pcap capture".into(),
            })
        })?;
        Ok(Self {
            path: path.into(),
            identity: identity.into(),
            reader,
            batch: Batch::default(),
            packets: 0,
            offset: FILE_HEADER,
            fault: None,
        })
    }

    pub fn header(&self) -> PcapHeader {
        self.reader.header()
    }

    /// What tells this file from others, under any name.
    pub fn identity(&self) -> Arc<Handle> {
        self.identity.clone()
    }

    /// The next packets, or `None` at the end. An error comes after every whole packet before it.
    pub fn next_batch(&mut self) -> Result<Option<&Batch>> {
        self.batch.clear();
        while self.fault.is_none() && self.batch.has_room() {
            // Raw, since real captures hold lengths and times that the crate's checks would refuse.
            match self.reader.next_raw_packet() {
                None => break,
                Some(Ok(packet)) if packet.data.len() > LONGEST_PACKET => {
                    let len = packet.data.len();
                    self.fault = Some(format!(
                        "it claims {len} bytes, and {LONGEST_PACKET} is the most"
                    ));
                }
                Some(Ok(packet)) => {
                    self.batch.push(&packet);
                    self.packets += 1;
                    self.offset += RECORD_HEADER + u64::from(packet.incl_len);
                }
                Some(Err(PcapReadError::Io(cause))) if cause.kind() != ErrorKind::UnexpectedEof => {
                    self.fault = Some(cause.to_string());
                }
                Some(Err(_)) => {
                    self.fault = Some("it is cut short, or its length is damaged".into());
                }
            }
        }
        match &self.fault {
            _ if !self.batch.places.is_empty() => Ok(Some(&self.batch)),
            None => Ok(None),
            Some(why) => Err(Error::Broken {
                path: self.path.clone(),
                whole: self.packets,
                offset: self.offset,
                why: why.clone(),
            }),
        }
    }
}
