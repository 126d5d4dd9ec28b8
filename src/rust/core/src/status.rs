//! How an iteration ended.

/// Ordered from best to worst, so that `max` gives the status of several stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Converged,
    IterationLimit,
    /// The criterion has no optimum, or no step improves it.
    Failed,
}

impl Status {
    pub fn of(converged: bool) -> Self {
        if converged {
            Self::Converged
        } else {
            Self::IterationLimit
        }
    }

    pub fn converged(self) -> bool {
        self == Self::Converged
    }
}
