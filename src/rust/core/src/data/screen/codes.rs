//! Undeclared codes for a missing answer, such as -99 among answers from 1 to 5.
//!
//! A code has a customary value, and stands far outside the other whole numbers of its column.
//! Counts with a long tail do that now and then by chance, but then many other columns reach as
//! far, so each value is weighed against those columns.

use std::collections::BTreeMap;

use super::{Column, Profile, observed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    pub column: usize,
    pub value: f64,
    pub cells: usize,
    /// The nearest ordinary value of the column.
    pub neighbour: f64,
}

/// 8, 9, -1, -7 to -9, and with either sign 66, 777, 8888, 96 to 99, 996 to 999 and their like.
fn is_customary(value: f64) -> bool {
    let size = value.abs() as u64;
    if size as f64 != value.abs() || size > 1 << 52 {
        return false;
    }
    if size < 10 {
        return [8.0, 9.0, -1.0, -7.0, -8.0, -9.0].contains(&value);
    }
    let nines = 10_u64.pow(size.ilog10() + 1) - 1;
    let ones = nines / 9;
    nines - size <= 3 || (size % ones == 0 && size / ones >= 6)
}

/// `step` is the gap on the neighbour's other side: the 8 of 4, 6 and 8 is no code.
fn stands_apart(value: f64, neighbour: f64, step: f64) -> bool {
    if value.abs() < 10.0 {
        (value - neighbour).abs() > step && neighbour >= 0.0
    } else {
        value / neighbour < 0.0 || value.abs() >= 5.0 * neighbour.abs()
    }
}

/// The codes at one end of a column, where `end` is its most extreme value in the direction `sign`.
fn peel(column: usize, cells: Column, mut end: f64, sign: f64) -> Vec<Code> {
    let mut codes = Vec::new();
    let mut apart = 0;
    let mut reals = None;
    while end * sign > 0.0 && is_customary(end) {
        let cells = reals.get_or_insert_with(|| cells.to_reals());
        let next_in = |from: f64| {
            let inner = observed(cells)
                .map(|x| x * sign)
                .filter(|&x| x < from * sign);
            inner.reduce(f64::max).map(|x| x * sign)
        };
        let Some(neighbour) = next_in(end) else {
            break;
        };
        let step = next_in(neighbour).map_or(1.0, |next| (neighbour - next).abs().max(1.0));
        codes.push(Code {
            column,
            value: end,
            cells: cells.iter().filter(|&&x| x == end).count(),
            neighbour,
        });
        if stands_apart(end, neighbour, step) {
            apart = codes.len();
        }
        end = neighbour;
    }
    codes.truncate(apart);
    if let Some(&Code { neighbour, .. }) = codes.last() {
        codes.iter_mut().for_each(|code| code.neighbour = neighbour);
    }
    codes
}

/// Answers with a few half points or imputed means. Only a column that may hold a code is read.
fn is_nearly_whole(column: Column, profile: &Profile) -> bool {
    let may_be_code = |end: f64| end.abs() >= 66.0 && is_customary(end);
    (may_be_code(profile.low) || may_be_code(profile.high)) && {
        let cells = column.to_reals();
        let nonzero = observed(&cells).filter(|&x| x != 0.0 && !may_be_code(x));
        10 * nonzero.clone().filter(|x| x.fract() != 0.0).count() <= nonzero.count()
    }
}

pub(super) fn find(columns: &[Column], profiles: &[Profile]) -> Vec<Code> {
    let mut by_value = BTreeMap::<i64, Vec<Code>>::new();
    // The largest size of each whole-number column's ordinary values, above and below zero.
    let mut reaches = [Vec::new(), Vec::new()];
    for (j, profile) in profiles.iter().enumerate() {
        if !profile.varies() || !(profile.whole || is_nearly_whole(columns[j], profile)) {
            continue;
        }
        for (side, end, sign) in [(0, profile.high, 1.0), (1, profile.low, -1.0)] {
            let mut codes = peel(j, columns[j], end, sign);
            // -1 and 1 are contrast codes.
            codes.retain(|code| code.value != -1.0 || profile.high >= 3.0);
            reaches[side].push(sign * codes.first().map_or(end, |code| code.neighbour));
            for code in codes {
                by_value.entry(code.value as i64).or_default().push(code);
            }
        }
    }
    let credible = |codes: &Vec<Code>| {
        let value = codes[0].value;
        let nearest = codes.iter().map(|code| code.neighbour * value.signum());
        let bar = nearest.fold(value.abs() / 4.0, f64::max);
        let reaches = &reaches[usize::from(value < 0.0)];
        let beyond = |bar: f64| reaches.iter().filter(|&&reach| reach > bar).count();
        let rivals = beyond(bar);
        let cells: usize = codes.iter().map(|code| code.cells).sum();
        if value.abs() < 10.0 {
            // One digit may be the end of a longer scale, which other columns would then show.
            cells >= 5 && cells > 2 * rivals + 20 * (rivals - beyond(bar.max(11.0)))
        } else if codes.iter().all(|code| profiles[code.column].low == 0.0) {
            3 * cells > rivals
        } else {
            20 * cells > rivals
        }
    };
    by_value.into_values().filter(credible).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::super::screen;
    use super::*;

    fn codes_in(ordinary: std::ops::RangeInclusive<i32>, extra: &[i32]) -> Vec<f64> {
        let cells: Vec<i32> = ordinary.chain(extra.iter().copied()).collect();
        let found = screen(&[Column::Integers(&cells)]).codes;
        found.iter().map(|code| code.value).collect()
    }

    #[test]
    fn codes_stand_apart_from_the_answers() {
        assert_eq!(codes_in(1..=5, &[-99, 98, 99]), [-99.0, 98.0, 99.0]);
        assert_eq!(codes_in(0..=100, &[999]), [999.0]);
        assert_eq!(codes_in(1..=5, &[9; 5]), [9.0]);
        assert_eq!(codes_in(-3..=3, &[-77]), [-77.0]);
    }

    #[test]
    fn ordinary_values_are_not_codes() {
        assert!(codes_in(18..=60, &[99]).is_empty());
        assert!(codes_in(1..=9, &[9; 5]).is_empty());
        assert!(codes_in(4..=4, &[6, 8, 8, 8, 8, 8]).is_empty());
        assert!(codes_in(1..=5, &[120]).is_empty());
        assert!(codes_in(1..=1, &[-1; 9]).is_empty());
        assert!(codes_in(-99..=99, &[]).is_empty());
    }
}
