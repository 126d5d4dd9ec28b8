# What the recipe has to say, in plain text.

# `left_out` gives a reason under each column's name.
describe_left_out <- function(left_out) {
  groups <- split(names(left_out), factor(left_out, unique(left_out)))
  paste0(vapply(groups, listing, ""), " (", names(groups), ")", collapse = "; ")
}

note_items <- function(recipe, table) {
  if (table$unnamed) {
    inform_resem("names", "The columns have no names, so they are called V1, V2 and so on.")
  } else if (length(table$renamed) > 0) {
    inform_resem("names", "Empty or repeated column names are now ", listing(table$renamed), ".")
  }
  if (length(recipe$left_out) > 0) {
    inform_resem("left_out", "Not used as items: ", describe_left_out(recipe$left_out), ".")
  }
  ranked <- names(table$kinds)[table$kinds %in% c("ordered", "logical")]
  if (length(ranked) > 0 && length(ranked <- ranked[ranked %in% recipe$items]) > 0) {
    inform_resem(
      "converted", "Ordered and logical columns are read as numbers, in level order: ",
      listing(ranked), "."
    )
  }
  note_coded(recipe$coded_cells)
  if (length(recipe$copies) > 0) {
    shown <- recipe$copies[seq_len(min(length(recipe$copies), 7))]
    pairs <- paste0("`", shorten(names(shown), 16), "` = `", shorten(shown, 16), "`")
    inform_resem(
      "copies", "Identical columns, which may form a factor of their own: ",
      listing(c(pairs, recipe$copies[-seq_along(shown)]), quote = FALSE), "."
    )
  }
  if (recipe$deleted_rows > 0) {
    inform_resem(
      "listwise", "Listwise deletion leaves out ", format_count(recipe$deleted_rows), " of ",
      counted(table$rows, "row"), "."
    )
  }
}

note_coded <- function(count, where = NULL) {
  if (count > 0) {
    inform_resem(
      "missing_codes", "Read as missing: ", counted(count, "cell"), " with a missing-value code",
      if (length(where) > 0) paste(", in", listing(where)), "."
    )
  }
}

note_variables <- function(table, frame) {
  coded <- lengths(lapply(table$read, `[[`, "coded"))
  note_coded(sum(coded), table$names[coded > 0])
  converted <- table$names[vapply(table$given, is.character, NA) & vapply(frame, is.numeric, NA)]
  if (length(converted) > 0) {
    inform_resem(
      "converted", "Text is read as numbers in ", listing(converted),
      ". For categories, use factor()."
    )
  }
}
