//! A quantised network whose weights and activations all lie in one allocation, as ggml keeps them.
//!
//! Each tensor is an owned part of the arena, so `Model` has no lifetime and `load` can return it.

#![forbid(unsafe_code)]

use ocl_core_ext::{Buffer, Device, Element, Queue, Result, kernels};

kernels!(mod network = "kernels/network.cl");

/// The width of the input, and of each layer's output.
const WIDTHS: [usize; 4] = [37, 50, 21, 10];
const BATCH: usize = 8;
const ARENA_BYTES: usize = 64 << 10;

/// One allocation, handed out from its start.
struct Arena {
    memory: Buffer<u8>,
    used: usize,
}

impl Arena {
    fn zeros<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        // A part may start at any element. At this alignment, the driver has a sub-buffer for it too.
        let alignment = self.memory.queue().device().info().base_alignment;
        let start = self.used.next_multiple_of(alignment);
        let end = start + len * size_of::<T>();
        let tensor = self.memory.sub_buffer(start..end)?.into_cast()?;
        self.used = end;
        Ok(tensor)
    }

    fn holding<T: Element>(&mut self, data: &[T]) -> Result<Buffer<T>> {
        let mut tensor = self.zeros(data.len())?;
        tensor.write(0, data)?;
        Ok(tensor)
    }
}

/// A layer as a file would hold it.
struct StoredLayer {
    weights: Vec<i8>,
    bias: Vec<f32>,
    scale: f32,
}

struct Layer {
    weights: Buffer<i8>,
    bias: Buffer<f32>,
    scale: f32,
    input: Buffer<f32>,
    output: Buffer<f32>,
}

struct Model {
    kernels: network::Kernels,
    arena: Arena,
    layers: Vec<Layer>,
    best: Buffer<u32>,
}

impl Model {
    fn load(queue: &Queue, stored: &[StoredLayer]) -> Result<Self> {
        let mut arena = Arena {
            memory: Buffer::zeros(queue, ARENA_BYTES)?,
            used: 0,
        };
        // The layers take turns with two areas, so each one's input is the output of the one before.
        let room = BATCH * WIDTHS.into_iter().fold(0, usize::max);
        let areas: [Buffer<f32>; 2] = [arena.zeros(room)?, arena.zeros(room)?];
        let activations = |depth: usize| areas[depth % 2].sub_buffer(..BATCH * WIDTHS[depth]);

        let mut layers = Vec::new();
        for (depth, layer) in stored.iter().enumerate() {
            layers.push(Layer {
                weights: arena.holding(&layer.weights)?,
                bias: arena.holding(&layer.bias)?,
                scale: layer.scale,
                input: activations(depth)?,
                output: activations(depth + 1)?,
            });
        }
        Ok(Self {
            kernels: network::Kernels::new(queue)?,
            best: arena.zeros(BATCH)?,
            arena,
            layers,
        })
    }

    /// The class of each sample of a batch.
    fn classify(&mut self, samples: &[f32]) -> Result<Vec<u32>> {
        let (k, last) = (&self.kernels, self.layers.len() - 1);
        self.layers[0].input.write(0, samples)?;
        for (depth, layer) in self.layers.iter_mut().enumerate() {
            let Layer {
                weights,
                bias,
                scale,
                input,
                output,
            } = layer;
            k.dense
                .args(output, input, weights, bias, *scale)
                .launch()?;
            if depth < last {
                k.relu.args(output).launch()?;
            }
        }
        let scores = &self.layers[last].output;
        k.arg_max.args(&mut self.best, scores).launch()?;
        self.best.to_vec()
    }

    /// One sample's scores in the latest batch.
    fn scores(&self, sample: usize) -> Result<Vec<f32>> {
        let last = &self.layers[self.layers.len() - 1];
        let classes = last.bias.len();
        (last
            .output
            .slice(sample * classes..(sample + 1) * classes)?)
        .to_vec()
    }
}

/// The same network on the host.
fn reference(stored: &[StoredLayer], sample: &[f32]) -> Vec<f32> {
    let mut values = sample.to_vec();
    for (depth, layer) in stored.iter().enumerate() {
        let output = |(row, bias): (&[i8], &f32)| {
            let products = row.iter().zip(&values).map(|(&w, x)| f32::from(w) * x);
            let value = layer.scale * products.sum::<f32>() + bias;
            let is_last = depth + 1 == stored.len();
            if is_last { value } else { value.max(0.0) }
        };
        let rows = layer.weights.chunks(values.len());
        values = rows.zip(&layer.bias).map(output).collect();
    }
    values
}

fn main() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let layer = |pair: &[usize]| StoredLayer {
        weights: (0..pair[0] * pair[1]).map(|_| rng.i8(..)).collect(),
        bias: (0..pair[1]).map(|_| (rng.f32() - 0.5) / 8.0).collect(),
        scale: 1.0 / 256.0,
    };
    let stored: Vec<_> = WIDTHS.windows(2).map(layer).collect();
    let samples = Vec::from_iter((0..BATCH * WIDTHS[0]).map(|_| 2.0 * rng.f32() - 1.0));

    let mut model = Model::load(&Queue::new(&Device::best()?)?, &stored)?;
    let classes = model.classify(&samples)?;

    for (index, sample) in samples.chunks(WIDTHS[0]).enumerate() {
        let (scores, expected) = (model.scores(index)?, reference(&stored, sample));
        let best = expected[classes[index] as usize];
        for (score, expected) in scores.into_iter().zip(expected) {
            assert!((score - expected).abs() < 1e-3 && expected <= best);
        }
    }
    println!(
        "{} layers in {} bytes of one allocation give the classes {classes:?}, as the host does",
        model.layers.len(),
        model.arena.used
    );
    Ok(())
}
