//! Which driver has which fault. No other code tells drivers apart by name.
//!
//! `docs/drivers.md` describes each fault, and what the library does about it.

use std::ops::RangeInclusive;

/// A way in which a driver departs from the specification, or from what the others do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirk {
    /// The device is on another machine. Any call may wait for it, and commands that died with it
    /// are reported as complete.
    Remote,
    /// `clFinish` and blocking transfers wait until the queue is empty, later commands included.
    WaitsUntilIdle,
    /// On a busy machine, all queues may stop for good where events have callbacks, reads into
    /// ordinary memory do not block, and events are released.
    DeadlocksWithCallbacks,
    /// Memory is allocated at its first use, and the process aborts if that fails.
    AbortsWhenOutOfMemory,
    /// A context ends with its last handle, although its queues are alive.
    QueuesDoNotKeepContexts,
    /// The times of events are constants.
    NoEventTimes,
    /// The times of events count ticks of a 24 MHz clock, and not nanoseconds.
    EventTimesInTicks,
    /// A copy from an image to a buffer multiplies the buffer's offset by the size of a pixel.
    ScalesBufferOffsetByPixel,
    /// A copy within an image array is refused as an overlap, or takes the wrong layers.
    MiscopiesWithinArrays,
    /// A kernel gets the low 32 bits of a global offset, with their sign extended.
    OffsetsIn32Bits,
    /// A kernel gets 32 bits of a work-group's id along an axis.
    GroupIdsIn32Bits,
    /// A fill with a pattern of one byte gets the low 32 bits of its offset, with their sign extended.
    FillsIn32Bits,
    /// Work-groups are counted in 32 bits, so that more run the wrong ones or crash.
    GroupsIn32Bits,
    /// `CL_DEVICE_MAX_WORK_GROUP_SIZE` is only a preference, which `reqd_work_group_size` may exceed.
    UnderstatesLargestGroup,
    /// A launch crashes if its only memory object is a buffer image.
    CrashesOnLoneBufferImage,
    /// Until a buffer has been on the device, each of its sub-buffers gets a copy, and where they overlap a write is lost.
    CopiesEarlySubBuffers,
    /// An image cannot lie over a sub-buffer, or then ignores its offset.
    NoImagesOverSubBuffers,
    /// A launch holds no reference to its samplers and buffer images.
    DropsSamplersAndBufferImages,
    /// A launch with a null pointer as an argument crashes.
    CrashesOnNullPointer,
    /// A packed struct that is passed by value is read with the offsets of an unpacked one.
    MisreadsPackedStructs,
    /// A struct that is passed by value lacks an alignment that only an attribute gives it, and copying it crashes.
    MisalignsStructs,
    /// Asking for a program's binary compiles each of its kernels, which a build leaves to their launches.
    CompilesAllForBinary,
    /// A program whose binary is asked for before its first launch does not initialise its variables.
    BinarySkipsInitializers,
    /// An exit handler joins the driver's threads, which crashes in a forked child.
    JoinsThreadsAtExit,
    /// `restrict` keeps a test of the id from becoming the bounds of the loop over a group, so each access is masked.
    SlowedByRestrict,
    /// On a CPU it compiles a kernel at every launch, for minutes if that has several copies of tests on the device.
    CompilesAtEveryLaunch,
    /// It cannot run what LLVM leaves of an inlined function that has a `restrict` parameter or returns a struct.
    FailsAfterInlining,
    /// It misaligns some accesses, and gets some pairs of integer instructions wrong. Its binaries are PTX, in which both can be mended.
    WritesFaultyPtx,
    /// With AVX-512 its optimiser may write a wrong instruction, which its binaries show.
    MisencodesOnes,
    /// It takes a global id or size for an `int`.
    IdsIn31Bits,
    /// Its optimiser takes the offsets and the third global size to be small if the first two sizes are.
    AssumesSmallGrids,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Driver {
    Pocl,
    PoclRemote,
    Nvidia,
    IntelCpu,
    Rusticl,
    Rocm,
    AppleSilicon,
    Oclgrind,
    Other,
}

