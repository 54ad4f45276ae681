//! Makes sure that no load or store is misaligned.
//!
//! Where two ways meet, NVIDIA's optimiser merges their like accesses and keeps the alignment that it knows of one. Even
//! `p[i] = …; p[i + 1] = …;` then becomes a misaligned store. It makes such ways of its own, and moves loads into them.
//!
//! So no alignment is taken on trust: an access that the PTX does not show to be aligned tests its address.
//! Where that depends on arguments, as with an offset in bytes, the kernel tests those once, and has a copy of its code that relies on them.

use super::accesses::{Access, SCRATCH};
use super::instruction::{Statement, functions, statements, words};
use super::used_bits::UsedBits;
use super::values::{Assumptions, Flow, Symbols, Values};

/// A function's text up to its first instruction, the rest of its body, and what follows from the closing brace on.
fn parts(function: &str) -> Option<[&str; 3]> {
    let open = function.find(['{', ';'])?;
    let mut depth = 0;
    let (length, _) = function[open..].char_indices().find(|&(_, each)| {
        depth += i32::from(each == '{') - i32::from(each == '}');
        depth == 0
    })?;
    let is_declaration = |text: &&str| {
        let last = text.lines().next_back().unwrap_or_default();
        last.trim_start().starts_with('.') && !text.contains(['{', ':'])
    };
    let body = function.get(open + 1..open + length)?;
    let declared = body.split_inclusive(';').take_while(is_declaration);
    let start = open + 1 + declared.map(str::len).sum::<usize>();
    let (head, rest) = function.split_at(start);
    let (code, tail) = rest.split_at(open + length - start);
    Some([head, code, tail])
}

