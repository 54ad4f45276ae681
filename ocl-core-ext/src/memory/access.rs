//! What kernels, and the host, may do with a piece of memory.

use crate::driver::MemFlags;

mod sealed {
    pub trait Flags: Send + Sync + 'static {
        const FLAGS: super::MemFlags;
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
            const FLAGS: MemFlags = MemFlags::$flags;
        }

        impl Access for $mode {}
        $(impl $permission for $mode {})*
    )*};
}

modes! {
    /// Kernels read and write it.
    ReadWrite = READ_WRITE: Readable, Writable;
    /// Kernels only read it.
    ReadOnly = READ_ONLY: Readable;
    /// Kernels only write it.
    WriteOnly = WRITE_ONLY: Writable;
}

/// What the host may do with a buffer. Copies and fills on the device are always allowed.
/// See [`BufferBuilder`](crate::BufferBuilder) for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostAccess {
    /// It reads and writes.
    #[default]
    ReadWrite,
    /// It only reads.
    ReadOnly,
    /// It only writes.
    WriteOnly,
    /// It does neither.
    None,
}

impl HostAccess {
    pub(super) fn flags(self) -> MemFlags {
        match self {
            Self::ReadWrite => MemFlags::empty(),
            Self::ReadOnly => MemFlags::HOST_READ_ONLY,
            Self::WriteOnly => MemFlags::HOST_WRITE_ONLY,
            Self::None => MemFlags::HOST_NO_ACCESS,
        }
    }

    #[inline]
    pub(super) fn of(flags: MemFlags) -> Self {
        let limits = [Self::ReadOnly, Self::WriteOnly, Self::None];
        limits
            .into_iter()
            .find(|limit| flags.contains(limit.flags()))
            .unwrap_or_default()
    }
}
