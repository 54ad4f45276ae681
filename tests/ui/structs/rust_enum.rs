use ocl_core_ext::Element;

#[derive(Element)]
#[repr(u32)]
enum Mode {
    Fast,
}

fn main() {}
