//! Times one alternating iteration beside the bare matrix products that it cannot avoid.
//!
//! `cargo run --release --manifest-path src/rust/Cargo.toml --example iteration`

use std::time::Instant;

use faer::Mat;
use resem_core::common::PhiStructure;
use resem_core::explore::{Count, Method, Settings, fit};
use resem_core::least_squares::budget::Budget;
use resem_core::moments::Moments;
use resem_core::num::dense::product_into;
use resem_core::rng::{Purpose, normal_matrix, stream};
use resem_core::{Exec, Result};

fn least_seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..5).try_fold(f64::MAX, |least, _| {
        let started = Instant::now();
        work()?;
        Ok(least.min(started.elapsed().as_secs_f64()))
    })
}

fn main() -> Result<()> {
    println!("rows  items factors  iteration_us  products_us  ratio");
    let shapes = [
        (2436, 25, 5),
        (500, 240, 5),
        (38, 3051, 3),
        (57, 22283, 3),
        (27, 43893, 3),
        (128, 12625, 10),
    ];
    for (rows, items, factors) in shapes {
        let mut rng = stream(1, Purpose::Simulation, 0);
        let data = normal_matrix(&mut rng, rows, items);
        let start = normal_matrix(&mut rng, items, factors);
        let moments = Moments::of_rows(data.as_ref(), factors, Exec::DIRECT)?;
        let iterations = (20_000_000 / items / factors).clamp(200, 20_000);
        let run = |max_iterations| {
            let settings = Settings {
                phi_structure: PhiStructure::Identity,
                budget: Budget {
                    starts: None,
                    start: Some(start.clone()),
                    tolerance: -1.0,
                    max_iterations,
                },
                ..Settings::new(factors, Method::Cardinality(Count::Tuned))
            };
            least_seconds(|| fit(&moments, &settings, 1, Exec::DIRECT).map(drop))
        };
        let iteration = (run(2 * iterations)? - run(iterations)?) / iterations as f64;

        // S P when there are more rows than items, and Z'(Z P) otherwise.
        let stored = data.subrows(0, rows.min(items)).to_owned();
        let (mut inner, mut outer) = (Mat::zeros(stored.nrows(), factors), start.clone());
        let products = least_seconds(|| {
            for _ in 0..iterations {
                product_into(inner.as_mut(), stored.as_ref(), start.as_ref());
                if rows < items {
                    product_into(outer.as_mut(), stored.transpose(), inner.as_ref());
                }
            }
            Ok(())
        })? / iterations as f64;
        let (iteration, products) = (1e6 * iteration, 1e6 * products);
        let ratio = iteration / products;
        println!("{rows:4} {items:6} {factors:7} {iteration:13.1} {products:12.1} {ratio:6.2}");
    }
    Ok(())
}
