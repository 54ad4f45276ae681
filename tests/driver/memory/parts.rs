//! Slices at any element, parts that own their memory, and copies of memory.

use ocl_core_ext::pixel::{R, Rgba};
use ocl_core_ext::{
    Buffer, ErrorKind, Float4, HostAccess, Image1dBuffer, Image2dArray, Matrix, MatrixLayout,
    Pitch, Queue, ReadOnly, Result, kernels,
};

use crate::rig::{assert_fails, assert_invalid, has, queue};

kernels!(mod k, source = "
    //@ global = [len(x)]
    kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }

    //@ static lut
    kernel void look_up(global int *x, global const int *lut) { *x = lut[0]; }

    kernel void first(global int *x, constant int *table) { *x = table[0]; }

    //@ global = [width(line)]
    kernel void read_line(global int *out, read_only image1d_buffer_t line) {
        out[get_global_id(0)] = read_imagei(line, (int)get_global_id(0)).x;
    }

    //@ global = [width(line)]
    kernel void write_line(write_only image1d_buffer_t line, global const int *in) {
        write_imagei(line, (int)get_global_id(0), (int4)(-in[get_global_id(0)]));
    }");

/// The fewest `int`s at which a sub-buffer can start.
fn unit(queue: &Queue) -> usize {
    queue.device().info().base_alignment / 4
}

fn ramp(queue: &Queue, len: usize) -> Result<Buffer<i32>> {
    Buffer::from_slice(queue, &Vec::from_iter(0..len as i32))
}

