use ocl_core_ext::{Element, Int3, Result};

use super::rig::{Body, Rig, assert_same};
use crate::select;

under_each_strategy! {
    #[ignore = "builds many programs"]
    numbers_are_kept_as_filter_keeps_them,
    some_all_or_none_may_be_kept,
    a_large_result_is_right_whatever_the_last_one_suggested,
    #[ignore = "builds many programs"]
    vectors_and_structs_are_kept_whole,
}

fn assert_selects<T: Element + Copy + PartialEq>(
    rig: &Rig,
    x: &[T],
    condition: &str,
    keep: impl Fn(&T) -> bool,
) -> Result<()> {
    let kept = select(&rig.upload(x)?, condition)?;
    let expected: Vec<T> = x.iter().copied().filter(keep).collect();
    assert!(kept.to_vec()? == expected, "{kept:?} of {}", x.len());
    Ok(())
}

fn numbers_are_kept_as_filter_keeps_them(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let (narrow, wide) = (rig.bits::<i8>(len), rig.bits::<u64>(len));
        assert_selects(rig, &narrow, "v < -100", |&v| v < -100)?;
        // What counts is the whole value, and not its low bits.
        assert_selects(rig, &wide, "v & 7UL << 40", |v| v & 7 << 40 != 0)?;

        let x = rig.bits::<f32>(len);
        let kept = select(&rig.upload(&x)?, "!(v < 1)")?;
        let keep = |v: &f32| v.is_nan() || *v >= 1.0;
        assert_same(&kept.to_vec()?, &Vec::from_iter(x.into_iter().filter(keep)));
    }
    Ok(())
}

fn a_large_result_is_right_whatever_the_last_one_suggested(rig: &mut Rig) -> Result<()> {
    for percent in [60, 60, 61, 58, 90, 50] {
        let x = Vec::from_iter((0..1u32 << 21).map(|i| if i % 100 < percent { i } else { 0 }));
        let mut kept = select(&rig.upload(&x)?, "v != 0")?;
        assert!(kept.map(..)?.iter().eq(x.iter().filter(|&&v| v != 0)));
    }
    Ok(())
}

fn some_all_or_none_may_be_kept(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        // The last keeps nothing of most tiles.
        let only_last = (0..len).map(|i| u32::from(i + 1 == len));
        for x in [
            rig.bits(len),
            vec![7u32; len],
            vec![0; len],
            only_last.collect(),
        ] {
            assert_selects(rig, &x, "v % 2", |&v| v % 2 == 1)?;
        }
    }
    Ok(())
}

fn vectors_and_structs_are_kept_whole(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        // Even the lane that a vector of three does not use arrives.
        let x = rig.bits::<Int3>(len);
        let kept = select(&rig.upload(&x)?, "all(v.xy > v.z)")?.to_vec()?;
        let keep = |v: &Int3| v[0] > v[2] && v[1] > v[2];
        assert_same(&kept, &Vec::from_iter(x.into_iter().filter(keep)));

        let bodies = rig.bodies(len);
        let keep = |v: &Body| v.position[1] < v.mass && !v.id.is_multiple_of(3);
        assert_selects(rig, &bodies, "v.position.y < v.mass && v.id % 3", keep)?;
    }
    Ok(())
}
