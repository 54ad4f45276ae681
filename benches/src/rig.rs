//! The device that all contenders share, and how much work a run takes on.

use anyhow::Result;
use indicatif::ProgressBar;
use ocl_core_ext::{Device, DeviceKind, Queue, ocl};

use crate::peers;

pub struct Rig {
    pub queue: Queue,
    /// The peers' queue, in the same context. It does not allow timing.
    pub theirs: ocl::Queue,
    /// The peers' queue for events with times.
    pub timed: ocl::Queue,
    pub quick: bool,
    pub progress: ProgressBar,
}

impl Rig {
    pub fn new(quick: bool, progress: ProgressBar) -> Result<Self> {
        let device = Device::best()?;
        let queue = Queue::new(&device)?;
        let timed = ocl::Queue::from(Queue::new(&device)?);
        let context = timed.context();
        let theirs = ocl::Queue::new(&context, (&device).into(), None)?;
        peers::OpenCv::attach(&device.info().platform, &theirs)?;
        Ok(Self {
            queue,
            theirs,
            timed,
            quick,
            progress,
        })
    }

    pub fn is_gpu(&self) -> bool {
        self.queue.device().info().kind != DeviceKind::Cpu
    }

    /// One of three amounts, by the kind of run.
    pub fn pick<T>(&self, gpu: T, cpu: T, quick: T) -> T {
        match (self.quick, self.is_gpu()) {
            (true, _) => quick,
            (false, true) => gpu,
            (false, false) => cpu,
        }
    }

    pub fn program(&self, text: &str, options: &str) -> Result<ocl::Program> {
        let mut builder = ocl::Program::builder();
        builder.src(text).cmplr_opt(options);
        let builder = builder.devices(self.theirs.device());
        Ok(builder.build(&self.theirs.context())?)
    }

    pub fn buffer<T: ocl::OclPrm>(&self, data: &[T]) -> Result<ocl::Buffer<T>> {
        let builder = ocl::Buffer::builder().queue(self.theirs.clone());
        let buffer = builder.len(data.len()).build()?;
        buffer.write(data).enq()?;
        self.theirs.finish()?;
        Ok(buffer)
    }
}

pub fn contents<T: ocl::OclPrm>(buffer: &ocl::Buffer<T>) -> Result<Vec<T>> {
    let mut data = vec![T::default(); buffer.len()];
    buffer.read(&mut data).enq()?;
    Ok(data)
}