#[test]
fn a_slice_starts_at_any_element() -> Result<()> {
    let queue = queue();
    let mut basis = ramp(&queue, 111)?;
    let mut expected = Vec::from_iter(0..111);
    assert_eq!(basis.slice(37..74)?.to_vec()?, expected[37..74]);
    assert_eq!(basis.slice(37..)?.slice(2..4)?.to_vec()?, [39, 40]);

    let (mut low, mut high) = basis.split_at_mut(37)?;
    high.write(1, &[-1, -2])?;
    high.fill_at(5, 3, 9)?;
    high.copy_to(&mut low, 0, 34, 3)?;
    expected[38..40].copy_from_slice(&[-1, -2]);
    expected[42..45].fill(9);
    expected[34..37].copy_from_slice(&[37, -1, -2]);
    assert_eq!(basis.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_slice_has_a_handle_only_where_a_sub_buffer_can_start() -> Result<()> {
    let queue = queue();
    let unit = unit(&queue);
    let whole = Buffer::<i32>::builder(&queue)
        .use_host_memory()
        .zeros(3 * unit)?;
    let odd = whole.slice(3..)?;
    assert!(odd.as_ptr().is_null() && odd.slice(..2)?.as_ptr().is_null());
    assert!(whole.sub_buffer(3..)?.as_ptr().is_null() && odd.cast::<u8>()?.as_ptr().is_null());
    let (info, base) = (odd.info()?, whole.info()?.host_address.unwrap());
    assert_eq!(
        (info.offset, info.size, info.has_parent, info.host_address),
        (12, 12 * unit - 12, true, Some(base + 12))
    );

    let aligned = odd.slice(unit - 3..)?;
    assert_eq!(aligned.as_ptr(), whole.slice(unit..)?.as_ptr());
    assert!(!aligned.as_ptr().is_null() && aligned.as_ptr() != whole.as_ptr());
    assert!(!odd.slice(1..1)?.as_ptr().is_null());
    Ok(())
}

#[test]
fn a_static_argument_starts_at_any_element() -> Result<()> {
    let queue = queue();
    let (lut, mut x) = (ramp(&queue, 5)?, ramp(&queue, 1)?);
    let look_up = k::LookUp::new(&queue, &lut.slice(3..)?)?;
    look_up.args(&mut x).run_task(false)?;
    assert_eq!(x.to_vec()?, [3]);
    Ok(())
}

#[test]
fn constant_memory_takes_an_offset_only_if_it_holds_the_whole_allocation() -> Result<()> {
    let queue = queue();
    let limit = queue.device().info().max_constant_buffer as usize;
    if !has(limit <= 64 << 20, "a small `constant` memory") {
        return Ok(());
    }
    let (first, mut x) = (k::First::new(&queue)?, ramp(&queue, 1)?);
    let (unit, all) = (unit(&queue), ramp(&queue, limit / 4 + 1)?);
    first
        .args(&mut x, &all.slice(unit..=unit)?)
        .run_task(false)?;
    let alignment = format!("alignment of {} bytes", 4 * unit);
    assert_invalid(
        first.args(&mut x, &all.slice(1..2)?).run_task(false),
        &["`table` of `first`", &alignment, "`constant` memory"],
    );
    assert_eq!(x.to_vec()?, [unit as i32]);
    Ok(())
}

#[test]
fn a_cast_checks_the_real_alignment() -> Result<()> {
    let queue = queue();
    let mut bytes = Buffer::from_slice(&queue, &Vec::from_iter(0..64u8))?;
    let word = u32::from_ne_bytes([4, 5, 6, 7]);
    assert_eq!(bytes.slice(4..8)?.cast::<u32>()?.to_vec()?, [word]);
    assert_eq!(bytes.slice(1..4)?.cast::<[u8; 3]>()?.get(0)?, [1, 2, 3]);
    assert_eq!(bytes.slice(16..48)?.cast::<Float4>()?.len(), 2);
    assert!(bytes.slice(1..1)?.cast::<Float4>()?.is_empty());

    let words = ["byte 2", "`uint`", "alignment of 4 bytes"];
    assert_invalid(bytes.slice(2..6)?.cast::<u32>(), &words);
    assert_invalid(bytes.slice(1..)?.slice(1..5)?.cast::<u32>(), &words);
    assert_invalid(
        bytes.slice_mut(4..20)?.cast_mut::<Float4>(),
        &["byte 4", "`float4`", "alignment of 16 bytes"],
    );
    let matrix = Matrix::from_buffer(bytes.slice(2..)?, MatrixLayout::new(2, 1).channels(4))?;
    assert_invalid(matrix.cast::<u32>(), &words);
    assert_eq!(matrix.cast::<u16>()?.to_vec()?.len(), 4);
    Ok(())
}

#[test]
fn a_refused_cast_gives_its_buffer_back() -> Result<()> {
    let arena = Buffer::from_slice(&queue(), &Vec::from_iter(0..8u8))?;
    for (range, cause) in [(2..6, "alignment of 4 bytes"), (0..6, "no multiple")] {
        let refused = arena.sub_buffer(range.clone())?.into_cast::<f32>();
        let refused = refused.unwrap_err();
        assert_invalid(Err::<(), _>(refused.error), &[cause]);
        assert_eq!(refused.data.to_vec()?, arena.to_vec()?[range]);
    }
    assert_invalid(arena.sub_buffer(4..9), &["4..9", "8 elements"]);
    Ok(())
}

#[test]
fn parts_outlive_their_arena_and_see_each_other() -> Result<()> {
    fn parts(queue: &Queue, bytes: usize) -> Result<[Buffer<i32>; 2]> {
        let arena = Buffer::<u8>::zeros(queue, 3 * bytes)?;
        Ok([
            arena.sub_buffer(..2 * bytes)?.into_cast()?,
            arena.sub_buffer(bytes..)?.into_cast()?,
        ])
    }
    let (queue, other) = (queue(), queue());
    let unit = unit(&queue);
    let [mut low, mut high] = parts(&queue, 4 * unit)?;
    let add = k::Add::new(&queue)?;
    add.args(&mut low, 1).launch()?;
    add.args(&mut high, 10).on(&other).launch()?;
    assert_eq!(low.to_vec()?, [vec![1; unit], vec![11; unit]].concat());
    assert_invalid(low.copy_to(&mut high, unit, 1, 2), &["overlap"]);
    drop(low);
    assert_eq!(high.to_vec()?, [vec![11; unit], vec![10; unit]].concat());
    Ok(())
}

#[test]
fn threads_work_on_their_own_parts_of_one_arena() -> Result<()> {
    let main = queue();
    let (arena, unit) = (Buffer::<i32>::zeros(&main, 4 * unit(&main))?, unit(&main));
    let mut workers = Vec::new();
    for index in 0..4 {
        let own = queue();
        let mut part = arena
            .on(&own)?
            .sub_buffer(index * unit..(index + 1) * unit)?;
        workers.push(std::thread::spawn(move || {
            let add = k::Add::new(&own)?;
            (0..20).try_for_each(|_| add.args(&mut part, index as i32).launch())
        }));
    }
    for worker in workers {
        worker.join().unwrap()?;
    }
    let expected = (0..4 * unit).map(|at| 20 * (at / unit) as i32);
    assert_eq!(arena.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn only_the_last_owner_is_mapped() -> Result<()> {
    let queue = queue();
    let mut arena = ramp(&queue, 9)?;
    let (mut odd, first) = (arena.sub_buffer(3..6)?, arena.slice(..2)?.sub_buffer(..)?);
    assert_invalid(arena.map(..), &["another owner", "2 more"]);
    assert_invalid(odd.map_mut(..), &["another owner"]);
    let look_up = k::LookUp::new(&queue, &first)?;
    let matrix = Matrix::from_buffer(first.into_cast::<u32>()?, [1, 2])?;
    drop(arena);
    assert_invalid(odd.map(..), &["another owner", "1 more"]);
    drop(matrix);
    assert_invalid(odd.map(..), &["static argument"]);
    drop(look_up);

    odd.map_mut(1..)?.reverse();
    assert_eq!(*odd.map(..)?, [3, 5, 4]);
    assert_eq!(odd.to_vec()?, [3, 5, 4]);
    drop(odd.sub_buffer(..0)?);
    assert_eq!(*odd.into_cast::<u32>()?.map(2..)?, [4]);
    Ok(())
}

#[test]
fn an_image_lies_over_a_slice_where_the_driver_allows_it() -> Result<()> {
    let queue = queue();
    let unit = unit(&queue);
    let (read, write) = (k::ReadLine::new(&queue)?, k::WriteLine::new(&queue)?);
    for start in [0, unit] {
        let mut whole = ramp(&queue, 2 * unit)?;
        let mut expected = whole.to_vec()?;
        let line = Image1dBuffer::<R<i32>>::from_buffer(&mut whole.slice_mut(start..start + 3)?);
        let refuser = match &*queue.device().info().platform {
            "Portable Computing Language" => Some("PoCL"),
            "rusticl" => Some("Rusticl"),
            _ => None,
        };
        if let Some(driver) = refuser.filter(|_| start > 0) {
            let words = [driver, &format!("byte {}", 4 * unit)];
            assert_fails(line, ErrorKind::Unsupported, &words);
            continue;
        }
        let (mut line, mut out) = (line?, Buffer::<i32>::zeros(&queue, 3)?);
        // The buffer forgets the sub-buffer that the image lies over.
        (0..70).try_for_each(|len| whole.cast::<u8>()?.slice(..len).map(drop))?;
        read.args(&mut out, &line).launch()?;
        assert_eq!(out.to_vec()?, expected[start..start + 3]);

        write.args(&mut line, &out).launch()?;
        line.write([0], [1], &[77])?;
        expected[start..start + 3].copy_from_slice(&[77, -1 - start as i32, -2 - start as i32]);
        assert_eq!(line.to_vec()?, expected[start..start + 3]);
        assert_eq!(whole.to_vec()?, expected);
        assert_invalid(
            line.copy_to_buffer(&mut whole, None, start + 2, None),
            &["overlap"],
        );
        assert_invalid(whole.map(..), &["an image lies over"]);
    }
    assert_invalid(
        Image1dBuffer::<R<i32>>::from_buffer(&mut ramp(&queue, 9)?.slice_mut(1..)?),
        &["element 1", &format!("alignment of {} bytes", 4 * unit)],
    );
    Ok(())
}

#[test]
fn a_clone_has_its_own_memory_and_the_same_flags() -> Result<()> {
    let queue = queue();
    let mut table = Buffer::builder(&queue)
        .access::<ReadOnly>()
        .host_access(HostAccess::ReadOnly)
        .use_host_memory()
        .from_slice(&[1, 2, 3, 4])?;
    let mut clone: Buffer<i32, ReadOnly> = table.slice(1..)?.try_clone()?;
    table.fill(0)?;
    assert_eq!(clone.flags(), table.flags());
    assert_eq!(*clone.map(..)?, [2, 3, 4]);
    assert!(table.slice(2..2)?.try_clone()?.is_empty());

    let layout = MatrixLayout::new(2, 2).slices(2).channels(2);
    let data = Vec::from_iter(0..16u8);
    let mut matrix = Matrix::from_slice(&queue, layout.pitch(Pitch::new(5, 15)), &data)?;
    let clone = matrix.roi(.., 1..)?.try_clone()?;
    matrix.fill(0)?;
    assert_eq!((clone.slices(), clone.channels(), clone.step()), (2, 2, 2));
    assert_eq!(clone.buffer().to_vec()?, [2, 3, 6, 7, 10, 11, 14, 15]);
    assert!(matrix.roi(..0, ..0)?.try_clone()?.to_vec()?.is_empty());

    let pixels = [[1; 4], [2; 4], [3; 4], [4; 4]];
    let mut planes = Image2dArray::<Rgba<u8>>::from_slice(&queue, [2, 1, 2], &pixels)?;
    let mut line = Image1dBuffer::<Rgba<u8>>::from_slice(&queue, [4], &pixels)?;
    let clones = (planes.try_clone()?, line.try_clone()?);
    planes.fill(None, None, [0; 4])?;
    line.fill(None, None, [0; 4])?;
    assert_eq!([clones.0.to_vec()?, clones.1.to_vec()?], [pixels; 2]);
    Ok(())
}

#[test]
fn one_element_is_read_after_earlier_commands() -> Result<()> {
    let queue = queue();
    let mut x = ramp(&queue, 3)?;
    k::Add::new(&queue)?.args(&mut x, 10).launch()?;
    assert_eq!((x.get(0)?, x.slice(1..)?.get(1)?), (10, 12));
    assert_invalid(x.get(3), &["element 3", "buffer of 3"]);
    assert_invalid(x.get(usize::MAX), &[&usize::MAX.to_string()]);
    Ok(())
}
