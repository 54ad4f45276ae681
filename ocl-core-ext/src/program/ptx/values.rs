//! What is known of the lowest bits of a function's registers, wherever they are read.

use std::collections::{BTreeMap, HashMap};

use super::instruction::{Instruction, by_register, operation, words};
use super::low_bits::LowBits;

/// A memory object starts at an address that ends in at least so many zeros. No access needs more.
const ALIGNED: u32 = 4;

/// For each register that holds a kernel's argument, how many zeros it is taken to end in.
pub(super) type Assumptions<'a> = BTreeMap<&'a str, u32>;

/// The addresses of a text's variables, and the values of its kernels' pointers.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    addresses: HashMap<&'a str, LowBits>,
    pointers: HashMap<&'a str, LowBits>,
}

impl<'a> Symbols<'a> {
    pub fn new(ptx: &'a str) -> Self {
        let mut all = Self::default();
        for (before, rest) in ptx.lines().filter_map(|line| line.split_once(".align ")) {
            let mut rest = words(rest).filter(|word| !word.starts_with('.'));
            let (Some(Ok(bytes)), Some(name)) = (rest.next().map(str::parse::<u32>), rest.next())
            else {
                continue;
            };
            let (table, zeros) = match before.contains(".ptr") {
                true if !before.contains(".shared") => (&mut all.pointers, ALIGNED),
                true => (&mut all.pointers, bytes.trailing_zeros()),
                false => (&mut all.addresses, bytes.trailing_zeros()),
            };
            let low = LowBits::ending_in_zeros(zeros);
            let known = table.entry(name.trim_end_matches(';')).or_insert(low);
            *known = known.either(low);
        }
        all
    }
}

/// The instructions of a function, by the registers that they set and read.
pub(super) struct Flow<'a> {
    symbols: &'a Symbols<'a>,
    instructions: Vec<&'a Instruction<'a>>,
    makers: HashMap<&'a str, Vec<&'a Instruction<'a>>>,
    readers: HashMap<&'a str, Vec<&'a Instruction<'a>>>,
    /// The name of the kernel, if it is one.
    kernel: Option<&'a str>,
}

impl<'a> Flow<'a> {
    pub fn new(
        symbols: &'a Symbols<'a>,
        kernel: Option<&'a str>,
        instructions: impl Iterator<Item = &'a Instruction<'a>>,
    ) -> Self {
        let instructions = Vec::from_iter(instructions.filter(|own| !own.result.starts_with('[')));
        let makers = by_register(instructions.iter().copied(), |each| words(each.result));
        let readers = by_register(instructions.iter().copied(), Instruction::taken);
        Self {
            symbols,
            instructions,
            makers,
            readers,
            kernel,
        }
    }

    fn loads_argument(&self, instruction: &Instruction<'_>) -> bool {
        let is_own = |kernel| instruction.taken().next()?.strip_prefix(kernel);
        instruction.opcode.starts_with("ld.param.")
            && operation(instruction.opcode).is_some()
            && (self.kernel.and_then(is_own)).is_some_and(|rest| rest.starts_with("_param_"))
    }

    /// The one instruction that puts an integer argument of the kernel into a register.
    pub fn argument(&self, register: &str) -> Option<&'a Instruction<'a>> {
        let mut loads = (self.makers.get(register)?.iter()).filter(|own| self.loads_argument(own));
        loads.next().copied().filter(|_| loads.next().is_none())
    }

