# What tools/demo runs once resem is installed.
#
#   Rscript tools/demo.R [FILE [FACTORS]]

read_answers <- function(file) {
  lines <- grep("\\S", readLines(file, warn = FALSE, skipNul = TRUE), value = TRUE, useBytes = TRUE)
  cells <- withCallingHandlers(
    data.table::fread(text = c(lines, ""), header = TRUE, colClasses = "character"),
    # Its other warnings say that it leaves lines out, and a fit of the rest would mislead.
    warning = function(problem) {
      if (!grepl("column name", problem$message)) stop(problem$message, call. = FALSE)
    }
  )
  # fread() skips a title, unless a spreadsheet has padded it to pass for a header without names.
  top <- rbind(names(cells), as.matrix(utils::head(cells, 10)))
  share <- function(pattern) rowMeans(array(grepl(pattern, top, useBytes = TRUE), dim(top)))
  header <- which.max(share("^(V[0-9]+|[-+0-9.,]*)$") < 0.5)
  names(cells) <- top[header, ]
  if (share("^[-+0-9.,]+$")[header] > 0.5 && anyDuplicated(sub("[.,].*", "", names(cells)))) {
    stop("The file needs a header, and as many fields in every line below it.", call. = FALSE)
  }
  list2DF(lapply(cells, function(text) with_decimal_commas(text[seq_along(text) >= header])))
}

# resem reads numbers that are text, but leaves commas to the reader of the file. Those that may
# separate thousands, as in 1,234, stay, and resem says what to do about them.
with_decimal_commas <- function(text) {
  decimal <- grepl("^[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?$", text, useBytes = TRUE)
  if (!all(grepl("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$", text[decimal]))) {
    text[decimal] <- chartr(",", ".", text[decimal])
  }
  text
}

options(rlang_backtrace_on_error = "none")
given <- commandArgs(trailingOnly = TRUE)
answers <- if (length(given) > 0) read_answers(given[1]) else psych::bfi[1:25]
factors <- if (length(given) > 1) utils::type.convert(given[2], as.is = TRUE)
print(resem::resem_fit(answers, factors, seed = 1))
