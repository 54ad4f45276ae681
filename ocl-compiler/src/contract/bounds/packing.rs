//! Steps and checks as bytes. The macros and the library always have the same version of this.

use super::{Bounds, Calc, Check, Slot, Step, Subject, Use};
use crate::contract::WorkSize;

/// A kind, and three 16-bit operands.
pub(super) const STEP_BYTES: usize = 7;

/// Five 16-bit slots, the kind of subject, its use, and its 32-bit number.
const CHECK_BYTES: usize = 16;

const CALCS: [Calc; 14] = [
    Calc::Add,
    Calc::Sub,
    Calc::Mul,
    Calc::Quot,
    Calc::Floor,
    Calc::Rem,
    Calc::Shl,
    Calc::And,
    Calc::Or,
    Calc::Xor,
    Calc::Fill,
    Calc::Min,
    Calc::Max,
    Calc::Least,
];
const SIZES: [WorkSize; 5] = [
    WorkSize::Global,
    WorkSize::Local,
    WorkSize::Groups,
    WorkSize::Offset,
    WorkSize::Rank,
];

/// The kinds of step that follow those of [`CALCS`].
const PARAM: u8 = CALCS.len() as u8;
const WORK: u8 = PARAM + 1;
const IF_NEGATIVE: u8 = PARAM + 2;

impl Bounds {
    /// Packs steps, whose constants come first, and checks with their names and places.
    /// Gives nothing if a number is too large for its field.
    pub(crate) fn pack(steps: &[Step], checks: &[(Check, &str, String)]) -> Option<Self> {
        let constant = |step: &Step| {
            if let Step::Int(value) = step {
                Some(*value)
            } else {
                None
            }
        };
        let constants: Vec<i128> = steps.iter().map_while(constant).collect();
        let (mut packed_steps, mut packed_checks, mut words) =
            (Vec::new(), Vec::new(), String::new());
        for step in &steps[constants.len()..] {
            step.pack(&mut packed_steps)?;
        }
        for (check, name, at) in checks {
            check.pack(&mut packed_checks)?;
            words.extend([name, "\0", at, "\0"]);
        }
        Some(Self {
            constants: constants.into(),
            steps: packed_steps.into(),
            checks: packed_checks.into(),
            words: words.into(),
        })
    }
}

fn push_slots(slots: &[Slot], bytes: &mut Vec<u8>) -> Option<()> {
    for &slot in slots {
        bytes.extend(u16::try_from(slot).ok()?.to_le_bytes());
    }
    Some(())
}

#[inline]
fn slot_at(bytes: &[u8], at: usize) -> Slot {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

impl Step {
    fn pack(self, bytes: &mut Vec<u8>) -> Option<()> {
        let (kind, operands) = match self {
            Self::Int(_) => return None,
            Self::Apply(calc, a, b) => (
                CALCS.iter().position(|&known| known == calc)? as u8,
                [a, b, 0],
            ),
            Self::Param(index, entry) => (PARAM, [index as Slot, entry as Slot, 0]),
            Self::Work(size, axis) => (
                WORK,
                [
                    SIZES.iter().position(|&known| known == size)? as Slot,
                    axis as Slot,
                    0,
                ],
            ),
            Self::IfNegative(test, then, otherwise) => (IF_NEGATIVE, [test, then, otherwise]),
        };
        bytes.push(kind);
        push_slots(&operands, bytes)
    }

    #[inline]
    pub(super) fn unpack(bytes: &[u8; STEP_BYTES]) -> Self {
        let (a, b) = (slot_at(bytes, 1), slot_at(bytes, 3));
        match bytes[0] {
            PARAM => Self::Param(a as usize, b as usize),
            WORK => Self::Work(SIZES[a as usize], b as usize),
            IF_NEGATIVE => Self::IfNegative(a, b, slot_at(bytes, 5)),
            calc => Self::Apply(CALCS[calc as usize], a, b),
        }
    }
}

impl Check {
    fn pack(&self, bytes: &mut Vec<u8>) -> Option<()> {
        let Self {
            reach,
            range: [low, high],
            limits: [min, max],
            subject,
        } = *self;
        let (kind, usage, number) = match subject {
            Subject::Memory(usage, element) => (0, usage, element),
            Subject::Alignment(usage, align) => (1, usage, align),
            Subject::Pixels(usage, axis) => (2, usage, axis),
            Subject::Value => (3, Use::Read, 0),
            Subject::Fault => (4, Use::Read, 0),
        };
        push_slots(&[reach, low, high, min, max], bytes)?;
        bytes.extend([kind, u8::from(usage == Use::Write)]);
        bytes.extend(u32::try_from(number).ok()?.to_le_bytes());
        Some(())
    }

    #[inline]
    pub(super) fn unpack(bytes: &[u8; CHECK_BYTES]) -> Self {
        let [.., kind, writes, a, b, c, d] = *bytes;
        let usage = if writes == 0 { Use::Read } else { Use::Write };
        let number = u32::from_le_bytes([a, b, c, d]) as usize;
        Self {
            reach: slot_at(bytes, 0),
            range: [slot_at(bytes, 2), slot_at(bytes, 4)],
            limits: [slot_at(bytes, 6), slot_at(bytes, 8)],
            subject: match kind {
                0 => Subject::Memory(usage, number),
                1 => Subject::Alignment(usage, number),
                2 => Subject::Pixels(usage, number),
                3 => Subject::Value,
                _ => Subject::Fault,
            },
        }
    }
}
