//! Ids that are narrowed or far from zero, which drivers get wrong when C calls the kernel.

use ocl_core_ext::{Buffer, DeviceKind, Program, Result, Source, Tuned, args};

use crate::rig::queue;

#[test]
fn an_id_that_is_shifted_and_narrowed_keeps_its_value() -> Result<()> {
    let queue = queue();
    type Case = (&'static str, fn(i64) -> i64);
    let cases: [Case; 7] = [
        ("int v = ID / 32;", |id| id / 32),
        ("int v = ID >> 1;", |id| id >> 1),
        ("short x = ID; long v = (long)x << 16;", |id| id << 16),
        ("uint x = ID; long v = (short)(x << 11);", |id| {
            ((id << 11) as i16).into()
        }),
        ("uint x = ID; long v = (int)(x << 27);", |id| {
            ((id << 27) as i32).into()
        }),
        ("int x = ID; short v = x * 2048;", |id| {
            ((id << 11) as i16).into()
        }),
        ("int v = ID * 0x8000000;", |id| ((id << 27) as i32).into()),
    ];
    for (text, expected) in cases {
        for id in ["get_local_id(0)", "get_global_id(0)"] {
            let text = text.replace("ID", id);
            let source =
                format!("kernel void k(global long *a) {{ {text} a[get_global_id(0)] = v; }}");
            let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
            let mut a = Buffer::<i64>::zeros(&queue, 64)?;
            args!(k, &mut a).run(1, [64], Some([64]), true)?;
            assert_eq!(a.to_vec()?, Vec::from_iter((0..64).map(expected)), "{text}");
        }
    }
    Ok(())
}

#[test]
fn a_global_id_wraps_round_in_a_short() -> Result<()> {
    let queue = queue();
    let expected = Vec::from_iter((32760..32824).map(|id| i64::from(id as i16)));
    for value in [
        "(short)id",
        "convert_short(id)",
        "(short)(ushort)id",
        "as_short2((int)id).x",
    ] {
        let source = format!(
            "kernel void k(global long *a) {{ ulong id = get_global_id(0); if (id >= 32760) a[id - 32760] = {value}; }}"
        );
        let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
        let mut a = Buffer::<i64>::zeros(&queue, 64)?;
        args!(k, &mut a).run(1, [32824], Some([8]), true)?;
        assert_eq!(a.to_vec()?, expected, "{value}");
    }
    Ok(())
}

#[test]
fn a_quotient_of_a_global_id_is_compared_as_it_is() -> Result<()> {
    let queue = queue();
    for quotient in ["G / 32", "G >> 5", "(G == n ? 0 : G) / 32"] {
        let source = format!(
            "kernel void k(global int *a, long n) {{ int w = {quotient}; if (w > n) a[G] = 7; }}"
        );
        let source = Source::new(source.replace('G', "get_global_id(0)"));
        let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
        let mut a = Buffer::<i32>::zeros(&queue, 64)?;
        args!(k, &mut a, 2i64).run(1, [64], Some([32]), true)?;
        assert_eq!(a.to_vec()?, [0; 64], "{quotient}");
    }
    Ok(())
}

#[test]
fn a_sum_with_an_id_wraps_round_in_an_int() -> Result<()> {
    let queue = queue();
    let expected = Vec::from_iter((0..64).map(|id| i64::from(0x7fff_fff0i32.wrapping_add(id))));
    for value in [
        "(int)(ID(0) + 0x7ffffff0)",
        "(int)ID(0) + 0x7ffffff0",
        "(int)(ID(0) - 0x80000010)",
        "as_int2(ID(0) + 0x7ffffff0).x",
        "(int)(ID(0) - ID(3) + 0x7ffffff0)",
        "get_global_offset(2) ? 0 : (int)(ID(0) + 0x7ffffff0)",
    ] {
        for id in ["get_local_id", "get_global_id"] {
            let value = value.replace("ID", id);
            let source = format!("kernel void k(global long *a) {{ a[(int){id}(0)] = {value}; }}");
            let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
            let mut a = Buffer::<i64>::zeros(&queue, 64)?;
            args!(k, &mut a).run(1, [64], Some([64]), true)?;
            assert_eq!(a.to_vec()?, expected, "{value}");
        }
    }
    Ok(())
}

/// Offsets from which 64 items stay below 2³¹, cross it, and pass 2³², as far as the device takes them.
fn offsets() -> impl Iterator<Item = usize> {
    let most = queue().device().info().max_offset;
    let all = [
        5,
        (1 << 16) + 3,
        (1 << 31) - 64,
        (1 << 31) - 21,
        (1 << 32) - 32,
        1 << 40,
        9,
    ];
    all.into_iter().filter(move |&offset| offset <= most)
}

#[test]
fn a_global_id_that_no_int_holds_is_compared_as_it_is() -> Result<()> {
    let queue = queue();
    for test in ["G < 4", "G < n", "G > 1L << 41", "(G == 3 ? 5 : G) < n"] {
        let source =
            format!("kernel void k(global int *a, ulong n) {{ if ({test}) a[G & 63] = 7; }}");
        let source = Source::new(source.replace('G', "get_global_id(0)"));
        let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
        let mut a = Buffer::<i32>::zeros(&queue, 64)?;
        for offset in offsets() {
            (args!(k, &mut a, 4u64).offset([offset])).run(1, [64], Some([32]), true)?;
            assert_eq!(a.to_vec()?, [0; 64], "{test} from {offset}");
        }
    }
    Ok(())
}

#[test]
fn every_entry_of_a_kernel_has_ids_of_64_bits() -> Result<()> {
    let queue = queue();
    let lasting = "#ifdef __opencl_c_program_scope_global_variables
        global int count;\n#else\n#define count a[0]\n#endif\n";
    let kernels = [
        ("", "", "place"),
        ("", "barrier(CLK_LOCAL_MEM_FENCE);", "place"),
        ("", "", "place + a[place]"),
        ("", "", "get_global_linear_id()"),
        (lasting, "if (id == 3) count = 1;", "place"),
    ];
    for (before, first, index) in kernels {
        let source = Source::new(format!(
            "{before} kernel void k(global ulong *a) {{
                size_t id = get_global_id(0), place = id - get_global_offset(0);
                {first} a[{index}] = id == 3 ? 5 : id << 8;
            }}"
        ));
        let k = Program::build_checked(&queue, &source, "-cl-std=CL3.0")?.kernel("k")?;
        let sizes = if first.contains("barrier") {
            &[64][..]
        } else {
            &[64, 57]
        };
        for (offset, &items, start) in offsets().flat_map(|offset| {
            (sizes.iter()).flat_map(move |items| [0, 1].map(|start| (offset, items, start)))
        }) {
            // A program that is built only once cannot be given an offset.
            let start = if before == lasting { 0 } else { start };
            let mut a = Buffer::<u64>::zeros(&queue, start + 64)?;
            let mut part = a.slice_mut(start..)?;
            (args!(k, &mut part).offset([offset])).run(1, [items], Some([32]), true)?;
            let value = |place| {
                if place < items {
                    (offset + place) as u64 * 256
                } else {
                    0
                }
            };
            let expected = Vec::from_iter((0..64).map(value));
            assert_eq!(
                a.to_vec()?[start..],
                expected,
                "{before} {first} {index} from {offset}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_launch_that_grows_past_an_int_is_planned_again() -> Result<()> {
    let queue = queue();
    let source = Source::new(
        "kernel void k(global ulong *a) {
            size_t id = get_global_id(0);
            a[id - get_global_offset(0)] = id == 3 ? 5 : id;
        }",
    );
    let offset = (1 << 31) - 160;
    let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
    let mut a = Buffer::<u64>::zeros(&queue, 256)?;
    for items in [64, 96, 256, 250] {
        let expected = Vec::from_iter((offset..offset + items).map(|id| id as u64));
        (args!(k, &mut a).offset([offset])).run(1, [items], Some([32]), true)?;
        assert_eq!(a.to_vec()?[..items], expected);
    }
    let variant = Tuned::__forced([32], "items=4").unwrap();
    let mut a = Buffer::<u64>::zeros(&queue, 256)?;
    (args!(k, &mut a).offset([offset])).__variant([256], variant)?;
    assert_eq!(a.to_vec()?[255], offset as u64 + 255);
    Ok(())
}

#[test]
fn offsets_and_a_third_size_are_not_taken_to_be_small() -> Result<()> {
    let queue = queue();
    let far = 1 << 20;
    let cases = [
        ("get_global_offset(0)", [far, 0, 0], [64, 1, 1]),
        ("get_global_offset(0)", [far, 0, 0], [65534, 1, 1]),
        ("get_global_offset(0)", [far, 0, 0], [65535, 1, 1]),
        ("get_global_offset(1)", [0, far, 0], [4, 4, 4]),
        (
            "get_global_offset(2) + get_local_id(2)",
            [0, 0, far],
            [4, 4, 4],
        ),
        ("get_num_groups(2)", [0; 3], [1, 1, far]),
        ("get_global_size(2) + get_local_id(0)", [0; 3], [1, 1, far]),
    ];
    for (value, offset, global) in cases {
        let source = format!(
            "kernel void k(global int *a) {{ size_t v = {value}; if (v < 100000) a[v >> 16] = 7; }}"
        );
        let k = Program::build_checked(&queue, &Source::new(source), "")?.kernel("k")?;
        let mut a = Buffer::<i32>::zeros(&queue, 64)?;
        (args!(k, &mut a).offset(offset)).run(3, global, Some([1; 3]), true)?;
        assert_eq!(a.to_vec()?, [0; 64], "{value} of {global:?}");
    }
    Ok(())
}

/// A CPU would take minutes for so many items, so it gets the last of them.
#[test]
fn a_range_past_32_bits_has_its_ids_and_sizes() -> Result<()> {
    let queue = queue();
    let is_gpu = queue.device().info().kind == DeviceKind::Gpu;
    for axis in 0..3 {
        let source = Source::new(format!(
            "kernel void k(global ulong *a, ulong end) {{
                size_t id = get_global_id({axis});
                if (id >= end) a[4] = id;
                if (id != end - 1) return;
                a[0] = get_global_offset({axis}); a[1] = get_global_size({axis});
                a[2] = get_group_id({axis}); a[3] = get_num_groups({axis});
            }}"
        ));
        let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
        for (first, end, width) in [
            (0, (1 << 32) + 1024, 64),
            (0, (1 << 31) + 1024, 1),
            ((1 << 31) - 5, (1 << 31) + (1 << 20), 1),
        ] {
            let (mut offset, mut global, mut local) = ([0; 3], [1; 3], [1; 3]);
            offset[axis] = if is_gpu { first } else { end - (1 << 17) };
            (global[axis], local[axis]) = (end - offset[axis], width);
            let mut a = Buffer::<u64>::zeros(&queue, 5)?;
            (args!(k, &mut a, end as u64).offset(offset)).run(3, global, Some(local), true)?;
            let groups = global[axis] / width;
            let expected = [offset[axis], global[axis], groups - 1, groups, 0];
            assert_eq!(a.to_vec()?, expected.map(|each| each as u64), "{global:?}");
        }
    }
    Ok(())
}

#[test]
fn an_id_may_be_cut_to_32_bits() -> Result<()> {
    let queue = queue();
    let source = Source::new(
        "kernel void k(global int *a, int first) { int id = get_global_id(0); a[(uint)id - first] = 1; }",
    );
    let k = Program::build_checked(&queue, &source, "")?.kernel("k")?;
    for offset in offsets() {
        let mut a = Buffer::<i32>::zeros(&queue, 64)?;
        (args!(k, &mut a, offset as i32).offset([offset])).run(1, [64], Some([32]), true)?;
        assert_eq!(a.to_vec()?, [1; 64], "from {offset}");
        let outcome =
            (args!(k, &mut a, offset as i32).offset([offset])).run(1, [96], Some([32]), true);
        assert!(outcome.unwrap_err().fault().is_some(), "from {offset}");
    }
    Ok(())
}
