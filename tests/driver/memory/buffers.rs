//! Buffers: flags, views, mappings, optional pointers, and bad input.

use ocl_core_ext::ocl::flags::MemFlags;
use ocl_core_ext::{
    Buffer, Element, ErrorKind, Float4, HostAccess, Pitch, Program, Queue, ReadOnly, Result, args,
    kernels,
};

use crate::rig::{self, assert_fails, assert_invalid, foreign_queue, queue};

kernels!(unsafe mod k, source = "
    //@ global = [len(to)]
    //@ requires len(from) == len(to)
    kernel void twice(global int *to, global const int *from) { to[get_global_id(0)] = 2 * from[get_global_id(0)]; }

    //@ optional mask, count
    //@ n = len(mask)
    //@ requires len(out) >= 2
    kernel void probe(global int *out, global const int *mask, global int *count, int n) {
        out[0] = n;
        out[1] = mask ? mask[0] : -1;
        if (count) *count += 1;
    }

    //@ static lut
    //@ optional lut
    kernel void look_up(global int *x, global const int *lut) { if (lut) *x = lut[*x]; }");

#[test]
fn a_buffer_reports_its_sizes_and_flags() -> Result<()> {
    let queue = queue();
    let buffer = Buffer::<Float4>::builder(&queue)
        .access::<ReadOnly>()
        .use_host_memory()
        .zeros(100)?;
    let flags = MemFlags::READ_ONLY | MemFlags::USE_HOST_PTR;
    assert_eq!(
        (
            buffer.len(),
            buffer.element_size(),
            buffer.size_in_bytes(),
            buffer.flags()
        ),
        (100, 16, 1600, flags)
    );
    let info = buffer.info()?;
    assert_eq!(
        (info.size, info.flags, info.map_count, info.has_parent),
        (1600, flags, 0, false)
    );
    assert_eq!(info.host_address.map(|address| address % 4096), Some(0));

    let alignment = queue.device().info().base_alignment;
    let info = buffer.slice(alignment / 16..)?.info()?;
    assert_eq!(
        (info.size, info.offset, info.has_parent),
        (1600 - alignment, alignment, true)
    );
    assert_eq!(
        Buffer::<u8, _>::write_only(&queue, 3)?.flags(),
        MemFlags::WRITE_ONLY
    );
    Ok(())
}

#[test]
fn fill_takes_an_element_of_any_size() -> Result<()> {
    #[derive(Debug, PartialEq, Element)]
    #[repr(C)]
    struct NotCopy(u16, u16, u16);

    fn check<T: Element + PartialEq>(len: usize, value: impl Fn() -> T, zero: T) -> Result<()> {
        let mut buffer = Buffer::<T>::zeros(&queue(), len + 2)?;
        buffer.fill_at(1, len, value())?;
        let all = buffer.to_vec()?;
        assert!(
            all[0] == zero
                && all[len + 1] == zero
                && all[1..=len].iter().all(|item| *item == value()),
            "{buffer:?}"
        );
        Ok(())
    }
    check(70_001, || [1u8, 2, 3], [0; 3])?;
    check(9, || [7u8; 3], [0; 3])?;
    check(9, || [[1u8, 2]; 3], [[0; 2]; 3])?;
    check(5, || NotCopy(1, 2, 3), NotCopy(0, 0, 0))?;
    check(
        3,
        || std::array::from_fn::<_, 32, _>(|index| index as u32),
        [0; 32],
    )?;
    check(
        3,
        || std::array::from_fn::<_, 64, _>(|index| index as u32),
        [0; 64],
    )
}

#[test]
fn slices_casts_and_shared_views_are_arguments() -> Result<()> {
    let queue = queue();
    let (twice, half) = (
        k::Twice::new(&queue)?,
        queue.device().info().base_alignment / 4,
    );
    let mut numbers = Buffer::from_slice(&queue, &Vec::from_iter(0..2 * half as i32))?;
    let (mut low, high) = numbers.split_at_mut(half)?;
    twice.args(&mut low, &high).launch()?;
    twice
        .with(k::TwiceArgs {
            to: &mut numbers.shared(),
            from: &numbers,
        })
        .launch()?;
    let high = || half as i32..2 * half as i32;
    assert_eq!(
        numbers.to_vec()?,
        Vec::from_iter(high().map(|x| 4 * x).chain(high().map(|x| 2 * x)))
    );

    let mut bytes = Buffer::from_slice(&queue, &[1u8; 4])?;
    twice
        .args(
            &mut bytes.cast_mut::<i32>()?,
            &Buffer::from_slice(&queue, &[[3u8; 4]])?.cast::<i32>()?,
        )
        .launch()?;
    assert_eq!(bytes.to_vec()?, [6; 4]);
    assert_invalid(bytes.cast::<f64>(), &["4 bytes", "8 bytes of `double`"]);
    assert_invalid(
        twice
            .args(&mut numbers.shared(), &numbers.slice(..3)?)
            .launch(),
        &["len(from) = 3"],
    );
    Ok(())
}

#[test]
fn an_optional_pointer_takes_none_which_has_length_0() -> Result<()> {
    let queue = queue();
    let probe = k::Probe::new(&queue)?;
    let (mut out, mut count) = (
        Buffer::<i32>::zeros(&queue, 2)?,
        Buffer::<i32>::zeros(&queue, 1)?,
    );
    let mask = Buffer::read_only(&queue, &[7, 8, 9])?;
    let outcome = probe.args(&mut out, Some(&mask), None).run_task(false);
    let info = queue.device().info();
    let crashes = info.platform == "rusticl" && *info.driver_version >= *"26";
    if !rig::has(!crashes, "a null pointer as an argument") {
        let words = ["Rusticl", "`global int *count` as `None`"];
        assert_fails(outcome, ErrorKind::Unsupported, &words);
        return Ok(());
    }
    outcome?;
    assert_eq!(out.to_vec()?, [3, 7]);
    probe
        .with(k::ProbeArgs {
            out: &mut out,
            mask: None,
            count: Some(&mut count),
        })
        .run_task(false)?;
    assert_eq!((out.to_vec()?, count.to_vec()?), (vec![0, -1], vec![1]));

    // SAFETY: the annotations keep `probe` in bounds, and `count` has an element.
    let found =
        unsafe { Program::build(&queue, &k::Probe::bound_source(), "") }?.kernel("probe")?;
    args!(found, &mut out, Some(&mask), None).run_task(false)?;
    assert_eq!(out.to_vec()?, [3, 7]);
    args!(found, &mut out, None, &mut count).run_task(false)?;
    assert_eq!((out.to_vec()?, count.to_vec()?), (vec![0, -1], vec![2]));
    assert_invalid(
        found.call().set("out", None),
        &["`global int *out`", "`//@ optional`"],
    );
    Ok(())
}

#[test]
fn a_mapping_is_refused_while_a_kernel_keeps_the_buffer() -> Result<()> {
    let queue = queue();
    let (mut lut, mut x) = (
        Buffer::from_slice(&queue, &[1, 5, 0])?,
        Buffer::<i32>::zeros(&queue, 1)?,
    );
    let look_up = k::LookUp::new(&queue, Some(&lut.slice(..2)?))?;
    look_up.args(&mut x).run_task(false)?;
    assert_invalid(lut.map(..), &["static argument"]);
    assert_invalid(lut.map_mut(..), &["static argument"]);

    look_up.set_lut(None)?;
    look_up.args(&mut x).run_task(false)?;
    // A view that is past its last use is no obstacle.
    let view = lut.shared();
    assert_eq!(view.len(), 3);
    let mut mapping = lut.map_mut(1..)?;
    mapping[1] = 9;
    mapping.unmap()?;
    assert_eq!((lut.to_vec()?, x.to_vec()?), (vec![1, 5, 9], vec![1]));
    Ok(())
}

#[test]
fn the_host_is_held_to_its_access() -> Result<()> {
    let queue = queue();
    let build = |access| {
        Buffer::<[u8; 3]>::builder(&queue)
            .host_access(access)
            .zeros(2)
    };
    let (mut hidden, mut readable, mut writable) = (
        build(HostAccess::None)?,
        build(HostAccess::ReadOnly)?,
        build(HostAccess::WriteOnly)?,
    );
    assert_invalid(hidden.to_vec(), &["cannot read", "HostAccess::None"]);
    assert_invalid(
        readable.write(0, &[[1; 3]]),
        &["cannot write", "HostAccess::ReadOnly"],
    );
    assert_invalid(readable.map_mut(..), &["cannot write"]);
    assert_invalid(
        writable.read_async(0, vec![[0; 3]]).map_err(Into::into),
        &["cannot read"],
    );

    hidden.fill([1, 2, 3])?;
    writable.map_mut(..1)?[0] = [4, 5, 6];
    hidden.copy_to(&mut readable, 1, 0, 1)?;
    writable.copy_to(&mut readable, 0, 1, 1)?;
    assert_eq!(*readable.map(..)?, [[1, 2, 3], [4, 5, 6]]);
    Ok(())
}

#[test]
fn empty_buffers_work() -> Result<()> {
    let queue = queue();
    let (mut empty, full) = (
        Buffer::<i32>::from_slice(&queue, &[])?,
        Buffer::from_slice(&queue, &[1, 2])?,
    );
    empty.fill(1)?;
    empty.write(0, &[])?;
    empty.write_rect([0, 0], [0, 5], Pitch::TIGHT, &[], Pitch::TIGHT)?;
    full.copy_to(&mut empty, 2, 0, 0)?;
    k::Twice::new(&queue)?
        .args(&mut empty, &full.slice(1..1)?)
        .launch()?;
    assert!(empty.map_mut(..)?.is_empty() && empty.cast::<f64>()?.is_empty());
    assert_eq!(
        (empty.to_vec()?, empty.read_async(0, Vec::new())?.wait()?),
        (vec![], vec![])
    );
    Ok(())
}

#[test]
fn bad_input_is_an_error_with_the_numbers_and_changes_nothing() -> Result<()> {
    let (queue, before) = (queue(), Vec::from_iter(0..12));
    let mut buffer = Buffer::from_slice(&queue, &before)?;
    let (max, rows) = (usize::MAX, Pitch::rows(4));
    assert_invalid(
        buffer.write(11, &[0; 2]),
        &["2 elements", "offset 11", "of 12"],
    );
    assert_invalid(buffer.read(max, &mut [0; 2]), &[&max.to_string()]);
    assert_invalid(buffer.fill_at(2, max, 0), &["offset 2"]);
    assert_invalid(buffer.slice(..=max), &["12 elements"]);
    assert_invalid(buffer.map(5..13), &["5..13", "12 elements"]);
    assert_invalid(
        buffer.copy_to(&mut buffer.shared(), 0, 10, 3),
        &["offset 10", "of 12"],
    );
    assert_invalid(
        buffer.copy_to(&mut buffer.shared(), 0, 2, 3),
        &["3 elements", "offset 2", "overlap"],
    );
    assert_invalid(
        buffer.write_rect([1, 2], [2, 2], rows, &[0; 4], Pitch::TIGHT),
        &["[2, 2] at [1, 2]", "15", "has 12"],
    );
    assert_invalid(
        buffer.write_rect([3, 0], [2, 2], rows, &[0; 4], Pitch::TIGHT),
        &["row pitch of the buffer is 4", "5"],
    );
    assert_invalid(
        buffer.write_rect([0, 0], [2, 2], rows, &[0; 3], Pitch::TIGHT),
        &["the host's slice has 3"],
    );
    assert_invalid(
        buffer.write_rect([0, 0], [2, 2], rows, &[0; 4], Pitch::rows(max)),
        &["the host's slice has 4"],
    );
    assert_invalid(
        buffer.write_rect([0; 3], [1, 2, 2], Pitch::new(2, 2), &[0; 4], Pitch::TIGHT),
        &["slice pitch", "is 2"],
    );
    assert_invalid(
        buffer.write_rect([max; 3], [max; 3], Pitch::TIGHT, &[0; 4], Pitch::TIGHT),
        &["has 12"],
    );
    let refused = buffer.write_async(12, vec![5]).unwrap_err();
    assert_eq!(
        (refused.error.kind(), refused.data),
        (ErrorKind::InvalidArgument, vec![5])
    );
    assert_eq!(buffer.to_vec()?, before);

    let limit = queue.device().info().max_allocation;
    assert_fails(
        Buffer::<u8>::zeros(&queue, limit as usize + 1),
        ErrorKind::OutOfMemory,
        &[&limit.to_string()],
    );
    assert_fails(
        Buffer::<f32>::zeros(&queue, (1 << 62) + 4),
        ErrorKind::OutOfMemory,
        &["4611686018427387908"],
    );
    Ok(())
}

#[test]
fn another_context_is_refused() -> Result<()> {
    let (queue, other) = (queue(), Queue::try_from(foreign_queue())?);
    let (ours, mut theirs) = (
        Buffer::from_slice(&queue, &[1])?,
        Buffer::from_slice(&other, &[2])?,
    );
    assert_invalid(
        ours.copy_to(&mut theirs, 0, 0, 1),
        &["destination", "another context"],
    );
    assert_invalid(ours.on(&other), &["another context"]);
    assert_invalid(
        k::Twice::new(&queue)?.args(&mut theirs, &ours).launch(),
        &["`to`", "another context"],
    );
    assert_eq!(theirs.to_vec()?, [2]);
    Ok(())
}
