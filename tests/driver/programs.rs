//! Sources, programs and kernels at run time.

use std::fs;

use ocl_core_ext::{
    Buffer, Element, ErrorKind, Float3, Kernel, Local, Program, Queue, Result, Source, args,
    kernels,
};

use crate::rig::{self, assert_fails, assert_invalid, queue};

pub fn build(queue: &Queue, source: &Source, options: &str) -> Result<Program> {
    // SAFETY: the tests launch their kernels within their buffers.
    unsafe { Program::build(queue, source, options) }
}

pub fn kernel(queue: &Queue, text: &str) -> Result<Kernel> {
    let program = build(queue, &Source::new(text), "")?;
    program.kernel(program.kernel_names()[0])
}

const SAXPY: &str = include_str!("../../kernels/blas.cl");

#[test]
fn a_source_is_searched_and_edited_across_its_parts() {
    let mut source = Source::named("first.cl", "a a\r\nb");
    source.append("a\nc\n");
    source.append_source(&Source::new("d a"));
    assert_eq!(
        source.lines().collect::<Vec<_>>(),
        ["a a", "b", "a", "c", "d a"]
    );
    assert_eq!(
        (source.name(), source.line_count(), source.size()),
        ("first.cl", 5, 13)
    );
    assert_eq!(
        [source.search("a"), source.search(""), source.search("z")],
        [4, 0, 0]
    );
    assert_eq!(
        [
            source.replace("a", "aa"),
            source.remove(" "),
            source.replace("", "x")
        ],
        [4, 2, 0]
    );
    assert_eq!(source.to_string(), "aaaa\r\nb\naa\nc\ndaa");

    source.set("new");
    assert_eq!((source.name(), &*source.to_string()), ("first.cl", "new"));
    assert_fails(
        source.append_file("no such file.cl"),
        ErrorKind::Io,
        &["no such file.cl"],
    );
    source.reset();
    assert_eq!((source.size(), source.line_count()), (0, 0));
}

#[test]
fn a_file_builds_however_it_was_saved() -> Result<()> {
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    let text = "// COMMENT\nkernel void k(global int *x) {\n\t*x = __LINE__; }";
    let with = |comment: &[u8]| [&b"// "[..], comment, &text.as_bytes()[10..]].concat();
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    // The last is Shift-JIS, and its second byte is a backslash in ASCII.
    let saved = [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        utf16,
        with(b"caf\xe9"),
        with(b"\x95\x5c"),
    ];
    for (index, bytes) in saved.iter().enumerate() {
        let path = folder.path().join(format!("my kernel {index}.cl"));
        fs::write(&path, bytes).unwrap();
        let mut x = Buffer::<i32>::zeros(&queue, 1)?;
        args!(
            build(&queue, &Source::from_file(path)?, "")?.kernel("k")?,
            &mut x
        )
        .run_task(false)?;
        assert_eq!(x.to_vec()?, [3], "file {index}");
    }
    Ok(())
}

#[test]
fn the_log_names_the_users_files_and_lines() -> Result<()> {
    // On NVIDIA's driver, the `-w` of another test's build can silence this one.
    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    let path = |name| folder.path().join(name);
    // A constant that overflows `char` is a warning in every compiler that we know.
    fs::write(
        path("header.h"),
        "\nchar in_header(void) { return 1001; }\n",
    )
    .unwrap();
    fs::write(
        path("main.cl"),
        "#include \"header.h\"\n\nkernel void k(global char *x) { *x = 1002; }",
    )
    .unwrap();
    let mut source = Source::from_file(path("main.cl"))?;
    source.append("\n\n\nchar appended(void) { return 1003; }");
    let program = build(&queue, &source, "")?;
    for place in ["header.h:2:", "main.cl:3:", "<part 2>:4:"] {
        assert!(
            program.build_log().contains(place) || !rig::logs_warnings(),
            "no {place} in: {}",
            program.build_log()
        );
    }
    assert_eq!(program.kernel("k")?.build_log(), program.build_log());

    source.append("int broken(void) { return missing; }");
    assert_fails(
        build(&queue, &source, ""),
        ErrorKind::Build,
        &["<part 3>:1:", "missing"],
    );
    Ok(())
}

#[test]
fn an_edited_include_is_read_again() -> Result<()> {
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    let source =
        Source::new("#include <value.h>\nkernel void k(global int *x) { *x = VALUE * N; }");
    let mut x = Buffer::<i32>::zeros(&queue, 1)?;
    for value in [1, 2] {
        fs::write(
            folder.path().join("value.h"),
            format!("#define VALUE {value}"),
        )
        .unwrap();
        let program = build(
            &queue,
            &source,
            &format!("-I {} -D N=10", folder.path().display()),
        )?;
        args!(program.kernel("k")?, &mut x).run_task(false)?;
        assert_eq!(x.to_vec()?, [10 * value]);
    }
    Ok(())
}

