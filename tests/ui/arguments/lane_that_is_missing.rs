use ocl_core_ext::Float3;

fn opacity(colour: Float3) -> f32 {
    colour.w()
}

fn main() {}
