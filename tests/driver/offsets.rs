//! Launches on slices that start where the driver has no sub-buffer.

use ocl_core_ext::{Buffer, Program, Source, Tuned, args, kernels};

use crate::rig::{assert_invalid, queue};

macro_rules! bind {
    ($($head:tt)*) => {
        kernels!($($head)*, source = r#"
            kernel void scale(global int *const y, constant int *by, global const int x[]);

            //@ global = [len(y)]
            kernel void scale(global int *const y, constant int *by, global const int x[]) {
                y[get_global_id(0)] = by[0] * x[get_global_id(0)] + get_global_size(0);
            }

            //@ optional x
            kernel void reverse(global int *y, global const int *x) {
                local int tile[8];
                tile[get_local_id(0)] = x ? x[get_global_id(0)] : y[get_global_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE);
                y[get_global_id(0)] = tile[7 - get_local_id(0)];
            }

            //@ global = [len(y)]
            kernel void gather(global int *y, global const int *x) { y[get_global_id(0)] = x[x[get_global_id(0)]]; }

            kernel void wide(global int *y, global const int *x) { y[0] = ((global const int4 *)x)->w; }
        "#);
    };
}

bind!(mod checked);
bind!(unsafe mod vouched);

fn counting(len: i32) -> Buffer<i32> {
    Buffer::from_slice(&queue(), &Vec::from_iter(0..len)).unwrap()
}

#[test]
fn each_kind_of_kernel_takes_a_slice_at_any_element() {
    macro_rules! check {
        ($module:ident) => {
            let x = counting(200);
            let (queue, mut expected) = (x.queue(), vec![0; 200]);
            let mut y = Buffer::<i32>::zeros(queue, 200).unwrap();
            let scale = $module::Scale::new(queue).unwrap();
            // The same length at other offsets, and then with sub-buffers again.
            for (to, from) in [(37, 5), (101, 64), (128, 32), (0, 7)] {
                let (by, source) = (x.slice(3..4).unwrap(), x.slice(from..from + 21).unwrap());
                let mut target = y.slice_mut(to..to + 21).unwrap();
                scale
                    .args(&mut target, &by, &source)
                    .local(Tuned)
                    .launch()
                    .unwrap();
                (0..21).for_each(|i| expected[to + i] = 3 * (from + i) as i32 + 21);
            }
            assert_eq!(y.to_vec().unwrap(), expected);

            let reverse = $module::Reverse::new(queue).unwrap();
            let (mut target, source) = (y.slice_mut(3..11).unwrap(), x.slice(50..58).unwrap());
            reverse
                .args(&mut target, Some(&source))
                .run(1, [8], [8], true)
                .unwrap();
            assert_eq!(target.to_vec().unwrap(), [57, 56, 55, 54, 53, 52, 51, 50]);
            if !queue.device().info().platform.contains("rusticl") {
                reverse
                    .args(&mut target, None)
                    .run(1, [8], [8], true)
                    .unwrap();
                assert_eq!(target.to_vec().unwrap(), source.to_vec().unwrap());
            }
        };
    }
    check!(checked);
    check!(vouched);
}

#[test]
fn such_a_slice_bounds_the_proof_and_the_tests() {
    let x = counting(200);
    let mut y = Buffer::<i32>::zeros(x.queue(), 200).unwrap();
    let gather = checked::Gather::new(x.queue()).unwrap();
    let mut target = y.slice_mut(1..4).unwrap();
    gather
        .args(&mut target, &x.slice(3..9).unwrap())
        .launch()
        .unwrap();
    assert_eq!(target.to_vec().unwrap(), [6, 7, 8]);
    let outcome = gather
        .args(&mut target, &x.slice(3..8).unwrap())
        .run(1, [3], None, true);
    assert_invalid(outcome, &["read `x[5]`", "has 5 elements"]);
    assert_invalid(
        gather.args(&mut target, &x.slice(3..5).unwrap()).launch(),
        &["has 2 elements"],
    );
}

#[test]
fn a_cast_in_the_kernel_is_held_to_the_real_alignment() {
    let x = counting(200);
    let mut y = Buffer::<i32>::zeros(x.queue(), 1).unwrap();
    let wide = checked::Wide::new(x.queue()).unwrap();
    for start in [0, 4, 5, 6, 8] {
        let outcome = wide
            .args(&mut y, &x.slice(start..start + 4).unwrap())
            .run_task(true);
        match start % 4 {
            0 => assert_eq!(
                outcome.and_then(|()| y.to_vec()).unwrap(),
                [start as i32 + 3]
            ),
            _ => assert_invalid(outcome, &["divisible by 16"]),
        }
    }
}

#[test]
fn the_alignment_of_a_typedef_is_not_taken_for_granted() {
    let mut x = Buffer::<i32>::zeros(&queue(), 16).unwrap();
    let source = Source::new(
        "typedef int __attribute__((aligned(16))) quad;
        kernel void fill(global quad *x) { ((global int4 *)x)[*(global int *)x] = 3; }",
    );
    let program = Program::build_checked(x.queue(), &source, "").unwrap();
    let fill = program.kernel("fill").unwrap();
    let mut fill_from = |start| args!(fill, &mut x.slice_mut(start..).unwrap()).run_task(true);
    fill_from(4).unwrap();
    assert_invalid(fill_from(9), &["divisible by 16"]);
    assert_eq!(x.to_vec().unwrap()[3..9], [0, 3, 3, 3, 3, 0]);
}

/// A fault in `other` ends the loop early, which the proof of `mark` allows for only beside that kernel.
#[test]
fn a_kernel_that_is_proved_otherwise_by_itself_takes_one_too() {
    let mut x = Buffer::<i32>::zeros(&queue(), 16).unwrap();
    let source = Source::new(
        "int count(int n) { int c; for (c = 0; c < n; c++); return c; }
        kernel void other(global int *x) { x[count(x[x[0]])] = 1; }
        kernel void mark(global int *x, int n) { x[x[0]] = 1; x[count(n)] = 2; }",
    );
    let program = Program::build_checked(x.queue(), &source, "-w").unwrap();
    let mark = program.kernel("mark").unwrap();
    args!(mark, &mut x.slice_mut(1..).unwrap(), 2)
        .run_task(true)
        .unwrap();
    assert_eq!(x.to_vec().unwrap()[..5], [0, 1, 0, 2, 0]);
}

#[test]
fn a_program_built_at_run_time_takes_one_too() {
    let mut x = counting(40);
    let source = Source::new(
        "#define HEAD(name) kernel void name(global int *x)\nHEAD(negate) { x[get_global_id(0)] *= -1; }",
    );
    // SAFETY: the kernel is launched on as many items as its slice has.
    let program = unsafe { Program::build(x.queue(), &source, "") }.unwrap();
    let negate = program.kernel("negate").unwrap();
    args!(negate, &mut x.slice_mut(1..3).unwrap())
        .run(1, [2], [64], true)
        .unwrap();
    assert_eq!(x.to_vec().unwrap()[..4], [0, -1, -2, 3]);
}
