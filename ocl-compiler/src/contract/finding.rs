//! An access that leaves its memory, as numbers and in words.

use super::bounds::Use;
use super::checks::{DeviceChecks, SiteKind};
use super::kernel::Contract;
use super::param::Role;

/// What a launch did, or would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// A whole sentence on it.
    pub message: String,
    /// The parameter or the array.
    pub name: String,
    /// The source file of the access.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// The element that is used.
    pub index: i128,
    /// How many there are.
    pub length: usize,
}

impl Contract {
    /// How many `ulong`s its guard's last parameter has; see [`DeviceChecks`].
    pub fn word_count(&self, watches_regions: bool) -> usize {
        self.first_word(self.params.len(), watches_regions)
    }

    /// The first of those that belong to a parameter.
    pub fn first_word(&self, param: usize, watches_regions: bool) -> usize {
        let own = self.params[..param].iter().filter(|param| {
            matches!(
                param.role,
                Role::Buffer { .. } | Role::Local(_) | Role::Sampler
            )
        });
        let regions = self
            .matrices
            .iter()
            .filter(|matrix| watches_regions && matrix.pointer < param);
        1 + own.count() + DeviceChecks::REGION_WORDS * regions.count()
    }

    /// The fault that a record holds, of a launch that had these `words` and so many axes.
    pub fn finding(
        &self,
        words: &[u64],
        rank: usize,
        [_, code, offset, item @ ..]: [u64; 6],
    ) -> Option<Finding> {
        let checks = self.checks.as_ref()?;
        let (_, site) = checks
            .sites
            .iter()
            .find(|(number, _)| *number == code as u32 >> 16)?;
        let verb = if site.usage == Use::Read {
            "read"
        } else {
            "wrote"
        };
        let place = format!(
            "at {}:{} in item {:?}",
            site.file,
            site.line,
            &item[..rank.min(3)]
        );
        let offset = match site.kind {
            SiteKind::Element {
                size, is_signed, ..
            } => {
                let index = match is_signed {
                    true => (code as i64 >> 32) as u64,
                    false => code >> 32,
                };
                offset.wrapping_add(index.wrapping_mul(size as u64))
            }
            _ => offset,
        };
        let (kernel, signed) = (&self.name, i128::from(offset as i64));
        let has = |name: &str, len| {
            format!(
                "`{name}` has {len} element{}",
                if len == 1 { "" } else { "s" }
            )
        };
        let (name, index, length, why) = match &site.kind {
            SiteKind::Subscript { name, len } => (&**name, signed, *len, has(name, *len)),
            SiteKind::Pixel { name, axis } => {
                let (index, length) = (i128::from(offset as i32), (offset >> 32) as usize);
                let why = match (0..length as i128).contains(&index) {
                    true => {
                        "its sampler neither clamps nor repeats coordinates that are floats".into()
                    }
                    false => format!("its {} is {length}", ["width", "height", "depth"][*axis]),
                };
                let message = format!(
                    "`{kernel}` {verb} the image `{name}` with {} = {index} {place}, but {why}",
                    ["x", "y", "z"][*axis]
                );
                return Some(Finding {
                    message,
                    name: name.to_string(),
                    file: site.file.to_string(),
                    line: site.line,
                    index,
                    length,
                });
            }
            &(SiteKind::Memory { size, align } | SiteKind::Element { size, align, .. }) => {
                let (name, bytes, element, is_writable) =
                    self.memory(checks, words, code as u16 as usize)?;
                let past_stray = signed - i128::from(DeviceChecks::STRAY);
                let is_stray = i32::try_from(past_stray).is_ok();
                let signed = if is_stray { past_stray } else { signed };
                let (mut index, length) = (signed.div_euclid(element as i128), bytes / element);
                let why = if is_stray {
                    format!("the struct that has `{name}` lies outside its memory")
                } else if signed < 0 || signed + size as i128 > bytes as i128 {
                    // Of an access that starts inside, the first element that is not.
                    index = if index < 0 {
                        index
                    } else {
                        index.max(length as i128)
                    };
                    has(name, length)
                } else if site.usage == Use::Write && !is_writable {
                    format!("`{name}` is `const` or marked `//@ in`")
                } else if checks.watches_regions
                    && site.usage == Use::Write
                    && signed % align as i128 == 0
                    && self
                        .matrices
                        .iter()
                        .any(|matrix| self.params[matrix.pointer].name == name)
                {
                    "that is outside the region of the matrix".into()
                } else {
                    format!("that needs an address divisible by {align}")
                };
                (name, index, length, why)
            }
        };
        let message = format!("`{kernel}` {verb} `{name}[{index}]` {place}, but {why}");
        Some(Finding {
            message,
            name: name.into(),
            file: site.file.to_string(),
            line: site.line,
            index,
            length,
        })
    }

    /// The name, the bytes and the size of an element of the memory with this number, and whether it may be written.
    fn memory<'a>(
        &'a self,
        checks: &'a DeviceChecks,
        words: &[u64],
        number: usize,
    ) -> Option<(&'a str, usize, usize, bool)> {
        let Some(index) = number.checked_sub(1) else {
            return Some(("NULL", 0, 1, true));
        };
        let Some(param) = self.params.get(index) else {
            let (_, own) = checks
                .variables
                .iter()
                .find(|(own, _)| *own as usize == number)?;
            return Some((&own.name, own.bytes, own.element, own.is_writable));
        };
        let (element, is_writable) = match param.role {
            Role::Buffer {
                element, written, ..
            } => (element, written),
            Role::Local(element) => (element, true),
            _ => return None,
        };
        let bytes = *words.get(self.first_word(index, checks.watches_regions))?;
        Some((&param.name, bytes as usize, element.max(1), is_writable))
    }
}
