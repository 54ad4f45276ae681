//! BLAKE2b of 256 bits with no key, as RFC 7693 defines it.
//!
//! `blake2b_simd` would add a fiftieth to a user's cold build, so it only checks this in a test.

const BLOCK: usize = 128;

const IV: [u64; 8] = [
    0x6a09_e667_f3bc_c908,
    0xbb67_ae85_84ca_a73b,
    0x3c6e_f372_fe94_f82b,
    0xa54f_f53a_5f1d_36f1,
    0x510e_527f_ade6_82d1,
    0x9b05_688c_2b3e_6c1f,
    0x1f83_d9ab_fb41_bd6b,
    0x5be0_cd19_137e_2179,
];

/// The order in which each round takes the words of a block. The last two rounds repeat the first two.
const SIGMA: [[usize; 16]; 10] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
    [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
    [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
    [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
    [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
    [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
    [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
    [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
    [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
];

pub(super) struct Blake2b {
    state: [u64; 8],
    /// The last block is compressed differently, so a full one waits here until more bytes come.
    block: [u8; BLOCK],
    filled: usize,
    length: u64,
}

impl Blake2b {
    pub fn new() -> Self {
        let mut state = IV;
        // A fanout and a depth of 1, no key, and a digest of 32 bytes.
        state[0] ^= 0x0101_0020;
        Self {
            state,
            block: [0; BLOCK],
            filled: 0,
            length: 0,
        }
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.filled == BLOCK {
                self.compress(false);
                self.filled = 0;
            }
            let (taken, rest) = bytes.split_at(bytes.len().min(BLOCK - self.filled));
            self.block[self.filled..][..taken.len()].copy_from_slice(taken);
            self.filled += taken.len();
            self.length += taken.len() as u64;
            bytes = rest;
        }
    }

    pub fn finish(mut self) -> [u8; 32] {
        self.block[self.filled..].fill(0);
        self.compress(true);
        std::array::from_fn(|index| self.state[index / 8].to_le_bytes()[index % 8])
    }

    fn compress(&mut self, is_last: bool) {
        let mut words: [u64; 16] = bytemuck::cast(self.block);
        for word in &mut words {
            *word = u64::from_le(*word);
        }
        let mut v: [u64; 16] = bytemuck::cast([self.state, IV]);
        v[12] ^= self.length;
        if is_last {
            v[14] = !v[14];
        }
        for round in 0..12 {
            let s = &SIGMA[round % 10];
            mix(&mut v, [0, 4, 8, 12], words[s[0]], words[s[1]]);
            mix(&mut v, [1, 5, 9, 13], words[s[2]], words[s[3]]);
            mix(&mut v, [2, 6, 10, 14], words[s[4]], words[s[5]]);
            mix(&mut v, [3, 7, 11, 15], words[s[6]], words[s[7]]);
            mix(&mut v, [0, 5, 10, 15], words[s[8]], words[s[9]]);
            mix(&mut v, [1, 6, 11, 12], words[s[10]], words[s[11]]);
            mix(&mut v, [2, 7, 8, 13], words[s[12]], words[s[13]]);
            mix(&mut v, [3, 4, 9, 14], words[s[14]], words[s[15]]);
        }
        for index in 0..8 {
            self.state[index] ^= v[index] ^ v[index + 8];
        }
    }
}

/// The function that the RFC calls G.
#[inline(always)]
fn mix(v: &mut [u64; 16], [a, b, c, d]: [usize; 4], x: u64, y: u64) {
    v[a] = v[a].wrapping_add(v[b]).wrapping_add(x);
    v[d] = (v[d] ^ v[a]).rotate_right(32);
    v[c] = v[c].wrapping_add(v[d]);
    v[b] = (v[b] ^ v[c]).rotate_right(24);
    v[a] = v[a].wrapping_add(v[b]).wrapping_add(y);
    v[d] = (v[d] ^ v[a]).rotate_right(16);
    v[c] = v[c].wrapping_add(v[d]);
    v[b] = (v[b] ^ v[c]).rotate_right(63);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_blake2b_simd_at_every_length_and_in_any_pieces() {
        let all = Vec::from_iter((0..4 * BLOCK + 1).map(|index| (index * 131 + index / 7) as u8));
        for bytes in (0..=all.len()).map(|len| &all[..len]) {
            let expected = blake2b_simd::Params::new().hash_length(32).hash(bytes);
            for piece in [1, 8, BLOCK - 1, BLOCK, all.len()] {
                let mut hasher = Blake2b::new();
                bytes.chunks(piece).for_each(|piece| hasher.update(piece));
                assert_eq!(hasher.finish(), expected.as_bytes(), "{}", bytes.len());
            }
        }
    }
}
