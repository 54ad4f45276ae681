//! An access of a checked kernel that leaves its memory.

use ocl_core_ext_compiler::contract::Finding;

/// Where a checked kernel left its memory, or would have; see [`Error::fault`](crate::Error::fault).
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
///
/// kernels!(mod m, source = "
///     kernel void gather(global int *out, global const int *table, global const int *index) {
///         out[get_global_id(0)] = table[index[get_global_id(0)]];
///     }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let table = Buffer::from_slice(&queue, &[10, 20, 30])?;
///     let index = Buffer::from_slice(&queue, &[2, 7])?;
///     let mut out = Buffer::<i32>::zeros(&queue, 2)?;
///
///     let gather = m::Gather::new(&queue)?;
///     let error = gather.args(&mut out, &table, &index).run(1, [2], None, true).unwrap_err();
///     let fault = error.fault().unwrap();
///     assert_eq!((fault.name(), fault.index(), fault.length()), ("table", 7, 3));
///     assert_eq!(fault.item(), Some([1, 0, 0]));
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(crate) kernel: String,
    pub(crate) finding: Finding,
    pub(crate) item: Option<[usize; 3]>,
}

impl Fault {
    /// The kernel that was launched.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The parameter or the array.
    pub fn name(&self) -> &str {
        &self.finding.name
    }

    /// The source file of the access.
    pub fn file(&self) -> &str {
        &self.finding.file
    }

    /// Its line there.
    pub fn line(&self) -> u32 {
        self.finding.line
    }

    /// The element that is used, or the coordinate in an image.
    pub fn index(&self) -> i128 {
        self.finding.index
    }

    /// How many elements there are, or pixels along that axis.
    pub fn length(&self) -> usize {
        self.finding.length
    }

    /// The global id of the item, or `None` if the launch was refused before it started.
    pub fn item(&self) -> Option<[usize; 3]> {
        self.item
    }
}
