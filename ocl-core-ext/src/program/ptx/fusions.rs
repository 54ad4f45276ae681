//! Parts the instructions that NVIDIA's assembler would fuse wrongly.
//!
//! A zero that it does not know goes between each such pair. The assembler also folds constants that the optimiser does not see, so any arithmetic between two instructions may vanish.

use std::collections::{HashMap, HashSet};

use super::instruction::{Instruction, functions, is_among, sources, statements, words};

/// The assembler loses a borrow after the high half of a product, takes the least value's negation or `abs` for positive,
/// misjudges whether an extreme of 16 bits is zero, shifts a value that was widened to a signed type as if it had a sign,
/// moves a negation past a signed shift that is added to, and puts both halves of 64 bits that it joins from narrow loads into one.
const ALWAYS: &str = "mul.hi mad.hi abs.s64 abs.s16 neg.s16 sub.s16 min.s16 min.u16 max.s16 max.u16 \
    cvt.s64.u shr.s32 bfi.b64";

impl<'a> Instruction<'a> {
    /// The registers that it may get wrong if they are an `abs`. A division without a sign gets its dividend right,
    /// and the `max` with 1 that keeps its divisor from zero.
    fn signed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_spared = is_among(self.opcode, "div.u32 rem.u32")
            || (self.opcode == "max.u32" && self.operands.ends_with(", 1"));
        self.taken().skip(is_spared.into())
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

    /// What must follow it, if anything must.
    fn parting(&self, is_misfused: bool) -> Option<String> {
        let (opcode, result, whole) = (self.opcode, self.result, self.operands);
        let (bits, effect) = if let Some(bits) = self.misread_bits() {
            (
                bits,
                format!("ocl_ext_zero, ocl_ext_zero, {whole}; {opcode} {result}, ocl_ext_zero"),
            )
        } else {
            is_misfused.then_some(())?;
            (
                opcode
                    .split('.')
                    .skip(1)
                    .find_map(|part| part.strip_prefix(['s', 'u', 'b']))?,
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

/// The registers whose values may get into a `min` or a `max`, also by way of a choice or of memory that the assembler follows.
fn feeding<'a>(instructions: &[&Instruction<'a>], extreme: &str) -> HashSet<&'a str> {
    let ends = instructions.iter().filter(|each| {
        is_among(each.opcode, extreme)
            || is_among(
                each.opcode,
                "selp.b32 selp.s32 selp.u32 st.local st.param st.shared st.u32",
            )
    });
    sources(instructions, ends.flat_map(|each| each.taken()), "ld")
}

/// The results of the shifts to the right that a shift to the left may complete to 64 bits, whatever their operands.
/// A shift back of a shift's result, which widens an `int`, counts only if some such result may be shifted left again.
fn rotating<'a>(instructions: &[&Instruction<'a>]) -> HashSet<&'a str> {
    let count = |shift: &Instruction<'_>| shift.taken().nth(1)?.parse::<i64>().ok();
    let shifts = || instructions.iter().filter(|each| each.opcode == "shl.b64");
    let counts: HashSet<_> = shifts()
        .map(|each| count(each).map(|left| 64 - left))
        .collect();
    let made: HashSet<_> = shifts().map(|each| each.result).collect();
    let again = sources(
        instructions,
        shifts().filter_map(|each| each.taken().next()),
        "shr",
    );
    let is_opposite = |shift: &&&Instruction<'a>| {
        let (operand, count) = (shift.taken().next().unwrap_or_default(), count(shift));
        let completes = counts.contains(&count)
            || counts.contains(&None)
            || (count.is_none() && !counts.is_empty());
        is_among(shift.opcode, "shr.s64 shr.u64")
            && completes
            && (!made.contains(operand) || again.contains(operand))
    };
    instructions
        .iter()
        .filter(is_opposite)
        .map(|shift| shift.result)
        .collect()
}

