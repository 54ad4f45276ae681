//! How much of each register may matter. The optimiser widens a load that it takes to be aligned, as from five `short`s to
//! eight, and then ignores the rest. If the load is not aligned after all, that rest may lie outside the memory.

use std::collections::HashMap;

use super::instruction::{Instruction, Statement, by_register, operation, width, words};

const ALL: u32 = 64;

/// For each register, how many of its lowest bits.
pub(super) struct UsedBits<'a>(HashMap<&'a str, u32>);

impl<'a> UsedBits<'a> {
    pub fn new(code: &'a [Statement<'a>]) -> Self {
        let makers = by_register(code, |each| {
            each.instruction.iter().flat_map(|own| words(own.result))
        });
        let (mut this, mut pending) = (Self(HashMap::new()), Vec::from_iter(code));
        while let Some(statement) = pending.pop() {
            let made = (statement.instruction.as_ref()).filter(|_| !statement.is_assembly);
            let uses = made.and_then(|own| this.uses(own));
            let all = || {
                let words = statement
                    .text
                    .split(|c: char| !c.is_alphanumeric() && c != '%');
                Vec::from_iter(words.map(|word| (word, ALL)))
            };
            for (word, bits) in uses.unwrap_or_else(all) {
                if word.starts_with('%') && bits.min(ALL) > this.of(word) {
                    this.0.insert(word, bits.min(ALL));
                    pending.extend(makers.get(word).into_iter().flatten());
                }
            }
        }
        this
    }

    fn of(&self, register: &str) -> u32 {
        self.0.get(register).copied().unwrap_or(0)
    }

    /// The same for registers that hold the lanes of one value.
    pub fn of_lanes(&self, registers: &str, lane: u32) -> u32 {
        let used = (0..).zip(words(registers).map(|own| self.of(own).min(lane)));
        let ends = used.filter(|&(_, bits)| bits > 0);
        ends.last().map_or(0, |(index, bits)| index * lane + bits)
    }

    /// What an instruction makes of each operand for what matters of its result so far, if it is one that may ignore anything.
    fn uses(&self, instruction: &Instruction<'a>) -> Option<Vec<(&'a str, u32)>> {
        let (opcode, result) = (instruction.opcode, instruction.result);
        let taken = Vec::from_iter(instruction.taken());
        let each = |bits| Vec::from_iter(taken.iter().map(|&own| (own, bits)));
        if opcode.starts_with("ld.") {
            return Some(each(ALL));
        }
        let Some((name, whole)) = operation(opcode) else {
            let (_, source) = opcode.strip_prefix("cvt.")?.rsplit_once('.')?;
            return Some(each(width(source)?));
        };
        if name.starts_with("st.") {
            return Some([each(whole), vec![(words(result).next()?, ALL)]].concat());
        }
        let used = self.of_lanes(result, ALL);
        let unless_unused = |bits| if used > 0 { bits } else { 0 };
        let number = |word: &str| word.parse::<u32>().ok().filter(|&own| own < ALL);
        Some(match (name, &taken[..]) {
            ("mov", _) if result.starts_with('{') => {
                each(self.of_lanes(result, whole / words(result).count().max(1) as u32))
            }
            ("mov", [_, _, ..]) => {
                let lane = whole / taken.len() as u32;
                let lanes = (0..).zip(&taken);
                Vec::from_iter(lanes.map(|(at, &own)| (own, used.saturating_sub(at * lane))))
            }
            ("and", &[a, mask]) if mask.parse::<u64>().is_ok() => {
                let kept = mask.parse::<u64>().ok()? & !u64::MAX.unbounded_shl(used);
                vec![(a, ALL - kept.leading_zeros())]
            }
            ("mad", &[a, b, c]) => vec![(a, used.min(whole)), (b, used.min(whole)), (c, used)],
            ("mov" | "neg" | "not" | "add" | "sub" | "mul" | "and" | "or" | "xor" | "selp", _) => {
                each(used.min(whole))
            }
            ("shl", &[a, by]) => vec![(a, used.min(whole).saturating_sub(number(by)?))],
            ("shr", &[a, by]) => vec![(a, unless_unused(whole.min(used + number(by)?)))],
            ("bfe", &[a, start, length]) => vec![(a, number(start)? + number(length)?)],
            ("prmt", &[a, b, choices]) => {
                let choices: u32 = choices.parse().ok()?;
                let bytes = (0..used.min(32).div_ceil(8)).map(|at| choices >> (4 * at) & 7);
                Vec::from_iter(bytes.map(|own| ([a, b][own as usize / 4], own % 4 * 8 + 8)))
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::instruction::statements;
    use super::*;

    #[test]
    fn a_load_matters_up_to_the_last_bit_that_may_have_an_effect() {
        for (code, bits) in [
            ("st.global.u32 [%rd2], %r2;", 64),
            ("st.global.v2.u16 [%rd2], {%r1, %r2};", 48),
            ("st.global.u8 [%r2], %r1;", 64),
            ("add.s32 %r3, %r1, %r2;", 0),
            ("setp.eq.s32 %p1, %r1, 0;", 32),
            ("bar.sync %r2;", 64),
            ("// begin inline asm\n\tmov.b32 own, %r2;", 64),
            ("@%p1 mov.u32 %r3, %r2;", 64),
            ("cvt.rn.f32.s8 %f1, %r2;", 40),
            ("mov.b32 {%rs1, %rs2}, %r2; setp.eq.s16 %p1, %rs1, 0;", 48),
            ("mov.b32 {%rs1, %rs2}, %r2; st.local.u8 [%rd2], %rs2;", 56),
            ("mov.b64 %rd3, {%r1, %r2}; st.local.u16 [%rd2], %rd3;", 16),
            (
                "shr.u32 %r3, %r2, 8; and.b32 %r4, %r3, 255; abs.s32 %r5, %r4;",
                48,
            ),
            ("shr.s32 %r3, %r2, 28; st.local.u8 [%rd2], %r3;", 64),
            (
                "shl.b32 %r3, %r2, 24; shr.s32 %r4, %r3, 24; abs.s32 %r5, %r4;",
                40,
            ),
            ("shl.b32 %r3, %r1, %r2; st.local.u8 [%rd2], %r3;", 64),
            ("bfe.u32 %r3, %r2, 8, 8;", 48),
            (
                "prmt.b32 %r3, %r1, %r2, 29520; st.local.u16 [%rd2], %r3;",
                48,
            ),
            ("mul.hi.u32 %r3, %r2, 5; st.local.u8 [%rd2], %r3;", 64),
            ("$L:\n\tst.local.u8 [%rd2], %r3; add.s32 %r3, %r3, %r2;", 40),
        ] {
            let text = format!("ld.shared.v2.u32 {{%r1, %r2}}, [%rd1]; {code}");
            let code = statements(&text);
            let used = UsedBits::new(&code).of_lanes("{%r1, %r2}", 32);
            assert_eq!(used, bits, "{text}");
        }
    }
}
