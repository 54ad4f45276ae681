//! The variants of checked kernels: which one a launch takes, and that each gives the general entry's results.

use std::time::{Duration, Instant};

use ocl_core_ext::pixel::R;
use ocl_core_ext::{Buffer, DeviceKind, Image1dBuffer, Profile, Tuned, Uint4, kernels, ocl};

use crate::rig::{self, queue};

kernels!(mod k, source = r#"
    typedef global const int *numbers;

    //@ global = [len(y)]
    kernel void add_all(global int y[], numbers x, int n) {
        for (int k = 0; k < n; k++) y[get_global_id(0)] += x[k];
    }

    kernel void relay(global int *y, global int *out, global int *add) {
        int i = get_global_id(0);
        if (i == 0) y[0] = add[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        int seen = y[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (i == 63) y[0] = seen + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = y[0];
    }

    kernel void from_image(global int *y, read_only image1d_buffer_t x) { y[0] = read_imagei(x, 0).x; }

    size_t id(uint axis) { return get_global_id(axis); }

    kernel void report(global uint4 *seen, int skipped) {
        constant uint MARK = 7;
        size_t at = 0;
        for (int axis = 2; axis >= 0; axis--) at = at * get_global_size(axis) + id(axis) - get_global_offset(axis);
        if (id(0) == skipped || at >= 20000) return;
        seen[at] += (uint4)(id(0), id(1), id(2), MARK * get_global_size(1) + get_work_dim());
    }

    kernel void box_sum(global int *out, global const uchar *in, int width, int height, int radius, int step) {
        int x = get_global_id(0), y = get_global_id(1), sum = step;
        for (int dy = -radius; dy <= radius; dy++)
            for (int dx = -radius; dx <= radius; dx++)
                sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
        out[y * width + x] = sum;
    }

    //@ global = [len(y)]
    kernel void gather(global int *y, global const int *x, global const int *at, int by) {
        y[get_global_id(0)] = x[at[get_global_id(0)]] * by;
    }

    //@ global = [len(y)]
    kernel void fused(global float *y, global const float *x, int n) {
        size_t i = get_global_id(0);
        y[i] = (float)n * 0.3f + x[i % n] * x[i];
    }
"#);

/// The variant for buffers that lie apart. Intel's runtime for the CPU is faster without one.
fn apart() -> &'static str {
    let info = queue().device().info().clone();
    match info.platform.starts_with("Intel") && info.kind == DeviceKind::Cpu {
        true => "",
        false => "restrict",
    }
}

fn words(profile: Profile) -> Vec<String> {
    profile
        .variant()
        .split_whitespace()
        .map(String::from)
        .collect()
}

/// Adds five elements of a buffer of ones into its first, through two parts that overlap.
fn assert_sum_reads_its_own_writes(add_all: &k::AddAll, whole: &Buffer<i32>) {
    let (mut low, wide) = (
        whole.sub_buffer(..1024).unwrap(),
        whole.sub_buffer(..1025).unwrap(),
    );
    add_all
        .args(&mut low, &wide, 5)
        .global([1])
        .launch()
        .unwrap();
    assert_eq!(whole.get(0).unwrap(), 6);
}

#[test]
fn restrict_is_for_written_buffers_that_overlap_no_other_argument() {
    let queue = queue();
    let add_all = k::AddAll::new(&queue).unwrap();
    let mut whole = Buffer::from_slice(&queue, &[1; 2048]).unwrap();
    let (mut low, high) = (
        whole.sub_buffer(..1024).unwrap(),
        whole.sub_buffer(1024..).unwrap(),
    );
    let wide = whole.sub_buffer(..1025).unwrap();
    let theirs = ocl::Buffer::<i32>::builder()
        .queue((&queue).into())
        .len(8)
        .fill_val(1)
        .build()
        .unwrap();
    for _ in 0..2 {
        assert_eq!(
            add_all
                .args(&mut low, &high, 0)
                .launch_profile()
                .unwrap()
                .variant(),
            apart()
        );
        assert_eq!(
            add_all
                .args(&mut low, &wide, 0)
                .launch_profile()
                .unwrap()
                .variant(),
            ""
        );
        assert_eq!(
            add_all
                .args(&mut low, &theirs, 0)
                .launch_profile()
                .unwrap()
                .variant(),
            ""
        );
    }
    assert_sum_reads_its_own_writes(&add_all, &whole);
    whole.fill(1).unwrap();
    let mut second = whole.sub_buffer(1..2).unwrap();
    add_all.args(&mut second, &wide, 3).launch().unwrap();
    assert_eq!(whole.get(1).unwrap(), 5);
}

#[test]
fn overlapping_parts_of_a_new_buffer_are_one_memory_wherever_that_lies() {
    let queue = queue();
    let add_all = k::AddAll::new(&queue).unwrap();
    let builder = || Buffer::builder(&queue);
    for builder in [
        builder(),
        builder().alloc_host_memory(),
        builder().use_host_memory(),
    ] {
        let mut cleared = builder.zeros(2048).unwrap();
        cleared.write(0, &[1; 2048]).unwrap();
        for whole in [builder.from_slice(&[1; 2048]).unwrap(), cleared] {
            assert_sum_reads_its_own_writes(&add_all, &whole);
        }
    }
}

#[test]
fn an_image_overlaps_the_buffer_that_it_lies_over() {
    let queue = queue();
    let from_image = k::FromImage::new(&queue).unwrap();
    let (mut y, mut other) = (
        Buffer::from_slice(&queue, &[4; 64]).unwrap(),
        Buffer::<i32>::zeros(&queue, 1).unwrap(),
    );
    let image = Image1dBuffer::<R<i32>>::from_buffer(&mut y).unwrap();
    assert_eq!(
        from_image
            .args(&mut y, &image)
            .profile(1, [1], None)
            .unwrap()
            .variant(),
        ""
    );
    assert_eq!(
        from_image
            .args(&mut other, &image)
            .profile(1, [1], None)
            .unwrap()
            .variant(),
        apart()
    );
    assert_eq!(other.to_vec().unwrap(), [4]);
}

#[test]
fn items_that_talk_through_a_buffer_see_each_other() {
    let queue = queue();
    let [mut y, mut out, mut add] = [(); 3].map(|()| Buffer::from_slice(&queue, &[1; 64]).unwrap());
    let relay = k::Relay::new(&queue).unwrap();
    let profile = relay
        .args(&mut y, &mut out, &mut add)
        .profile(1, [64], [64])
        .unwrap();
    assert_eq!(
        (profile.variant(), out.to_vec().unwrap()),
        (apart(), vec![2; 64])
    );
}

#[test]
fn several_items_in_a_thread_see_their_own_ids_sizes_and_returns() {
    let queue = queue();
    let report = k::Report::new(&queue).unwrap();
    let expect = |offset: [usize; 3], size: [usize; 3], rank| {
        let mut all = vec![[0; 4]; 20_000];
        for (at, seen) in all.iter_mut().enumerate().take(size.iter().product()) {
            let id = [at % size[0], at / size[0] % size[1], at / size[0] / size[1]];
            let [x, y, z] = [0, 1, 2].map(|axis| (id[axis] + offset[axis]) as u32);
            *seen = if x == 9 {
                [0; 4]
            } else {
                [x, y, z, 7 * size[1] as u32 + rank]
            };
        }
        Vec::from_iter(all.into_iter().map(Uint4::from))
    };
    let mut seen = Buffer::<Uint4>::zeros(&queue, 20_000).unwrap();
    macro_rules! check {
        ($variant:literal, $rank:literal, $offset:expr, $size:expr, $local:expr) => {
            let local = Tuned::__forced($local, $variant).unwrap();
            let ran = report
                .args(&mut seen, 9)
                .offset($offset)
                .profile($rank, $size, local)
                .unwrap();
            assert_eq!(ran.variant(), $variant);
            seen.fill(Uint4::from([0; 4])).unwrap();
            report
                .args(&mut seen, 9)
                .offset($offset)
                .run($rank, $size, local, true)
                .unwrap();
            let full =
                |axes: &[usize], rest| [0, 1, 2].map(|axis| *axes.get(axis).unwrap_or(&rest));
            assert!(
                seen.to_vec().unwrap() == expect(full(&$offset, 0), full(&$size, 1), $rank),
                $variant
            );
        };
    }
    check!("items=4", 1, [5], [1013], [16]);
    check!("constants interior items=2", 2, [3, 2], [101, 67], [8, 2]);
    check!("constants items=8", 3, [1, 0, 4], [13, 43, 5], [4, 2, 2]);
}

/// What `box_sum` gives.
fn box_sums(pixels: &[u8], [width, height, radius, step]: [i32; 4]) -> Vec<i32> {
    let at =
        |x: i32, y: i32| pixels[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize];
    let around = |x, y| {
        (-radius..=radius).flat_map(move |dy| (-radius..=radius).map(move |dx| (x + dx, y + dy)))
    };
    let sum = |i| {
        around(i % width, i / width)
            .map(|(x, y)| i32::from(at(x, y)))
            .sum::<i32>()
    };
    (0..width * height).map(|i| step + sum(i)).collect()
}

#[test]
fn a_search_goes_through_variants_and_a_launch_with_other_values_is_still_right() {
    if !rig::is_child() {
        let folder = tempfile::tempdir().unwrap();
        // The second process finds the result and the variant's program on disk.
        for _ in 0..2 {
            rig::succeed(rig::child().env("OCL_CACHE_DIR", folder.path()));
        }
        let text = std::fs::read_to_string(folder.path().join("tuning.txt")).unwrap();
        let columns = Vec::from_iter(text.lines().last().unwrap().split('\t'));
        assert_eq!((columns.len(), columns[6]), (8, "settled"), "{text}");
        let programs = std::fs::read_dir(folder.path().join("programs"))
            .unwrap()
            .count();
        return assert!(
            (3..=20).contains(&programs),
            "a step counter causes builds: {programs}"
        );
    }
    let queue = queue();
    let pixels = Vec::from_iter((0..100 * 60u32).map(|i| (i * i % 251) as u8));
    let (input, mut out) = (
        Buffer::from_slice(&queue, &pixels).unwrap(),
        Buffer::<i32>::zeros(&queue, 6000).unwrap(),
    );
    let box_sum = k::BoxSum::new(&queue).unwrap();
    let mut launch = |[width, height, radius, step]: [i32; 4]| {
        let launch = box_sum.args(&mut out, &input, width, height, radius, step);
        launch
            .global([width as usize, height as usize])
            .local(Tuned)
            .launch()
            .unwrap();
        let sums = box_sums(&pixels, [width, height, radius, step]);
        assert!(
            out.to_vec().unwrap()[..sums.len()] == sums,
            "{width} {height} {radius} {step}"
        );
    };
    let (began, mut step) = (Instant::now(), 0);
    while step < 20 || !Tuned::export().contains("\tsettled") {
        assert!(
            began.elapsed() < Duration::from_secs(300),
            "{}",
            Tuned::export()
        );
        launch([100, 60, 1, step]);
        step += 1;
    }
    for values in [
        [100, 60, 2, 0],
        [99, 60, 1, 0],
        [100, 59, 1, 0],
        [100, 60, 1, 0],
    ] {
        launch(values);
    }
}

// `tests/fixtures/tuning-2.txt` has lines for this kernel.
kernels!(mod kept, source = "kernel void raise(global int *x, int by) { x[get_global_id(0)] += by; }");

#[test]
fn results_of_version_2_name_the_variant_and_outlast_a_write() {
    let queue = queue();
    let stored = include_str!("../fixtures/tuning-2.txt").replace("DEVICE", queue.device().name());
    if !rig::is_child() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("tuning.txt");
        std::fs::write(&file, &stored).unwrap();
        rig::succeed(rig::child().env("OCL_CACHE_DIR", folder.path()));
        let text = std::fs::read_to_string(file).unwrap();
        let is_kept = |line| text.lines().any(|own| own == line);
        return assert!(text != stored && stored.lines().all(is_kept), "{text}");
    }
    let raise = kept::Raise::new(&queue).unwrap();
    let mut x = Buffer::<i32>::zeros(&queue, 4000).unwrap();
    let mut taken = |items: usize, launches| {
        for _ in 0..launches {
            raise.args(&mut x, 1).run(1, [items], Tuned, true).unwrap();
            Tuned::__wait_for_builds();
        }
        let profile = raise.args(&mut x, 1).profile(1, [items], Tuned).unwrap();
        (profile.local()[0], profile.variant().to_owned())
    };
    // A search of its own has the file written again.
    taken(4000, 20);
    assert_eq!(
        taken(1000, 5),
        (8, "constants items=2".into()),
        "{}",
        Tuned::export()
    );
    assert_eq!(taken(2000, 5), (16, String::new()));
}

#[test]
fn a_fault_in_a_variant_names_its_item() {
    let queue = queue();
    let gather = k::Gather::new(&queue).unwrap();
    let (mut y, x) = (
        Buffer::<i32>::zeros(&queue, 200).unwrap(),
        Buffer::from_slice(&queue, &[5, 6]).unwrap(),
    );
    let mut at = vec![1; 200];
    let local = Tuned::__forced([8], "constants items=4").unwrap();
    gather
        .args(&mut y, &x, &Buffer::from_slice(&queue, &at).unwrap(), 3)
        .run(1, [200], local, true)
        .unwrap();
    assert_eq!(y.to_vec().unwrap(), [18; 200]);
    at[77] = 2;
    let error = gather
        .args(&mut y, &x, &Buffer::from_slice(&queue, &at).unwrap(), 3)
        .run(1, [200], local, true)
        .unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.name(), fault.index(), fault.length(), fault.item()),
        ("x", 2, 2, Some([77, 0, 0]))
    );
}

#[test]
fn an_integer_that_becomes_a_float_is_no_constant_there() {
    let queue = queue();
    let fused = k::Fused::new(&queue).unwrap();
    let x = Buffer::from_slice(
        &queue,
        &Vec::from_iter((1..=4096).map(|i| (i as f32).sin())),
    )
    .unwrap();
    let mut y = Buffer::<f32>::zeros(&queue, 4096).unwrap();
    let mut bits = |variant| {
        let profile =
            fused
                .args(&mut y, &x, 3)
                .profile(1, [4096], Tuned::__forced([64], variant).unwrap());
        (
            words(profile.unwrap()),
            Vec::from_iter(y.to_vec().unwrap().into_iter().map(f32::to_bits)),
        )
    };
    let (plain, folded) = (bits("plain"), bits("constants"));
    assert_eq!(folded.0.last().unwrap(), "constants");
    assert!(plain.1 == folded.1);
}

#[test]
fn oclgrind_sees_no_bad_access_in_a_variant() {
    assert_eq!(rig::oclgrind_log("variants::a_fault"), "");
    assert_eq!(rig::oclgrind_log("offsets::"), "");
}
