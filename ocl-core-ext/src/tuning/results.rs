//! [`Tuned`], and the results that an application ships.

use super::{file, registry};
use crate::driver::{Error, ErrorKind, Result};

/// The local size and the variant that have proved fastest for this kernel, device and class of size.
///
/// The first few dozen launches each try a size that cannot change the result. A checked kernel then
/// tries variants, which are built in the background: with integers as constants, or several items
/// for each thread. No launch is run an extra time, and none is waited for. From then on a launch
/// costs what one with a fixed size costs, also in later runs of the program: results are kept in
/// `tuning.txt` in the library's cache folder.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, Result, Tuned, kernels};
///
/// kernels!(unsafe mod m, source = "kernel void step(global int *x) { x[get_global_id(0)] += 1; }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let mut x = Buffer::<i32>::zeros(&queue, 10_007)?;
///     let step = m::Step::new(&queue)?;
///     for _ in 0..100 {
///         step.args(&mut x).run(1, [10_007], Tuned, true)?;
///     }
///     assert_eq!(x.to_vec()?, [100; 10_007]);
///
///     let results = Tuned::export();
///     assert_eq!(Tuned::load(&results)?, 1);
///     Ok(())
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuned;

impl Tuned {
    /// The results so far for all that this process has launched with `Tuned`, as text for [`load`](Self::load).
    pub fn export() -> String {
        file::write(&registry::results())
    }

    /// Takes in results that ship with an application, and returns how many the text holds.
    ///
    /// They serve launches that have no result on this machine and have not begun a search. A damaged
    /// line is passed over, and a size is used only where the kernel's rules allow it.
    ///
    /// # Errors
    /// If the text does not start with the title of such results, or has a later version.
    pub fn load(text: &str) -> Result<usize> {
        match file::version(text) {
            Some(1..=file::VERSION) => Ok(registry::offer(file::read(text))),
            Some(version) => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!(
                    "these tuning results have version {version}, and this library reads versions 1 to {}",
                    file::VERSION
                ),
            )),
            None => Err(Error::new(
                ErrorKind::Io,
                format_args!(
                    "this text holds no tuning results: it does not start with `{}`",
                    file::TITLE
                ),
            )),
        }
    }
}
