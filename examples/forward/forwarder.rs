//! The forwarder: a set of destinations that can change between batches, and its kernel.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use ocl_core_ext::{Buffer, Kernel, Queue, Statistics, Uint4, args};
use pcap_file::pcap::PcapHeader;
use same_file::Handle;

use crate::capture::{BATCH_BYTES, BATCH_PACKETS, Batch, Capture};
use crate::error::{Error, Result};
use crate::marking::{self, MOST_ROUTES};
use crate::output::{Claim, Output};
use crate::route::Route;

pub struct Forwarder {
    header: PcapHeader,
    input: Arc<Handle>,
    /// In the order of the bits of a mark.
    destinations: Vec<(Route, Output)>,
    /// Made for exactly these destinations; none while there are none.
    kernel: Option<Kernel>,
    /// The totals of the kernels that were replaced.
    earlier: Statistics,
    bytes: Buffer<u8>,
    places: Buffer<Uint4>,
    marks: Buffer<u64>,
}

impl Forwarder {
    /// A forwarder with no destinations, whose outputs will have the format of `input`.
    pub fn new(queue: &Queue, input: &Capture) -> Result<Self> {
        Ok(Self {
            header: input.header(),
            input: input.identity(),
            destinations: Vec::new(),
            kernel: None,
            earlier: Statistics::default(),
            bytes: Buffer::zeros(queue, BATCH_BYTES)?,
            places: Buffer::zeros(queue, BATCH_PACKETS)?,
            marks: Buffer::zeros(queue, BATCH_PACKETS)?,
        })
    }

    /// Adds destinations, all or none. No file is emptied until every route has been accepted.
    pub fn add(&mut self, routes: &[Route]) -> Result<()> {
        let all: Vec<_> = self.routes().chain(routes).collect();
        if all.len() > MOST_ROUTES {
            return Err(Error::TooMany {
                count: all.len(),
                most: MOST_ROUTES,
            });
        }
        let kernel = self.build(&all)?;

        let mut claims: Vec<(&Route, Claim)> = Vec::new();
        for route in routes {
            let claim = Claim::new(&route.path).map_err(unwritable(route))?;
            if claim.identity == *self.input {
                return Err(Error::IsInput(route.path.clone()));
            }
            let old = self.destinations.iter().map(|(r, out)| (r, &out.identity));
            let new = claims.iter().map(|(r, claim)| (*r, &claim.identity));
            if let Some((earlier, _)) = old.chain(new).find(|(_, file)| **file == claim.identity) {
                return Err(Error::AlreadySet {
                    path: route.path.clone(),
                    earlier: earlier.path.clone(),
                });
            }
            claims.push((route, claim));
        }

        let start = |(route, claim): (&Route, Claim)| {
            let output = claim.start(self.header).map_err(unwritable(route))?;
            Ok((route.clone(), output))
        };
        let started = claims.into_iter().map(start).collect::<Result<Vec<_>>>()?;
        self.destinations.extend(started);
        self.install(kernel);
        Ok(())
    }

    /// Closes the destination that was added under this path. Its file keeps what it has.
    pub fn remove(&mut self, path: &Path) -> Result<()> {
        let index = self.routes().position(|route| route.path == path);
        let index = index.ok_or_else(|| Error::NotSet(path.into()))?;
        let rest: Vec<_> = self.routes().filter(|route| route.path != path).collect();
        let kernel = self.build(&rest)?;
        self.install(kernel);
        close(self.destinations.remove(index))
    }

    /// Closes every destination, and keeps the statistics.
    pub fn reset(&mut self) -> Result<()> {
        if self.destinations.is_empty() {
            return Err(Error::NoneSet);
        }
        self.install(None);
        self.destinations.drain(..).try_for_each(close)
    }

    /// Appends each packet to the destinations that want it. A destination that cannot be written
    /// does not stop the others; the errors of those are returned.
    pub fn forward(&mut self, batch: &Batch) -> Result<Vec<Error>> {
        let kernel = self.kernel.as_ref().ok_or(Error::NoneSet)?;
        let mut marks = vec![0; batch.places().len()];
        self.bytes.write(0, batch.bytes())?;
        self.places.write(0, batch.places())?;
        args!(kernel, &mut self.marks, &self.bytes, &self.places).run(
            1,
            [marks.len()],
            None,
            false,
        )?;
        self.marks.read(0, &mut marks)?;

        let mut failures = Vec::new();
        for (bit, (route, output)) in self.destinations.iter_mut().enumerate() {
            let wanted = (0..marks.len()).filter(|&index| marks[index] >> bit & 1 == 1);
            let written = output.write(wanted.map(|index| batch.packet(index)));
            failures.extend(written.map_err(unwritable(route)).err());
        }
        Ok(failures)
    }

    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.destinations.iter().map(|(route, _)| route)
    }

    /// The totals of every kernel so far: a launch is a batch, and a work item is a packet.
    pub fn statistics(&self) -> Statistics {
        let earlier = &self.earlier;
        let current = self.kernel.as_ref().map(Kernel::statistics);
        let Some(mut totals) = current.filter(|current| current.timed > 0) else {
            return earlier.clone();
        };
        if earlier.timed > 0 {
            totals.launches += earlier.launches;
            totals.work_items += earlier.work_items;
            totals.added_items += earlier.added_items;
            totals.timed += earlier.timed;
            totals.total_time += earlier.total_time;
            totals.least_time = totals.least_time.min(earlier.least_time);
            totals.greatest_time = totals.greatest_time.max(earlier.greatest_time);
        }
        totals
    }

    fn build(&self, routes: &[&Route]) -> Result<Option<Kernel>> {
        if routes.is_empty() {
            return Ok(None);
        }
        let kernel = marking::build(self.marks.queue(), self.header.datalink, routes)?;
        kernel.enable_profiling()?;
        Ok(Some(kernel))
    }

    fn install(&mut self, kernel: Option<Kernel>) {
        self.earlier = self.statistics();
        self.kernel = kernel;
    }
}

fn close((route, mut output): (Route, Output)) -> Result<()> {
    output.flush().map_err(unwritable(&route))
}

fn unwritable(route: &Route) -> impl Fn(std::io::Error) -> Error {
    |cause| Error::Output {
        path: route.path.clone(),
        cause,
    }
}

/// The device, and what each destination has got.
impl fmt::Display for Forwarder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, link) = (self.marks.queue().device(), self.header.datalink);
        write!(f, "forwarder of {link:?} packets on {device}")?;
        if self.destinations.is_empty() {
            return write!(f, "\n  no destination is set");
        }
        for (route, output) in &self.destinations {
            let (packets, bytes, path) = (output.packets, output.bytes, route.path.display());
            write!(f, "\n{packets:10} packets {bytes:12} bytes  {path}")?;
            if let Some(condition) = &route.condition {
                write!(f, "  if {condition}")?;
            }
        }
        Ok(())
    }
}
