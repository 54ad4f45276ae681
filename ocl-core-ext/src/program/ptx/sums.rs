//! Sums of 64 bits that NVIDIA's optimiser has worked out in 32.
//!
//! Where it finds a dot product of bytes in one, it adds another term in the same instruction, and widens the result.
//! A sum that was meant to wrap looks the same, so the text cannot be mended.

use std::collections::{HashMap, HashSet};

use super::instruction::{Instruction, functions, is_among, words};

/// No sum of such terms and of dot products that one function holds can wrap.
const SMALL: u64 = 1 << 16;

fn is_small(word: &str) -> bool {
    word.parse::<i64>()
        .is_ok_and(|value| value.unsigned_abs() <= SMALL)
}

impl<'a> Instruction<'a> {
    fn is_dot(&self) -> bool {
        is_among(self.opcode, "dp2a dp4a")
    }

    /// What it adds up beside a dot product, if it is a sum.
    fn terms(&self) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let factors = if self.is_dot() { 2 } else { 0 };
        (self.is_dot() || self.opcode == "add.s32").then(|| self.taken().skip(factors))
    }

    fn gives_little(&self) -> bool {
        let is_narrow = ["8", "16"].iter().any(|bits| self.opcode.ends_with(bits));
        (is_among(self.opcode, "ld cvt") && is_narrow)
            || (is_among(self.opcode, "mov and")
                && self
                    .taken()
                    .any(|word| is_small(word) && !word.starts_with('-')))
            || (self.opcode.starts_with("mov") && is_small(self.operands))
    }
}

/// The registers that hold a sum with a dot product in it.
fn dotted<'a>(instructions: &[&Instruction<'a>]) -> HashSet<&'a str> {
    let mut sums = HashMap::<_, Vec<_>>::new();
    for each in instructions {
        for term in each.terms().into_iter().flatten() {
            sums.entry(term).or_default().push(each.result);
        }
    }
    let dots = instructions.iter().filter(|each| each.is_dot());
    let (mut pending, mut found) = (Vec::from_iter(dots.map(|each| each.result)), HashSet::new());
    while let Some(register) = pending.pop() {
        if found.insert(register) {
            pending.extend(sums.get(register).into_iter().flatten());
        }
    }
    found
}

/// Whether a function widens a sum of a dot product and of a term that may be large.
fn widens_large_sum(instructions: &[&Instruction<'_>]) -> bool {
    let (dotted, mut makers) = (dotted(instructions), HashMap::<_, Vec<_>>::new());
    for each in instructions {
        words(each.result).for_each(|register| makers.entry(register).or_default().push(each));
    }
    let widenings = (instructions.iter())
        .filter(|each| is_among(each.opcode, "cvt.u64 cvt.s64 mul.wide mad.wide"));
    let widened = widenings.flat_map(|each| each.taken());
    let mut pending = Vec::from_iter(widened.filter(|word| dotted.contains(word)));
    let mut seen = HashSet::new();
    while let Some(term) = pending.pop() {
        if is_small(term) || !seen.insert(term) {
            continue;
        }
        let Some(makers) = makers.get(term) else {
            return true;
        };
        for maker in makers.iter().filter(|each| !each.gives_little()) {
            let Some(terms) = maker.terms() else {
                return true;
            };
            pending.extend(terms);
        }
    }
    false
}

/// Whether any function may have such a sum.
pub(crate) fn may_narrow_a_sum(ptx: &str) -> bool {
    functions(ptx)
        .iter()
        .any(|function| widens_large_sum(&Vec::from_iter(function.iter().flat_map(|(_, own)| own))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_widened_sum_with_a_large_term_counts() {
        let narrows = |term: &str, then: &str| {
            let ptx = format!("{term}; dp4a.s32.s32 %r4, %r2, %r3, %r1; {then};");
            may_narrow_a_sum(&ptx.replace("; ", ";\n\t"))
        };
        let (large, widen) = ("ld.global.u32 %r1, [%rd1]", "cvt.s64.s32 %rd2, %r4");
        assert!(narrows(large, widen));
        assert!(narrows(
            "mov.u32 %r1, 2147483647",
            "mul.wide.s32 %rd2, %r4, 4"
        ));
        assert!(narrows(
            "mov.u32 %r1, 0",
            "ld.param.u32 %r6, [n]; add.s32 %r5, %r4, %r6; cvt.u64.u32 %rd2, %r5"
        ));
        assert!(!narrows(large, "st.global.u32 [%rd1], %r4"));
        assert!(!narrows(
            large,
            "shr.u32 %r5, %r4, 8; cvt.u64.u32 %rd2, %r5"
        ));
        for small in [
            "mov.u32 %r1, 0",
            "ld.global.u8 %r1, [%rd1]",
            "and.b32 %r1, %r9, 255",
        ] {
            assert!(!narrows(small, widen), "{small}");
        }
    }
}
