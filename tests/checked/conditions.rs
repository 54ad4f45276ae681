//! What a proof asks of a launch besides lengths, and the words for a launch that lacks it.

use ocl_core_ext_compiler::contract::Facts;

use crate::canaries::assert_gives;
use crate::rig::{arguments, assert_launch_refused, check, contract_of, ints, kernel, memory};

const USUAL: [i128; 3] = [7, 5, 3];

#[test]
fn arguments_that_make_arithmetic_go_wrong_fail_the_proof() {
    let most = i32::MAX.into();
    assert_launch_refused(&[
        ("a[(x - m) % n] = 0;", USUAL, "writes `a[-5..5]`"),
        ("a[x - u] = 0;", USUAL, "..4294967296]"),
        (
            "for (size_t i = 0; i < n; i++) a[i] = 0;",
            [-1, 0, 0],
            "writes `a[0..",
        ),
        (
            "if (x + n < m) a[x] = 0;",
            [most, 5, 0],
            "must stay in -2147483648..=2147483647",
        ),
        (
            "a[(n * m) & 3] = 0;",
            [1 << 16, 1 << 16, 0],
            "signed arithmetic at k.cl:4",
        ),
        (
            "for (int i = 0; i <= n; i++) a[i & 3] = 0;",
            [most, 0, 0],
            "signed arithmetic",
        ),
        ("a[x % n] = 0;", [0, 0, 0], "may divide by zero at k.cl:4"),
        (
            "a[(n / m) & 3] = 0;",
            [-most - 1, -1, 0],
            "a signed quotient",
        ),
        (
            "a[mul24(n, 1) & 3] = 0;",
            [1 << 23, 0, 0],
            "a factor of `mul24`",
        ),
        ("a[clamp(x, m, n)] = 0;", [1, 2, 0], "limit of `clamp`"),
        (
            "int t[8] = {0}; a[0] = t[x];",
            USUAL,
            "reads `t[0..10]` at k.cl:4, but `t` has 8 elements",
        ),
        (
            "local int t[4][4]; t[0][n] = 0;",
            USUAL,
            "a subscript of an array within `t`",
        ),
        (
            "int t[37500]; t[x] = 0;",
            USUAL,
            "needs 1200000 bytes for private variables such as that at k.cl:4",
        ),
        ("*(global int4 *)(a + n) = 0;", [6, 0, 0], "divisible by 16"),
    ]);
}

#[test]
fn a_buffer_whose_start_is_too_little_aligned_for_a_cast_is_refused() {
    let (contract, mut params) = (
        contract_of(&kernel("((global int4 *)a)[x] = 0;")),
        arguments(40, USUAL),
    );
    params[0] = memory(40, 4, 8);
    assert!(
        check(&contract, &params)
            .unwrap_err()
            .ends_with("may only be divisible by 8")
    );
}

#[test]
fn an_optional_buffer_needs_a_length_only_if_it_is_there() {
    let contract = contract_of(
        "//@ optional a\nkernel void k(global int *a) { if (a) a[get_global_id(0)] = 0; }",
    );
    assert_eq!(check(&contract, &[Facts::NULL]), Ok(()));
    assert_eq!(check(&contract, &[ints(10)]), Ok(()));
    assert!(check(&contract, &[ints(9)]).is_err() && check(&contract, &[ints(0)]).is_err());
}

#[test]
fn image_coordinates_must_fit_unless_the_sampler_confines_them() {
    let verdict = |body: &str, size: [i128; 2], confinement| {
        let source = format!(
            "kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t given) {{
                const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, none = CLK_ADDRESS_NONE;
                int2 p = (int2)(get_global_id(0), get_global_id(1)); {body} }}"
        );
        let image = Facts::Image {
            extent: [size[0], size[1], 1],
        };
        check(
            &contract_of(&source),
            &[image, image, Facts::Sampler { confinement }],
        )
    };
    for body in [
        "write_imagef(out, p, 0);",
        "read_imagef(in, p);",
        "read_imagei(in, none, p);",
        "read_imagef(in, given, p);",
    ] {
        assert_eq!(verdict(body, [10, 3], 0), Ok(()));
        assert!(
            verdict(body, [9, 3], 1)
                .unwrap_err()
                .ends_with("with x in 0..10 at k.cl:3, but its width is 9")
        );
        assert!(
            verdict(body, [10, 2], 0)
                .unwrap_err()
                .ends_with("but its height is 2")
        );
    }
    for body in [
        "read_imagef(in, edge, p - 5);",
        "read_imagef(in, given, p);",
        "if (all(p < get_image_dim(out))) write_imagef(out, p, 0);",
    ] {
        assert_eq!(verdict(body, [1, 1], 2), Ok(()));
    }
    assert_eq!(
        verdict("read_imagef(in, given, (float2)(9));", [1, 1], 1),
        Ok(())
    );
    assert!(
        verdict("read_imagef(in, given, (float2)(9));", [1, 1], 0)
            .unwrap_err()
            .contains("neither clamps nor repeats")
    );
}

/// On Intel's driver these become the bounds of its loop over the items, which is far faster than masks.
#[test]
fn only_plain_guards_come_before_the_opening_branch() {
    let is_ahead = |body: &str| {
        let branching = body.replace("= 1;", "= m ? n : 1;");
        let text = crate::rig::analyse(&crate::rig::kernel(&branching))
            .driver
            .text();
        let (_, own) = text.split_once("kernel void k(").unwrap();
        own.find("if").unwrap() < own.find("ocl_ext_open").unwrap()
    };
    let inner = "if (x > 0 && x < n - 1 && y < m) a[x] = 1;";
    let outer = "int at = y * n + x; if (x < 1 || x >= n) return; if (y > m - 2) return; a[x] = 1;";
    assert!(is_ahead(inner) && is_ahead(outer));
    assert_gives(&[(&[0, 1, 1, 1, 0], inner), (&[0, 1, 1, 1, 1, 0], outer)]);
    for other in [
        "if (x >= m && x <= m) a[x] = 1;",
        "if (x > 0 && x < 2) a[x] = 1;",
        "if (x < u) a[x] = 1;",
        "if (x + 1 < n) a[x] = 1;",
        "int z = min(x, n); if (x < n) a[z] = 1;",
        "size_t i = get_global_id(0); if (i < n) return; a[i] = 1;",
    ] {
        assert!(!is_ahead(other), "{other}");
    }
}

/// Intel's driver turns these tests into wrong bounds for its loop over the items.
#[test]
fn a_guard_at_the_start_of_a_kernel_holds_back_its_items() {
    assert_gives(&[
        (&[1, 1, 1, 1, 1, 0], "in[9] < 8 - x ? (a[x] = 1) : 0;"),
        (
            &[0, 0, 0, 1, 1, 0],
            "if (x >= n) return; ((global const uchar *)in)[0] < 256 * (8 - x <= n) ? (a[x] = 1) : 0;",
        ),
        (
            &[0, 0, 0, 1, 1, 0],
            "if (x >= n || 8 - x > n) return; a[x] = get_local_size(0) / 4;",
        ),
        (
            &[1, 1, 1, 1, 1, 0],
            "if (x >= n || m - x >= n) return; a[x] = get_local_size(0) / 4;",
        ),
        (
            &[0; 16],
            "if (get_global_id(0) >= (size_t)(n - 9)) a[x] = get_local_size(0);",
        ),
    ]);
}
