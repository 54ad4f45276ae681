//! That a launch allocates nothing. It is a program of its own, since it replaces the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ocl_core_ext::{Buffer, Device, Queue, Tuned, kernels};

kernels!(unsafe mod blas = "kernels/blas.cl");

thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, place: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(place, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_launch_allocates_nothing_with_a_given_chosen_or_tuned_size() {
    let queue = Queue::new(&Device::best().unwrap()).unwrap();
    let saxpy = blas::Saxpy::new(&queue).unwrap();
    let x = Buffer::from_slice(&queue, &[1.0f32; 100]).unwrap();
    let mut y = Buffer::<f32>::zeros(&queue, 100).unwrap();
    saxpy.args(&mut y, &x, 0.0).profile(1, [99], Tuned).unwrap();

    let before = COUNT.get();
    for len in [99, 99, 97, 65] {
        let launch = saxpy.args(&mut y, &x, 1.0);
        launch.run(1, [len], [64], false).unwrap();
        launch.run(1, [len], None, false).unwrap();
        launch.run(1, [len], Tuned, true).unwrap();
        launch.launch().unwrap();
    }
    assert_eq!(COUNT.get(), before);
    assert_eq!(y.to_vec().unwrap()[..65], [16.0; 65]);
}
