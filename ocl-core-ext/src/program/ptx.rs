//! Parts the instructions that NVIDIA's assembler would fuse wrongly.
//!
//! Its optimiser makes them of many other things, so the source cannot show them all. The driver's binary does: it is
//! PTX, which the assembler reads again at each build. A zero that it does not know goes between each such pair.

use std::collections::HashMap;

/// Instructions that have no carry, and of which the optimiser leaves none that does nothing.
const PLAIN: &str =
    "add.s32 sub.s32 mul.lo mul.wide mad.lo.s32 div rem shl shr setp cvt.rn st.global";

/// What stands for the opcode of a division where it takes its divisor, and for any that the optimiser has not seen.
const BY: &str = "by";
const ASSEMBLY: &str = "asm";

fn is_among(opcode: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| opcode.starts_with(start))
}

/// Whether the assembler may go wrong where one instruction takes the result of another.
fn is_misfused(maker: &str, taker: &str) -> bool {
    let takes = |starts| is_among(taker, starts);
    let is_plain = || takes(PLAIN) || taker == BY;
    match maker {
        // It loses a negation in two like extremes in a row.
        "min.s32" | "min.u32" => !is_plain() && !takes("max"),
        "max.s32" | "max.u32" => !is_plain() && !takes("min"),
        // It loses a borrow after the high half of a product.
        _ if is_among(maker, "mul.hi mad.hi") => !is_plain(),
        // It takes the least value's `abs` for positive, and may lose that of a constant in a sum.
        "abs.s32" => !takes("div rem max.u32 st.global"),
        // It takes that value's negation for positive too.
        "abs.s64" | "abs.s16" | "neg.s16" | "sub.s16" => true,
        // It misjudges whether one of these is zero.
        "min.s16" | "min.u16" | "max.s16" | "max.u16" => true,
        _ => false,
    }
}

struct Instruction<'a> {
    opcode: &'a str,
    /// One register, or several in braces.
    result: &'a str,
    operands: &'a str,
}

impl<'a> Instruction<'a> {
    /// The one that a text ends with. The optimiser gives a predicate only to a branch.
    fn ending(text: &'a str) -> Option<Self> {
        let line = text.strip_suffix(';')?.lines().next_back()?;
        let line = line.trim_start_matches([' ', '\t', '{', '}']);
        let (opcode, rest) = line.split_once([' ', '\t'])?;
        let rest = rest.trim_start();
        let braces = rest.find('}').filter(|_| rest.starts_with('{'));
        let (result, operands) = rest.split_at(braces.map(|end| end + 1).or(rest.find(','))?);
        Some(Self {
            opcode,
            result: result.trim_end(),
            operands: operands.trim_start_matches([',', ' ', '\t']),
        })
    }

    /// The registers that it takes, each with what [`is_misfused`] knows it by.
    fn taken(&self, is_assembly: bool) -> impl Iterator<Item = (&'a str, &'a str)> {
        let opcode = self.opcode;
        let words = (self.operands).split(|c: char| c.is_whitespace() || ",{}[]+".contains(c));
        let words = words.filter(|word| !word.is_empty()).enumerate();
        words.map(move |(place, register)| match place {
            _ if is_assembly => (register, ASSEMBLY),
            1 if is_among(opcode, "div rem") => (register, BY),
            _ => (register, opcode),
        })
    }