#[test]
fn a_program_lists_its_kernels_and_explains_the_rest() -> Result<()> {
    let queue = queue();
    let source = Source::new(
        "kernel void b(void) {}\n//@ dims 9\nkernel void bad(void) {}\nkernel void a(int n) {}",
    );
    let program = build(&queue, &source, "")?;
    assert_eq!(program.kernel_names(), ["b", "a"]);
    assert_eq!(
        (
            program.kernel("a")?.arg_count(),
            &*program.kernel("a")?.signature()
        ),
        (1, "kernel void a(int n)")
    );
    assert_invalid(program.kernel("c"), &["no kernel `c`", "[b, a]"]);
    assert_fails(
        program.kernel("bad"),
        ErrorKind::Build,
        &["<source>:2", "dims"],
    );
    assert_fails(
        build(&queue, &Source::new("kernel void k(flaot x) {}"), ""),
        ErrorKind::Build,
        &["flaot", "^^^^^"],
    );
    assert_fails(
        build(&queue, &source, "-no-such-option"),
        ErrorKind::Build,
        &["no-such-option"],
    );
    assert!(
        build(&queue, &Source::default(), "")?
            .kernel_names()
            .is_empty()
    );
    Ok(())
}

#[test]
fn a_program_serves_each_context_that_it_was_built_for() -> Result<()> {
    let queues = [queue(), Queue::try_from(rig::foreign_queue())?];
    // SAFETY: the annotations keep `saxpy` in bounds.
    let program = unsafe { Program::build_for(&queues, &Source::new(SAXPY), "")? };
    for queue in [&queues[0], &queues[1], &self::queue()] {
        let (x, mut y) = (
            Buffer::from_slice(queue, &[2.0f32])?,
            Buffer::<f32>::zeros(queue, 1)?,
        );
        args!(program.on(queue)?.kernel("saxpy")?, &mut y, &x, 2.0f32).launch()?;
        assert_eq!(y.to_vec()?, [4.0]);
    }
    assert_invalid(
        program.on(&Queue::try_from(rig::foreign_queue())?),
        &["not built for"],
    );
    Ok(())
}

#[test]
fn a_run_time_kernel_is_rounded_and_annotated_as_a_typed_one() -> Result<()> {
    let queue = queue();
    let kernel = kernel(&queue, "
        //@ global = [n]
        //@ n = len(x) - 1
        kernel void k(global uint *x, uint n, uint a) { x[get_global_id(0)] += a * get_global_size(0) + n; }")?;
    let mut x = Buffer::<u32>::zeros(&queue, 4)?;
    args!(kernel, &mut x, 10u32).run(1, [2], [64], false)?;
    let mut call = kernel.call();
    assert_eq!((call.set(0, &mut x)?, call.set("a", 100u32)?), (2, 3));
    call.launch()?;
    assert_invalid(call.set("n", 1u32), &["`uint n`", "annotation"]);
    assert_invalid(call.run(2, [1, 1], None, false), &["1 dimension"]);
    assert_invalid(call.run(1, [4], None, false), &["`global = [n]`"]);
    assert_eq!(x.to_vec()?, [326, 326, 303, 0]);
    Ok(())
}

#[derive(Element)]
#[repr(C)]
struct Pair {
    a: i32,
    b: f32,
}

#[derive(Element)]
#[repr(C)]
struct Swapped {
    b: f32,
    a: i32,
}

#[test]
fn a_wrong_argument_is_an_error_that_names_the_parameter() -> Result<()> {
    let queue = queue();
    let kernel = kernel(&queue, "
        typedef struct { int a; float b; } pair_t;
        kernel void k(global float *out, global const float *in, float scale, pair_t pair, float3 v, local int *tile) {
            *out = *in * scale + pair.a + pair.b + v.z;
        }")?;
    let (mut out, input) = (
        Buffer::<f32>::zeros(&queue, 1)?,
        Buffer::from_slice(&queue, &[2.0f32])?,
    );
    let (ints, mut fixed) = (
        Buffer::<i32>::zeros(&queue, 1)?,
        Buffer::read_only(&queue, &[0.0f32])?,
    );
    let blind = Buffer::<f32, _>::write_only(&queue, 1)?;
    assert_invalid(
        args!(kernel, &mut out, &input).run_task(true),
        &["takes 6 arguments", "float scale", "2 were given"],
    );
    let extra = args!(
        kernel,
        &mut out,
        &input,
        1f32,
        Pair { a: 0, b: 0.0 },
        Float3::default(),
        Local::new(1),
        0u8
    );
    assert_invalid(extra.run(1, [1], [1], true), &["7 were given"]);

    let mut call = kernel.call();
    assert_invalid(call.set("scale", 1i32), &["`float scale` of `k`", "`int`"]);
    assert_invalid(call.set("scale", &input), &["`float scale`", "buffer"]);
    assert_invalid(
        call.set("scale", &[0u8; 8][..]),
        &["`float scale`", "4 bytes", "8 raw bytes"],
    );
    assert_invalid(call.set("in", &[0u8; 8][..]), &["*in`", "raw bytes"]);
    assert_invalid(call.set("in", &ints), &["*in`", "buffer of `int`"]);
    assert_invalid(call.set("in", &blind), &["*in`", "WriteOnly"]);
    assert_invalid(call.set("in", Local::new(1)), &["*in`", "local memory"]);
    assert_invalid(call.set("out", &input), &["*out`", "&mut"]);
    assert_invalid(call.set("out", &mut fixed), &["*out`", "ReadOnly"]);
    assert_invalid(call.set("tile", &ints), &["*tile`"]);
    assert_invalid(call.set("v", [0f32; 4]), &["`float3 v`", "float[4]"]);
    assert_invalid(
        call.set("pair", Swapped { a: 0, b: 0.0 }),
        &["`pair_t pair`", "`float b` at offset 0"],
    );
    assert_invalid(call.set("scael", 1f32), &["`scael`", "scale"]);
    assert_invalid(call.set(6, 1f32), &["6 parameters"]);

    let bytes = 100f32.to_ne_bytes();
    let next = call.set(0, &mut out)?;
    let next = call.set(next, &input)?;
    #[expect(
        clippy::needless_borrows_for_generic_args,
        reason = "an array by value is no raw bytes"
    )]
    let next = call.set(next, &bytes)?;
    let next = call.set(next, Pair { a: 30, b: 4.0 })?;
    let next = call.set(next, Float3::new(0.0, 0.0, 0.5))?;
    assert_invalid(call.run_task(true), &["no argument for `local int *tile`"]);
    call.set(next, Local::new(1))?;
    call.run_task(true)?;
    assert_eq!(out.to_vec()?, [234.5]);
    Ok(())
}

