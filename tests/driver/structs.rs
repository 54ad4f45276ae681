//! Structs, unions and enums, generated and the user's own, against what the device sees.

use std::mem::offset_of;

use ocl_core_ext::{
    Buffer, Element, Float2, Float3, Float4, Handle, Kernel, Padding, Result, bytemuck, kernels,
};

use crate::rig::{self, queue};

kernels!(unsafe mod bodies = "tests/cases/struct_with_float3.cl");
kernels!(unsafe mod wide = "tests/cases/wide_vector_in_struct.cl");
kernels!(unsafe mod routes = "tests/cases/type_name_holds_int.cl");

#[derive(Clone, Copy, Debug, Default, Element, PartialEq)]
#[repr(C)]
struct Body {
    position: Float3,
    velocity: Float3,
    mass: f32,
    _pad: Padding<12>,
}

kernels!(unsafe mod own = "tests/cases/struct_with_float3.cl", types(body_t = Body));
kernels!(unsafe mod borrowed = "tests/cases/struct_with_float3.cl", types(body_t = bodies::BodyT));

#[derive(Kernel)]
#[kernel(unsafe, types(body_t = Body), constants(SLOTS), source = "
    #define SLOTS (1 << 1)
    typedef struct { float3 position; float3 velocity; float mass; } body_t;
    typedef struct { char count; body_t members[SLOTS]; } pair_t;
    kernel void weigh(global float *out, pair_t pair) { *out = pair.count * pair.members[1].mass; }")]
struct Weigh(Handle<Self>);

