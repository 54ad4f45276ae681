//! The launches of `launches.rs` as a shared library, which `scripts/bench` builds against the release
//! and against this checkout. Each has a context of its own, as in an application.

use std::time::Instant;

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};

kernels!(unsafe mod vouched = "launch.cl");
kernels!(mod checked = "launch.cl");

const ITEMS: usize = 1000;
const GROUP: usize = 256;

macro_rules! turn {
    ($binding:ident, $queue:expr, $arguments:expr, $change:expr, $count:expr) => {{
        let ones = || Buffer::from_slice($queue, &[1u32; ITEMS]);
        let (xs, mut y) = ([ones()?, ones()?], Buffer::<u32>::zeros($queue, ITEMS)?);
        let (three, twelve) = (
            $binding::Three::new($queue)?,
            $binding::Twelve::new($queue)?,
        );
        let mut launch = |number: u32| {
            let odd = number & u32::from($change > 0);
            let (x, n) = (&xs[odd as usize], ITEMS as u32 - odd);
            let items = if $change > 1 { n as usize } else { ITEMS };
            if $arguments == 3 {
                return three.args(&mut y, x, n).run(1, [items], [GROUP], false);
            }
            let (a, b, c, d, e) = (
                1 + odd,
                2 + odd,
                3 - 2 * odd,
                4 + odd as i32,
                5 - odd as i32,
            );
            let (f, g) = (2.0 + odd as f32, 3.0 - odd as f32);
            let launch = twelve.args(&mut y, x, n, x, x, a, b, c, d, e, f, g);
            launch.run(1, [items], [GROUP], false)
        };
        (0..2).try_for_each(&mut launch)?;
        $queue.finish()?;
        let start = Instant::now();
        (0..$count).try_for_each(launch)?;
        let each = start.elapsed().as_secs_f64() / f64::from($count);
        let step = if $arguments == 3 { 1 } else { 21 };
        Ok((y.to_vec()?[0] == step * ($count + 2)).then_some(each))
    }};
}

/// The host's seconds for each of `count` launches, or NaN if one failed or was wrong. From one to the
/// next, `change` is 0 for nothing, 1 for the arguments, and 2 for the size too.
#[unsafe(no_mangle)]
pub extern "C" fn turn(arguments: u32, change: u32, is_checked: bool, count: u32) -> f64 {
    let turn = || -> Result<Option<f64>> {
        let queue = &Queue::new(&Device::best()?)?;
        match is_checked {
            true => turn!(checked, queue, arguments, change, count),
            false => turn!(vouched, queue, arguments, change, count),
        }
    };
    let outcome = turn().inspect_err(|error| eprintln!("{error}"));
    outcome.ok().flatten().unwrap_or(f64::NAN)
}
