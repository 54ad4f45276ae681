//! Our calls, and the plain copy that they are measured against.

use anyhow::Result;
use ocl_core_ext::{Buffer, Queue};
use ocl_core_ext_algorithms as alg;

use super::work::{CONDITION, Inputs, Outcome, Work};
use crate::race::{quartiles, seconds};

pub struct Ours {
    queue: Queue,
    keys: Buffer<u32>,
    values: Buffer<u32>,
    x: Buffer<f32>,
    y: Buffer<f32>,
    out_keys: Buffer<u32>,
    out_values: Buffer<u32>,
}

/// Where a call has left its result.
enum Place {
    Host(Option<u32>),
    New(Buffer<u32>),
    Keys,
    KeysAndValues,
}

impl Ours {
    pub fn new(queue: &Queue, inputs: &Inputs) -> Result<Self> {
        Ok(Self {
            queue: queue.clone(),
            keys: Buffer::from_slice(queue, &inputs.keys)?,
            values: Buffer::from_slice(queue, &inputs.values)?,
            x: Buffer::from_slice(queue, &inputs.x)?,
            y: Buffer::from_slice(queue, &inputs.y)?,
            out_keys: Buffer::zeros(queue, inputs.keys.len())?,
            out_values: Buffer::zeros(queue, inputs.keys.len())?,
        })
    }

    pub fn run(&self, work: Work, runs: usize) -> Result<Outcome> {
        let prepare = || {
            if matches!(work, Work::Sort | Work::SortByKey) {
                copy(&self.keys, &self.out_keys)?;
                copy(&self.values, &self.out_values)?;
            }
            Ok(())
        };
        self.time(runs, prepare, || self.call(work))
    }

    pub fn copy(&self, runs: usize) -> Result<Outcome> {
        let call = || copy(&self.keys, &self.out_keys).map(|()| Place::Keys);
        self.time(runs, || Ok(()), call)
    }

    /// The seconds that a buffer of zeros takes.
    pub fn allocate(&self, len: usize) -> Result<f64> {
        let call = || Ok(Place::New(Buffer::zeros(&self.queue, len)?));
        Ok(self.time(5, || Ok(()), call)?.seconds)
    }

    fn call(&self, work: Work) -> Result<Place> {
        let (keys, values) = (&mut self.out_keys.shared(), &mut self.out_values.shared());
        Ok(match work {
            Work::Sum => Place::Host(Some(alg::sum(&self.x)?.to_bits())),
            Work::Dot => Place::Host(Some(alg::dot(&self.x, &self.y)?.to_bits())),
            Work::Min => Place::Host(alg::min(&self.keys)?),
            Work::Max => Place::Host(alg::max(&self.keys)?),
            Work::Reduce => Place::Host(Some(alg::reduce(&self.keys, 0, "a ^ b")?)),
            Work::InclusiveScan => alg::inclusive_scan(&self.keys, keys).map(|()| Place::Keys)?,
            Work::ExclusiveScan => alg::exclusive_scan(&self.keys, keys).map(|()| Place::Keys)?,
            Work::Select => Place::New(alg::select(&self.keys, CONDITION)?),
            Work::Sort => alg::sort(keys).map(|()| Place::Keys)?,
            Work::SortByKey => alg::sort_by_key(keys, values).map(|()| Place::KeysAndValues)?,
        })
    }

    fn time(
        &self,
        runs: usize,
        prepare: impl Fn() -> Result<()>,
        call: impl Fn() -> Result<Place>,
    ) -> Result<Outcome> {
        // The result of the turn before must not pass for this one's.
        self.out_keys.shared().fill(0)?;
        let (mut times, mut place) = (Vec::new(), Place::Keys);
        for _ in 0..runs {
            // A new buffer is freed before the clock starts.
            place = Place::Keys;
            prepare()?;
            self.queue.finish()?;
            times.push(seconds(|| {
                place = call()?;
                match place {
                    Place::Host(_) => Ok(()),
                    _ => Ok(self.queue.finish()?),
                }
            })?);
        }
        let words = match place {
            Place::Host(word) => Vec::from_iter(word),
            Place::New(buffer) => buffer.to_vec()?,
            Place::Keys => self.out_keys.to_vec()?,
            Place::KeysAndValues => [self.out_keys.to_vec()?, self.out_values.to_vec()?].concat(),
        };
        let seconds = quartiles(times)[1];
        Ok(Outcome { seconds, words })
    }
}

fn copy(from: &Buffer<u32>, to: &Buffer<u32>) -> Result<()> {
    Ok(from.copy_to(&mut to.shared(), 0, 0, from.len())?)
}
