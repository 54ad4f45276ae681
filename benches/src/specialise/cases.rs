//! The kernels, with their ranges and arguments.

use std::path::Path;

use anyhow::{Context, Result};

use super::operands::Operand::{self, Float, Int, Uint};
use super::operands::{bytes, floats, ints, pixels};

pub struct Case {
    pub name: &'static str,
    pub text: String,
    pub range: Vec<usize>,
    /// Whether it tests its ids itself, so that C can round the range.
    pub guards_itself: bool,
    /// The least speed-up of `Tuned` on a GPU.
    pub least: f64,
    pub operands: Box<dyn Fn() -> Vec<Operand>>,
}

fn case(
    text: &str,
    name: &'static str,
    range: &[usize],
    operands: impl Fn() -> Vec<Operand> + 'static,
) -> Case {
    Case {
        name,
        text: text.into(),
        range: range.into(),
        guards_itself: false,
        least: 0.97,
        operands: Box::new(operands),
    }
}

/// `n` is the side of a square, and a multiple of 256.
pub fn scientific(n: usize) -> Vec<Case> {
    let (area, small, cube, bodies) = (n * n, n / 4, n.isqrt() * 4, 4 * n);
    let int = |value: usize| Int(value as i32);
    let text = include_str!("../../kernels/scientific.cl");
    macro_rules! cases {
        ($($name:ident $range:tt: $($operand:expr),*;)*) => {
            vec![$(Case { guards_itself: true, ..case(text, stringify!($name), &$range, move || vec![$($operand),*]) }),*]
        };
    }
    let square = move || floats(small * small);
    cases! {
        matrix_product [small, small]: square(), square(), square(), int(small);
        gram_update [small, small]: square(), square(), Float(0.5), int(small);
        matrix_vector [n]: floats(n), floats(area), floats(n), int(n);
        transposed_vector [n]: floats(n), floats(area), floats(n), int(n);
        column_means [n]: floats(n), floats(area), int(n), int(n);
        fir_filter [area / 2]: floats(area / 2), floats(area / 2 + 16), floats(16), Int(16), int(area / 2);
        saxpy [area]: floats(area), floats(area), Float(0.5), int(area);
        jacobi [n, n]: floats(area), floats(area), int(n), int(n);
        heat_3d [cube, cube, cube]: floats(cube.pow(3)), floats(cube.pow(3)), Float(0.1), int(cube);
        wave [n, n]: floats(area), floats(area), floats(area), Float(0.01), int(n);
        convolve [n, n]: floats(area), floats(area), floats(25), Int(2), int(n);
        box_filter [n, n]: bytes(area), bytes(area), Int(2), int(n);
        erode [n, n]: bytes(area), bytes(area), int(n);
        threshold [4 * area]: bytes(4 * area), bytes(4 * area), Int(100), int(4 * area);
        gravity [bodies]: floats(3 * bodies), floats(4 * bodies), Float(0.01), int(bodies);
        nearest_centre [area / 8]: ints(area / 8, |_| 0), floats(area / 2), floats(32), Int(8), Int(4), int(area / 8);
        sparse_rows [area / 8]: floats(area / 8), ints(area / 8 + 1, |row| 7 * row - row % 3),
            ints(area, move |entry| (entry / 7 + entry * entry % 509) % (area / 8)), floats(area), floats(area / 8), int(area / 8);
        tiled_product [small, small]: square(), square(), square(), int(small);
        tiled_transpose [n, n]: floats(area), floats(area), int(n);
        wide_saxpy [area / 4]: floats(area), floats(area), Float(0.5), int(area / 4);
    }
}

/// The demo's steps.
pub fn demo([width, height]: [usize; 2]) -> Vec<Case> {
    let (text, area) = (include_str!("../../../kernels/picture.cl"), width * height);
    let filter = |name| Case {
        least: 2.3,
        ..case(text, name, &[width, height], move || {
            vec![
                bytes(area),
                bytes(area),
                Int(width as i32),
                Int(height as i32),
            ]
        })
    };
    let grey = case(text, "grey", &[area], move || {
        vec![bytes(area), pixels(area)]
    });
    vec![grey, filter("blur"), filter("edges")]
}

/// Kernels of ufo-filters, from where `scripts/corpus --fetch` puts them.
pub fn ufo(folder: &Path, n: usize) -> Result<Vec<Case>> {
    let read = |file: &str| {
        std::fs::read_to_string(folder.join(file))
            .with_context(|| format!("{file} in {}", folder.display()))
    };
    let (area, half, gaussian) = (n * n, n / 2, read("gaussian.cl")?);
    let plane = move || floats(area);
    let blur = |name| {
        case(&gaussian, name, &[n, n], move || {
            vec![plane(), plane(), floats(9), Int(4)]
        })
    };
    Ok(vec![
        blur("h_gaussian"),
        blur("v_gaussian"),
        case(&read("flip.cl")?, "flip_horizontal", &[n, n], move || {
            vec![plane(), plane()]
        }),
        case(&read("gradient.cl")?, "vertical", &[n, n], move || {
            vec![plane(), plane()]
        }),
        case(&read("bin.cl")?, "binning_2d", &[half, half], move || {
            vec![
                plane(),
                floats(half * half),
                Uint(2),
                Uint(n as u32),
                Uint(n as u32),
            ]
        }),
        case(&read("ffc.cl")?, "flat_correct", &[n, n], move || {
            vec![
                plane(),
                plane(),
                plane(),
                plane(),
                Int(0),
                Int(0),
                Int(1),
                Float(0.1),
                Float(1.0),
            ]
        }),
    ])
}