const POCL: &str = "Portable Computing Language";
const RUSTICL: &str = "rusticl";

/// What a version that cannot be read counts as.
const LATEST: u32 = u32::MAX;
const ALL: RangeInclusive<u32> = 0..=LATEST;

/// Each quirk with the drivers that have it, in which major versions.
const TABLE: &[(Quirk, &[Driver], RangeInclusive<u32>)] = {
    use Driver::*;
    use Quirk::*;
    &[
        (Remote, &[PoclRemote], ALL),
        (WaitsUntilIdle, &[Pocl, PoclRemote], ALL),
        (DeadlocksWithCallbacks, &[Nvidia], ALL),
        (AbortsWhenOutOfMemory, &[Pocl], ALL),
        (QueuesDoNotKeepContexts, &[IntelCpu], ALL),
        (NoEventTimes, &[Rusticl], 0..=22),
        (EventTimesInTicks, &[AppleSilicon], ALL),
        (ScalesBufferOffsetByPixel, &[Rusticl], ALL),
        (MiscopiesWithinArrays, &[Nvidia, IntelCpu], ALL),
        (OffsetsIn32Bits, &[Nvidia], ALL),
        (GroupIdsIn32Bits, &[Nvidia], ALL),
        (FillsIn32Bits, &[Nvidia], ALL),
        (GroupsIn32Bits, &[Pocl, PoclRemote], ALL),
        (UnderstatesLargestGroup, &[Rocm], ALL),
        (CrashesOnLoneBufferImage, &[Pocl, PoclRemote], ALL),
        (CopiesEarlySubBuffers, &[Nvidia], ALL),
        (NoImagesOverSubBuffers, &[Pocl, PoclRemote, Rusticl], ALL),
        (DropsSamplersAndBufferImages, &[Pocl, PoclRemote], ALL),
        (CrashesOnNullPointer, &[Rusticl], 26..=LATEST),
        (MisreadsPackedStructs, &[Rusticl], ALL),
        (MisalignsStructs, &[Pocl], 0..=3),
        (CompilesAllForBinary, &[Pocl], ALL),
        (BinarySkipsInitializers, &[Pocl], ALL),
        (JoinsThreadsAtExit, &[Rusticl], ALL),
        (SlowedByRestrict, &[IntelCpu], ALL),
        (CompilesAtEveryLaunch, &[Rusticl], ALL),
        (FailsAfterInlining, &[Oclgrind], ALL),
        (WritesFaultyPtx, &[Nvidia], ALL),
        (MisencodesOnes, &[IntelCpu], ALL),
        (IdsIn31Bits, &[IntelCpu, Nvidia], ALL),
        (AssumesSmallGrids, &[Pocl, PoclRemote], ALL),
    ]
};

/// What a device says of itself that tells its driver.
pub(super) struct Names<'a> {
    pub platform: &'a str,
    pub device: &'a str,
    pub device_version: &'a str,
    pub driver_version: &'a str,
    pub is_cpu: bool,
}

/// The quirks of one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    driver: Driver,
    /// A bit for each [`Quirk`].
    set: u32,
}

impl Quirks {
    pub(super) fn of(names: &Names<'_>) -> Self {
        let driver = match names.platform {
            // The platform's version lists `REMOTE` wherever that is compiled in.
            POCL if names.device_version.contains("pocl-remote") => Driver::PoclRemote,
            POCL => Driver::Pocl,
            "NVIDIA CUDA" => Driver::Nvidia,
            RUSTICL => Driver::Rusticl,
            "Oclgrind" => Driver::Oclgrind,
            "AMD Accelerated Parallel Processing" => Driver::Rocm,
            "Apple" if names.device.starts_with("Apple") && !names.is_cpu => Driver::AppleSilicon,
            name if name.starts_with("Intel") && names.is_cpu => Driver::IntelCpu,
            _ => Driver::Other,
        };
        let mut numbers = names.driver_version.split(|c: char| !c.is_ascii_digit());
        let major = numbers.next().and_then(|digits| digits.parse().ok());
        let major = major.unwrap_or(LATEST);
        let set = TABLE
            .iter()
            .filter(|(_, drivers, versions)| drivers.contains(&driver) && versions.contains(&major))
            .fold(0, |set, &(quirk, ..)| set | 1 << quirk as u32);
        Self { driver, set }
    }

