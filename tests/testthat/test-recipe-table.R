clean <- survey_answers()

test_that("every kind of table gives the same matrix", {
  x <- as.matrix(clean)
  expect_silent(read_noisily(clean))
  expect_reads_as(clean, clean)
  expect_reads_as(x, clean)
  expect_reads_as(ts(x), clean)
  expect_reads_as(`storage.mode<-`(x, "integer"), clean)
  expect_reads_as(`storage.mode<-`(x, "character"), clean)
  expect_reads_as(x > 3, x > 3)
  skip_if_not_installed("Matrix")
  expect_reads_as(Matrix::Matrix(x - 1, sparse = TRUE), clean - 1)
  skip_if_not_installed("data.table")
  expect_reads_as(data.table::as.data.table(clean), clean)
  skip_if_not_installed("dplyr")
  grouped <- dplyr::group_by(cbind(clean, site = c("a", "b")), site)
  expect_reads_as(grouped, clean)
  expect_identical(given_frame(NULL, grouped), cbind(clean, site = c("a", "b")))
})

test_that("a clean double matrix is not copied, and no input is changed", {
  x <- as.matrix(clean)
  x[1, 1] <- NA
  expect_identical(rlang::obj_address(read_noisily(x)$values), rlang::obj_address(x))
  before <- x + 0
  read_quietly(x, missing = "listwise", missing_codes = 5)
  expect_identical(x, before)
})

test_that("a matrix inside a data frame stands for its columns", {
  nested <- clean[1:6]
  nested$q1 <- as.matrix(nested$q1)
  nested$block <- cbind(a = clean$q7, b = clean$q8)
  expect_reads_as(nested, setNames(clean, c(paste0("q", 1:6), "block.a", "block.b")))
})

test_that("samples of Bioconductor objects are rows, and their data are kept", {
  skip_if_not_installed("Biobase")
  genes <- t(as.matrix(clean))
  samples <- data.frame(`cell type` = rep(c("B", "T"), 100), check.names = FALSE)
  rownames(samples) <- colnames(genes) <- paste0("s", 1:200)
  set <- Biobase::ExpressionSet(genes, Biobase::AnnotatedDataFrame(samples))
  expect_identical(given_frame(expect_reads_as(set, clean), set), samples)
  skip_if_not_installed("SummarizedExperiment")
  assays <- list(log = genes, counts = 2^genes)
  set <- SummarizedExperiment::SummarizedExperiment(assays, colData = samples)
  expect_identical(given_frame(expect_reads_as(set, clean), set), samples)
  expect_message(read_noisily(set), "first assay, `log`")
})

test_that("names are made unique without touching the good ones", {
  named <- setNames(clean, c("a", "a", "", "V3", NA, "a.1", "30% {x}", "in"))
  repaired <- c("a", "a.2", "V3.1", "V3", "V5", "a.1", "30% {x}", "in")
  recipe <- expect_reads_as(named, setNames(clean, repaired))
  expect_named(given_frame(recipe, named), repaired)
  expect_message(read_noisily(named), "`a.2`, `V3.1` and `V5`", class = "resem_message_names")
  bare <- unname(as.matrix(clean))
  recipe <- expect_reads_as(bare, setNames(clean, paste0("V", 1:8)))
  expect_message(read_noisily(bare), "no names")
  expect_refusal(bake_items(recipe, cbind(1, bare)), "items", "the 8 columns")
})

test_that("what is not a table is refused", {
  expect_refusal(read_quietly("answers.csv"), "data", "Read a file first")
  for (data in list(NULL, 1:9, as.list(clean), array(1, c(3, 3, 3)), sum)) {
    expect_refusal(read_quietly(data), "data")
  }
})

test_that("data past a limit are refused before they are touched", {
  tall <- new_frame(list(a = seq_len(3e7), b = seq_len(3e7)))
  expect_refusal(read_quietly(tall), "size", "30,000,000 rows", "20,000,000")
  expect_refusal(read_quietly(matrix(0, 0, 3e6)), "size", "3,000,000 variables")
  expect_refusal(read_quietly(new_frame(rep(list(a = seq_len(1e7)), 300))), "size", "cells")
  expect_refusal(check_memory(2^55), "memory")
  skip_if_not_installed("Matrix")
  sparse <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e6, 1e5))
  expect_refusal(read_quietly(sparse), "size", "100,000,000,000 cells")
})
