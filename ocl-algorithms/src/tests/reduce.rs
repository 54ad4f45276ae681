use ocl_core_ext::Result;

use super::rig::{Host, Rig, assert_same, exact, for_types};
use crate::{dot, max, min, reduce, sum};

under_each_strategy! {
    sums_and_dot_products_match_the_iterators,
    #[ignore = "builds many programs"]
    sums_of_other_widths_match_too,
    extremes_match_the_iterators,
    #[ignore = "builds many programs"]
    extremes_of_other_widths_match_too,
    a_float_sum_is_within_its_bound_and_repeats,
    special_floats_have_the_stated_results,
    an_expression_gets_its_operands_in_order,
    #[ignore = "builds many programs"]
    expressions_take_narrow_integers_and_floats,
}

fn check_sums<T: Host>(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let (x, y) = (exact::<T>(rig, len), exact::<T>(rig, len));
        let (ours, theirs) = (rig.upload(&x)?, rig.upload(&y)?);
        let total = x.iter().copied().fold(T::default(), T::plus);
        assert_eq!(sum(&ours)?, total, "{ours:?}");
        let products = x.iter().zip(&y).map(|(&x, &y)| x.times(y));
        let total = products.fold(T::default(), T::plus);
        assert_eq!(dot(&ours, &theirs)?, total, "{ours:?}");
    }
    Ok(())
}

fn sums_and_dot_products_match_the_iterators(rig: &mut Rig) -> Result<()> {
    for_types!(check_sums, rig, u32, i32, f32);
    Ok(())
}

fn sums_of_other_widths_match_too(rig: &mut Rig) -> Result<()> {
    for_types!(check_sums, rig, u8, i8, u16, i16, u64, i64);
    if rig.has_double() {
        check_sums::<f64>(rig)?;
    }
    Ok(())
}

fn check_extremes<T: Host>(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let mut x = rig.bits::<T>(len);
        x.iter_mut()
            .take(1)
            .for_each(|v| *v = T::exact(&mut rig.random));
        let buffer = rig.upload(&x)?;
        let numbers = x.iter().copied().filter(T::is_number);
        let least = numbers.clone().min_by(T::compare);
        assert_same(min(&buffer)?.as_slice(), least.as_slice());
        let greatest = numbers.max_by(T::compare);
        assert_same(max(&buffer)?.as_slice(), greatest.as_slice());
    }
    Ok(())
}

fn extremes_match_the_iterators(rig: &mut Rig) -> Result<()> {
    for_types!(check_extremes, rig, u32, i32, f32);
    Ok(())
}

fn extremes_of_other_widths_match_too(rig: &mut Rig) -> Result<()> {
    for_types!(check_extremes, rig, u8, i8, u16, i16, u64, i64, f64);
    Ok(())
}

fn a_float_sum_is_within_its_bound_and_repeats(rig: &mut Rig) -> Result<()> {
    // One large term and many that vanish beside it: a running sum loses all of those.
    let mut lopsided = vec![f32::EPSILON / 2.0; 300_007];
    lopsided[0] = 1.0;
    let mixed = (0..200_003)
        .map(|_| (rig.random.f32() - 0.4) * 1e3)
        .collect();
    for x in [lopsided, vec![0.1; 1_000_003], vec![0.1; 1000], mixed] {
        let exact: f64 = x.iter().copied().map(f64::from).sum();
        let magnitude: f64 = x.iter().map(|&v| f64::from(v.abs())).sum();
        let depth = f64::from(x.len().next_power_of_two().ilog2());
        let bound = depth * f64::from(f32::EPSILON) / 2.0 * magnitude;

        let (buffer, ones) = (rig.upload(&x)?, rig.upload(&vec![1.0; x.len()])?);
        let total = sum(&buffer)?;
        let error = (f64::from(total) - exact).abs();
        assert!(error <= bound, "{total} is {error} from {exact}");
        for _ in 0..3 {
            assert_same(&[sum(&buffer)?, dot(&buffer, &ones)?], &[total; 2]);
        }
    }
    Ok(())
}

fn special_floats_have_the_stated_results(rig: &mut Rig) -> Result<()> {
    const INFINITY: f32 = f32::INFINITY;
    for len in [2, 70_001] {
        // The two values are the first and the last element.
        let with = |first: f32, last: f32, rest: f32| {
            let mut x = vec![rest; len];
            (x[0], x[len - 1]) = (first, last);
            rig.upload(&x)
        };
        assert!(sum(&with(1.0, f32::NAN, 1.0)?)?.is_nan());
        assert!(sum(&with(INFINITY, -INFINITY, 1.0)?)?.is_nan());
        assert_eq!(sum(&with(1.0, -INFINITY, 1.0)?)?, -INFINITY);
        assert_same(&[sum(&with(-0.0, -0.0, -0.0)?)?], &[-0.0]);

        let zeros = with(-0.0, 0.0, -0.0)?;
        assert_same(&[sum(&zeros)?], &[0.0]);
        assert_same(min(&zeros)?.as_slice(), &[-0.0]);
        assert_same(max(&zeros)?.as_slice(), &[0.0]);

        for only in [INFINITY, -INFINITY, f32::from_bits(1)] {
            let x = with(-f32::NAN, only, f32::NAN)?;
            assert_eq!((min(&x)?, max(&x)?), (Some(only), Some(only)));
        }
        let none = with(f32::NAN, -f32::NAN, f32::NAN)?;
        assert!(min(&none)?.unwrap().is_nan() && max(&none)?.unwrap().is_nan());
    }
    let nothing: f32 = std::iter::empty::<f32>().sum();
    assert_same(&[sum(&rig.upload(&[])?)?], &[nothing]);
    Ok(())
}

fn an_expression_gets_its_operands_in_order(rig: &mut Rig) -> Result<()> {
    // The halves are `m` and `c` of `x ↦ m x + c`, and composing such maps does not commute.
    let compose =
        "upsample((uint)(a >> 32) * (uint)(b >> 32), (uint)a * (uint)(b >> 32) + (uint)b)";
    for len in rig.lengths() {
        let maps: Vec<u64> = rig
            .bits::<u64>(len)
            .iter()
            .map(|map| map | 1 << 32)
            .collect();
        let (m, c) = maps.iter().fold((1u32, 0u32), |(m, c), &next| {
            let (factor, term) = ((next >> 32) as u32, next as u32);
            (
                m.wrapping_mul(factor),
                c.wrapping_mul(factor).wrapping_add(term),
            )
        });
        let composed = reduce(&rig.upload(&maps)?, 1 << 32, compose)?;
        assert_eq!(composed, u64::from(m) << 32 | u64::from(c), "of {len}");
    }
    Ok(())
}

fn expressions_take_narrow_integers_and_floats(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let x: Vec<i8> = rig.bits::<i8>(len).iter().map(|v| v | 1).collect();
        let product = x.iter().copied().fold(1, i8::wrapping_mul);
        assert_eq!(reduce(&rig.upload(&x)?, 1, "a * b")?, product, "of {len}");

        let x: Vec<f32> = (0..len).map(|_| rig.random.f32() - 2.0).collect();
        let greatest = x.iter().copied().fold(f32::MIN, f32::max);
        assert_eq!(reduce(&rig.upload(&x)?, f32::MIN, "fmax(a, b)")?, greatest);
    }
    Ok(())
}
