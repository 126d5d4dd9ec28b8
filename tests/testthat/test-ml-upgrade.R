# Fits that release 0.1.0 saved, each with what that release gave for it.
saved <- readRDS(test_path("fixtures", "ml-readers.rds"))

refit_table <- function(...) lavaan::parTable(without_notes(resem_refit(...)))[c("est", "se")]

for (name in names(saved$cases)) {
  test_that(paste("a saved fit gives the numbers that it gave:", name), {
    case <- saved$cases[[name]]
    data <- if (name == "codes") saved$coded else saved$new
    expect_equal(coef(case$fit, lambda = 0.05), case$coef, tolerance = 1e-6)
    expect_equal(predict(case$fit, data), case$predict)
    expect_equal(predict(case$fit, data[1, ]), case$predict[1, , drop = FALSE])
    expect_equal(refit_table(case$fit), case$refit, tolerance = 1e-4)
    expect_equal(refit_table(case$fit, data), case$new_refit, tolerance = 1e-4)
  })
}

test_that("a saved stability selection is refitted as it was", {
  expect_equal(refit_table(saved$stability$fit), saved$stability$refit, tolerance = 1e-4)
})

test_that("a saved fit under std.ov has no scale for new rows, and says so", {
  expect_identical(dim(predict(saved$scaled)), c(101L, 1L))
  expect_error(predict(saved$scaled, saved$new), "std.ov", class = "resem_error_data")
})
