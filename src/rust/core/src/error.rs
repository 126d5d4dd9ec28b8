//! The ways in which a computation can fail.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The caller asked the job to stop.
    Interrupted,
    /// The system cannot supply the memory that the work needs.
    Memory { bytes: usize },
    /// The system refused to start the threads.
    Threads(String),
    /// More factors were asked for than the data have dimensions.
    Rank { factors: usize, rank: usize },
    /// The data or the model admit no estimate. The text is a sentence for the user.
    Estimation(String),
    /// A setting has a value that does not exist. The text is a sentence for the user.
    Argument(String),
    /// A fault in resem itself.
    Internal(String),
}

impl Error {
    /// A short name for the kind of failure.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Interrupted => "interrupted",
            Self::Memory { .. } => "memory",
            Self::Threads(_) => "threads",
            Self::Rank { .. } => "rank",
            Self::Estimation(_) => "estimation",
            Self::Argument(_) => "argument",
            Self::Internal(_) => "internal",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted => write!(f, "The computation was interrupted."),
            Self::Memory { bytes } => write!(
                f,
                "This needs about {:.2} GB of memory, which is more than is available. \
                 Use fewer variables, rows or threads.",
                *bytes as f64 / 1e9
            ),
            Self::Threads(cause) => write!(
                f,
                "The threads could not be started ({cause}). Free some memory, or lower `threads`."
            ),
            Self::Rank { factors, rank } => write!(
                f,
                "`factors` must be between 1 and {rank}, the rank of the data, not {factors}."
            ),
            Self::Estimation(text) | Self::Argument(text) => f.write_str(text),
            Self::Internal(text) => write!(f, "Internal error in resem: {text}"),
        }
    }
}

impl std::error::Error for Error {}

pub fn out_of_range() -> Error {
    let cause = "A variable is too large or too small to compute with. Change its units.";
    Error::Estimation(cause.into())
}

/// Refuses work that needs more doubles than the system will supply.
///
/// A failed allocation aborts the process, so every large job asks here first.
pub fn require_memory(doubles: usize) -> Result<()> {
    let mut probe = Vec::<f64>::new();
    let granted = probe.try_reserve_exact(doubles);
    std::hint::black_box(&probe);
    granted.map_err(|_| Error::Memory {
        bytes: doubles.saturating_mul(size_of::<f64>()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_allocations_are_refused() {
        assert_eq!(require_memory(1000), Ok(()));
        assert_eq!(
            require_memory(1 << 55),
            Err(Error::Memory { bytes: 1 << 58 })
        );
    }
}