/// The registers whose values may be computed or examined. The others only go from buffers through extremes into buffers.
fn computed<'a>(instructions: &[&Instruction<'a>]) -> HashSet<&'a str> {
    const PASSING: &str = "min.s min.u max.s max.u and.b mov selp prmt cvt.u16.u32 cvt.u32.u16";
    let (mut joined, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for each in instructions {
        // The assembler may hand a stored value to any load.
        let (passed, used) = match each.opcode {
            opcode if opcode.starts_with("ld.global") => (["memory", each.result], each.operands),
            opcode if opcode.starts_with("st.global") => (["memory", each.operands], each.result),
            opcode if is_among(opcode, PASSING) => ([each.result, each.operands], ""),
            _ => {
                pending.extend(words(each.result).chain(each.taken()));
                continue;
            }
        };
        pending.extend(words(used));
        let passed = passed.into_iter().flat_map(words);
        let mut registers = passed.filter(|word| !is_among(word, "%p - 0 1 2 3 4 5 6 7 8 9"));
        let hub = registers.next().unwrap_or_default();
        for register in registers {
            joined.entry(hub).or_default().push(register);
            joined.entry(register).or_default().push(hub);
        }
    }
    let mut found = HashSet::new();
    while let Some(register) = pending.pop() {
        if found.insert(register) {
            pending.extend(joined.get(register).into_iter().flatten());
        }
    }
    found
}

