use ocl_core_ext::{Bool, Buffer, Element, ErrorKind, Float4, Result, Unaligned, kernels};
use ocl_core_ext_algorithms as alg;

use crate::{assert_fails, queue};

/// Asserts that the first error quotes the expression's line, with a caret under this column.
#[track_caller]
fn assert_points_at<T: std::fmt::Debug>(result: Result<T>, quoted: &str, column: usize) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build, "{error}");
    let message = error.to_string();
    let mut lines = message.lines().skip_while(|line| !line.contains("┌─"));
    let place = lines.next().unwrap();
    assert!(place.contains("<expression>:"), "{message}");
    let [text, caret] = [1, 0].map(|skip| lines.nth(skip).unwrap().split_once("│ ").unwrap().1);
    assert!(text.starts_with(quoted), "{message}");
    assert_eq!(caret.find('^'), Some(column), "{message}");
}

#[test]
fn a_mistake_has_a_caret_in_the_users_text() -> Result<()> {
    let x = Buffer::from_slice(&queue(), &[1.0f32, 2.0])?;
    for (expression, column) in [
        ("a + c", 4),
        ("a ^ b", 2),
        ("fmx(a, b)", 0),
        ("a +", 3),
        ("(a + b", 6),
        ("a + GROUP", 4),
        ("", 0),
    ] {
        assert_points_at(alg::reduce(&x, 0.0, expression), expression, column);
    }
    assert_points_at(alg::reduce(&x, 0.0, "a +\n  bb"), "  bb", 2);
    assert_points_at(alg::select(&x, "v = 0"), "v = 0", 0);
    assert_points_at(alg::select(&x.slice(..0)?, "w > 0"), "w > 0", 0);

    let vectors = Buffer::from_slice(x.queue(), &[Float4::splat(1.0)])?;
    assert_points_at(alg::select(&vectors, "v > 0"), "v > 0", 2);
    assert_eq!(x.to_vec()?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn text_that_is_more_than_one_expression_is_refused() -> Result<()> {
    let x = Buffer::from_slice(&queue(), &[1u32, 2])?;
    for (text, quoted, column) in [
        ("a; return b", "a;", 1),
        ("a; } uint other(uint a) { return a", "a;", 1),
        ("a) + (b", "a)", 1),
        ("a); return (b", "a)", 1),
        ("a }", "a }", 2),
        ("a %> uint other() <% return 1", "a %>", 2),
        ("a\n#define TWO 2\n+ TWO", "#", 1),
        ("a\n%:define TWO 2\n+ TWO", "%:", 2),
        ("a ??< b", "a ??", 3),
        ("a \\\n+ b", "a \\", 2),
        ("a + b /* open", "a + b /*", 6),
        ("a // \\\n /* \n; return b; */ ; b", "", 0),
        ("a + '\\'; return b; '", "a + '", 4),
        ("a _Pragma(\"unroll\")", "a _Pragma(\"", 2),
        ("({ a; })", "({", 0),
        ("(uint){ a }", "(uint){", 0),
    ] {
        let result = alg::reduce(&x, 0, text);
        match column {
            0 => assert_fails(result, ErrorKind::Build, &["<expression>:", quoted]),
            _ => assert_points_at(result, quoted, column),
        }
    }
    Ok(())
}

#[test]
fn comments_and_characters_may_hold_anything() -> Result<()> {
    let text = Buffer::from_slice(&queue(), b"a;b}'#\\\n\"")?;
    let condition = r#"v == ';' || v == '}' /* } é; */ || v == '\'' // #; \
        //@ requires 0
        || v == '\x0a' || v == '"' // the end"#;
    assert_eq!(alg::select(&text, condition)?.to_vec()?, b";}'\n\"");
    Ok(())
}

#[test]
fn an_index_in_an_expression_is_checked() -> Result<()> {
    #[derive(Element, Debug)]
    #[repr(C)]
    struct Choice {
        options: [u32; 2],
        chosen: u32,
    }
    let choice = |chosen| Choice {
        options: [0, 1],
        chosen,
    };
    let mut x = Buffer::from_slice(&queue(), &[choice(1), choice(0)])?;
    assert_eq!(alg::select(&x, "v.options[v.chosen]")?.len(), 1);
    x.write(1, &[choice(77)])?;
    let error = alg::select(&x, "v.options[v.chosen]").unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.file(), fault.index()),
        ("<expression>", 77),
        "{error}"
    );
    Ok(())
}

kernels!(mod shapes, source = "
    typedef enum { DOT, LINE } kind_t;
    typedef union { int whole; float part; } either_t;
    typedef struct { char tag; kind_t kind; either_t either; float2 ends[2]; } shape_t;
    kernel void clear(global shape_t *shapes) { shapes[get_global_id(0)].tag = 0; }");

#[test]
fn a_condition_sees_into_any_struct() -> Result<()> {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Pair(u8, Bool);

    /// Some of its names and types are ones that a device may not take.
    #[derive(Clone, Copy, Element)]
    #[repr(C, packed)]
    struct Packed {
        local: u8,
        größe: f64,
        pairs: [Pair; 2],
        at: Unaligned<Float4>,
        shape: Unaligned<shapes::ShapeT>,
    }

    let element = |i: u8| {
        let mut shape = shapes::ShapeT::default();
        shape.ends[1] = [0.0, f32::from(i & 2)].into();
        shape.kind = [shapes::KindT::DOT, shapes::KindT::LINE][usize::from(i & 1)];
        Packed {
            local: i,
            größe: i.into(),
            pairs: [Pair(0, false.into()), Pair(i & 4, (i & 8 != 0).into())],
            at: Unaligned(Float4::new(0.0, 0.0, 0.0, f32::from(i & 16))),
            shape: Unaligned(shape),
        }
    };
    let x = Buffer::from_slice(&queue(), &Vec::from_iter((0..70).map(element)))?;
    let condition = "v.shape.kind == 1 && v.shape.ends[1].y > 0 && v.pairs[1]._0 && v.pairs[1]._1 && v. at.w > 0";
    let kept = alg::select(&x, condition)?.to_vec()?;
    let kept: Vec<_> = kept.iter().map(|v| (v.local, v.größe)).collect();
    assert_eq!(kept, [(31, 31.0), (63, 63.0)]);

    assert_points_at(alg::select(&x, "v.mass > 0"), "v.mass > 0", 2);
    Ok(())
}

#[test]
fn a_condition_indexes_an_array() -> Result<()> {
    let rows = [[[1i16, 2], [3, 4]], [[5, 6], [7, 0]], [[0, 0], [0, 9]]];
    let kept = alg::select(&Buffer::from_slice(&queue(), &rows)?, "v[1][1] > v[0][0]")?;
    assert_eq!(kept.to_vec()?, [rows[0], rows[2]]);
    Ok(())
}
