//! The functions of a text in PTX, their instructions, and where their values come from.

use std::collections::{HashMap, HashSet};

pub(super) fn is_among(opcode: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| opcode.starts_with(start))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ",{}[]+|".contains(c));
    words.filter(|word| !word.is_empty())
}

/// The width of an integer type such as `u32`.
pub(super) fn width(ty: &str) -> Option<u32> {
    ty.strip_prefix(['s', 'u', 'b'])?.parse().ok()
}

/// The name of an operation on integers, and the width of its operands. A plain conversion is a `mov` of what both types hold.
pub(super) fn operation(opcode: &str) -> Option<(&str, u32)> {
    let (name, ty) = opcode.rsplit_once('.')?;
    let (name, most) = match name {
        "mul.lo" | "mul.wide" => ("mul", 64),
        "mad.lo" | "mad.wide" => ("mad", 64),
        "mul24.lo" => ("mul", 24),
        "mad24.lo" => ("mad", 24),
        _ if name.starts_with("cvta.") => ("mov", 64),
        _ if name.starts_with("cvt.") => ("mov", width(&name[4..])?),
        _ => (name, 64),
    };
    Some((name, width(ty)?.min(most)))
}

pub(super) struct Instruction<'a> {
    pub opcode: &'a str,
    /// One register, or several in braces.
    pub result: &'a str,
    pub operands: &'a str,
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

    /// The registers and the numbers that it takes.
    pub(super) fn taken(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        words(self.operands)
    }

    /// Those of them that may turn out to be its result.
    pub(super) fn passed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let count = match self.opcode {
            opcode if is_among(opcode, "ld setp st") => 0,
            opcode if is_among(opcode, "div rem") => 1,
            _ => usize::MAX,
        };
        self.taken().take(count)
    }
}

/// A text up to a `;`, or what follows the last.
pub(super) struct Statement<'a> {
    pub text: &'a str,
    /// The one that it ends with.
    pub instruction: Option<Instruction<'a>>,
    /// Whether that is inline assembly.
    pub is_assembly: bool,
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut is_assembly = false;
    let all = text.split_inclusive(';').map(|text| {
        let (begin, end) = (text.rfind("begin inline asm"), text.rfind("end inline asm"));
        is_assembly = begin > end || (is_assembly && end.is_none());
        Statement {
            text,
            instruction: Instruction::ending(text),
            is_assembly,
        }
    });
    all.collect()
}

/// A text in pieces, which each function starts one of. A function numbers its registers anew.
pub(super) fn functions(ptx: &str) -> Vec<&str> {
    let starts = [".entry", ".func"].map(|word| ptx.match_indices(word).map(|(at, _)| at));
    let mut cuts = Vec::from_iter(starts.into_iter().flatten().chain([0, ptx.len()]));
    cuts.sort_unstable();
    Vec::from_iter(cuts.windows(2).map(|ends| &ptx[ends[0]..ends[1]]))
}

/// Instructions or statements, listed under each register that `registers` gives for them.
pub(super) fn by_register<'a, T: Copy, R: Iterator<Item = &'a str>>(
    all: impl IntoIterator<Item = T>,
    registers: impl Fn(T) -> R,
) -> HashMap<&'a str, Vec<T>> {
    let mut index = HashMap::<_, Vec<_>>::new();
    for each in all {
        registers(each).for_each(|own| index.entry(own).or_default().push(each));
    }
    index
}

/// Some registers, and those whose values may get into them by any instructions but the `excepted` ones.
pub(super) fn sources<'a>(
    instructions: &[&Instruction<'a>],
    ends: impl Iterator<Item = &'a str>,
    excepted: &str,
) -> HashSet<&'a str> {
    let followed = (instructions.iter()).filter(|each| !is_among(each.opcode, excepted));
    let makers = by_register(followed, |each| words(each.result));
    let (mut pending, mut found) = (Vec::from_iter(ends), HashSet::new());
    while let Some(register) = pending.pop() {
        let own = found
            .insert(register)
            .then(|| makers.get(register))
            .flatten();
        pending.extend(own.into_iter().flatten().flat_map(|each| each.passed()));
    }
    found
}
