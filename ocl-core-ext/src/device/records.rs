//! The memory in which launches leave their faults, and one launch's place in it.

use std::fmt;
use std::io::Write;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::AcqRel};
use std::sync::{Arc, OnceLock};

use ocl_core_ext_compiler::contract::{Contract, DeviceChecks};

use crate::driver::{self, Error, EventOutput, Fault, Host, MapFlags, Mem, MemFlags, Result, Span};

/// How many records a page has.
pub(super) const RECORDS: usize = 256;

const BYTES: usize = RECORDS * DeviceChecks::RECORD_BYTES;

/// Records on the device, and the host's copy of them. That is pinned, since NVIDIA's driver waits in any other read.
pub(super) struct Page {
    pub device: Mem,
    host: Mem,
    start: NonNull<u8>,
    /// The queue that maps the copy, on which nothing is ever waited for but that.
    mapper: Arc<driver::Queue>,
}

// SAFETY: a record of the copy is only read once the one command that writes it has ended.
unsafe impl Send for Page {}
// SAFETY: as for `Send`.
unsafe impl Sync for Page {}

impl Page {
    pub fn new(mapper: Arc<driver::Queue>) -> Result<Self> {
        let zeros = vec![0; DeviceChecks::SINK_BYTES + BYTES];
        let device = Mem::buffer(
            mapper.context(),
            MemFlags::READ_WRITE,
            zeros.len(),
            Some(&zeros),
        )?;
        let host = Mem::buffer(
            mapper.context(),
            MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR,
            BYTES,
            None,
        )?;
        let start = mapper.map(
            &host,
            MapFlags::READ | MapFlags::WRITE,
            0,
            BYTES,
            &mut EventOutput::new(false),
        )?;
        Ok(Self {
            device,
            host,
            start,
            mapper,
        })
    }

    /// Enqueues the copying of the records of some launches, which follow each other on this page.
    pub fn read(&self, lane: &driver::Queue, launches: &[Arc<Record>]) -> Result<()> {
        let Some(first) = launches.first() else {
            return Ok(());
        };
        let [skipped, len] =
            [first.slot, launches.len()].map(|count| count * DeviceChecks::RECORD_BYTES);
        let (span, mut event) = (
            Span::Bytes {
                offset: DeviceChecks::SINK_BYTES + skipped,
                len,
            },
            EventOutput::new(true),
        );
        // SAFETY: the records lie within the copy. Each keeps the page, is read only after this
        // command, and is kept by its log or leaks the page until then.
        unsafe {
            lane.transfer(
                &self.device,
                span,
                Host::Target(self.start.as_ptr().add(skipped)),
                false,
                &mut event,
            )
        }?;
        let event = event.take()?;
        launches
            .iter()
            .for_each(|launch| drop(launch.read.set(event.clone())));
        Ok(())
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no record is left to use it.
        let _ = unsafe {
            self.mapper
                .unmap(&self.host, self.start, &mut EventOutput::new(false))
        };
        let _ = self.mapper.flush();
    }
}

/// What puts the fault of a launch in words.
pub(crate) struct Launched {
    pub contract: Arc<Contract>,
    /// The last argument of its kernel.
    pub words: Vec<u64>,
    pub rank: usize,
}

/// The place of a launch that has tests on the device.
pub(crate) struct Record {
    launched: Launched,
    page: Arc<Page>,
    slot: usize,
    /// The command that copies it to the host, once that is enqueued.
    read: OnceLock<driver::Event>,
    outcome: OnceLock<Option<Error>>,
    is_returned: AtomicBool,
}

impl Record {
    /// Gives the launch the first of its words. A stamp is never 0, and tells it from earlier users of the place.
    pub(super) fn new(mut launched: Launched, page: Arc<Page>, slot: usize, number: u64) -> Self {
        launched.words[0] = (number % u64::from(u32::MAX) + 1) << 32 | slot as u64;
        let (read, outcome, is_returned) = Default::default();
        Self {
            launched,
            page,
            slot,
            read,
            outcome,
            is_returned,
        }
    }

    pub(super) fn words(&self) -> &[u64] {
        &self.launched.words
    }

    /// The event after which its fault is known.
    pub(super) fn end(&self) -> Option<&driver::Event> {
        self.read.get()
    }

    /// Its fault if it has one, or `None` while that is not known. This does not wait.
    pub(super) fn outcome(&self) -> Option<Option<&Error>> {
        if self.outcome.get().is_none() {
            let read = self.read.get()?;
            // Whoever waits for a command that failed gets the driver's error.
            let outcome = match read.is_complete() {
                Ok(false) => return None,
                Ok(true) if read.wait().is_ok() => self.decode(),
                _ => {
                    // The command may yet write to the copy, if only the question was refused.
                    std::mem::forget(self.page.clone());
                    None
                }
            };
            let _ = self.outcome.set(outcome);
        }
        self.outcome.get().map(Option::as_ref)
    }

    fn decode(&self) -> Option<Error> {
        let Launched {
            contract,
            words,
            rank,
        } = &self.launched;
        // SAFETY: the record lies within the copy, and the command that wrote it has ended.
        let record: [u64; 6] = unsafe {
            self.page
                .start
                .add(self.slot * DeviceChecks::RECORD_BYTES)
                .cast()
                .read_unaligned()
        };
        let stamp = if cfg!(target_endian = "big") {
            record[0] >> 32
        } else {
            record[0]
        };
        let finding = contract
            .finding(words, *rank, record)
            .filter(|_| stamp == words[0] >> 32)?;
        let item = Some([3, 4, 5].map(|axis| record[axis] as usize));
        Some(Error::of_fault(Fault {
            kernel: contract.name.to_string(),
            finding,
            item,
        }))
    }

    /// Its fault, unless someone has had it.
    pub(super) fn take(&self) -> Option<&Error> {
        self.outcome()?
            .filter(|_| !self.is_returned.swap(true, AcqRel))
    }

    /// Prints a fault that no call is left to return.
    pub(super) fn print(&self) {
        if let Some(error) = self.take() {
            let _ = writeln!(std::io::stderr(), "ocl-core-ext: {error}");
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.print();
        // The driver may still write to the copy.
        if self.read.get().is_some() && self.outcome.get().is_none() {
            std::mem::forget(self.page.clone());
        }
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the record of a launch of `{}`",
            self.launched.contract.name
        )
    }
}
