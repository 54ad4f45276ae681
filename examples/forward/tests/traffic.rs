//! Writes captures of mixed traffic, byte by byte and without the crate that the forwarder uses.

use fastrand::Rng;

pub const ETHERNET: u32 = 1;

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub link: u32,
    pub big_endian: bool,
    pub nanoseconds: bool,
}

impl Format {
    pub fn of(link: u32) -> Self {
        Self {
            link,
            big_endian: false,
            nanoseconds: false,
        }
    }

    fn words(self, words: &[u32]) -> Vec<u8> {
        let order = if self.big_endian {
            u32::to_be_bytes
        } else {
            u32::to_le_bytes
        };
        words.iter().copied().flat_map(order).collect()
    }

    pub fn header(self) -> Vec<u8> {
        let magic = if self.nanoseconds {
            0xa1b2_3c4d
        } else {
            0xa1b2_c3d4
        };
        let version = if self.big_endian { 0x2_0004 } else { 0x4_0002 };
        self.words(&[magic, version, 0, 0, 262_144, self.link])
    }

    /// One record for each packet. A sixth are snapped, anywhere from their first byte on.
    pub fn records(self, seed: u64, count: u32) -> Vec<Vec<u8>> {
        let rng = &mut Rng::with_seed(seed);
        let record = |index| {
            let frame = self.frame(rng);
            let kept = match rng.u8(..6) {
                0 => rng.usize(..=frame.len().min(80)),
                _ => frame.len(),
            };
            // Times that step back now and then, as in merged captures.
            let seconds = 1_700_000_000 + index / 100 + rng.u32(..2);
            let fraction = rng.u32(
                ..if self.nanoseconds {
                    1_000_000_000
                } else {
                    1_000_000
                },
            );
            let head = self.words(&[seconds, fraction, kept as u32, frame.len() as u32]);
            [&head, &frame[..kept]].concat()
        };
        (0..count).map(record).collect()
    }

    pub fn capture(self, seed: u64, count: u32) -> Vec<u8> {
        [self.header(), self.records(seed, count).concat()].concat()
    }

    fn frame(self, rng: &mut Rng) -> Vec<u8> {
        let (mut kind, mut body) = match (self.link, rng.u8(..12)) {
            (228, _) => (0x0800, ipv4(rng)),
            (229, _) | (_, 0..3) => (0x86dd, ipv6(rng)),
            (1 | 113 | 276, 3) => (pick(rng, &[0x0806, 0x0806, 0x8035]), arp(rng)),
            (1 | 113 | 276, 4) => (pick(rng, &[0x88cc, 0x8847, 0x002e]), noise(rng, 46)),
            _ => (0x0800u16, ipv4(rng)),
        };
        while self.link == ETHERNET && rng.u8(..4) == 0 {
            let tag = pick(rng, &[100u16, 200, 0xa000 | 100]);
            body = [&tag.to_be_bytes()[..], &kind.to_be_bytes(), &body].concat();
            kind = pick(rng, &[0x8100, 0x8100, 0x88a8, 0x9100]);
        }
        let family = if kind == 0x0800 {
            2
        } else {
            pick(rng, &[24, 28, 30])
        };
        let kind = kind.to_be_bytes().to_vec();
        let link = match self.link {
            0 => self.words(&[family]),
            108 => family.to_be_bytes().into(),
            1 => [noise(rng, 12), kind].concat(),
            113 => [vec![0, 0, 0, 1, 0, 6], noise(rng, 8), kind].concat(),
            276 => [kind, vec![0, 0, 0, 0, 0, 2, 0, 1, 0, 6], noise(rng, 8)].concat(),
            _ => Vec::new(),
        };
        [link, body].concat()
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn noise(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.u8(..)).collect()
}

fn address(rng: &mut Rng) -> [u8; 4] {
    let known = [
        [10, 0, 0, 1],
        [10, 0, 0, 2],
        [10, 130, 7, 9],
        [192, 168, 1, 5],
        [255; 4],
    ];
    pick(rng, &known)
}

fn address6(rng: &mut Rng) -> [u8; 16] {
    let prefix: u128 = pick(rng, &[0x2001_0db8_0000, 0x2001_0db8_8000, 0xfe80_0000_0000]);
    (prefix << 80 | rng.u128(1..3)).to_be_bytes()
}

fn transport(rng: &mut Rng, protocol: u8) -> Vec<u8> {
    let known = [0, 22, 53, 53, 80, 443, 1023, 1024, 40_001, u16::MAX];
    let ports = [pick(rng, &known), pick(rng, &known)].map(u16::to_be_bytes);
    let header = match protocol {
        6 => {
            let (words, flags) = (
                rng.u8(5..9),
                pick(rng, &[0x02, 0x12, 0x10, 0x18, 0x11, 0x04]),
            );
            let rest = noise(rng, usize::from(words) * 4 - 14);
            [ports.concat(), noise(rng, 8), vec![words << 4, flags], rest].concat()
        }
        1 | 58 => [vec![pick(rng, &[0, 3, 8, 135]), rng.u8(..4)], noise(rng, 6)].concat(),
        // Other protocols start with what looks like ports too, and must not match them.
        _ => [ports.concat(), noise(rng, 4)].concat(),
    };
    let len = pick(rng, &[0, 3, 20, 60, 700]);
    let payload = if rng.bool() {
        b"GET / HTTP/1.1".into()
    } else {
        noise(rng, len)
    };
    [header, payload].concat()
}

fn ipv4(rng: &mut Rng) -> Vec<u8> {
    let protocol = pick(rng, &[6, 6, 6, 17, 17, 17, 1, 132, 47, 44, 58]);
    let options = pick(rng, &[0, 0, 0, 1, 10]);
    let body = [
        noise(rng, 4 * usize::from(options)),
        transport(rng, protocol),
    ]
    .concat();
    let fragment = pick(rng, &[0u16, 0, 0x4000, 0x4000, 0x2000, 0x20b9, 0x00b9]);
    [
        &[0x45 + options, 0][..],
        &(20 + body.len() as u16).to_be_bytes(),
        &noise(rng, 2),
        &fragment.to_be_bytes(),
        &[pick(rng, &[1, 64, 255]), protocol, 0, 0],
        &address(rng),
        &address(rng),
        &body,
    ]
    .concat()
}

fn ipv6(rng: &mut Rng) -> Vec<u8> {
    let protocol = pick(rng, &[6, 6, 17, 17, 58, 132, 1]);
    // Some have a fragment header or hop-by-hop options first.
    let next = pick(rng, &[protocol, protocol, protocol, 44, 0]);
    let extension = [protocol, 0, 0, pick(rng, &[1, 0xb9]), 0, 0, 0, 0];
    let extension = if next == protocol {
        &[]
    } else {
        &extension[..]
    };
    let body = [extension, &transport(rng, protocol)].concat();
    [
        &[0x60, 0, 0, 0][..],
        &(body.len() as u16).to_be_bytes(),
        &[next, pick(rng, &[1, 64, 255])],
        &address6(rng),
        &address6(rng),
        &body,
    ]
    .concat()
}

fn arp(rng: &mut Rng) -> Vec<u8> {
    let head = [0, 1, 8, 0, 6, 4, 0, rng.u8(1..3)];
    [
        &head[..],
        &noise(rng, 6),
        &address(rng),
        &noise(rng, 6),
        &address(rng),
    ]
    .concat()
}
