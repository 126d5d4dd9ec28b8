//! Arithmetic on several numbers at once, for work that treats many small problems alike.
//!
//! Every operation is a loop of fixed length without a branch, which becomes vector instructions
//! inside [`vectorize`](super::simd::vectorize).

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Sub, SubAssign};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut out = Self::ZERO;
        for lane in 0..LANES {
            out.0[lane] = value(lane);
        }
        out
    }

    /// The first of `values`, and `padding` where they run out.
    #[inline(always)]
    pub fn load(values: &[f64], padding: f64) -> Self {
        match values.first_chunk() {
            Some(&whole) => Self(whole),
            None => Self::from_fn(|lane| values.get(lane).copied().unwrap_or(padding)),
        }
    }

    /// Writes as many lanes as `values` has room for.
    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        match values.first_chunk_mut() {
            Some(whole) => *whole = self.0,
            None => values.copy_from_slice(&self.0[..values.len()]),
        }
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.0.iter().sum()
    }

    /// `yes` where this is positive, and otherwise `no`.
    #[inline(always)]
    pub fn choose(self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        let (yes, no) = (yes.into(), no.into());
        Self::from_fn(|k| if self.0[k] > 0.0 { yes.0[k] } else { no.0[k] })
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::from_fn(|k| {
            if self.0[k] > other.0[k] {
                self.0[k]
            } else {
                other.0[k]
            }
        })
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::from_fn(|k| self.0[k].abs())
    }

    /// This with the signs of `other`.
    #[inline(always)]
    pub fn signed_as(self, other: Self) -> Self {
        Self::from_fn(|k| self.0[k].copysign(other.0[k]))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::from_fn(|k| self.0[k].sqrt())
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::ONE / self
    }

    /// The exponential of numbers up to 0, to eight digits. It is never below 1e-44, so that
    /// products of a few stay clear of the slow, subnormal numbers.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding this rounds to a whole number, which is left in the last bits.
        const ROUND: f64 = (3_u64 << 51) as f64;
        let x = self.max(-100.0);
        let rounded = x * std::f64::consts::LOG2_E + ROUND;
        let r = x - (rounded - ROUND) * std::f64::consts::LN_2;
        let square = r * r;
        let low = r + 1.0 + square * (r * (1.0 / 6.0) + 0.5);
        let high = r * (1.0 / 120.0) + 1.0 / 24.0 + square * (r * (1.0 / 5040.0) + 1.0 / 720.0);
        let power = Self::from_fn(|k| f64::from_bits((rounded.0[k].to_bits() + 1023) << 52));
        (low + square * square * high) * power
    }

    /// The logarithm of positive numbers, to nine decimals.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const WHOLE: f64 = (1_u64 << 52) as f64;
        const FRACTION: u64 = (1 << 52) - 1;
        let bits = |k: usize| self.0[k].to_bits();
        let exponent = Self::from_fn(|k| f64::from_bits(bits(k) >> 52 | WHOLE.to_bits()));
        let mantissa = Self::from_fn(|k| f64::from_bits(bits(k) & FRACTION | 1_f64.to_bits()));
        let z = (mantissa - std::f64::consts::SQRT_2) / (mantissa + std::f64::consts::SQRT_2);
        let square = z * z;
        let series =
            (((square * (2.0 / 9.0) + 2.0 / 7.0) * square + 0.4) * square + 2.0 / 3.0) * square;
        (exponent - WHOLE - 1022.5) * std::f64::consts::LN_2 + z * (series + 2.0)
    }
}

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; LANES])
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $sign:tt $(, $assigning:ident, $assign:ident)?) => {
        impl<T: Into<Lanes>> $trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::from_fn(|k| self.0[k] $sign other.0[k])
            }
        }

        $(impl<T: Into<Lanes>> $assigning<T> for Lanes {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = *self $sign other;
            }
        })?
    };
}

operator!(Add, add, +, AddAssign, add_assign);
operator!(Sub, sub, -, SubAssign, sub_assign);
operator!(Mul, mul, *, MulAssign, mul_assign);
operator!(Div, div, /);

/// The sum of the products of `x` with as many of `y`.
#[inline(always)]
pub fn inner<T: Into<Lanes> + Copy>(x: &[Lanes], y: &[T]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&x, &y) in x.iter().zip(y) {
        sum += x * y;
    }
    sum
}

#[test]
fn exponentials_and_logarithms_are_the_standard_ones() {
    for step in 0..2000 {
        let x = Lanes::from_fn(|lane| -0.0061 * (LANES * step + lane) as f64);
        let (exact, large) = (
            Lanes::from_fn(|k| x.0[k].exp()),
            Lanes::from_fn(|k| (-x.0[k]).exp()),
        );
        assert!(
            (x.exp() / exact - 1.0)
                .abs()
                .0
                .iter()
                .all(|&error| error < 1e-8)
        );
        for error in [exact.ln() - x, large.ln() + x] {
            assert!(error.abs().0.iter().all(|&error| error < 1e-9));
        }
    }
}