    #[inline]
    pub fn has(self, quirk: Quirk) -> bool {
        self.set & 1 << quirk as u32 != 0
    }

    /// One of an event's times, or the difference of two, in nanoseconds. It wraps as a clock does.
    pub fn nanoseconds(self, time: u64) -> u64 {
        match self.has(Quirk::EventTimesInTicks) {
            true => (u128::from(time) * 125 / 3) as u64,
            false => time,
        }
    }

    /// What every build's options end with.
    pub fn build_options(self) -> &'static str {
        match self.has(Quirk::FailsAfterInlining) {
            true => " -fno-inline -Dalways_inline=noinline",
            false => "",
        }
    }

    /// What a refusal calls the driver.
    pub fn driver(self) -> &'static str {
        match self.driver {
            Driver::Pocl => "PoCL",
            Driver::PoclRemote => "PoCL-Remote",
            Driver::Nvidia => "NVIDIA's driver",
            Driver::IntelCpu => "Intel's CPU runtime",
            Driver::Rusticl => "Mesa's Rusticl",
            Driver::Rocm => "AMD's driver",
            Driver::AppleSilicon => "Apple's driver",
            Driver::Oclgrind => "Oclgrind",
            Driver::Other => "the driver",
        }
    }
}

/// What to do about a platform of this name that has no device, if more is known than to install another.
pub(super) fn cure_for_no_device(platform: &str) -> Option<&'static str> {
    match platform {
        POCL => Some(
            "PoCL has none if it cannot make its cache folder, so set `POCL_CACHE_DIR` to one that you can write to",
        ),
        RUSTICL => Some(
            "Mesa's Rusticl has only those that `RUSTICL_ENABLE` names, such as `radeonsi`, `iris` or `llvmpipe`",
        ),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quirks(platform: &str, device_version: &str, driver_version: &str) -> Quirks {
        Quirks::of(&Names {
            platform,
            device: "a processor",
            device_version,
            driver_version,
            is_cpu: true,
        })
    }

    #[test]
    fn of_one_platform_only_the_remote_device_is_remote() {
        let local = "OpenCL 3.0 PoCL HSTR: cpu-x86_64-conda-linux-gnu-skylake-avx512";
        let remote = format!("{local} HSTR: pocl-remote: cpu-skylake-avx512");
        let pocl = |version| quirks("Portable Computing Language", version, "7.1");
        assert!(!pocl(local).has(Quirk::Remote));
        assert!(pocl(&remote).has(Quirk::Remote));
        assert!(pocl(local).has(Quirk::WaitsUntilIdle));
    }

    #[test]
    fn only_apple_silicon_has_its_times_scaled() {
        let apple = Quirks::of(&Names {
            platform: "Apple",
            device: "Apple M2",
            device_version: "OpenCL 1.2",
            driver_version: "1.2 1.0",
            is_cpu: false,
        });
        assert_eq!(apple.nanoseconds(24_000_000), 1_000_000_000);
        assert_eq!(quirks("Apple", "OpenCL 1.2", "1.1").nanoseconds(24), 24);
    }

    #[test]
    fn a_fault_begins_and_ends_with_its_versions() {
        let rusticl = |version| quirks("rusticl", "OpenCL 3.0", version);
        assert!(rusticl("22.3.6").has(Quirk::NoEventTimes));
        assert!(!rusticl("25.0.7-2").has(Quirk::NoEventTimes));
        assert!(!rusticl("25.0.7-2").has(Quirk::CrashesOnNullPointer));
        assert!(rusticl("26.0.1").has(Quirk::CrashesOnNullPointer));
        assert!(rusticl("25.0.7-2").has(Quirk::ScalesBufferOffsetByPixel));
    }
}
