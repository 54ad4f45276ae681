//! Large transfers, which a GPU stages, and pinned memory.

use ocl_core_ext::{Buffer, Double16, ErrorKind, PinnedVec, Result};

use crate::rig::{assert_fails, queue};

fn pattern(len: usize, seed: u32) -> Vec<u32> {
    (0..len as u32)
        .map(|index| index.wrapping_mul(2_654_435_761) ^ seed)
        .collect()
}

#[test]
fn large_slices_arrive_whole_from_several_threads() {
    std::thread::scope(|scope| {
        // More than there are staging rings, and each long enough to be staged.
        for seed in 0..6 {
            scope.spawn(move || {
                let data = pattern((4 << 20) + 700_001 * seed as usize, seed);
                let mut buffer = Buffer::from_slice(&queue(), &data).unwrap();
                buffer.write(3, &data[5..]).unwrap();
                assert!(
                    buffer.to_vec().unwrap()
                        == [&data[..3], &data[5..], &data[data.len() - 2..]].concat()
                );
            });
        }
    });
}

#[test]
fn pinned_memory_serves_every_transfer() -> Result<()> {
    let (queue, data) = (queue(), pattern(3 << 20, 1));
    let mut buffer = Buffer::<u32>::zeros(&queue, data.len())?;
    let mut pinned = buffer
        .write_async(0, PinnedVec::from_slice(&queue, &data)?)?
        .wait()?;
    pinned.fill(0);
    buffer.read(1, &mut pinned[1..])?;
    assert!(pinned[0] == 0 && pinned[1..] == data[1..]);

    let wide = PinnedVec::<Double16>::zeros(&queue, 2)?;
    assert_eq!(
        (wide.as_ptr().is_aligned(), &*wide),
        (true, &[Double16::default(); 2][..])
    );
    assert!(PinnedVec::<u8>::zeros(&queue, 0)?.is_empty());
    assert_fails(
        PinnedVec::<u32>::zeros(&queue, usize::MAX),
        ErrorKind::OutOfMemory,
        &["elements"],
    );
    Ok(())
}

#[test]
fn fills_reach_their_own_bytes_past_2_and_4_gib() -> ocl_core_ext::Result<()> {
    let (queue, len) = (crate::rig::queue(), (1 << 32) + 4099);
    let device = queue.device().info();
    let has_room =
        device.kind == ocl_core_ext::DeviceKind::Gpu && device.max_allocation >= len as u64;
    if !crate::rig::has(has_room, "a GPU with room for 4 GiB") {
        return Ok(());
    }
    let mut bytes = ocl_core_ext::Buffer::<u8>::zeros(&queue, len)?;
    bytes.fill(1)?;
    for start in [(1 << 31) - 8, (1 << 31) + 64, (1 << 32) + 64, len - 26] {
        bytes.slice_mut(start..start + 25)?.fill(2)?;
        let even = start.next_multiple_of(8);
        bytes
            .slice_mut(even + 8..even + 16)?
            .cast_mut::<u32>()?
            .fill(0x0403_0303)?;
        let (mut found, mut expected) = ([0; 27], [2; 27]);
        (expected[0], expected[26]) = (1, 1);
        expected[even - start + 9..][..8]
            .copy_from_slice(&[0x0403_0303u32.to_ne_bytes(); 2].concat());
        bytes.read(start - 1, &mut found)?;
        assert_eq!(found, expected, "from {start}");
    }
    assert_eq!(bytes.get(64)?, 1);
    Ok(())
}
