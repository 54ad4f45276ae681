//! The frame of everything binary that the library stores. `docs/programs.md` gives the format.

use std::fmt;

const MAGIC: &[u8; 8] = b"OCLEXT\r\n";
const VERSION: u32 = 1;

/// A BLAKE2b hash of 256 bits.
pub(super) type Digest = [u8; 32];

/// Hashes pieces with their lengths, so that no two lists give the same bytes.
pub(super) fn digest<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut state = blake2b_simd::Params::new()
        .hash_length(size_of::<Digest>())
        .to_state();
    for piece in pieces {
        state
            .update(&(piece.len() as u64).to_le_bytes())
            .update(piece);
    }
    let mut digest = Digest::default();
    digest.copy_from_slice(state.finalize().as_bytes());
    digest
}

/// Why bytes do not open.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Damage {
    Foreign,
    Version(u32),
    Length { stated: u64, found: usize },
    Checksum,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => f.write_str("ocl-core-ext did not save it as a program"),
            Self::Version(version) => write!(
                f,
                "its format is version {version}, and this release reads {VERSION}"
            ),
            Self::Length { stated, found } => {
                write!(f, "it should hold {stated} bytes, and holds {found}")
            }
            Self::Checksum => f.write_str("its checksum is wrong"),
        }
    }
}

pub(super) fn seal(sections: &[&[u8]]) -> Vec<u8> {
    let length: usize = sections
        .iter()
        .map(|section| size_of::<u64>() + section.len())
        .sum();
    let checksum = digest(sections.iter().copied());
    let mut bytes = [
        MAGIC,
        &VERSION.to_le_bytes()[..],
        &(length as u64).to_le_bytes(),
        &checksum,
    ]
    .concat();
    for section in sections {
        bytes.extend_from_slice(&(section.len() as u64).to_le_bytes());
        bytes.extend_from_slice(section);
    }
    bytes
}

pub(super) fn open(bytes: &[u8]) -> Result<Vec<&[u8]>, Damage> {
    let mut rest = bytes.strip_prefix(MAGIC).ok_or(Damage::Foreign)?;
    let version = u32::from_le_bytes(take(&mut rest)?);
    if version != VERSION {
        return Err(Damage::Version(version));
    }
    let stated = u64::from_le_bytes(take(&mut rest)?);
    let checksum: Digest = take(&mut rest)?;
    if stated != rest.len() as u64 {
        return Err(Damage::Length {
            stated,
            found: rest.len(),
        });
    }
    let mut sections = Vec::new();
    while !rest.is_empty() {
        let length = usize::try_from(u64::from_le_bytes(take(&mut rest)?)).ok();
        sections.push(
            length
                .and_then(|length| rest.split_off(..length))
                .ok_or(Damage::Checksum)?,
        );
    }
    if digest(sections.iter().copied()) == checksum {
        Ok(sections)
    } else {
        Err(Damage::Checksum)
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], Damage> {
    let taken = rest.split_off(..N).and_then(|bytes| bytes.try_into().ok());
    taken.ok_or(Damage::Checksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_and_no_cut_opens() {
        let sections: [&[u8]; 3] = [b"log", b"", b"binary"];
        let sealed = seal(&sections);
        assert_eq!(open(&sealed).unwrap(), sections);
        for bit in 0..sealed.len() * 8 {
            let mut damaged = sealed.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(open(&damaged).is_err(), "bit {bit}");
            assert!(open(&sealed[..bit / 8]).is_err(), "cut at {}", bit / 8);
        }
    }
}
