//! The commands that move ranges, rectangles and pixels, to and from the host or on the device.

use std::ffi::c_void;

use super::call::enqueue;
use super::error::Result;
use super::event::EventOutput;
use super::object::Mem;
use super::queue::Queue;

/// Where rows lie in linear memory, in bytes. `row` is not 0, and `slice` is a multiple of it.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub start: usize,
    pub row: usize,
    pub slice: usize,
}

impl Grid {
    /// The grid of rows of this size with nothing between them.
    pub(crate) fn tight([width, height, _]: [usize; 3]) -> Self {
        Self {
            start: 0,
            row: width,
            slice: width * height,
        }
    }

    pub(crate) fn shifted(self, bytes: usize) -> Self {
        Self {
            start: self.start + bytes,
            ..self
        }
    }

    /// The origin, row pitch and slice pitch that a driver gets for a box of this size.
    fn place(self, size: [usize; 3]) -> ([usize; 3], usize, usize) {
        let Self { start, row, slice } = self;
        match size {
            [.., 1] => ([start % row, start / row, 0], row, 0),
            _ => (
                [start % row, start % slice / row, start / slice],
                row,
                slice,
            ),
        }
    }
}

/// Cuts a box into parts that start and end within one row and one slice of both grids, counted from
/// the start of the memory object. Only a box in a slice of a buffer needs more than one.
fn in_parts(
    grids: [Grid; 2],
    size @ [width, height, depth]: [usize; 3],
    command: &mut dyn FnMut([Grid; 2], [usize; 3]) -> Result<()>,
) -> Result<()> {
    let room = grids.iter().fold(width, |room, grid| {
        room.min(grid.row - grid.start % grid.row)
    });
    if room < width {
        in_parts(grids, [room, height, depth], command)?;
        return in_parts(
            grids.map(|grid| grid.shifted(room)),
            [width - room, height, depth],
            command,
        );
    }
    if depth > 1
        && grids
            .iter()
            .any(|grid| grid.start % grid.slice / grid.row + height > grid.slice / grid.row)
    {
        return (0..depth).try_for_each(|z| {
            command(
                grids.map(|grid| grid.shifted(z * grid.slice)),
                [width, height, 1],
            )
        });
    }
    command(grids, size)
}

/// What a transfer covers of a memory object and of the host's memory.
#[derive(Clone, Copy, Debug)]
pub enum Span {
    /// A range of a buffer.
    Bytes { offset: usize, len: usize },
    /// A box of a buffer, whose width counts bytes.
    Rect {
        device: Grid,
        host: Grid,
        size: [usize; 3],
    },
    /// A box of an image. The rows of a `layered` one are the layers of a 1-D array.
    Pixels {
        origin: [usize; 3],
        size: [usize; 3],
        pixel: usize,
        host: Grid,
        layered: bool,
    },
}

impl Span {
    /// How many bytes it moves.
    pub(crate) fn bytes(&self) -> usize {
        match *self {
            Self::Bytes { len, .. } => len,
            Self::Rect { size, .. } | Self::Pixels { size, .. } if size.contains(&0) => 0,
            Self::Rect { size, .. } => size.iter().product(),
            Self::Pixels { size, pixel, .. } => size.iter().product::<usize>() * pixel,
        }
    }
}

/// The host's end of a transfer.
#[derive(Clone, Copy, Debug)]
pub enum Host {
    /// The device is read into it.
    Target(*mut u8),
    /// It is written to the device.
    Source(*const u8),
}

