//! Hand-written hot loops, on the vector instructions that the CPU is found to have.
//!
//! Only inlined code is compiled for the wider instructions, so whatever a loop in [`vectorize`] or
//! [`unroll`] calls must be `#[inline(always)]`.

const LANES: usize = 8;

#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Evaluates an expression with the widest instructions. `return` and `?` leave only the expression.
macro_rules! vectorize {
    ($work:expr) => {
        $crate::num::simd::vectorized(
            #[inline(always)]
            || $work,
        )
    };
}

/// Like [`vectorize`], with a copy of the work for each usual number of factors, so that its short
/// loops have a known length and unroll.
macro_rules! unroll {
    ($factors:expr, |$size:ident| $work:expr) => {
        $crate::num::simd::unrolled(
            $factors,
            #[inline(always)]
            |$size| $work,
        )
    };
}

pub(crate) use {unroll, vectorize};

#[inline(always)]
pub fn unrolled<R>(factors: usize, work: impl FnOnce(usize) -> R) -> R {
    vectorize!(match factors {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        4 => work(4),
        5 => work(5),
        6 => work(6),
        _ => work(factors),
    })
}

/// Zeroed memory. A short stretch of known length lives on the stack, where the compiler can keep
/// it in registers.
#[inline(always)]
pub fn scratch<'a>(
    length: usize,
    stack: &'a mut [f64; 96],
    heap: &'a mut Vec<f64>,
) -> &'a mut [f64] {
    if length <= stack.len() {
        return &mut stack[..length];
    }
    heap.resize(length, 0.0);
    heap
}

/// The sum of `term(x[i], y[i])`, in an order that vectorizes.
#[inline(always)]
pub fn sum_pairs(x: &[f64], y: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let y = &y[..x.len()];
    let whole = x.len() / LANES * LANES;
    // Adding to -0 is no operation, so the compiler drops it.
    let mut rest = -0.0;
    for i in whole..x.len() {
        rest += term(x[i], y[i]);
    }
    if whole == 0 {
        return rest;
    }
    let mut lanes = [0.0; LANES];
    for (a, b) in x.chunks_exact(LANES).zip(y.chunks_exact(LANES)) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let half: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (half[0] + half[2]) + (half[1] + half[3]) + rest
}

#[inline(always)]
pub fn sum_by(x: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum_pairs(x, x, |a, _| term(a))
}

#[inline(always)]
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    sum_pairs(x, y, |a, b| a * b)
}

#[inline(always)]
pub fn squared_distance(x: &[f64], y: &[f64]) -> f64 {
    sum_pairs(x, y, |a, b| (a - b) * (a - b))
}

#[inline(always)]
pub fn count_nonzero(x: &[f64]) -> usize {
    let mut count = 0;
    for &cell in x {
        count += usize::from(cell != 0.0);
    }
    count
}

/// `x` if `kept`, and otherwise 0.
#[inline(always)]
pub fn keep_if(kept: bool, x: f64) -> f64 {
    if kept { x } else { 0.0 }
}

/// `y += weight * x`.
#[inline(always)]
pub fn add_scaled(y: &mut [f64], weight: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += weight * x;
    }
}