kernels!(unsafe mod k, constants(TILE, LOWEST, MASK: u8, SLOW), source = "
    #define TILE (4 * 4)
    #define LOWEST -TILE
    #define MASK 0xF0u
    typedef enum { FAST = 2, SLOW, BACK = -1 } mode_t;
    typedef union { uchar byte; float number; short2 pair; } any_t;
    struct __attribute__((packed)) loose { char tag; float4 colour; };
    struct __attribute__((aligned(32))) roomy { short type; };
    typedef struct {
        bool flag;
        mode_t mode;
        any_t any;
        struct { char a; double b; } inner[2];
        struct loose loose;
        struct roomy roomy;
    } all_t;

    kernel void change(global all_t *all, mode_t mode, any_t any, global ulong *size) {
        all->flag = !all->flag;
        all->mode += mode;
        all->any.number = any.pair.y;
        all->inner[1].b += all->inner[0].a;
        all->loose.colour = all->loose.colour * 2;
        all->roomy.type += all->loose.tag;
        *size = sizeof(all_t);
    }");

#[test]
fn a_struct_with_float3_has_the_devices_layout() -> Result<()> {
    use bodies::BodyT;
    assert_eq!((size_of::<BodyT>(), align_of::<BodyT>()), (48, 16));
    assert_eq!(
        [
            offset_of!(BodyT, position),
            offset_of!(BodyT, velocity),
            offset_of!(BodyT, mass)
        ],
        [0, 16, 32]
    );

    let queue = queue();
    let body = BodyT::new(Float3::new(1.0, 2.0, 3.0), Float3::splat(4.0), 9.0);
    assert_eq!(bytemuck::bytes_of(&body)[36..], [0; 12]);
    let mut buffer = Buffer::from_slice(
        &queue,
        &[
            BodyT {
                mass: 1.0,
                ..Default::default()
            },
            body,
        ],
    )?;
    bodies::Drift::new(&queue)?
        .args(&mut buffer, 0.5)
        .run(1, [2], None, false)?;
    borrowed::Drift::new(&queue)?
        .args(&mut buffer, 0.25)
        .run(1, [2], None, false)?;
    assert_eq!(
        buffer.to_vec()?[1],
        BodyT {
            position: Float3::new(4.0, 5.0, 6.0),
            ..body
        }
    );
    Ok(())
}

#[test]
fn wide_vectors_and_packed_structs_arrive_whole() -> Result<()> {
    use wide::{NodeT, RecordT};
    assert_eq!(
        [
            offset_of!(NodeT, tag),
            offset_of!(NodeT, weights),
            offset_of!(NodeT, pair)
        ],
        [0, 64, 128]
    );
    assert_eq!((size_of::<NodeT>(), size_of::<RecordT>()), (192, 7));

    let queue = queue();
    let (nodes, mut out) = (
        Buffer::<NodeT>::zeros(&queue, 1)?,
        Buffer::<u32>::zeros(&queue, 3)?,
    );
    let first = RecordT {
        kind: 1,
        id: 0xA1B2_C3D4,
        port: 2,
    };
    let outcome = wide::Sizes::new(&queue)?
        .args(&nodes, first, &mut out)
        .run_task(false);
    if !rig::has(
        queue.device().info().platform != "rusticl",
        "a packed struct by value",
    ) {
        rig::assert_fails(
            outcome,
            ocl_core_ext::ErrorKind::Unsupported,
            &["Rusticl", "packed"],
        );
        return Ok(());
    }
    outcome?;
    assert_eq!(out.to_vec()?, [192, 7, 0xA1B2_C3D4]);
    Ok(())
}

#[test]
fn a_struct_whose_name_holds_int_is_a_struct() -> Result<()> {
    let queue = queue();
    let mut route = Buffer::from_slice(&queue, &[routes::Waypoint { x: 1.0, y: 2.0 }])?;
    routes::Flip::new(&queue)?
        .args(&mut route)
        .run_task(false)?;
    assert_eq!(route.to_vec()?, [routes::Waypoint::new(1.0, -2.0)]);
    assert_eq!(
        (routes::Waypoint::CL_NAME, Float2::CL_NAME),
        ("Waypoint", "float2")
    );
    Ok(())
}

#[test]
fn the_users_own_struct_serves_several_bindings() -> Result<()> {
    let queue = queue();
    let body = Body {
        velocity: Float3::splat(2.0),
        mass: 7.0,
        ..Body::default()
    };
    let mut buffer = Buffer::from_slice(&queue, &[body])?;
    own::Drift::new(&queue)?
        .args(&mut buffer, 3.0)
        .run_task(false)?;
    assert_eq!(
        buffer.to_vec()?,
        [Body {
            position: Float3::splat(6.0),
            ..body
        }]
    );

    let mut out = Buffer::<f32>::zeros(&queue, 1)?;
    let pair = weigh_types::PairT::new(3, [body; weigh_types::SLOTS]);
    Weigh::new(&queue)?.args(&mut out, pair).run_task(false)?;
    assert_eq!(out.to_vec()?, [21.0]);
    Ok(())
}

#[test]
fn nested_unions_enums_and_attributes_match_the_device() -> Result<()> {
    use k::{AllT, AllTInner, AnyT, Loose, ModeT, Roomy};
    if !rig::has_double() {
        return Ok(());
    }
    let make = |flag: bool, mode, number, b, colour, kind| {
        let inner = [AllTInner::new(5, 0.0), AllTInner::new(0, b)];
        let (any, loose) = (
            AnyT::default().with_number(number),
            Loose::new(3, Float4::splat(colour)),
        );
        AllT::new(
            flag.into(),
            mode,
            any,
            inner,
            loose,
            Roomy {
                r#type: kind,
                ..Default::default()
            },
        )
    };
    let queue = queue();
    let mut all = Buffer::from_slice(&queue, &[make(false, ModeT::SLOW, 0.0, 0.5, 1.5, 100)])?;
    let mut size = Buffer::<u64>::zeros(&queue, 1)?;
    let any = AnyT::default().with_pair([1, -8].into());
    k::Change::new(&queue)?
        .args(&mut all, ModeT(40), any, &mut size)
        .run_task(false)?;

    assert_eq!(all.to_vec()?, [make(true, ModeT(43), -8.0, 5.5, 3.0, 103)]);
    assert_eq!(size.to_vec()?, [size_of::<AllT>() as u64]);
    assert_eq!((any.get_pair()[1], ModeT::BACK.0), (-8, -1));
    Ok(())
}

#[test]
fn a_struct_is_built_by_name_with_no_padding_named() -> Result<()> {
    kernels!(mod named, source = "
        typedef struct { char type; float4 colour; } pen;
        typedef struct { int n; } pen_fields;
        kernel void draw(global float4 *out, pen p, pen_fields q) { *out = p.colour * p.type + q.n; }");
    let body = bodies::BodyT::from(bodies::BodyTFields {
        mass: 9.0,
        velocity: Float3::splat(2.0),
        position: Float3::splat(1.0),
    });
    let words = [1.0, 1.0, 1.0, 0.0, 2.0, 2.0, 2.0, 0.0, 9.0, 0.0, 0.0, 0.0];
    assert_eq!(bytemuck::cast::<_, [f32; 12]>(body), words);
    let colour = Float4::new(1.0, 2.0, 3.0, 4.0);
    let loose = k::Loose::from(k::LooseFields { colour, tag: 3 });
    assert_eq!((loose.tag, loose.colour.get()), (3, colour));

    // The source takes `PenFields`.
    let pen = named::Pen::from(named::PenFields_ { colour, r#type: 2 });
    let mut out = Buffer::zeros(&queue(), 1)?;
    named::Draw::new(out.queue())?
        .args(&mut out, pen, named::PenFields { n: 10 })
        .run_task(false)?;
    assert_eq!(out.get(0)?, Float4::new(12.0, 14.0, 16.0, 18.0));
    Ok(())
}

#[test]
fn integer_macros_become_constants() {
    assert_eq!(
        (k::TILE, k::LOWEST, k::MASK, k::SLOW),
        (16usize, -16i32, 0xF0u8, 3usize)
    );
}

#[test]
fn oclgrind_finds_no_bad_access() {
    assert_eq!(rig::oclgrind_log("structs::"), "");
}