    /// What holds in every launch that meets some assumptions.
    pub fn values(&self, assumptions: &Assumptions<'_>) -> Values<'_> {
        let mut values = Values {
            flow: self,
            known: HashMap::new(),
        };
        let mut pending = Vec::from_iter(self.instructions.iter().rev().copied());
        while let Some(each) = pending.pop() {
            let Some(result) = values.result(each) else {
                continue;
            };
            for register in words(each.result) {
                let new = match assumptions.get(register) {
                    Some(&zeros) if self.loads_argument(each) && zeros > result.count() => {
                        LowBits::ending_in_zeros(zeros)
                    }
                    _ => result,
                };
                let new = (values.known.get(register)).map_or(new, |old| old.either(new));
                if values.known.insert(register, new) != Some(new) {
                    pending.extend(self.readers.get(register).into_iter().flatten());
                }
            }
        }
        values
    }

    /// Assumptions under which some of these words are likely to end in so many zeros.
    /// They are what a launch with aligned offsets and steps meets. A poor guess costs only time.
    pub fn guess(&self, plain: &Values<'_>, wishes: &[(&'a str, u32)]) -> Assumptions<'a> {
        let arguments = (self.makers.keys()).filter(|own| self.argument(own).is_some());
        let best = self.values(&arguments.map(|&own| (own, ALIGNED)).collect());
        let (mut pending, mut asked) = (wishes.to_vec(), Assumptions::new());
        while let Some((word, count)) = pending.pop() {
            let is_new = asked.get(word).is_none_or(|&earlier| earlier < count);
            if !is_new || plain.of(word).count() >= count || best.of(word).count() < count {
                continue;
            }
            asked.insert(word, count);
            for each in self.makers.get(word).into_iter().flatten() {
                let taken = Vec::from_iter(each.taken());
                match (operation(each.opcode), &taken[..]) {
                    (Some(("mul" | "mad", _)), &[a, b, ref sum @ ..]) => {
                        let (other, step) = match best.of(a).zeros() > best.of(b).zeros() {
                            true if plain.of(a).count() == 0 => (b, a),
                            _ if plain.of(b).count() > 0 => (b, a),
                            _ => (a, b),
                        };
                        pending.push((step, count.saturating_sub(plain.of(other).zeros())));
                        pending.extend(sum.iter().map(|&own| (own, count)));
                    }
                    (Some(("shl", _)), &[a, by]) => {
                        pending.push((a, count.saturating_sub(by.parse().unwrap_or(0))));
                    }
                    _ => pending.extend(taken.iter().map(|&own| (own, count))),
                }
            }
        }
        asked.retain(|own, _| self.argument(own).is_some());
        asked
    }
}

/// The lowest bits of each register.
pub(super) struct Values<'a> {
    flow: &'a Flow<'a>,
    known: HashMap<&'a str, LowBits>,
}

impl Values<'_> {
    /// Those of a register, a number or the address of a variable.
    pub fn of(&self, word: &str) -> LowBits {
        self.so_far(word).unwrap_or(LowBits::UNKNOWN)
    }

    /// The same, or nothing for a register that has yet to get a value.
    fn so_far(&self, word: &str) -> Option<LowBits> {
        if self.flow.makers.contains_key(word) {
            return self.known.get(word).copied();
        }
        let number = word.parse().map(|own: i128| LowBits::exactly(own as u64));
        let address = || self.flow.symbols.addresses.get(word).copied();
        Some(number.ok().or_else(address).unwrap_or(LowBits::UNKNOWN))
    }

    /// What an instruction gives each of its results, once its operands have values.
    fn result(&self, instruction: &Instruction<'_>) -> Option<LowBits> {
        let is_plain = !instruction.result.contains('{') && !instruction.operands.contains('{');
        let Some((name, width)) = operation(instruction.opcode).filter(|_| is_plain) else {
            return Some(LowBits::UNKNOWN);
        };
        let of = |word| Some(self.so_far(word)?.narrowed(width));
        let power = |by: &str| match by.parse() {
            Ok(by) => LowBits::exactly(1u64.unbounded_shl(by)),
            Err(_) => LowBits::UNKNOWN,
        };
        let result = match (name, &Vec::from_iter(instruction.taken())[..]) {
            ("ld.param", &[name]) => {
                (self.flow.symbols.pointers.get(name).copied()).unwrap_or(LowBits::UNKNOWN)
            }
            ("mov", &[a]) => of(a)?,
            ("neg", &[a]) => of(a)?.times(LowBits::exactly(u64::MAX)),
            ("not", &[a]) => of(a)?.combined(LowBits::exactly(u64::MAX), |a, b| a ^ b),
            ("add", &[a, b]) => of(a)?.plus(of(b)?),
            ("sub", &[a, b]) => of(a)?.combined(of(b)?, u64::wrapping_sub),
            ("or", &[a, b]) => of(a)?.combined(of(b)?, |a, b| a | b),
            ("xor", &[a, b]) => of(a)?.combined(of(b)?, |a, b| a ^ b),
            ("and", &[a, b]) => of(a)?.and(of(b)?),
            ("mul", &[a, b]) => of(a)?.times(of(b)?),
            ("mad", &[a, b, c]) => of(a)?.times(of(b)?).plus(of(c)?),
            ("shl", &[a, by]) => of(a)?.times(power(by)),
            ("shr", &[a, by]) => of(a)?.shifted_right(by.parse().unwrap_or(64)),
            ("selp", &[a, b, _]) | ("min" | "max", &[a, b]) => of(a)?.either(of(b)?),
            _ => LowBits::UNKNOWN,
        };
        Some(result.narrowed(width))
    }
}
