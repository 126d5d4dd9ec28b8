//! Work that runs on Rust's threads while R waits, draws progress and listens for Ctrl-C.
//!
//! Errors go back as data and R raises them: extendr would use their text as a printf format.

use std::time::Duration;

use extendr_api::prelude::*;
use resem_core::exec::{Job, catch_panic};
use resem_core::{Exec, Result};

use crate::args::Args;
use crate::value::{Value, record};

/// R hears Ctrl-C between two waits, so one is shorter than a user notices.
const WAIT: Duration = Duration::from_millis(50);

struct Handle {
    // Fields drop in order: the work stops before the memory that it borrows is released.
    job: Result<Job<Value>>,
    _arguments: Robj,
}

/// Starts `work` on the list `arguments`, with as many threads as that says.
pub fn start(arguments: Robj, work: fn(&Args, Exec) -> Result<Value>) -> Robj {
    // SAFETY: the handle keeps the list until the job has stopped. `work` must accept a borrow of
    // any length, so it can keep nothing beyond its own call.
    let args = unsafe { Args::borrow(arguments.get()) };
    let threads = args.get("threads");
    let handle = Handle {
        job: threads.and_then(|threads| Job::start(threads, move |exec| work(&args, exec))),
        _arguments: arguments,
    };
    ExternalPtr::new(Some(handle)).into()
}

/// Does work on R's own thread, for results that take well under a second.
pub fn run_now(arguments: Robj, work: impl FnOnce(&Args) -> Result<Value>) -> Value {
    // SAFETY: `arguments` outlives the call.
    let args = unsafe { Args::borrow(arguments.get()) };
    outcome(catch_panic(|| work(&args)))
}

fn outcome(result: Result<Value>) -> Value {
    match result {
        Ok(value) => record! { finished: true, value: value },
        Err(error) => {
            record! { finished: true, error: error.kind().to_owned(), message: error.to_string() }
        }
    }
}

// Waits briefly for the outcome, and otherwise returns the progress.
#[extendr]
fn job_wait(handle: ExternalPtr<Option<Handle>>) -> Value {
    match &(*handle).as_ref().expect("the job is open").job {
        Err(error) => outcome(Err(error.clone())),
        Ok(job) => job.wait(WAIT).map(outcome).unwrap_or_else(|| {
            let (done, planned) = job.progress();
            record! { finished: false, done: done, planned: planned }
        }),
    }
}

// Cancels the work if it still runs, and waits for it to stop.
#[extendr]
fn job_close(mut handle: ExternalPtr<Option<Handle>>) {
    *handle = None;
}

extendr_module! {
    mod job;
    fn job_wait;
    fn job_close;
}
