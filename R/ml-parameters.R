#' The free parameters of a model
#'
#' Lists what [resem_ml()] can penalize, with the terms, labels and numbers by which `penalize`
#' may name it. The numbers are those of the regsem package: the free loadings, regressions and
#' intercepts in the order of lavaan's table, then the variances and covariances. Parameters that
#' share a label share a number.
#'
#' @inheritParams resem_ml
#' @return A data frame with a row per free parameter, in the order of `coef()`: its `number`, its
#'   `term` (the name that `coef()` gives it), lavaan's `lhs`, `op`, `rhs`, `group` and `label`, and
#'   the `keyword` that selects it.
#' @examples
#' resem_parameters("f =~ x1 + x2 + x3; f ~ a * ageyr + sex", lavaan::HolzingerSwineford1939)
#' @export
resem_parameters <- function(model, data = NULL, ..., missing_codes = NULL) {
  spec <- read_ml_model(model, data, list(...), missing_codes)
  spec$table <- number_table(spec$table)
  free_parameters(spec)
}

# Adds each row's parameter `number` (0 if it has none), and drops the equalities that it replaces.
# The rows `released` get numbers of their own.
number_table <- function(table, released = integer()) {
  first <- ifelse(table$free > 0, match(table$free, table$free), NA)
  ties <- which(table$op == "==" & table$user == 2)
  left <- first[match(table$lhs[ties], table$plabel)]
  right <- first[match(table$rhs[ties], table$plabel)]
  shared <- which(!is.na(left + right))
  for (tie in shared) {
    joined <- first[c(left[tie], right[tie])]
    first[which(first == max(joined))] <- min(joined)
  }
  first[released] <- released
  alone <- tabulate(first, length(first))[first] == 1
  table$label[c(released, which(alone & table$label == table$plabel))] <- ""
  leaders <- unique(first[!is.na(first)])
  covariance <- table$op[leaders] == "~~"
  table$number <- match(first, c(leaders[!covariance], leaders[covariance]), nomatch = 0)
  lapply(table, `[`, !seq_along(first) %in% ties[shared])
}

# The rows of the table that are free, under the users' names.
free_parameters <- function(spec) {
  table <- lapply(spec$table, `[`, spec$table$number > 0)
  parameters <- new_parameters(
    to_user_names(table$lhs, spec$aliases), table$op, to_user_names(table$rhs, spec$aliases),
    table$group, table$label,
    keyword = row_keywords(table, spec$latent)
  )
  new_frame(c(list(number = table$number), parameters))
}

# lavaan's own words for the kinds of parameter, as in `group.equal`.
parameter_keywords <- c(
  "loadings", "regressions", "intercepts", "means", "residuals", "lv.variances",
  "residual.covariances", "lv.covariances"
)

row_keywords <- function(table, latent) {
  kind <- c(1, 2, 3, 5)[match(table$op, c("=~", "~", "~1", "~~"))]
  kind <- kind + 2 * (kind == 5 & table$lhs != table$rhs)
  both_latent <- table$lhs %in% latent & (table$op == "~1" | table$rhs %in% latent)
  parameter_keywords[kind + (kind > 2 & both_latent)]
}

# The rows of `free` that `selection` names, in its order. `name` is the argument that it came in.
select_parameters <- function(selection, free, name) {
  if (is.list(selection) && !is.object(selection)) {
    return(unique(unlist(lapply(selection, select_parameters, free, name))))
  }
  if (length(selection) == 0) {
    return(integer())
  }
  if (anyNA(selection) || !(is.numeric(selection) || is.character(selection))) {
    abort_argument(name, "keywords, labels, terms or numbers", selection)
  }
  rows <- if (is.numeric(selection)) {
    split(seq_along(free$number), free$number)[match(selection, seq_len(max(free$number)))]
  } else {
    named_rows(selection, free)
  }
  unknown <- selection[lengths(rows) == 0]
  # A model may lack one of several kinds that are asked for together.
  if (length(unknown) < length(selection)) {
    unknown <- unknown[!is_keyword(unknown)]
  }
  if (length(unknown) > 0) {
    abort_resem("parameter", c(
      "{.arg {name}} names {listing(unknown)}, but the model has no such free parameter.",
      i = "The keywords that fit this model are {.val {unique(free$keyword)}}.",
      i = "{.fn resem_parameters} lists its terms, labels and numbers."
    ))
  }
  unique(unlist(rows, use.names = FALSE))
}

keyword_groups <- c(
  as.list(stats::setNames(parameter_keywords, parameter_keywords)),
  list(
    regression = "regressions", loading = "loadings", variances = c("residuals", "lv.variances"),
    covariances = c("residual.covariances", "lv.covariances")
  )
)

is_keyword <- function(text) {
  text %in% names(keyword_groups)
}

# A list with the rows of `free` for each keyword, label or term.
named_rows <- function(selection, free) {
  rows <- vector("list", length(selection))
  keyword <- is_keyword(selection) & !selection %in% free$label
  rows[keyword] <- lapply(keyword_groups[selection[keyword]], function(kinds) {
    which(free$keyword %in% kinds)
  })
  if (all(keyword)) {
    return(rows)
  }
  squeeze <- function(text) gsub("[[:space:]`]+", "", text)
  lhs <- squeeze(free$lhs)
  rhs <- squeeze(free$rhs)
  plain <- paste0(lhs, free$op, rhs)
  # A covariance may be written either way round, and a path as regsem's arrow.
  other <- paste0(ifelse(free$op == "~1", "1", rhs), ifelse(free$op == "~~", "~~", "->"), lhs)
  other[free$op == "=~"] <- paste0(lhs, "->", rhs)[free$op == "=~"]
  spellings <- c(free$label, plain, other, paste0(plain, ".g", free$group))
  asked <- unique(squeeze(selection[!keyword]))
  sums <- lapply(asked, function(text) if (text %in% spellings) text else split_sum(text))
  known <- setdiff(unlist(sums), "")
  found <- split(rep(seq_along(plain), 4), factor(spellings, known))
  parts <- lapply(sums, function(terms) found[match(terms, known)])
  parts <- lapply(parts, function(sum) if (all(lengths(sum) > 0)) unlist(sum, use.names = FALSE))
  rows[!keyword] <- parts[match(squeeze(selection[!keyword]), asked)]
  rows
}

# "y1+y2~a+b" as its four terms.
split_sum <- function(text) {
  parts <- regmatches(text, regexec("^(.+?)(=~|~~|~)(.+)$", text, perl = TRUE))[[1]]
  if (length(parts) == 0) {
    return(text)
  }
  sides <- strsplit(parts[c(2, 4)], "+", fixed = TRUE)
  paste0(rep(sides[[1]], each = length(sides[[2]])), parts[3], sides[[2]])
}
