//! Penalties on the size of one parameter.

/// Each penalty is a concave part, whose slope at zero selects, plus a ridge part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    /// `lambda (alpha size + (1 - alpha) size^2)`: the lasso at `alpha = 1`, and ridge at 0.
    ElasticNet { alpha: f64 },
    /// Fan and Li (2001), for `gamma > 2`.
    Scad { gamma: f64 },
    /// Zhang (2010), for `gamma > 1`.
    Mcp { gamma: f64 },
}

impl Penalty {
    pub const LASSO: Self = Self::ElasticNet { alpha: 1.0 };

    pub fn value(self, size: f64, lambda: f64) -> f64 {
        match self {
            Self::ElasticNet { alpha } => lambda * size * (alpha + (1.0 - alpha) * size),
            Self::Scad { gamma } => {
                let capped = size.min(gamma * lambda);
                lambda * capped - (capped - lambda).max(0.0).powi(2) / (2.0 * (gamma - 1.0))
            }
            Self::Mcp { gamma } => {
                let capped = size.min(gamma * lambda);
                lambda * capped - capped * capped / (2.0 * gamma)
            }
        }
    }

    /// The derivative of the concave part. A lasso with this slope lies above that part.
    pub fn slope(self, size: f64, lambda: f64) -> f64 {
        match self {
            Self::ElasticNet { alpha } => lambda * alpha,
            Self::Scad { gamma } => ((gamma * lambda - size) / (gamma - 1.0)).clamp(0.0, lambda),
            Self::Mcp { gamma } => (lambda - size / gamma).max(0.0),
        }
    }

    /// The second derivative of the ridge part.
    pub fn curvature(self, lambda: f64) -> f64 {
        match self {
            Self::ElasticNet { alpha } => 2.0 * lambda * (1.0 - alpha),
            _ => 0.0,
        }
    }

    pub fn is_convex(self) -> bool {
        matches!(self, Self::ElasticNet { .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCAD: Penalty = Penalty::Scad { gamma: 3.7 };
    const MCP: Penalty = Penalty::Mcp { gamma: 3.0 };

    #[test]
    fn the_parts_add_up_to_the_derivative() {
        for penalty in [Penalty::ElasticNet { alpha: 0.3 }, SCAD, MCP] {
            for size in (1..60).map(|i| f64::from(i) * 0.037) {
                let rise = penalty.value(size + 1e-6, 0.5) - penalty.value(size - 1e-6, 0.5);
                let parts = penalty.slope(size, 0.5) + penalty.curvature(0.5) * size;
                assert!((rise / 2e-6 - parts).abs() < 1e-6, "{penalty:?} at {size}");
            }
        }
    }

    #[test]
    fn concave_penalties_level_off_at_their_textbook_values() {
        assert!((SCAD.value(100.0, 0.5) - 0.25 * 4.7 / 2.0).abs() < 1e-15);
        assert!((MCP.value(100.0, 0.5) - 0.25 * 3.0 / 2.0).abs() < 1e-15);
    }
}