kernels!(unsafe mod k, define(STEP = 1, T = "int"), include = ["tests/cases/inc dir"], source = r#"
    #ifdef LOUD
    #include <gain.h>
    #else
    #define GAIN 1
    #endif
    //@ global = [len(x)]
    //@ requires len(x) >= STEP
    kernel void bump(global T *x) { x[get_global_id(0)] += STEP * GAIN; }

    //@ static table, queue
    //@ requires len(table) > index
    kernel void look_up(global int *out, constant int *table, uint index, int queue) { *out = table[index] + queue; }
"#);

#[test]
fn a_typed_kernel_takes_other_macros_and_edited_source() -> Result<()> {
    let queue = queue();
    // SAFETY: no variant here changes what the kernel touches.
    let with_options = |options| unsafe { k::Bump::with_options(&queue, options) };
    // SAFETY: as above.
    let with_source = |source: &Source| unsafe { k::Bump::with_source(&queue, source, "-D LOUD") };

    let mut x = Buffer::<i32>::zeros(&queue, 10)?;
    k::Bump::new(&queue)?.args(&mut x).launch()?;
    with_options("-D STEP=10")?.args(&mut x).launch()?;
    with_options("-D STEP=10 -D LOUD")?.args(&mut x).launch()?;
    assert_invalid(
        with_options("-D STEP=11")?.args(&mut x).launch(),
        &["len(x) >= STEP"],
    );
    assert_fails(
        with_options("-D T=float"),
        ErrorKind::Build,
        &["`x`", "global int *x", "global float *x"],
    );

    let mut source = k::Bump::bound_source();
    assert_eq!(source.replace("+= STEP", "*= 100"), 1);
    with_source(&source)?.args(&mut x).launch()?;
    assert_eq!(x.to_vec()?, [41 * 300; 10]);
    source.replace("global T *x", "global T *x, int more");
    assert_fails(with_source(&source), ErrorKind::Build, &["int more"]);
    Ok(())
}

#[test]
fn a_typed_kernel_keeps_its_static_arguments_alive() -> Result<()> {
    let queue = queue();
    let table = |values: &[i32]| Buffer::read_only(&queue, values);
    let look_up = k::LookUp::new(&queue, &table(&[10, 20])?, 1)?;
    let mut out = Buffer::<i32>::zeros(&queue, 1)?;
    look_up.args(&mut out, 1).run_task(false)?;
    assert_eq!(out.to_vec()?, [21]);
    assert_invalid(
        look_up.args(&mut out, 2).run_task(false),
        &["len(table) = 2"],
    );

    look_up.set_table(&table(&[0, 0, 30])?)?;
    look_up.clone().set_queue(2)?;
    let foreign = Buffer::<i32>::zeros(&Queue::try_from(rig::foreign_queue())?, 3)?;
    assert_invalid(look_up.set_table(&foreign), &["`table`", "another context"]);
    look_up.args(&mut out, 2).run_task(false)?;
    assert_eq!(out.to_vec()?, [32]);
    Ok(())
}

#[test]
fn a_run_time_kernel_takes_static_arguments_and_a_hook() -> Result<()> {
    let queue = queue();
    let kernel = kernel(
        &queue,
        "kernel void k(global const int *add, global int *x, int by) { *x = *x * by + *add; }",
    )?;
    let mut x = Buffer::from_slice(&queue, &[1])?;
    kernel.set_static(0, &Buffer::from_slice(&queue, &[1])?)?;
    assert_invalid(kernel.set_static(2, 1.0f32), &["`int by`"]);
    args!(kernel, &mut x, 10).run_task(false)?;

    kernel.set_static("add", &Buffer::from_slice(&queue, &[2])?)?;
    let mut factors = [10, 100].into_iter();
    kernel.set_hook(move |statics| match factors.next() {
        Some(factor) => statics.set("by", factor),
        None => statics.set("missing", 0),
    });
    args!(kernel, &mut x).run_task(false)?;
    args!(kernel, &mut x).run_task(false)?;
    assert_invalid(args!(kernel, &mut x).run_task(false), &["`missing`"]);

    kernel.clear_hook();
    kernel.clear_static("add")?;
    let mut call = kernel.call();
    call.set("x", &mut x)?;
    assert_invalid(
        call.run_task(false),
        &["no argument for `global const int *add`"],
    );
    assert_eq!(x.to_vec()?, [11202]);
    Ok(())
}

/// Triples through an include, as the program in `saved_v1.bin` does.
fn assert_triples(queue: &Queue, saved: &[u8]) -> Result<()> {
    // SAFETY: the bytes are this test's, and the kernel is launched on its buffer's length.
    let program = unsafe { Program::from_binary(queue, saved)? };
    let mut x = Buffer::from_slice(queue, &[1, 2, 3])?;
    args!(program.kernel("triple")?, &mut x).run(1, [3], [2], false)?;
    assert_eq!(
        (x.to_vec()?, program.source().name()),
        (vec![4, 7, 10], "triple.cl")
    );
    Ok(())
}

#[test]
fn a_saved_program_loads_without_its_files_and_damage_is_refused() -> Result<()> {
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("gain.h"), "#define GAIN 3").unwrap();
    let source = Source::named(
        "triple.cl",
        "#include <gain.h>\nkernel void triple(global int *x) { x[get_global_id(0)] = x[get_global_id(0)] * GAIN + N; }",
    );
    let saved = build(
        &queue,
        &source,
        &format!("-I {} -DN=1", folder.path().display()),
    )?
    .to_binary()?;
    drop(folder);
    // Another context, so that the program does not come from memory.
    assert_triples(&Queue::try_from(rig::foreign_queue())?, &saved)?;

    let changed = |index: usize| [&saved[..index], &[!saved[index]], &saved[index + 1..]].concat();
    assert_fails(
        assert_triples(&queue, &changed(saved.len() / 2)),
        ErrorKind::Io,
        &["checksum"],
    );
    assert_fails(
        assert_triples(&queue, &changed(8)),
        ErrorKind::Io,
        &["version 254"],
    );
    assert_fails(
        assert_triples(&queue, &saved[..saved.len() - 1]),
        ErrorKind::Io,
        &["should hold"],
    );
    assert_fails(
        assert_triples(&queue, b"\x7fELF"),
        ErrorKind::Io,
        &["did not save it"],
    );
    Ok(())
}

#[test]
fn a_program_saved_in_format_1_for_another_driver_loads() -> Result<()> {
    assert_triples(&queue(), include_bytes!("stored/saved_v1.bin"))
}

#[test]
fn oclgrind_finds_no_bad_access() {
    let log = rig::oclgrind_log("programs::");
    assert!(!log.contains("Invalid"), "{log}");
}

#[test]
fn cached_programs_go_with_the_last_queue_of_a_foreign_context() -> Result<()> {
    use ocl_core_ext::ocl::enums::{ContextInfo, ContextInfoResult};
    let theirs = rig::foreign_queue();
    let references = || match theirs.context().info(ContextInfo::ReferenceCount) {
        Ok(ContextInfoResult::ReferenceCount(count)) => count,
        other => panic!("{other:?}"),
    };
    let before = references();
    k::Bump::new(&Queue::try_from(&theirs)?)?;
    assert_eq!(references(), before);
    Ok(())
}
