//! Parts the instructions that NVIDIA's assembler would fuse wrongly.
//!
//! Its optimiser makes them of many other things, so the source cannot show them all. The driver's binary does: it is
//! PTX, which the assembler reads again at each build. A zero that it does not know is added to each such result.

use std::collections::HashSet;

/// The assembler takes a negation or an `abs` of the least value for positive, and misjudges whether an extreme of 16 bits is zero.
const ALWAYS: &str = "abs.s16 abs.s32 abs.s64 neg.s16 sub.s16 min.s16 min.u16 max.s16 max.u16";

/// It loses a negation in two like extremes in a row, and a borrow after the high half of a product.
const BEFORE_OTHERS: &str = "min.s32 min.u32 max.s32 max.u32 \
    mul.hi.s32 mul.hi.u32 mad.hi.s32 mad.hi.u32 mul.hi.s64 mul.hi.u64 mad.hi.s64 mad.hi.u64";

/// How the instructions start that may take those as they are: they have no carry, and the optimiser leaves none that does nothing.
const HARMLESS: &str =
    "add.s32 sub.s32 mul.lo mul.wide mad.lo.s32 div rem shl shr setp cvt.rn st.global";

struct Instruction<'a> {
    opcode: &'a str,
    /// The result comes first.
    operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    /// The one that a text ends with, without its label and its predicate.
    fn ending(text: &'a str) -> Option<Self> {
        let is_separator = |c: char| c.is_whitespace() || ",;{}[]+".contains(c);
        let line = (text.lines().next_back()).filter(|line| !line.contains("//"))?;
        let mut words = (line.split(is_separator))
            .filter(|word| !word.is_empty() && !word.starts_with('@') && !word.ends_with(':'));
        Some(Self {
            opcode: words.next()?,
            operands: words.collect(),
        })
    }

    fn is_in(&self, opcodes: &str) -> bool {
        opcodes.split(' ').any(|opcode| opcode == self.opcode)
    }

    /// The registers that it takes, each with the operation of which it must not take the result. An empty one stands for all.
    fn fuses_with(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_harmless = (HARMLESS.split(' ')).any(|start| self.opcode.starts_with(start));
        let operation = match self.opcode.split_once('.') {
            Some((extreme @ ("min" | "max"), _)) => extreme,
            _ => "",
        };
        let taken = self.operands.iter().skip(1).filter(move |_| !is_harmless);
        taken.map(move |&register| (register, operation))
    }

    /// What must follow it, given what the instructions of its function [fuse with](Self::fuses_with).
    fn parting(&self, fusions: &HashSet<(&str, &str)>) -> Option<String> {
        let (result, (operation, _)) = (*self.operands.first()?, self.opcode.split_once('.')?);
        let is_fused = fusions.contains(&(result, "")) || fusions.contains(&(result, operation));
        if !(self.is_in(ALWAYS) || (is_fused && self.is_in(BEFORE_OTHERS))) {
            return None;
        }
        // Each byte of the zero is the top one of the size of shared memory. The sum mostly joins the next instruction.
        let bits = &self.opcode[self.opcode.len() - 2..];
        Some(format!(
            " {{ .reg .b32 ocl_ext_size; .reg .b{bits} ocl_ext_zero; \
             mov.b32 ocl_ext_size, %dynamic_smem_size; prmt.b32 ocl_ext_size, ocl_ext_size, 0, 0x3333; \
             cvt.u{bits}.u32 ocl_ext_zero, ocl_ext_size; add.s{bits} {result}, {result}, ocl_ext_zero; }}"
        ))
    }
}

/// The text with those instructions parted, if it has any.
pub(super) fn unfused(ptx: &str) -> Option<String> {
    let statements: Vec<_> = ptx.split_inclusive(';').collect();
    let mut parted = String::with_capacity(ptx.len());
    // Each function numbers its registers anew.
    for function in
        statements.chunk_by(|_, next| !next.contains(".entry") && !next.contains(".func"))
    {
        let instructions: Vec<_> = (function.iter().copied().map(Instruction::ending)).collect();
        let fusions = (instructions
            .iter()
            .flatten()
            .flat_map(Instruction::fuses_with))
        .collect();
        for (text, instruction) in function.iter().zip(&instructions) {
            parted += text;
            parted.extend(instruction.as_ref().and_then(|own| own.parting(&fusions)));
        }
    }
    (parted.len() > ptx.len()).then_some(parted)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The results that gain a zero, with their widths.
    fn parted(ptx: &str) -> Vec<String> {
        let text = unfused(&ptx.replace("; ", ";\n\t")).unwrap_or_default();
        let sums = text.split(';').filter_map(|statement| {
            let (sum, _) = statement.strip_suffix(", ocl_ext_zero")?.split_once(',')?;
            Some(sum.trim().to_owned())
        });
        sums.collect()
    }

    #[test]
    fn an_extreme_is_parted_from_a_like_one_and_not_from_its_opposite() {
        let twice = "max.s32 %r1, %r2, %r3; max.s32 %r4, %r5, %r1; st.global.u32 [%rd1], %r4;";
        assert_eq!(parted(twice), ["add.s32 %r1"]);
        let clamp = "max.s32 %r1, %r2, %r3; min.s32 %r4, %r1, %r5; mul.wide.s32 %rd1, %r4, 4;";
        assert_eq!(unfused(clamp), None);
        assert_eq!(parted("$L: @%p1 min.u32 %r1, %r1, %r2;"), ["add.s32 %r1"]);
    }

    #[test]
    fn an_instruction_that_is_not_known_to_be_harmless_parts_what_it_takes() {
        for taker in [
            "mov.u32 %r9, %r1",
            "selp.b32 %r9, 0, %r1, %p1",
            "sub.cc.u32 %r9, %r1, 1",
        ] {
            for maker in ["max.u32", "mul.hi.u32"] {
                let text = format!("{maker} %r1, %r2, %r3; {taker};");
                assert_eq!(parted(&text), ["add.s32 %r1"], "{text}");
            }
        }
    }

    #[test]
    fn the_zero_has_the_width_of_the_result() {
        let text =
            "// begin inline asm\n\tabs.s64 %rd1, %rd2; neg.s16 %rs1, %rs2; neg.s32 %r1, %r2;";
        assert_eq!(parted(text), ["add.s64 %rd1", "add.s16 %rs1"]);
    }

    #[test]
    fn a_register_of_another_function_is_another_register() {
        let text = "max.s32 %r1, %r2, %r3; ret; }\n.entry b() {\nmax.s32 %r4, %r1, %r3; ret; }\n\0";
        assert_eq!(unfused(text), None);
    }
}
