//! Finds an instruction that Intel's compiler for CPUs writes only by mistake.
//!
//! Where it moves scalar arithmetic into vector registers, as for `max(~in[i], m)`, it makes all ones by comparing a register
//! with itself. In AVX-512's encoding that sets a mask register, so the value is wrong or the instruction is illegal.
//! Its optimiser makes such arithmetic of many other things, so only the machine code in the binary shows it.

/// Whether some bytes hold `vpcmpeqd` or `vpcmpeqq` of one register with itself, in that encoding.
pub(super) fn compares_with_itself(binary: &[u8]) -> bool {
    binary.windows(6).any(|bytes| {
        let &[0x62, first, second, third, opcode, operands @ 0xc0..=0xff] = bytes else {
            return false;
        };
        // The prefix holds the higher bits of registers' numbers, inverted.
        let left = (!second >> 3 & 15) | (!third & 8) << 1;
        let right = (operands & 7) | (!first >> 2 & 24);
        let is_unmasked = third & !8 == 0 && second & 7 == 5;
        matches!((first & 15, opcode), (1, 0x76) | (2, 0x29)) && is_unmasked && left == right
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are those of GNU `as`.
    #[test]
    fn only_a_comparison_of_one_register_into_a_mask_counts() {
        let cases: [(&str, &[u8], bool); 7] = [
            (
                "vpcmpeqd %xmm1, %xmm1, %k1",
                &[0x62, 0xf1, 0x75, 0x08, 0x76, 0xc9],
                true,
            ),
            (
                "vpcmpeqq %xmm10, %xmm10, %k2",
                &[0x62, 0xd2, 0xad, 0x08, 0x29, 0xd2],
                true,
            ),
            (
                "vpcmpeqd %xmm27, %xmm27, %k0",
                &[0x62, 0x91, 0x25, 0x00, 0x76, 0xc3],
                true,
            ),
            (
                "vpcmpeqd %xmm1, %xmm9, %k1",
                &[0x62, 0xf1, 0x35, 0x08, 0x76, 0xc9],
                false,
            ),
            (
                "vpcmpeqd %xmm17, %xmm1, %k1",
                &[0x62, 0xb1, 0x75, 0x08, 0x76, 0xc9],
                false,
            ),
            (
                "vpcmpeqd (%rcx), %xmm1, %k1",
                &[0x62, 0xf1, 0x75, 0x08, 0x76, 0x09],
                false,
            ),
            (
                "vpcmpeqd %xmm1, %xmm1, %xmm1",
                &[0xc5, 0xf1, 0x76, 0xc9],
                false,
            ),
        ];
        for (text, bytes, expected) in cases {
            let code = [&[0x90], bytes, &[0xc3, 0x90, 0x90]].concat();
            assert_eq!(compares_with_itself(&code), expected, "{text}");
        }
    }
}
