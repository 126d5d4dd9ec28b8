# To be deleted with their last callers.
read_missing_codes <- function(missing_codes, names) {
  with_codes(list(codes = list(check = TRUE)), new_frame(sapply(names, function(x) 0, simplify = FALSE), 1), missing_codes)$codes
}
check_raw_data <- function(table) check_rows(table)
clean_variables <- function(frame, names = base::names(frame), codes = list(check = TRUE)) {
  prepare(list(codes = codes), frame, stats::setNames(rep("variable", length(names)), names))$frame
}
check_covariate_codes <- function(frame, codes) {
  numeric <- names(Filter(function(x) is.numeric(x) && is.null(dim(x)), unclass(frame)))
  prepare(list(codes = codes, items = "x"), frame, stats::setNames(rep("covariate", length(numeric)), numeric))
}
declared_missing <- function(x) which_coded(x, plain_cells(x), NULL)
selects_null <- function(table, items) is.null(select_positions(table, items))
select_items <- function(table, items) select_positions(table, items)
score_names <- function(factors, columns) {
  taken <- factors %in% columns
  if (any(taken)) {
    others <- c(columns, factors[!taken])
    renamed <- make.unique(c(others, paste0(factors[taken], "_score")))[-seq_along(others)]
    warn_resem("name", c(
      "The data already have {listing(factors[taken])}, so those scores are {listing(renamed)}.",
      i = "Give the factors other names with {.fn resem_rename}."
    ))
    factors[taken] <- renamed
  }
  factors
}
