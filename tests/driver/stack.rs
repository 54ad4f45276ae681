//! Kernels with large private arrays, which a CPU's driver keeps on one stack for a whole group.

use ocl_core_ext::{Buffer, Program, Result, Tuned, args, kernels};

use crate::rig::queue;

kernels!(unsafe mod k, source = "
    typedef struct { int words[2048]; } table_t;

    int pick(int id, uint index) {
        table_t table;
        for (int k = 0; k < 2048; k++) table.words[k] = id + k;
        return table.words[index % 2048];
    }

    kernel void in_callee(global int *out) { out[get_global_id(0)] = pick(get_global_id(0), out[get_global_id(0)]); }

    kernel void own(global int *out) {
        int t[2048], id = get_global_id(0);
        for (int k = 0; k < 2048; k++) t[k] = id + k;
        out[id] = t[(uint)out[id] % 2048];
    }");

#[test]
fn a_chosen_or_tuned_group_fits_the_stack() -> Result<()> {
    const ITEMS: usize = 1 << 14;
    let queue = queue();
    // SAFETY: each item has an element of `out`.
    let program = unsafe { Program::build(&queue, &k::Own::bound_source(), "")? };
    let bound = k::Own::new(&queue)?;
    for kernel in [&*bound, &program.kernel("in_callee")?] {
        let mut out = Buffer::<i32>::zeros(&queue, ITEMS)?;
        args!(kernel, &mut out).run(1, [ITEMS], None, true)?;
        (0..20).try_for_each(|_| args!(kernel, &mut out).run(1, [ITEMS], Tuned, true))?;
        let expected = (0..ITEMS as i32).map(|id| (0..21).fold(0, |last, _| id + last % 2048));
        assert!(expected.eq(out.to_vec()?));
    }
    Ok(())
}
