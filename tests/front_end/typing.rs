//! Random statements over values of every kind of type: we and clang must find mistakes in the same ones.

use std::collections::HashMap;

use fastrand::Rng;
use ocl_core_ext_compiler::{Embedded, Input, Part, survey};

use crate::clang;
use crate::reading::pick;

const BEFORE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { int a; float2 v; int t[2]; } S; enum E { A, B }; int twice(int i); void put(global float *p);";

/// The parameters of the function that each statement stands in.
const PARAMETERS: &str = "char c, uchar uc, short s, int i, uint u, long l, ulong ul, half h, float f, double d, \
    bool b, enum E e, uchar4 uc4, int2 i2, int4 i4, uint4 u4, long2 l2, float2 f2, float3 f3, float4 f4, double2 d2, \
    S r, S *pr, global int *gi, global uint *gu, global long *gl, global float *gf, const global float *cf, \
    global float4 *gf4, global half *gh, global void *gv, local int *li, local float *lf, constant float *kf, \
    float *pf, int *pi, read_only image2d_t ri, write_only image2d_t wi, read_only image3d_t r3, sampler_t sm";

const VALUES: &str = "0 1 2u 3L 0.5f 0.5 true A NULL i i i f f f i4 f4 f4 i2 f2 r.t";

const TYPES: &str = "int|uint|char|long|float|double|bool|int2|float4|uchar4|S|void|global int *|local int *|float *";

const OPERATORS: &str = "+ - * / % << >> & | ^ && || < == = += *= %= <<= |= ,";

const MEMBERS: &str = ".x .xy .w .xx .s0 .s3 .s012 .lo .hi .odd .a .v .v.y .t[0] ->a ->x";

/// Each with how many arguments it takes.
const FUNCTIONS: &str = "min2 max2 clamp3 abs1 abs_diff2 add_sat2 mul24:2 mad24:3 clz1 rotate2 upsample2 mad_hi3 \
    bitselect3 select3 any1 shuffle2 sqrt1 pow2 fmax2 mad3 mix3 step2 smoothstep3 ldexp2 pown2 ilogb1 nan1 \
    native_sin1 half_divide2 fract2 frexp2 remquo3 cross2 dot2 length1 normalize1 fast_length1 isnan1 isless2 \
    atomic_add2 atomic_xchg2 atomic_inc1 atomic_cmpxchg3 atom_add2 atom_xchg2 atom_inc1 vload4:2 vstore4:3 vstore2:3 \
    vload_half2 vstore_half3 vloada_half4:2 vstorea_half2_rte3 convert_int1 convert_float4:1 convert_uchar4_sat1 \
    as_int1 as_float2:1 as_uchar4:1 read_imagef2 read_imagef3 read_imageui3 write_imagef3 write_imagei3 \
    get_image_width1 get_image_depth1 get_global_id1 barrier1 prefetch2 twice1 put1";

fn word(random: &mut Rng, list: &'static str) -> &'static str {
    pick(random, &list.split(' ').collect::<Vec<_>>())
}

fn value(random: &mut Rng) -> &'static str {
    let parameters: Vec<&str> = PARAMETERS
        .split(", ")
        .filter_map(|each| each.rsplit([' ', '*']).next())
        .collect();
    if random.bool() {
        pick(random, &parameters)
    } else {
        word(random, VALUES)
    }
}

fn call(random: &mut Rng) -> String {
    let function = word(random, FUNCTIONS);
    let (name, count) = function.split_at(function.len() - 1);
    let mut arguments: Vec<&str> = (0..count.parse().unwrap()).map(|_| value(random)).collect();
    let last = arguments.len() - 1;
    // Few calls would be right by chance.
    match name {
        _ if random.u8(..4) == 0 => {}
        _ if name.starts_with("atom") => arguments[0] = word(random, "gi gu gl gf li lf pi"),
        _ if name.contains("image") => {
            arguments[0] = word(random, "ri wi r3");
            if last > 0 {
                arguments[1] = word(random, "sm sm i2 i2 f2 i4 0");
            }
        }
        "fract" | "frexp" | "remquo" | "vload4:" | "vstore4:" | "vstore2:" | "vload_half"
        | "vstore_half" => {
            arguments[last] = word(random, "gi gf cf gf4 gh gv lf kf pf pi");
        }
        _ => arguments[last / 2] = arguments[last],
    }
    format!("{}({})", name.trim_end_matches(':'), arguments.join(", "))
}

fn statement(random: &mut Rng) -> String {
    let [a, b, c] = [(); 3].map(|()| value(random));
    let ty = pick(random, &TYPES.split('|').collect::<Vec<_>>());
    match random.u8(..20) {
        0..4 => format!("{a} {} {b};", word(random, OPERATORS)),
        4 => format!("{}{a};", word(random, "- + ! ~ * & ++")),
        5 => format!(
            "({a}){}{};",
            word(random, MEMBERS),
            pick(random, &["", " = 1"])
        ),
        6 => format!("{a}[{b}];"),
        7 => format!("{a} ? {b} : {c};"),
        8 => format!("({ty}){a};"),
        9 => format!("{ty} made = {a};"),
        10 => format!(
            "({})({a}, {b}{});",
            word(random, "int2 float3 float4"),
            pick(random, &["", ", 1", ", 1, 1"])
        ),
        11 => format!(
            "{ty} made{} = {{ {a}, {b} }};",
            pick(random, &["", "[2]", "[]"])
        ),
        12 => format!("{} ({a}) {{}}", word(random, "if while switch")),
        13 => format!("{} = {};", word(random, "i f i2 f4 i4"), call(random)),
        _ => format!("{};", call(random)),
    }
}

#[test]
fn mistakes_are_found_where_clang_finds_them() {
    let statements: Vec<String> = (0..6000)
        .map(|seed| statement(&mut Rng::with_seed(seed)))
        .collect();
    let function =
        |index: usize| format!("void f{index}_({PARAMETERS}) {{ {} }}\n", statements[index]);
    let all: String = (0..statements.len()).map(function).collect();
    let flags = [
        &clang::HEADER[..],
        &[
            "-fsyntax-only",
            "-w",
            "-ferror-limit=0",
            "-fno-caret-diagnostics",
        ],
    ]
    .concat();
    let log = clang::run(&flags, &[], "-", &format!("{BEFORE}\n{all}")).unwrap_err();
    let errors = log.lines().filter_map(|line| {
        let (place, error) = line.split_once(": error: ")?;
        Some((place.split(':').nth(1)?.parse::<usize>().ok()? - 3, error))
    });
    let errors: HashMap<usize, &str> = errors.collect();
    let mut differences = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let parts = vec![Part::Text {
            name: "k.cl".into(),
            text: format!("{BEFORE}\n{}", function(index)),
        }];
        let found = survey(
            &Input {
                parts,
                ..Input::default()
            },
            &Embedded(&[]),
        );
        match (found.mistakes.first(), errors.get(&index)) {
            (Some(ours), None) => differences.push(format!(
                "{statement} we: {}",
                ours.rendered.lines().next().unwrap()
            )),
            (None, Some(theirs)) => differences.push(format!("{statement} clang: {theirs}")),
            _ => {}
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(
        (1500..4500).contains(&errors.len()),
        "{} statements are wrong",
        errors.len()
    );
}
