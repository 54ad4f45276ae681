use ocl_core_ext::{Element, Int3, Result};

use super::rig::{Host, Rig, assert_same, for_types, sorted_pairs};
use crate::{sort, sort_by_key};

under_each_strategy! {
    keys_end_as_rust_sorts_them,
    #[ignore = "builds many programs"]
    keys_of_other_widths_are_sorted_too,
    special_and_lopsided_keys_are_sorted,
    values_follow_their_keys_stably,
    #[ignore = "builds many programs"]
    vectors_arrays_and_structs_follow_their_keys_too,
}

fn assert_sorts<T: Host>(rig: &Rig, mut keys: Vec<T>) -> Result<()> {
    let mut buffer = rig.upload(&keys)?;
    sort(&mut buffer)?;
    keys.sort_by(T::compare);
    assert_same(&buffer.to_vec()?, &keys);
    Ok(())
}

fn check_keys<T: Host>(rig: &mut Rig) -> Result<()> {
    for len in rig.lengths() {
        let keys = rig.bits::<T>(len);
        assert_sorts(rig, keys)?;
    }
    Ok(())
}

fn keys_end_as_rust_sorts_them(rig: &mut Rig) -> Result<()> {
    for_types!(check_keys, rig, u32, i32, f32);
    Ok(())
}

fn keys_of_other_widths_are_sorted_too(rig: &mut Rig) -> Result<()> {
    for_types!(check_keys, rig, u8, i8, u16, i16, u64, i64, f64);
    Ok(())
}

fn special_and_lopsided_keys_are_sorted(rig: &mut Rig) -> Result<()> {
    // The last is the greatest key, which also fills up a tile.
    let special = [
        0.0,
        1e-45,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
        f32::from_bits(0x7fff_ffff),
    ];
    for len in [1000, 70_001] {
        let mut pick = |_| match special[rig.random.usize(..special.len())] {
            key if rig.random.bool() => -key,
            key => key,
        };
        let keys = (0..len).map(&mut pick).collect();
        assert_sorts::<f32>(rig, keys)?;
        assert_sorts(rig, vec![u32::MAX; len as usize])?;
        assert_sorts(
            rig,
            (0..len).rev().map(|key| key - 500).collect::<Vec<i32>>(),
        )?;
    }
    Ok(())
}

fn check_pairs<K: Host, V: Element + Copy + PartialEq>(
    rig: &mut Rig,
    values: impl Fn(&mut Rig, usize) -> Vec<V>,
) -> Result<()> {
    for len in rig.lengths() {
        // Few keys, so that many are equal, and among them the one that fills up a tile.
        let mut few = rig.bits::<K>(40);
        few.extend([u64::MAX, u64::MAX >> 1, u64::MAX >> 33].map(K::from_low_bits));
        let pick = |_| few[rig.random.usize(..few.len())];
        let keys: Vec<K> = (0..len).map(pick).collect();
        let values = values(rig, len);
        let (mut our_keys, mut our_values) = (rig.upload(&keys)?, rig.upload(&values)?);
        sort_by_key(&mut our_keys, &mut our_values)?;
        let (keys, values) = sorted_pairs(&keys, &values);
        assert_same(&our_keys.to_vec()?, &keys);
        assert!(our_values.to_vec()? == values, "{our_values:?}");
    }
    Ok(())
}

fn values_follow_their_keys_stably(rig: &mut Rig) -> Result<()> {
    check_pairs::<f32, u32>(rig, |_, len| (0..len as u32).collect())
}

fn vectors_arrays_and_structs_follow_their_keys_too(rig: &mut Rig) -> Result<()> {
    check_pairs::<u8, [u8; 3]>(rig, Rig::bits)?;
    check_pairs::<i16, Int3>(rig, Rig::bits)?;
    check_pairs::<i64, _>(rig, Rig::bodies)
}
