//! The R binding. Only this crate knows extendr.

use extendr_api::prelude::*;

mod args;
mod factor;
mod job;
mod ml;
mod screen;
mod simulate;
mod stage2;
mod value;

extendr_module! {
    mod resem;
    use factor;
    use job;
    use ml;
    use screen;
    use simulate;
    use stage2;
}
