//! What kernels may do with a piece of memory. The host may always read and write it.

use ocl::ffi;

mod sealed {
    pub trait Flags: Send + Sync + 'static {
        const FLAGS: u64;
    }
}

/// [`ReadWrite`], [`ReadOnly`] or [`WriteOnly`], as seen from a kernel.
pub trait Access: sealed::Flags {}

/// An [`Access`] that lets kernels read.
pub trait Readable: Access {}

/// An [`Access`] that lets kernels write.
pub trait Writable: Access {}

macro_rules! modes {
    ($($(#[$doc:meta])* $mode:ident = $flags:ident: $($permission:ident),*;)*) => {$(
        $(#[$doc])*
        /// See [`Buffer`](crate::Buffer) for an example.
        #[derive(Debug)]
        pub enum $mode {}

        impl sealed::Flags for $mode {
            const FLAGS: u64 = ffi::$flags;
        }

        impl Access for $mode {}
        $(impl $permission for $mode {})*
    )*};
}

modes! {
    /// Kernels read and write it.
    ReadWrite = CL_MEM_READ_WRITE: Readable, Writable;
    /// Kernels only read it.
    ReadOnly = CL_MEM_READ_ONLY: Readable;
    /// Kernels only write it.
    WriteOnly = CL_MEM_WRITE_ONLY: Writable;
}
