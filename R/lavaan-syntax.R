# Reading and writing lavaan's syntax.

# The user's `text` as one string of `syntax` that every lavaan reads, with the `aliases` of the
# names that stood in backticks. They add to the given `aliases`, as write_syntax() leaves them.
parse_syntax <- function(text, aliases = attr(text, "aliases")) {
  syntax <- paste(text, collapse = "\n")
  if (!validEnc(syntax)) {
    abort_resem(c("syntax", "model"), "{.arg model} is not valid text in its encoding.")
  }
  # A name in backticks, a quoted label or a comment: whichever starts first holds the others.
  found <- gregexpr("`[^`\n]+`|\"[^\"\n]*\"|[#!][^\n]*", syntax)
  pieces <- regmatches(syntax, found)[[1]]
  bare <- paste(regmatches(syntax, found, invert = TRUE)[[1]], collapse = "\n")
  check_bare_names(bare)
  ticked <- startsWith(pieces, "`")
  if (any(ticked)) {
    quoted <- gsub("`", "", pieces[ticked], fixed = TRUE)
    words <- strsplit(bare, "[^[:alnum:]._]+")[[1]]
    new <- setdiff(c(words[make.names(words) == words], quoted), names(aliases))
    aliases <- c(aliases, lavaan_aliases(new, reserved = aliases)[intersect(quoted, new)])
    regmatches(syntax, found) <- list(replace(pieces, ticked, aliases[quoted]))
  }
  list(syntax = syntax, aliases = aliases)
}

# lavaan 0.6 would join the words of `my age`, and 0.7 would put two spaces between them.
check_bare_names <- function(bare) {
  lines <- strsplit(bare, "[\n;]")[[1]]
  lines <- lines[!grepl(":=|==|<[^~]|>|^\\s*(group|level|block)\\s*:", lines, ignore.case = TRUE)]
  spaced <- unlist(regmatches(lines, gregexpr("[[:alnum:]._]+([ \t]+[[:alnum:]._]+)+", lines)))
  if (length(spaced) > 0) {
    abort_resem("model", c(
      "{.arg model} has a space within {listing(unique(spaced))}.",
      i = "Put a name that has a space between backticks. Put a plus sign between two variables."
    ))
  }
}

# lavaan's table for `syntax`, under those of the `options` that shape a table. This is several
# times quicker than an unfitted sem(), and needs no data.
syntax_table <- function(syntax, options = list(), groups = 1L) {
  formal <- names(formals(lavaan::lavaanify))
  found <- match(chartr("_", ".", formal), names(options), nomatch = 0)
  arguments <- stats::setNames(options[found], formal[found > 0])
  call_lavaan(
    "lavaanify", with_defaults(list(model = syntax, ngroups = groups), arguments),
    class = c("syntax", "model"), problem = "lavaan cannot read the model."
  )
}

# The variables of a table by lavaan's `type`, such as "ov", "ov.x" or "lv", in lavaan's order.
table_variables <- function(table, type) {
  lavaan::lavNames(table, type)
}

has_group_blocks <- function(syntax) {
  grepl("(^|[\n;])\\s*group\\s*:", syntax, ignore.case = TRUE)
}

# What follows `group:` in each block of a table's syntax, or else the groups' numbers.
block_names <- function(table) {
  as.character(table$group[match(seq_len(max(table$block)), table$block)])
}

endogenous <- function(table) {
  c(table$lhs[table$op == "~"], table$rhs[table$op == "=~"])
}

# The syntax of one group's `parameters`, in their order, with the attribute `aliases`. A column
# `fixed` holds the values that are fixed and NA elsewhere, and a column `freed` marks the rows that
# lavaan would otherwise fix. The sides of a constraint or of a `:=` are written as they are.
write_syntax <- function(parameters, aliases = NULL) {
  op <- parameters$op
  lhs <- parameters$lhs
  terms <- parameters$rhs
  relation <- op %in% c("=~", "~", "~~", "~1")
  aliases <- aliases %||% lavaan_aliases(setdiff(c(lhs[relation], terms[relation]), ""))
  if (any(aliases != names(aliases))) {
    lhs[relation] <- to_lavaan_names(lhs[relation], aliases)
    terms[relation] <- to_lavaan_names(terms[relation], aliases)
  }
  terms[op == "~1"] <- "1"
  op[op == "~1"] <- "~"

  # A term takes one modifier, so a parameter with a value and a label is written twice.
  fixed <- rep_len(as.double(.subset2(parameters, "fixed") %||% NA), length(op))
  valued <- !is.na(fixed) | .subset2(parameters, "freed") %||% FALSE
  labelled <- relation & nzchar(parameters$label)
  with_label <- paste0(parameters$label[labelled], "*", terms[labelled])
  terms[valued] <- sprintf("%.15g*%s", fixed[valued], terms[valued])
  terms[labelled] <- ifelse(valued[labelled], paste(terms[labelled], "+", with_label), with_label)

  # Successive loadings of one factor, or predictors of one outcome, share a line.
  last <- length(op)
  first <- !op %in% c("=~", "~") | lhs != c("", lhs[-last]) | op != c("", op[-last])
  sums <- vapply(split(terms, cumsum(first)), paste, "", collapse = " + ")
  mark_aliases(paste0(lhs[first], " ", op[first], " ", sums, "\n", collapse = ""), aliases)
}
