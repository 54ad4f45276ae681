//! The library's one error type, and the meaning of the driver's status codes.

use std::convert::Infallible;
use std::fmt;

use ocl::ffi;

use super::fault::Fault;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words that name the cause and the values.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, ErrorKind, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let error = Buffer::<f32>::zeros(&queue, usize::MAX).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::OutOfMemory);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    status: Option<i32>,
    message: String,
    fault: Option<Fault>,
}

/// The kinds of [`Error`] that a program can tell apart; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No driver or device is there, or none matches.
    NoDevice,
    /// The device or the queue lacks something that was asked for.
    Unsupported,
    /// The device or the host lacks the memory.
    OutOfMemory,
    /// A program does not compile, or not to the signature that was bound.
    Build,
    /// An argument, a size or a range is wrong. Nothing was enqueued, unless the error has a
    /// [`fault`](Error::fault) that names an item.
    InvalidArgument,
    /// A file could not be read or written, or is damaged.
    Io,
    /// The driver failed in another way; see [`Error::status`].
    Driver,
}

impl Error {
    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The driver's status code, if the driver reported the error.
    pub fn status(&self) -> Option<i32> {
        self.0.status
    }

    /// The access, if a checked kernel left its memory or was refused because it would.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }

    pub(crate) fn of_fault(fault: Fault) -> Self {
        let mut error = Self::invalid(&fault.finding.message);
        error.0.fault = Some(fault);
        error
    }

    /// Adds a line to its message.
    pub(crate) fn and(mut self, more: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{more}", self.0.message);
        self
    }

    /// Whether the driver reported it, and not one of the library's checks.
    pub(crate) fn is_from_driver(&self) -> bool {
        self.0.status.is_some()
    }

    /// Whether a driver may say this of a work-group that is too large for its kernel.
    pub(crate) fn may_be_about_group_size(&self) -> bool {
        self.0.status == Some(ffi::CL_INVALID_WORK_GROUP_SIZE) || self.is_out_of_resources()
    }

    /// Whether the driver said only that it lacks something.
    pub(crate) fn is_out_of_resources(&self) -> bool {
        self.0.status == Some(ffi::CL_OUT_OF_RESOURCES)
    }

    /// An error of your own, for a function that is built on this library and refuses its arguments as it does.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            status: None,
            message: message.to_string(),
            fault: None,
        }))
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Puts what the library knows before what the driver said.
    pub(crate) fn explain(mut self, kind: ErrorKind, message: impl fmt::Display) -> Self {
        self.0.kind = kind;
        self.0.message = format!("{message}: {}", self.0.message);
        self
    }

    #[cold]
    pub(super) fn from_status(call: &str, status: i32) -> Self {
        let name = status_name(status).unwrap_or("an unknown status");
        let kind = match status {
            ffi::CL_DEVICE_NOT_FOUND | ffi::CL_DEVICE_NOT_AVAILABLE => ErrorKind::NoDevice,
            ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE
            | ffi::CL_OUT_OF_HOST_MEMORY
            | ffi::CL_INVALID_BUFFER_SIZE => ErrorKind::OutOfMemory,
            ffi::CL_OUT_OF_RESOURCES if matches!(call, "clCreateBuffer" | "clCreateImage") => {
                ErrorKind::OutOfMemory
            }
            ffi::CL_COMPILER_NOT_AVAILABLE
            | ffi::CL_PROFILING_INFO_NOT_AVAILABLE
            | ffi::CL_IMAGE_FORMAT_NOT_SUPPORTED => ErrorKind::Unsupported,
            _ => ErrorKind::Driver,
        };
        Self::new(kind, format_args!("{call} failed with {name} ({status})")).with_status(status)
    }

    pub(super) fn with_status(mut self, status: i32) -> Self {
        self.0.status = Some(status);
        self
    }
}

#[inline]
pub(super) fn check(call: &str, status: i32) -> Result<()> {
    match status {
        ffi::CL_SUCCESS => Ok(()),
        _ => Err(Error::from_status(call, status)),
    }
}

fn status_name(status: i32) -> Option<&'static str> {
    macro_rules! names {
        ($($name:ident)*) => {
            match status {
                $(ffi::$name => Some(stringify!($name)),)*
                _ => None,
            }
        };
    }
    names! {
        CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
        CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
        CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
        CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
        CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        CL_INVALID_VALUE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
        CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR
        CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE
        CL_INVALID_SAMPLER CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM
        CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION
        CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE
        CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
        CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST
        CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE CL_INVALID_GLOBAL_WORK_SIZE
        CL_INVALID_IMAGE_DESCRIPTOR
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// An error returned from `main` is printed with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl From<ocl::Error> for Error {
    fn from(error: ocl::Error) -> Self {
        match error.api_status() {
            Some(status) => Self::from_status("a call through `ocl`", status as i32),
            None => Self::new(ErrorKind::Driver, error),
        }
    }
}
