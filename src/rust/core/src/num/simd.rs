//! Hand-written hot loops, on the vector instructions that the CPU is found to have.
//!
//! A closure passed here, and all that it calls, must be `#[inline(always)]`: only inlined code is
//! compiled for the wider instructions.

const LANES: usize = 8;

#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Like [`vectorized`], with a copy of `work` for each usual number of factors, so that its short
/// loops have a known length and unroll.
#[inline(always)]
pub fn unrolled<R>(factors: usize, work: impl FnOnce(usize) -> R) -> R {
    vectorized(
        #[inline(always)]
        || match factors {
            1 => work(1),
            2 => work(2),
            3 => work(3),
            4 => work(4),
            5 => work(5),
            6 => work(6),
            _ => work(factors),
        },
    )
}

/// Gives `work` zeroed memory. A short stretch of known length lives on the stack, where the
/// compiler can keep it in registers.
#[inline(always)]
pub fn with_scratch<R>(length: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    let (mut stack, mut heap) = ([0.0; 96], Vec::new());
    work(if length <= stack.len() {
        &mut stack[..length]
    } else {
        heap.resize(length, 0.0);
        &mut heap
    })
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

/// `y += weight * x`.
#[inline(always)]
pub fn add_scaled(y: &mut [f64], weight: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += weight * x;
    }
}
