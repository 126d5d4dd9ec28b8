# What the input path has to say, in plain text.

# `left_out` gives a reason under each column's name.
describe_left_out <- function(left_out) {
  groups <- split(names(left_out), factor(left_out, unique(left_out)))
  paste0(vapply(groups, listing, ""), " (", names(groups), ")", collapse = "; ")
}

note_input <- function(spec, table) {
  if (table$unnamed) {
    inform_resem("names", "The columns have no names, so they are called V1, V2 and so on.")
  } else if (length(table$renamed) > 0) {
    inform_resem("names", "Empty or repeated column names are now ", listing(table$renamed), ".")
  }
  if (length(spec$left_out) > 0) {
    inform_resem("left_out", "Not used as items: ", describe_left_out(spec$left_out), ".")
  }
  ranked <- names(table$kinds)[table$kinds %in% c("ordered", "logical")]
  if (length(ranked) > 0 && length(ranked <- ranked[ranked %in% spec$items]) > 0) {
    inform_resem(
      "converted", "Ordered and logical columns are read as numbers, in level order: ",
      listing(ranked), "."
    )
  }
  if (spec$coded_cells > 0) {
    inform_resem(
      "missing_codes", "Read as missing: ", counted(spec$coded_cells, "cell"),
      " with a missing-value code."
    )
  }
  if (length(spec$copies) > 0) {
    shown <- spec$copies[seq_len(min(length(spec$copies), 7))]
    pairs <- paste0("`", shorten(names(shown), 16), "` = `", shorten(shown, 16), "`")
    inform_resem(
      "copies", "Identical columns, which may form a factor of their own: ",
      listing(c(pairs, spec$copies[-seq_along(shown)]), quote = FALSE), "."
    )
  }
  if (spec$deleted_rows > 0) {
    inform_resem(
      "listwise", "Listwise deletion leaves out ", format_count(spec$deleted_rows), " of ",
      counted(spec$n_rows, "row"), "."
    )
  }
}

note_assay <- function(data) {
  if (isS4(data) && inherits(data, "SummarizedExperiment")) {
    assays <- names(SummarizedExperiment::assays(data))
    if (length(assays) > 1) {
      inform_resem("assay", "Using the first assay, ", listing(assays[1]), ".")
    }
  }
}
