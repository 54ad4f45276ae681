//! A load or a store that needs an aligned address, and the form of it that takes any.

use super::instruction::{Instruction, Statement, words};
use super::low_bits::LowBits;
use super::used_bits::UsedBits;
use super::values::Values;

/// What a function needs for [`Access::tolerant`]. It has room for the widest access.
pub(super) const SCRATCH: &str = "\n\t.local .align 16 .b8 ocl_ext_scratch[16];\n";

pub(super) struct Access<'a> {
    instruction: &'a Instruction<'a>,
    /// The opcode in two parts, such as `ld.global.nc` and `.v4.f32`.
    kind: &'a str,
    ty: &'a str,
    /// A register or a variable.
    pub base: &'a str,
    offset: i64,
    /// The width of each lane.
    bits: u32,
    /// How many zeros its address must end in.
    pub zeros: u32,
}

impl<'a> Access<'a> {
    /// The one that a statement ends with, if the optimiser made it.
    pub fn of(statement: &'a Statement<'a>) -> Option<Self> {
        let instruction = (statement.instruction.as_ref()).filter(|_| !statement.is_assembly)?;
        let opcode = instruction.opcode;
        let address = match opcode.split('.').next()? {
            "ld" | "ldu" => instruction.operands,
            "st" => instruction.result,
            _ => return None,
        };
        let (start, lane) = opcode.rsplit_once('.')?;
        let vector = start.rsplit_once(".v");
        let vector = vector.and_then(|(kind, lanes)| Some((kind, lanes.parse().ok()?)));
        let (kind, lanes): (_, u32) = vector.unwrap_or((start, 1));
        let bits: u32 = lane.get(1..)?.parse().ok()?;
        let mut address = words(address);
        let access = Self {
            instruction,
            kind,
            ty: &opcode[kind.len()..],
            base: address.next()?,
            offset: address.next().map_or(Ok(0), str::parse).ok()?,
            bits,
            zeros: (lanes * bits / 8).trailing_zeros(),
        };
        // The assembler itself places a parameter that is named.
        (!kind.ends_with(".param") || access.base.starts_with('%')).then_some(access)
    }

    pub fn is_aligned(&self, values: &Values<'_>) -> bool {
        let offset = LowBits::exactly(self.offset as u64);
        values.of(self.base).plus(offset).zeros() >= self.zeros
    }

    /// The statement with a test before it. If that fails, the bytes that matter go one at a time by way of [`SCRATCH`].
    /// They do so in a loop, since the assembler may join narrow loads wrongly.
    pub fn tolerant(&self, statement: &str, used: &UsedBits<'_>) -> String {
        let (kind, ty, base, offset) = (self.kind, self.ty, self.base, self.offset);
        let Instruction {
            opcode,
            result,
            operands,
        } = self.instruction;
        let before = &statement[..statement.rfind(opcode).unwrap_or(0)];
        let mask = (1 << self.zeros) - 1;
        let is_short = base.trim_end_matches(|c: char| c.is_ascii_digit()) == "%r";
        let widen = if is_short { "cvt.u64.u32" } else { "mov.u64" };
        let copy = |bytes: u32, load, from, store, to| {
            format!(
                "add.s64 ocl_ext_end, ocl_ext_at, {bytes};\n\tocl_ext_next: .pragma \"nounroll\";\n\t\
                 {load}.u8 ocl_ext_byte, [{from}]; {store}.u8 [{to}], ocl_ext_byte; \
                 add.s64 ocl_ext_at, ocl_ext_at, 1; add.s64 ocl_ext_own, ocl_ext_own, 1; \
                 setp.ne.s64 ocl_ext_odd, ocl_ext_at, ocl_ext_end; @ocl_ext_odd bra ocl_ext_next;"
            )
        };
        let bytewise = match kind.starts_with("st") {
            true => {
                let copy = copy(mask + 1, "ld.local", "ocl_ext_own", kind, "ocl_ext_at");
                format!("st.local{ty} [ocl_ext_scratch], {operands};\n\t{copy}")
            }
            false => {
                let bytes = used.of_lanes(result, self.bits).div_ceil(8).max(1);
                let copy = copy(bytes, kind, "ocl_ext_at", "st.local", "ocl_ext_own");
                format!("{copy} ld.local{ty} {result}, [ocl_ext_scratch];")
            }
        };
        format!(
            "{before}{{ .reg .pred ocl_ext_odd; .reg .b16 ocl_ext_byte; .reg .b64 ocl_ext_at, ocl_ext_end, ocl_ext_own, ocl_ext_low;\n\t\
             {widen} ocl_ext_at, {base}; add.s64 ocl_ext_at, ocl_ext_at, {offset}; \
             and.b64 ocl_ext_low, ocl_ext_at, {mask}; setp.ne.s64 ocl_ext_odd, ocl_ext_low, 0; \
             @ocl_ext_odd bra ocl_ext_bytes;\n\t\
             {opcode} {result}, {operands}; bra ocl_ext_done;\n\t\
             ocl_ext_bytes:\n\tmov.u64 ocl_ext_own, ocl_ext_scratch;\n\t{bytewise}\n\tocl_ext_done: }}"
        )
    }
}
