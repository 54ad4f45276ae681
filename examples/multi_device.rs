//! Splits one job over every device, and checks the result: the least factor of each number below COUNT.
//!
//! Devices take chunks as they finish others, so a fast one takes more. A device that fails or
//! stops answering is given up, and the others take its chunks.
//!
//! ```sh
//! cargo run --release --example multi_device [COUNT]
//! ```

use std::error::Error;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, mem, thread};

use ocl_core_ext::{Buffer, Device, Queue, kernels};

kernels!(unsafe mod sieve, source = "
    //@ global = [len(factors)]
    kernel void least_factor(global uint *factors, uint first) {
        uint n = first + get_global_id(0), least = n;
        for (uint d = 2; least == n && d <= n / d; d++)
            if (n % d == 0) least = d;
        factors[get_global_id(0)] = least;
    }");

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CHUNK: usize = 1 << 15;
const MOST: usize = 1 << 28;
/// Each has a queue and a thread, so that one computes while the other's result travels.
const LANES_PER_DEVICE: usize = 2;
/// How long a chunk may take before its device is given up.
const PATIENCE: Duration = Duration::from_secs(5);

/// The first number of a chunk, and its part of the result.
type Chunk<'a> = (usize, &'a mut [u32]);

struct Lane {
    kernel: sieve::LeastFactor,
    factors: Buffer<u32>,
    chunks: usize,
    lost: Option<String>,
}

impl Lane {
    fn new(device: &Device) -> Result<Self> {
        let queue = Queue::new(device)?;
        let kernel = sieve::LeastFactor::new(&queue)?;
        let mut factors = Buffer::zeros(&queue, CHUNK)?;
        // Drivers compile and allocate at the first launch, which should not count against `PATIENCE`.
        kernel.args(&mut factors, 0).launch_event()?.wait()?;
        Ok(Self {
            kernel,
            factors,
            chunks: 0,
            lost: None,
        })
    }

    /// Takes chunks until none is left, or until one fails, which it puts back.
    fn work(&mut self, pile: &Mutex<Vec<Chunk<'_>>>) {
        let take = || pile.lock().unwrap().pop();
        while let Some((first, out)) = take() {
            if let Err(error) = self.compute(first, out) {
                self.lost = Some(error.to_string());
                return pile.lock().unwrap().push((first, out));
            }
            self.chunks += 1;
        }
    }

    fn compute(&mut self, first: usize, out: &mut [u32]) -> Result<()> {
        self.kernel.args(&mut self.factors, first as u32).launch()?;
        let read = self.factors.read_async(0, vec![0; out.len()])?;
        if !read.event().wait_timeout(PATIENCE)? {
            // Dropping it would wait for the device.
            mem::forget(read);
            return Err(format!("no answer in {PATIENCE:?}").into());
        }
        out.copy_from_slice(&read.wait()?);
        Ok(())
    }
}

fn main() -> Result<()> {
    let count = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => Some(1 << 21),
        [word] => word.to_str().and_then(|word| word.parse().ok()),
        _ => None,
    };
    let count = count.filter(|&count| count <= MOST);
    let count = count.ok_or(format!("usage: multi_device [COUNT], up to {MOST}"))?;

    let mut teams = Vec::new();
    for (index, device) in Device::all()?.into_iter().enumerate() {
        let lanes = (0..LANES_PER_DEVICE).map(|_| Lane::new(&device));
        match lanes.collect::<Result<Vec<_>>>() {
            Ok(lanes) => teams.push((index, device, lanes)),
            Err(error) => println!("{index}: {device} is left out: {error}"),
        }
    }
    println!("factoring {count} numbers; devices: {}", teams.len());

    let began = Instant::now();
    let factors = factor(count, teams.iter_mut().flat_map(|(_, _, lanes)| lanes));
    let time = began.elapsed();
    for (index, device, lanes) in &teams {
        let chunks: usize = lanes.iter().map(|lane| lane.chunks).sum();
        match lanes.iter().find_map(|lane| lane.lost.as_ref()) {
            Some(why) => println!("{index}: {device} was lost after {chunks} chunks: {why}"),
            None => println!("{index}: {device} did {chunks} chunks"),
        }
    }
    let primes = check(&factors?)?;
    println!("checked: {primes} primes, in {time:.2?}");
    Ok(())
}

fn factor<'a>(count: usize, lanes: impl IntoIterator<Item = &'a mut Lane>) -> Result<Vec<u32>> {
    let mut lanes: Vec<_> = lanes.into_iter().collect();
    let mut factors = vec![0; count];
    // The costliest chunks lie on top, so the last ones leave no device waiting for long.
    let pile: Mutex<Vec<_>> = Mutex::new(
        (0..)
            .step_by(CHUNK)
            .zip(factors.chunks_mut(CHUNK))
            .collect(),
    );
    // A chunk may come back after the other lanes have found the pile empty.
    while !pile.lock().unwrap().is_empty() {
        lanes.retain(|lane| lane.lost.is_none());
        if lanes.is_empty() {
            return Err("no device is left to finish the job".into());
        }
        thread::scope(|scope| {
            for lane in &mut lanes {
                scope.spawn(|| lane.work(&pile));
            }
        });
    }
    Ok(factors)
}

/// Compares every factor with a sieve on the host, and returns the number of primes.
fn check(factors: &[u32]) -> Result<usize> {
    let (mut least, mut primes) = ((0..factors.len() as u32).collect::<Vec<_>>(), 0);
    for n in 0..least.len() {
        if factors[n] != least[n] {
            let (wanted, got) = (least[n], factors[n]);
            return Err(
                format!("the least factor of {n} is {wanted}, and a device said {got}").into(),
            );
        }
        if n >= 2 && least[n] == n as u32 {
            primes += 1;
            for multiple in (n.saturating_mul(n)..least.len()).step_by(n) {
                least[multiple] = least[multiple].min(n as u32);
            }
        }
    }
    Ok(primes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lanes(count: usize) -> Result<Vec<Lane>> {
        (0..count).map(|_| Lane::new(&Device::best()?)).collect()
    }

    /// Makes every chunk of a lane fail, by giving it a buffer that is too short to read a chunk from.
    fn damage(lane: &mut Lane) -> Result<()> {
        lane.factors = Buffer::zeros(lane.kernel.queue(), 1)?;
        Ok(())
    }

    #[test]
    fn any_number_of_lanes_does_each_chunk_once() -> Result<()> {
        for count in [1, 3] {
            let mut lanes = lanes(count)?;
            assert_eq!(check(&factor(100_000, &mut lanes)?)?, 9592);
            assert_eq!(lanes.iter().map(|lane| lane.chunks).sum::<usize>(), 4);
        }
        Ok(())
    }

    #[test]
    fn the_chunks_of_a_failed_lane_go_to_the_others_until_none_is_left() -> Result<()> {
        let mut lanes = lanes(2)?;
        damage(&mut lanes[0])?;
        assert_eq!(check(&factor(1_000_000, &mut lanes)?)?, 78_498);
        assert_eq!((lanes[0].chunks, lanes[1].chunks), (0, 31));
        damage(&mut lanes[1])?;
        assert!(factor(1000, &mut lanes).is_err());
        Ok(())
    }

    #[test]
    fn the_check_names_a_wrong_factor() {
        assert_eq!(check(&[0, 1, 2, 3, 2, 5, 2, 7, 2, 3]).unwrap(), 4);
        let error = check(&[0, 1, 2, 3, 2, 5, 3]).unwrap_err();
        assert!(error.to_string().contains("of 6 is 2"), "{error}");
    }
}
