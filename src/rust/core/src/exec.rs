//! Threads, cancellation and progress. No other file knows rayon.
//!
//! Work is cut into tasks whose number does not depend on the threads, and results come back in
//! task order, so the thread count never changes a bit of the answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rayon::prelude::*;

use crate::error::require_memory;
use crate::{Error, Result};

/// The address space of a thread, 80 MB: its stack, its heap in glibc, and faer's product buffer.
const THREAD_DOUBLES: usize = 10_000_000;

/// What a running job shares with the thread that waits for it.
#[derive(Default)]
struct Monitor {
    cancelled: AtomicBool,
    done: AtomicUsize,
    planned: AtomicUsize,
}

/// A computation's access to the threads of its job.
#[derive(Clone, Copy)]
pub struct Exec<'a> {
    monitor: Option<&'a Monitor>,
    parallel: bool,
    reports: bool,
}

impl<'a> Exec<'a> {
    /// Runs on the calling thread, outside any job.
    pub const DIRECT: Exec<'static> = Exec {
        monitor: None,
        parallel: false,
        reports: false,
    };

    /// For work nested in a task: it can be cancelled, but uses one thread and reports no progress.
    pub fn nested(self) -> Exec<'a> {
        Exec {
            parallel: false,
            reports: false,
            ..self
        }
    }

    /// Uses the threads only if `worthwhile`: waking one costs tens of microseconds.
    pub fn parallel_if(self, worthwhile: bool) -> Exec<'a> {
        Exec {
            parallel: self.parallel && worthwhile,
            ..self
        }
    }

    /// The number of tasks that can run at once. It may size memory, but never a result.
    pub fn threads(self) -> usize {
        if self.parallel {
            rayon::current_num_threads()
        } else {
            1
        }
    }

    /// Fails once the job is cancelled. Every long loop calls this.
    pub fn check(self) -> Result<()> {
        match self.monitor {
            Some(monitor) if monitor.cancelled.load(Relaxed) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// Adds steps to the progress bar's total.
    pub fn plan(self, steps: usize) {
        if let Some(monitor) = self.monitor.filter(|_| self.reports) {
            monitor.planned.fetch_add(steps, Relaxed);
        }
    }

    /// Marks planned steps as done.
    pub fn advance(self, steps: usize) {
        if let Some(monitor) = self.monitor.filter(|_| self.reports) {
            monitor.done.fetch_add(steps, Relaxed);
        }
    }

    /// Runs one task per item, and returns the results in the items' order.
    ///
    /// The error is that of the first task that fails, and the tasks after it need not start.
    pub fn map<I: Send, T: Send>(
        self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let checked = |item| self.check().and_then(|()| task(item));
        if !self.parallel {
            return items.into_iter().map(checked).collect();
        }
        let first_failure = AtomicUsize::new(usize::MAX);
        let unless_failed = |(k, item)| {
            if k > first_failure.load(Relaxed) {
                return Err(Error::Interrupted);
            }
            checked(item).inspect_err(|_| _ = first_failure.fetch_min(k, Relaxed))
        };
        let tasks = Vec::from_iter(items).into_par_iter().enumerate();
        let results: Vec<Result<T>> = tasks.with_max_len(1).map(unless_failed).collect();
        results.into_iter().collect()
    }
}

/// A computation on threads of its own. Dropping it cancels the work and waits for it to stop.
///
/// Each job builds its pool, because rayon's global one hangs in a forked child.
pub struct Job<T> {
    monitor: Arc<Monitor>,
    outcome: mpsc::Receiver<Result<T>>,
    _pool: rayon::ThreadPool,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        threads: usize,
        work: impl FnOnce(Exec) -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let threads = affordable(threads);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(|cause| Error::Threads(cause.to_string()))?;
        let monitor = Arc::new(Monitor::default());
        let shared = Arc::clone(&monitor);
        let (sender, outcome) = mpsc::channel();
        pool.spawn(move || {
            let exec = Exec {
                monitor: Some(&shared),
                parallel: threads > 1,
                reports: true,
            };
            // The receiver outlives the work, so the send cannot fail.
            let _ = sender.send(catch_panic(|| work(exec)));
        });
        Ok(Self {
            monitor,
            outcome,
            _pool: pool,
        })
    }

    /// Returns the outcome as soon as there is one, or `None` after `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<Result<T>> {
        self.outcome.recv_timeout(timeout).ok()
    }

    /// The steps done and planned so far.
    pub fn progress(&self) -> (usize, usize) {
        (
            self.monitor.done.load(Relaxed),
            self.monitor.planned.load(Relaxed),
        )
    }
}

/// As many of the `wanted` threads as there is memory for. Fewer give the same result.
fn affordable(wanted: usize) -> usize {
    // Threads take over the heaps of those that have ended.
    static STARTED: AtomicUsize = AtomicUsize::new(1);
    let started = STARTED.load(Relaxed);
    let has_room =
        |&threads: &usize| require_memory(threads.saturating_sub(started) * THREAD_DOUBLES).is_ok();
    let threads = (1..=wanted).rfind(has_room).unwrap_or(1);
    STARTED.fetch_max(threads, Relaxed);
    threads
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.monitor.cancelled.store(true, Relaxed);
        let _ = self.outcome.recv();
    }
}

/// Turns a panic into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("a panic").to_owned()))
    })
}

/// Runs `work` to its end on a number of threads.
#[cfg(test)]
pub fn on_threads<T: Send + 'static>(
    threads: usize,
    work: impl FnOnce(Exec) -> Result<T> + Send + 'static,
) -> Result<T> {
    let job = Job::start(threads, work)?;
    job.wait(Duration::from_secs(600)).expect("the job hung")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_task_order() {
        let squares = on_threads(3, |exec| exec.map(0..100, |i| Ok(i * i)));
        assert_eq!(squares, Ok((0..100).map(|i| i * i).collect()));
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let outcome = on_threads::<()>(2, |_| panic!("30% done"));
        assert_eq!(outcome, Err(Error::Internal("30% done".into())));
    }

    #[test]
    fn dropping_a_job_stops_its_work() {
        let held = Arc::new(());
        let inside = Arc::clone(&held);
        let job = Job::<()>::start(2, move |exec| {
            let _inside = inside;
            loop {
                exec.check()?;
            }
        })
        .unwrap();
        assert!(job.wait(Duration::from_millis(5)).is_none());
        drop(job);
        assert_eq!(Arc::strong_count(&held), 1);
    }
}