impl Queue {
    /// Moves a span that is not empty.
    ///
    /// # Safety
    /// The host's memory holds the span, and nothing else writes it, or uses a target, until the command ends.
    pub(crate) unsafe fn transfer(
        &self,
        mem: &Mem,
        span: Span,
        host: Host,
        blocks: bool,
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let enqueue = |blocks, event: &mut _| unsafe {
            self.enqueue_transfer(mem, span, host, blocks, event)
        };
        match blocks {
            true => self.blocking(event, enqueue),
            false => enqueue(false, event),
        }
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer).
    unsafe fn enqueue_transfer(
        &self,
        mem: &Mem,
        span: Span,
        host: Host,
        blocks: bool,
        event: &mut EventOutput,
    ) -> Result<()> {
        macro_rules! either {
            ($read:ident | $write:ident, $skip:expr, $($argument:expr),*) => {
                // SAFETY: the caller's promise, and the driver checks the range of its own memory.
                unsafe {
                    match host {
                        Host::Target(start) => enqueue!($read(
                            self, mem.as_ptr(), blocks.into(), $($argument,)* start.add($skip).cast::<c_void>(); event
                        )),
                        Host::Source(start) => enqueue!($write(
                            self, mem.as_ptr(), blocks.into(), $($argument,)* start.add($skip).cast::<c_void>(); event
                        )),
                    }
                }
            };
        }
        match span {
            Span::Bytes { offset, len } => {
                either!(clEnqueueReadBuffer | clEnqueueWriteBuffer, 0, offset, len)
            }
            Span::Rect { device, host, size } => {
                in_parts([device, host], size, &mut |[device, host], size| {
                    let ((origin, row, slice), (host_origin, host_row, host_slice)) =
                        (device.place(size), host.place(size));
                    let (origin, host_origin, size) =
                        (origin.as_ptr(), host_origin.as_ptr(), size.as_ptr());
                    either!(
                        clEnqueueReadBufferRect | clEnqueueWriteBufferRect,
                        0,
                        origin,
                        host_origin,
                        size,
                        row,
                        slice,
                        host_row,
                        host_slice
                    )
                })
            }
            // Drivers disagree on which pitch lies between the layers of a 1-D array.
            Span::Pixels {
                origin: [x, first, _],
                size: [width, layers, _],
                pixel,
                host,
                layered: true,
            } if host.row != width * pixel => (0..layers).try_for_each(|layer| {
                let (origin, size) = ([x, first + layer, 0], [width, 1, 1]);
                either!(
                    clEnqueueReadImage | clEnqueueWriteImage,
                    layer * host.row,
                    origin.as_ptr(),
                    size.as_ptr(),
                    0,
                    0
                )
            }),
            Span::Pixels {
                origin,
                size,
                host,
                layered,
                ..
            } => {
                let (_, row, slice) = host.place(size);
                let row = if layered || size[1..] == [1, 1] {
                    0
                } else {
                    row
                };
                either!(
                    clEnqueueReadImage | clEnqueueWriteImage,
                    0,
                    origin.as_ptr(),
                    size.as_ptr(),
                    row,
                    slice
                )
            }
        }
    }

    pub(crate) fn copy(
        &self,
        from: (&Mem, usize),
        to: (&Mem, usize),
        bytes: usize,
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: the objects are alive, and the driver checks their ranges.
        unsafe {
            enqueue!(clEnqueueCopyBuffer(self, from.0.as_ptr(), to.0.as_ptr(), from.1, to.1, bytes; event))
        }
    }

    /// Copies a box whose width counts bytes between two buffers that share no memory.
    pub(crate) fn copy_rect(
        &self,
        from: (&Mem, Grid),
        to: (&Mem, Grid),
        size: [usize; 3],
        event: &mut EventOutput,
    ) -> Result<()> {
        in_parts([from.1, to.1], size, &mut |[source, target], size| {
            let ((origin, row, slice), (to_origin, to_row, to_slice)) =
                (source.place(size), target.place(size));
            // SAFETY: as in `copy`, and each array has three entries.
            unsafe {
                enqueue!(clEnqueueCopyBufferRect(
                    self, from.0.as_ptr(), to.0.as_ptr(), origin.as_ptr(), to_origin.as_ptr(), size.as_ptr(), row, slice, to_row, to_slice; event
                ))
            }
        })
    }

    pub(crate) fn copy_image(
        &self,
        from: (&Mem, [usize; 3]),
        to: (&Mem, [usize; 3]),
        size: [usize; 3],
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: as in `copy_rect`.
        unsafe {
            enqueue!(clEnqueueCopyImage(self, from.0.as_ptr(), to.0.as_ptr(), from.1.as_ptr(), to.1.as_ptr(), size.as_ptr(); event))
        }
    }

    pub(crate) fn copy_image_to_buffer(
        &self,
        from: (&Mem, [usize; 3]),
        to: (&Mem, usize),
        size: [usize; 3],
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: as in `copy_rect`.
        unsafe {
            enqueue!(clEnqueueCopyImageToBuffer(self, from.0.as_ptr(), to.0.as_ptr(), from.1.as_ptr(), size.as_ptr(), to.1; event))
        }
    }

    pub(crate) fn copy_buffer_to_image(
        &self,
        from: (&Mem, usize),
        to: (&Mem, [usize; 3]),
        size: [usize; 3],
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: as in `copy_rect`.
        unsafe {
            enqueue!(clEnqueueCopyBufferToImage(self, from.0.as_ptr(), to.0.as_ptr(), from.1, to.1.as_ptr(), size.as_ptr(); event))
        }
    }
}
