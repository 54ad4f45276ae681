//! Prints what an included `GAIN` and a generated kernel give, for `scripts/packages`.

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};

kernels!(mod included = "kernels/include_with_space.cl");
kernels!(mod generated = concat!(env!("OUT_DIR"), "/answer.cl"));

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut sample = Buffer::from_slice(&queue, &[1u16])?;
    let mut answer = Buffer::<i32>::zeros(&queue, 1)?;
    included::Amplify::new(&queue)?.args(&mut sample).run_task(false)?;
    generated::Answer::new(&queue)?.args(&mut answer).run_task(false)?;
    println!("{:?} {:?}", sample.to_vec()?, answer.to_vec()?);
    Ok(())
}
