//! The inputs of a kernel's rules: what each argument tells, and the work sizes.

/// What rules can know of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facts {
    /// A float or a struct.
    Opaque,
    /// An integer, or a vector of them.
    Integer {
        /// The first four lanes, with 0 for those that it lacks.
        lanes: [i128; 4],
    },
    /// A buffer, a matrix's buffer, or local memory.
    Memory {
        /// Its length in the parameter's elements.
        len: i128,
        /// Its length in bytes.
        bytes: i128,
        /// The alignment of its start in bytes, or 0 for a null pointer.
        alignment: i128,
    },
    /// An image.
    Image {
        /// Its width, height and depth. The layers of an array count as its last axis.
        extent: [i128; 3],
    },
    /// A sampler.
    Sampler {
        /// 2 if it clamps, 1 if it repeats normalised coordinates, or else 0.
        confinement: i128,
    },
}

/// One number of an argument's [`Facts`], which describe each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Property {
    Lane(usize),
    Len,
    Bytes,
    Alignment,
    Extent(usize),
    Confinement,
}

impl Facts {
    /// Those of a null pointer.
    pub const NULL: Self = Self::Memory {
        len: 0,
        bytes: 0,
        alignment: 0,
    };

    /// How many numbers an argument has at most.
    pub(super) const CELLS: usize = 4;

    /// Those of a single integer.
    #[inline]
    pub const fn integer(value: i128) -> Self {
        Self::Integer {
            lanes: [value, 0, 0, 0],
        }
    }

    /// Those of local memory for `len` elements of this size. The proof takes its alignment from
    /// the pointee, so this states none.
    #[inline]
    pub const fn local(len: usize, element: usize) -> Self {
        Self::Memory {
            len: len as i128,
            bytes: (len as i128).saturating_mul(element as i128),
            alignment: 1,
        }
    }

    /// One of its numbers.
    pub(crate) fn get(&self, property: Property) -> i128 {
        self.cells()[property.cell()]
    }

    /// Its numbers, each at its [`Property::cell`].
    #[inline]
    pub(super) fn cells(&self) -> [i128; Self::CELLS] {
        match *self {
            Self::Opaque => [0; 4],
            Self::Integer { lanes } => lanes,
            Self::Memory {
                len,
                bytes,
                alignment,
            } => [len, bytes, alignment, 0],
            Self::Image {
                extent: [width, height, depth],
            } => [width, height, depth, 0],
            Self::Sampler { confinement } => [confinement, 0, 0, 0],
        }
    }
}

impl Property {
    /// The value of a single integer.
    pub const VALUE: Self = Self::Lane(0);

    #[inline]
    pub(super) const fn cell(self) -> usize {
        match self {
            Self::Lane(index) | Self::Extent(index) => index,
            Self::Len | Self::Confinement => 0,
            Self::Bytes => 1,
            Self::Alignment => 2,
        }
    }
}

/// The work sizes of a launch, as its kernel will see them. Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    /// `get_work_dim`.
    pub rank: usize,
    /// `get_global_offset`.
    pub offset: [usize; 3],
    /// `get_global_size`: as asked for if the kernel is guarded, and rounded if it is grouped.
    pub global: [usize; 3],
    /// `get_local_size`. None is 0.
    pub local: [usize; 3],
}

/// The work sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum WorkSize {
    Global,
    Local,
    Groups,
    Offset,
    Rank,
}

impl NdRange {
    /// A work size along an axis below 3.
    #[inline]
    pub(crate) fn size(&self, size: WorkSize, axis: usize) -> i128 {
        let value = match size {
            WorkSize::Global => self.global[axis],
            WorkSize::Local => self.local[axis],
            WorkSize::Groups => self.global[axis].div_ceil(self.local[axis]),
            WorkSize::Offset => self.offset[axis],
            WorkSize::Rank => self.rank,
        };
        value as i128
    }
}