/// The text with those instructions parted, if it has any.
pub(super) fn unfused(ptx: &str) -> Option<String> {
    let mut parted = String::with_capacity(ptx.len());
    for function in functions(ptx) {
        let function = statements(function);
        let all: Vec<_> = function.iter().flat_map(|own| &own.instruction).collect();
        let [to_min, to_max] = ["min.s32 min.u32", "max.s32 max.u32"].map(|own| feeding(&all, own));
        let signed: HashSet<_> = all.iter().flat_map(|each| each.signed()).collect();
        let computed = computed(&all);
        let rotating = rotating(&all);
        let is_misfused = |own: &Instruction<'_>| match own.opcode {
            opcode if is_among(opcode, "min max") && !computed.contains(own.result) => false,
            // It loses a negation in two like extremes in a row.
            "min.s32" | "min.u32" => to_min.contains(own.result),
            "max.s32" | "max.u32" => to_max.contains(own.result),
            // It takes any sum or difference of two opposite shifts for a rotation.
            "shr.s64" | "shr.u64" => rotating.contains(own.result),
            "abs.s32" => signed.contains(own.result),
            opcode => is_among(opcode, ALWAYS),
        };
        for statement in &function {
            parted += statement.text;
            parted.extend(
                (statement.instruction)
                    .as_ref()
                    .and_then(|own| own.parting(is_misfused(own))),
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
        let twice = "neg.s32 %r2, %r9; max.s32 %r1, %r2, %r3; max.s32 %r4, %r5, %r1; st.global.u32 [%rd1], %r4;";
        assert_eq!(parted(twice), ["xor.b32 %r1"]);
        let clamp = "max.s32 %r1, %r2, %r3; min.s32 %r4, %r1, %r5; mul.wide.s32 %rd1, %r4, 4;";
        assert_eq!(unfused(clamp), None);
        assert_eq!(
            parted("neg.s32 %r2, %r9; $L:\n\tmin.u32 %r1, %r1, %r2;"),
            ["xor.b32 %r1"]
        );
    }

    #[test]
    fn arithmetic_between_two_extremes_may_vanish_but_a_load_does_not() {
        let around = |between| {
            format!("neg.s32 %r2, %r8; max.u32 %r1, %r2, %r3; {between}; max.u32 %r5, %r4, %r3;")
        };
        for between in [
            "mov.u32 %r4, %r1",
            "add.s32 %r6, %r1, %r7; min.u32 %r4, %r6, %r7",
            "selp.b32 %r9, 0, %r1, %p1",
            "st.local.u32 [%rd1], %r1",
        ] {
            assert_eq!(parted(&around(between))[0], "xor.b32 %r1", "{between}");
        }
        assert_eq!(
            unfused(&around(
                "mul.wide.u32 %rd1, %r1, 4; ld.global.u32 %r4, [%rd1]"
            )),
            None
        );
    }

    #[test]
    fn extremes_between_buffers_stay_as_they_are_unless_a_value_is_computed_or_examined() {
        let erosion = "ld.global.u8 %rs1, [%rd1+1]; and.b16 %rs2, %rs3, 255; min.u16 %rs3, %rs2, %rs1; \
            st.global.u8 [%rd2], %rs3; add.s32 %r1, %r2, 255;";
        assert_eq!(parted(erosion), [""; 0]);
        for more in [
            "setp.eq.s16 %p1, %rs3, 0;",
            "neg.s32 %r3, %r4; cvt.u16.u32 %rs1, %r3;",
            "st.shared.u8 [%rd3], %rs3;",
            "ld.global.u8 %rs4, [%rd3]; setp.eq.s16 %p1, %rs4, 0;",
        ] {
            assert_eq!(
                parted(&format!("{erosion} {more}")),
                ["xor.b16 %rs3"],
                "{more}"
            );
        }
    }

    #[test]
    fn the_zero_has_the_width_of_the_result() {
        let text = "// begin inline asm\n\tabs.s64 %rd1, %rd2; neg.s16 %rs1, %rs2; neg.s32 %r1, %r2; cvt.u32.u64 %r3, %rd1; st.local.v2.u16 [%rd3], {%rs0, %rs1}; mov.u32 %r4, %r1;";
        assert_eq!(parted(text), ["xor.b64 %rd1", "xor.b16 %rs1"]);
    }

    #[test]
    fn a_widened_value_gets_a_wide_zero() {
        assert_eq!(
            parted("cvt.s64.u32 %rd1, %r1; mul.hi.u32 %r2, %r1, 5;"),
            ["xor.b64 %rd1", "xor.b32 %r2"]
        );
    }

    #[test]
    fn opposite_shifts_of_one_value_are_parted_but_a_widening_is_not() {
        let sum = "shl.b64 %rd2, %rd1, 7; shr.s64 %rd3, %rd1, 57; add.s64 %rd4, %rd2, %rd3;";
        assert_eq!(parted(sum), ["xor.b64 %rd3"]);
        assert_eq!(
            parted(&sum.replace("%rd1, 57", "%rd9, %r1")),
            ["xor.b64 %rd3"]
        );
        assert_eq!(parted(&sum.replace("57", "56")), [""; 0]);
        assert_eq!(
            parted("shl.b64 %rd2, %rd1, 32; shr.s64 %rd3, %rd2, 32; shl.b64 %rd4, %rd3, 2;"),
            [""; 0]
        );
        let again = "shl.b64 %rd2, %rd1, 16; shr.s64 %rd3, %rd2, 32; add.s64 %rd4, %rd2, %rd9; shl.b64 %rd5, %rd4, 32;";
        assert_eq!(parted(again), ["xor.b64 %rd3"]);
    }

    #[test]
    fn a_quotient_stays_as_it_is() {
        let quotient = "abs.s32 %r1, %r2; abs.s32 %r3, %r4; max.u32 %r5, %r3, 1; \
            div.u32 %r6, %r1, %r5; selp.b32 %r7, %r6, %r8, %p1;";
        assert_eq!(unfused(quotient), None);
        assert_eq!(
            parted("abs.s32 %r1, %r2; setp.lt.s32 %p1, %r1, 0;"),
            ["xor.b32 %r1"]
        );
    }

    #[test]
    fn any_other_abs_is_not_known_to_be_positive() {
        for text in [
            "abs.s32 %r1, %r2; div.u32 %r3, %r4, %r1;",
            "abs.s32 %r1, %r2; rem.s32 %r3, %r1, %r4;",
            "abs.s32 %r1, %r2; cvt.rn.f32.u32 %f1, %r1;",
        ] {
            assert_eq!(parted(text), ["xor.b32 %r1"], "{text}");
        }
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
        let text = "neg.s32 %r2, %r8;\nmax.s32 %r1, %r2, %r3;\nret; }\n.entry b() {\nmax.s32 %r4, %r1, %r3; ret; }\n\0";
        assert_eq!(unfused(text), None);
    }
}