    /// The width of its one operand, if the assembler may misread that whatever made it.
    fn misread_bits(&self) -> Option<&'a str> {
        let parts = self.result.split(',').count();
        match self.opcode {
            // It gives the lower 16 bits of a narrow load for the upper.
            "mov.b32" if parts > 1 => Some("32"),
            "mov.b64" if parts > 2 => Some("64"),
            // It saturates what came before a negation or a conversion.
            opcode if opcode.starts_with("cvt.sat") => {
                match self.operands.trim_end_matches(|c: char| c.is_ascii_digit()) {
                    "%rs" => Some("16"),
                    "%r" => Some("32"),
                    "%rd" => Some("64"),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// What must follow it, given what takes its result.
    fn parting(&self, takers: &[&str]) -> Option<String> {
        let (opcode, result, whole) = (self.opcode, self.result, self.operands);
        let (bits, effect) = if let Some(bits) = self.misread_bits() {
            (
                bits,
                format!("ocl_ext_zero, ocl_ext_zero, {whole}; {opcode} {result}, ocl_ext_zero"),
            )
        } else {
            takers.iter().find(|taker| is_misfused(opcode, taker))?;
            (
                opcode.get(opcode.len() - 2..)?,
                format!("{result}, {result}, ocl_ext_zero"),
            )
        };
        // Each byte of the zero is the top one of the size of shared memory. Adding it would make new pairs.
        Some(format!(
            " {{ .reg .b32 ocl_ext_size; .reg .b{bits} ocl_ext_zero; \
             mov.b32 ocl_ext_size, %dynamic_smem_size; prmt.b32 ocl_ext_size, ocl_ext_size, 0, 0x3333; \
             cvt.u{bits}.u32 ocl_ext_zero, ocl_ext_size; xor.b{bits} {effect}; }}"
        ))
    }
}

/// The text with those instructions parted, if it has any.
pub(super) fn unfused(ptx: &str) -> Option<String> {
    let statements: Vec<_> = ptx.split_inclusive(';').collect();
    let mut parted = String::with_capacity(ptx.len());
    // Each function numbers its registers anew.
    let goes_on = |_: &&str, next: &&str| !next.contains(".entry") && !next.contains(".func");
    for function in statements.chunk_by(goes_on) {
        let instructions: Vec<_> = function.iter().copied().map(Instruction::ending).collect();
        let mut takers = HashMap::<_, Vec<_>>::new();
        // The driver's built-in functions have inline assembly, which a comment marks at each end.
        let mut is_assembly = false;
        for (text, instruction) in function.iter().zip(&instructions) {
            if let Some((before, _)) = text.rsplit_once(" inline asm") {
                is_assembly = before.ends_with("begin");
            }
            for (register, taker) in instruction.iter().flat_map(|own| own.taken(is_assembly)) {
                takers.entry(register).or_default().push(taker);
            }
        }
        for (text, instruction) in function.iter().zip(&instructions) {
            parted += text;
            parted.extend(
                instruction
                    .as_ref()
                    .and_then(|own| own.parting(takers.get(own.result).map_or(&[], Vec::as_slice))),
            );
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
        let partings = text.split(';').filter_map(|statement| {
            let (start, _) = statement.strip_suffix(", ocl_ext_zero")?.split_once(',')?;
            Some(start.trim().to_owned())
        });
        partings.collect()
    }

    #[test]
    fn an_extreme_is_parted_from_a_like_one_and_not_from_its_opposite() {
        let twice = "max.s32 %r1, %r2, %r3; max.s32 %r4, %r5, %r1; st.global.u32 [%rd1], %r4;";
        assert_eq!(parted(twice), ["xor.b32 %r1"]);
        let clamp = "max.s32 %r1, %r2, %r3; min.s32 %r4, %r1, %r5; mul.wide.s32 %rd1, %r4, 4;";
        assert_eq!(unfused(clamp), None);
        assert_eq!(parted("$L:\n\tmin.u32 %r1, %r1, %r2;"), ["xor.b32 %r1"]);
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
                assert_eq!(parted(&text), ["xor.b32 %r1"], "{text}");
            }
        }
    }

    #[test]
    fn the_zero_has_the_width_of_the_result() {
        let text = "// begin inline asm\n\tabs.s64 %rd1, %rd2; neg.s16 %rs1, %rs2; neg.s32 %r1, %r2; cvt.u32.u64 %r3, %rd1; st.local.v2.u16 [%rd3], {%rs0, %rs1}; mov.u32 %r4, %r1;";
        assert_eq!(parted(text), ["xor.b64 %rd1", "xor.b16 %rs1"]);
    }

    #[test]
    fn the_abs_of_a_dividend_stays_as_it_is() {
        assert_eq!(unfused("abs.s32 %r1, %r2; div.u32 %r3, %r1, %r4;"), None);
        assert_eq!(
            parted("abs.s32 %r1, %r2; setp.lt.s32 %p1, %r1, 0;"),
            ["xor.b32 %r1"]
        );
    }

    #[test]
    fn a_divisor_and_what_is_converted_are_not_known_to_be_positive() {
        for text in [
            "abs.s32 %r1, %r2; div.u32 %r3, %r4, %r1;",
            "abs.s32 %r1, %r2; cvt.rn.f32.u32 %f1, %r1;",
        ] {
            assert_eq!(parted(text), ["xor.b32 %r1"], "{text}");
        }
    }

    #[test]
    fn inline_assembly_may_do_nothing() {
        let text = "max.s32 %r1, %r9, %r3; max.s32 %r2, %r5, %r3; \
            // begin inline asm\n\tmad.lo.s32 %r4, %r1, %r6, %r7; \
            // end inline asm\n\tmad.lo.s32 %r8, %r2, %r6, %r7;";
        assert_eq!(parted(text), ["xor.b32 %r1"]);
    }

    #[test]
    fn halves_of_16_bits_are_taken_again_from_a_hidden_whole() {
        let text = unfused("{ .reg .b16 t; mov.b32 \t{t, %rs1}, %r1; }").unwrap();
        let again = "xor.b32 ocl_ext_zero, ocl_ext_zero, %r1; mov.b32 {t, %rs1}, ocl_ext_zero; } }";
        assert!(text.ends_with(again), "{text}");
        assert_eq!(
            unfused("mov.b64 {%r1, %r2}, %rd1; mov.b32 %r3, {%rs1, %rs2};"),
            None
        );
    }

    #[test]
    fn an_integer_is_saturated_again_from_a_hidden_one() {
        let text = unfused("cvt.sat.u8.s64 %rs1, %rd12;").unwrap();
        let again =
            "xor.b64 ocl_ext_zero, ocl_ext_zero, %rd12; cvt.sat.u8.s64 %rs1, ocl_ext_zero; }";
        assert!(text.ends_with(again), "{text}");
        assert_eq!(unfused("cvt.sat.f32.f32 %f1, %f2;"), None);
    }

    #[test]
    fn a_register_of_another_function_is_another_register() {
        let text = "max.s32 %r1, %r2, %r3; ret; }\n.entry b() {\nmax.s32 %r4, %r1, %r3; ret; }\n\0";
        assert_eq!(unfused(text), None);
    }
}
