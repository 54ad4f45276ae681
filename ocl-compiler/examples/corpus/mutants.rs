//! Files with one token changed: we must reject nearly all that clang rejects, and nothing that it accepts.

use std::ops::Range;

use ocl_core_ext_compiler::{Disk, Part, decode, survey};

use crate::clang;

/// The share of clang's rejections that must be ours too.
const TARGET: f64 = 0.97;

/// Tokens that a file may not have of its own.
const EXTRA: &str = "float4 int2 uchar double half bool void global local constant private const static struct \
    kernel sizeof return break continue else goto case default switch unsigned typedef image2d_t 0 1 2.0 0.5f 3u \
    NULL true x xy s7 hi min sqrt dot select vload4 atomic_add convert_int4 as_uint ( ) [ ] { } , ; . -> ? : = += \
    %= <<= + - * / % & | ^ ~ ! && || << < == ++";

/// Judges `count` mutants of some sets of files, each with its options. Clang is slow on the last set,
/// so that gets one mutant in 25.
pub fn judge(sets: &[(Vec<String>, Vec<String>)], count: usize) -> bool {
    let (mut rejected, mut caught, mut accepted, mut wronged) = (0, 0, 0, 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let (options, paths) = &sets[if seed % 25 == 24 {
            sets.len() - 1
        } else {
            seed % (sets.len() - 1)
        }];
        let Some(path) = random.choice(paths) else {
            continue;
        };
        let (text, change) = mutate(
            &decode(&std::fs::read(path).expect("it was read before")),
            &mut random,
        );
        let mut input = clang::input(options, path);
        input.parts = vec![Part::Text {
            name: path.clone(),
            text: text.clone(),
        }];
        match (
            clang::check(options, "-", &text),
            survey(&input, &Disk::default()).mistakes.first(),
        ) {
            (Ok(_), None) => accepted += 1,
            (Ok(_), Some(mistake)) => {
                (accepted, wronged) = (accepted + 1, wronged + 1);
                println!("{path}:{change}: clang accepts this mutant, but: {mistake}");
            }
            (Err(_), Some(_)) => (rejected, caught) = (rejected + 1, caught + 1),
            (Err(log), None) => {
                rejected += 1;
                let error = log
                    .lines()
                    .find_map(|line| line.split_once("error: "))
                    .unwrap_or_default()
                    .1;
                println!("{path}:{change}: only clang rejects this mutant: {error}");
            }
        }
    }
    println!(
        "mutants: we reject {caught} of the {rejected} that clang rejects, and {wronged} of the {accepted} that it accepts"
    );
    wronged == 0 && f64::from(caught) >= TARGET * f64::from(rejected)
}

/// The text with a token removed, doubled, replaced or put before another, and which that was.
fn mutate(text: &str, random: &mut fastrand::Rng) -> (String, String) {
    let all = tokens(text);
    let (Some(place), Some(other)) = (random.choice(&all), random.choice(&all)) else {
        return (text.into(), "0".into());
    };
    let extra: Vec<&str> = EXTRA.split(' ').collect();
    let (old, new) = (
        &text[place.clone()],
        if random.bool() {
            &text[other.clone()]
        } else {
            extra[random.usize(..extra.len())]
        },
    );
    let put = match random.u8(..8) {
        0 | 1 => " ".into(),
        2 => format!(" {old} {old} "),
        3 => format!(" {new} {old} "),
        _ => format!(" {new} "),
    };
    let line = text[..place.start].matches('\n').count() + 1;
    (
        [&text[..place.start], &put, &text[place.end..]].concat(),
        format!("{line}: `{old}` to `{}`", put.trim()),
    )
}

/// The tokens outside comments, found without the lexer that is being tested.
fn tokens(text: &str) -> Vec<Range<usize>> {
    const PAIRS: &str = "<<= >>= -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ##";
    let (mut all, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let through = |end: &str, from: usize| {
            rest[from..]
                .find(end)
                .map_or(rest.len(), |at| from + at + end.len())
        };
        let is_inside =
            |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '.' && first.is_ascii_digit());
        let (len, is_token) = match first {
            _ if rest.starts_with("//") => (through("\n", 2), false),
            _ if rest.starts_with("/*") => (through("*/", 2), false),
            '"' | '\'' => (through(&rest[..1], 1), true),
            _ if is_inside(first) => (rest.find(|c| !is_inside(c)).unwrap_or(rest.len()), true),
            _ if first.is_whitespace() || first == '\\' => (first.len_utf8(), false),
            _ => (
                PAIRS
                    .split(' ')
                    .find(|pair| rest.starts_with(pair))
                    .map_or(first.len_utf8(), str::len),
                true,
            ),
        };
        all.extend(is_token.then_some(start..start + len));
        start += len;
    }
    all
}
