//! Random kernels, made of the constructs that the analysis models, of near misses of them, and of what C leaves undefined.

mod expressions;
mod launch;
mod pointers;
mod statements;

use fastrand::Rng;

use self::expressions::Writer;
pub use self::launch::{Launch, SUMS, setting};
use self::pointers::Chooser;
use self::statements::BARRIER;

/// The parameters of every kernel. `n` and `m` are small, so that loops over them are short.
pub const PARAMS: &str = "global int *out, global const int *in, global const uchar *bytes, global int *sums, int n, int m, uint u, long big";

/// What the kernels of one program share. With it, their macros leave plain OpenCL C.
pub const PRELUDE: &str = concat!(include_str!("shared.h"), include_str!("plain.h"));

/// The same with each access tested, and each undefined operation spelt out, by other means than the library's.
pub const REFERENCE: &str = concat!(include_str!("shared.h"), include_str!("reference.h"));

/// A kernel of this name, and whether it looks at its group and has a last parameter `local int *scratch`.
///
/// What each item leaves in `sums` depends on no other item.
pub fn kernel(name: &str, rng: &mut Rng) -> (String, bool) {
    let is_grouped = rng.u8(..3) == 0;
    let mut writer = Writer {
        rng,
        is_grouped,
        variables: Vec::new(),
        counters: Vec::new(),
        loops: 0,
        names: 0,
    };
    let body = match writer.rng.u8(..4) {
        0 => Chooser::body(&mut writer),
        _ => writer.statements(3),
    };
    let last = if is_grouped && writer.rng.bool() {
        BARRIER
    } else {
        ""
    };
    let (scratch, tile) = if is_grouped {
        (", local int *scratch", "TILE; noise = get_local_id(0);")
    } else {
        ("", "")
    };
    let text = format!(
        "KERNEL({name}, {PARAMS}{scratch}) {{\nint sum = 0, noise = 0; {tile} int own[12] = {{0}};\n{body}{last}\
         out[0] = noise; sums[(get_global_id(1) & 7) * 32 + (get_global_id(0) & 31)] = sum;\n}}\n"
    );
    (text, is_grouped)
}
