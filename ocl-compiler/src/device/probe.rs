//! The program that puts a reading's questions to a real device.

use crate::contract::Question;

/// A small program that builds on any driver, and answers `questions` without a launch.
///
/// Build it with [`DriverText::options`](crate::DriverText), and without the prelude. The kernel
/// [`probe_kernel(i)`](probe_kernel) has no parameters. Its `CL_KERNEL_COMPILE_WORK_GROUP_SIZE`
/// is (2, 1, 1) if question `i` holds and (1, 1, 1) if not, which [`probe_answer`] reads.
pub fn probe_source(questions: &[Question]) -> String {
    let mut source = String::new();
    for (index, Question { condition, .. }) in questions.iter().enumerate() {
        let size = format!("ocl_ext_answer_{index}");
        if condition.starts_with("sizeof(") {
            source += &format!("enum {{ {size} = ({condition}) ? 2 : 1 }};\n");
        } else {
            // A compiler that lacks `__has_builtin` cannot even parse a test with it.
            let tests: String = called(condition)
                .map(|name| format!(" && defined({name})"))
                .collect();
            source += &format!(
                "#if 1{tests}\n#if {condition}\n#define {size} 2\n#endif\n#endif\n\
                 #ifndef {size}\n#define {size} 1\n#endif\n"
            );
        }
        let kernel = probe_kernel(index);
        // With `-cl-kernel-arg-info`, NVIDIA cannot build a kernel that has no parameter.
        source += &format!(
            "__kernel __attribute__((reqd_work_group_size({size}, 1, 1))) void {kernel}(int unused) {{ (void)unused; }}\n"
        );
    }
    let stores: String = (0..questions.len())
        .map(|index| format!(" out[{index}] = ocl_ext_answer_{index} - 1;"))
        .collect();
    source + &format!("__kernel void {PROBE_ALL}(__global uchar *out) {{{stores} }}\n")
}

/// The probe's kernel for a driver that reports no such size. One item of it writes a byte for each
/// question to its only argument: 1 if it holds, and 0 if not.
pub const PROBE_ALL: &str = "ocl_ext_questions";

/// The name of the kernel that answers the question at `index`.
pub fn probe_kernel(index: usize) -> String {
    format!("ocl_ext_question_{index}")
}

/// The answer in a probe kernel's `CL_KERNEL_COMPILE_WORK_GROUP_SIZE`, or `None` if the driver
/// reported something that is neither.
pub fn probe_answer(compile_work_group_size: [usize; 3]) -> Option<bool> {
    match compile_work_group_size {
        [1, 1, 1] => Some(false),
        [2, 1, 1] => Some(true),
        _ => None,
    }
}

/// The names that a condition uses as function-like macros.
fn called(condition: &str) -> impl Iterator<Item = &str> {
    let before = condition
        .match_indices('(')
        .map(|(offset, _)| &condition[..offset]);
    before
        .filter_map(|text| {
            text.rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        })
        .filter(|name| !name.is_empty() && *name != "defined")
}
