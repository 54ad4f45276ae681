//! What NVIDIA's optimiser may have got wrong by the time that it writes PTX. The right text cannot be told from the wrong one.

use std::collections::HashSet;

use super::instruction::{Instruction, functions, is_among, statements, words};

/// Whether a 16-bit lane of a wider value is added to, and the sum is then looked at whole.
/// Where it stands for a `char`, the optimiser drops the extension of its sign.
fn reads_sum_of_lanes(instructions: &[&Instruction<'_>]) -> bool {
    let (mut lanes, mut sums) = (HashSet::new(), HashSet::new());
    for each in instructions {
        let is_of_lanes = || each.taken().any(|word| lanes.contains(word));
        match each.opcode {
            "mov.b32" if each.result.starts_with('{') => lanes.extend(words(each.result)),
            "shr.u16" if is_of_lanes() && !each.taken().any(|word| sums.contains(word)) => {
                lanes.insert(each.result);
            }
            "add.s16" | "sub.s16" | "neg.s16" if is_of_lanes() => {
                lanes.insert(each.result);
                sums.insert(each.result);
            }
            _ => {}
        }
    }
    let reads_sign = |opcode: &str| {
        is_among(opcode, "shr")
            || (opcode.ends_with(".s16") && !is_among(opcode, "add sub neg mul.lo mad.lo"))
    };
    (instructions.iter())
        .any(|each| reads_sign(each.opcode) && each.taken().any(|word| sums.contains(word)))
}

/// Whether any function has a dot product that is not the user's own assembly, or reads such a sum.
pub(crate) fn may_be_misoptimised(ptx: &str) -> bool {
    functions(ptx).iter().any(|function| {
        let all = statements(function);
        let made = all.iter().filter(|own| !own.is_assembly);
        let made = Vec::from_iter(made.flat_map(|own| &own.instruction));
        made.iter().any(|each| is_among(each.opcode, "dp2a dp4a")) || reads_sum_of_lanes(&made)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_suspect(ptx: &str) -> bool {
        may_be_misoptimised(&ptx.replace("; ", ";\n\t"))
    }

    #[test]
    fn only_a_dot_product_of_the_optimiser_counts() {
        let dot = "dp4a.s32.s32 %r4, %r2, %r3, %r1;";
        assert!(is_suspect(dot));
        assert!(!is_suspect(&format!("// begin inline asm\n\t{dot}")));
        assert!(is_suspect(&format!(
            "// begin inline asm\n\t// end inline asm\n\t{dot}"
        )));
    }

    #[test]
    fn a_sum_of_lanes_counts_unless_its_sign_is_extended() {
        let sum = "mov.b32 {%rs1, %rs2}, %r1; shr.u16 %rs3, %rs2, 8; sub.s16 %rs4, %rs3, %rs1;";
        assert!(is_suspect(&format!("{sum} shr.u16 %rs5, %rs4, 1;")));
        let quotient = "and.b16 %rs5, %rs9, 7; add.s16 %rs6, %rs2, %rs5; shr.u16 %rs7, %rs6, 3;";
        assert!(is_suspect(&format!("{sum} {quotient}")));
        assert!(is_suspect(&format!("{sum} setp.lt.s16 %p1, %rs4, 5;")));
        assert!(!is_suspect(&format!(
            "{sum} cvt.s16.s8 %rs5, %rs4; shr.u16 %rs6, %rs5, 1;"
        )));
        assert!(!is_suspect(&format!("{sum} st.global.u8 [%rd1], %rs4;")));
        assert!(!is_suspect(
            "add.s16 %rs4, %rs3, 3; setp.lt.s16 %p1, %rs4, 5;"
        ));
    }
}