/// Some code in which each access is known to be aligned, or need not be.
fn tolerant(code: &[Statement<'_>], values: &Values<'_>, used: &UsedBits<'_>) -> String {
    let mut text = String::new();
    for statement in code {
        match Access::of(statement).filter(|own| !own.is_aligned(values)) {
            Some(access) => text += &access.tolerant(statement.text, used),
            None => text += statement.text,
        }
    }
    text
}

/// A jump to `ocl_ext_general` for a launch that does not meet the assumptions.
fn test_of(assumptions: &Assumptions<'_>, flow: &Flow<'_>) -> String {
    let tests = assumptions.iter().filter_map(|(register, zeros)| {
        let (load, mask) = (flow.argument(register)?, (1 << zeros) - 1);
        Some(format!(
            "\t{} {}, {}; cvt.u32.u8 ocl_ext_low, {register}; and.b32 ocl_ext_low, ocl_ext_low, {mask}; \
             or.b32 ocl_ext_all, ocl_ext_all, ocl_ext_low;\n",
            load.opcode, load.result, load.operands
        ))
    });
    format!(
        "\t{{ .reg .pred ocl_ext_odd; .reg .b32 ocl_ext_low, ocl_ext_all; mov.u32 ocl_ext_all, 0;\n{}\t\
         setp.ne.s32 ocl_ext_odd, ocl_ext_all, 0; @ocl_ext_odd bra.uni ocl_ext_general; }}\n",
        String::from_iter(tests)
    )
}

fn aligned_function(function: &str, symbols: &Symbols<'_>) -> Option<String> {
    let [head, code, tail] = parts(function)?;
    let kernel = head.strip_prefix(".entry");
    let kernel = kernel.and_then(|rest| words(rest.split('(').next()?).next());
    let code = statements(code);
    let instructions = code.iter().flat_map(|own| &own.instruction);
    let flow = Flow::new(symbols, kernel, instructions);
    let plain = flow.values(&Assumptions::new());
    let doubtful = (code.iter().filter_map(Access::of)).filter(|own| !own.is_aligned(&plain));
    let wishes = Vec::from_iter(doubtful.map(|own| (own.base, own.zeros)));
    if wishes.is_empty() {
        return None;
    }
    let (used, assumptions) = (UsedBits::new(&code), flow.guess(&plain, &wishes));
    let general = tolerant(&code, &plain, &used);
    if assumptions.is_empty() {
        return Some([head, SCRATCH, &general, tail].concat());
    }
    let test = test_of(&assumptions, &flow);
    let usual = tolerant(&code, &flow.values(&assumptions), &used);
    // A label belongs to its block, so both copies may have it.
    Some(format!(
        "{head}{SCRATCH}{test}\t{{{usual}\t}}\nocl_ext_general:\n\t{{{general}\t}}\n{tail}"
    ))
}

/// The text with tests for the accesses that need them, if any does.
pub(super) fn aligned(ptx: &str) -> Option<String> {
    let (symbols, mut text) = (Symbols::new(ptx), String::with_capacity(ptx.len()));
    for function in functions(ptx) {
        text += aligned_function(function, &symbols)
            .as_deref()
            .unwrap_or(function);
    }
    (text.len() > ptx.len()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kernel whose `%rd1` is a buffer, `%rd2` an array of 16-byte vectors, `%r1` and `%r2` arguments, and `%r3` an id.
    fn kernel(code: &str) -> String {
        let text = format!(
            ".entry k(\n.param .u64 .ptr .global .align 1 k_param_0,\n.param .u32 k_param_1,\n.param .u32 k_param_2\n)\n\
             {{\n.reg .b32 %r<9>; .shared .align 16 .b8 all[64]; ld.param.u64 %rd1, [k_param_0]; mov.u64 %rd2, all; \
             ld.param.u32 %r1, [k_param_1]; ld.param.u32 %r2, [k_param_2]; mov.u32 %r3, %tid.x; {code} ret;\n}}\n\0"
        );
        text.replace("; ", ";\n\t")
    }

    fn tests_in(text: &str) -> usize {
        text.matches("ocl_ext_bytes:").count()
    }

    /// Whether a load of two `int`s at an index in `%r4` is left as it is.
    fn is_trusted(index: &str) -> bool {
        let load = "mul.wide.s32 %rd3, %r4, 4; add.s64 %rd4, %rd2, %rd3; ld.shared.v2.u32 {%r7, %r8}, [%rd4+-8];";
        aligned(&kernel(&format!("{index} {load}"))).is_none()
    }

    #[test]
    fn an_index_is_trusted_only_if_it_is_even_on_every_way() {
        for index in [
            "shl.b32 %r4, %r3, 1;",
            "and.b32 %r4, %r3, -2;",
            "mad.lo.s32 %r5, %r3, 6, 3; add.s32 %r4, %r5, -1;",
            "shl.b32 %r5, %r3, 2; selp.b32 %r4, %r5, 2, %p1;",
            "mov.u32 %r4, 0; $L:\n\tadd.s32 %r4, %r4, 2;",
            "shl.b32 %r5, %r3, 16; shr.s32 %r4, %r5, 15;",
        ] {
            assert!(is_trusted(index), "{index}");
        }
        for index in [
            "mov.u32 %r4, %r3;",
            "mov.u32 %r4, 1;",
            "ld.global.u32 %r4, [%rd1];",
            "shl.b32 %r5, %r3, 2; selp.b32 %r4, %r5, 1, %p1;",
            "mov.u32 %r4, 0; $L:\n\tadd.s32 %r4, %r4, 1;",
            "mov.u32 %r4, 0; shfl.idx.b32 %r4|%p1, %r3, 0, 31;",
            "mov.u32 %r4, 0; @%p1 mov.u32 %r4, 1;",
            "shl.b32 %r5, %r3, 16; shr.s32 %r4, %r5, 16;",
            "shl.b32 %r5, %r3, 1; mul.hi.s32 %r4, %r5, 2;",
            "shl.b32 %r5, %r3, 1; cvt.sat.u8.s32 %r4, %r5;",
            "shl.b32 %r5, %r3, 8; cvt.s32.s8 %r6, %r5; mov.b32 {%r6, %r4}, %r5;",
        ] {
            assert!(!is_trusted(index), "{index}");
        }
    }

    #[test]
    fn a_variable_is_only_as_aligned_as_it_is_declared() {
        let store = kernel("st.shared.v2.u32 [all+8], {%r1, %r2};");
        assert_eq!(aligned(&store), None);
        for (old, new) in [("align 16", "align 4"), ("all+8", "all+4")] {
            assert_eq!(tests_in(&aligned(&store.replace(old, new)).unwrap()), 1);
        }
    }

    #[test]
    fn bytes_and_assembly_stay_as_they_are() {
        let code = "st.global.u8 [%rd9], %rs1; // begin inline asm\n\t{ .reg .b32 r; ld.shared.b32 r, [%r3]; }\n\t// end inline asm\n";
        assert_eq!(aligned(&kernel(code)), None);
        let after = kernel(&format!("{code} ld.shared.u16 %rs1, [%r3];"));
        assert_eq!(tests_in(&aligned(&after).unwrap()), 1);
    }

    #[test]
    fn a_step_in_bytes_is_tested_once_and_a_number_of_rows_is_not() {
        let code = "min.s32 %r4, %r3, %r1; mul.wide.s32 %rd3, %r4, %r2; add.s64 %rd4, %rd1, %rd3; ld.global.f32 %f1, [%rd4];";
        let text = aligned(&kernel(code)).unwrap();
        let (usual, general) = text.split_once("ocl_ext_general:").unwrap();
        assert_eq!((tests_in(usual), tests_in(general)), (0, 1));
        assert!(usual.contains("ocl_ext_low, %r2; and.b32 ocl_ext_low, ocl_ext_low, 3;"));
        assert!(!usual.contains("ocl_ext_low, %r1;"));
        assert_eq!(text.matches(".shared").count(), 1);
    }

    #[test]
    fn a_function_that_is_called_knows_nothing_of_its_pointers() {
        let text = ".func g(\n.param .b64 g_param_0\n)\n;\n.func f(\n.param .b64 f_param_0\n)\n{\n.reg .b64 %rd<2>;\n\
            ld.param.u64 %rd1, [f_param_0];\nst.global.u32 [%rd1], 0;\nret;\n}\n";
        let text = aligned(text).unwrap();
        assert_eq!(tests_in(&text), 1);
        assert!(!text.contains("ocl_ext_general"));
    }
}
