# lavaan's table for the model that the penalty has left.

# `kept` marks the penalized parameters that stay, and `start` has a value for each free row.
# `options` says whether the predictors are fixed, and whether there are means. A `pruned`
# table lacks the fixed predictors that predict nothing.
reduced_table <- function(spec, kept, start, options, pruned) {
  table <- spec$table
  free <- which(table$number > 0)
  variance <- is_variance(table)
  # lavaan's search does poorly from a variance of zero.
  table$ustart[free] <- replace(start, variance[free] & start <= 0, NA)
  removed <- spec$penalized[!kept, ]
  place <- match(table$number, removed$index)
  table$ustart[!is.na(place)] <- removed$target[place[!is.na(place)]]
  table$number[!is.na(place)] <- 0
  idle <- idle_rows(table, spec$latent)
  table$ustart[idle] <- as.double(variance[idle])
  table$number[idle] <- 0
  newly_fixed <- if (options$fixed.x) free_predictors(spec)
  table$number[table$lhs %in% newly_fixed] <- 0

  # Shared labels, and the differences that were removed, become equalities between rows.
  first <- match(table$number, table$number)
  later <- which(table$number > 0 & first != seq_along(first))
  removed <- removed[!is.na(removed$reference), ]
  offsets <- ifelse(removed$target == 0, "", sprintf("%+.17g", -removed$target))
  table <- add_rows(table, list(
    lhs = table$plabel[c(first[later], free[removed$reference])], op = "==", user = 2L,
    rhs = c(table$plabel[later], paste0(table$plabel[free[removed$row]], offsets))
  ))
  table <- without_fixed_labels(table)
  table <- lapply(table, `[`, table$group == 0 | !table$lhs %in% newly_fixed)
  predictors <- c(spec$covariates, newly_fixed)
  if (pruned) {
    unused <- setdiff(predictors, table$rhs[is_acting(table) & table$op == "~"])
    predictors <- setdiff(predictors, unused)
    table <- lapply(table, `[`, table$op != "~" | !table$rhs %in% unused)
  }
  table <- with_moment_rows(table, spec, predictors, options)
  table <- lapply(table, `[`, order(table$group == 0, table$group))
  fixed <- table$number == 0
  table$free <- cumsum(!fixed) * !fixed
  for (bound in intersect(c("lower", "upper"), names(table))) {
    table[[bound]][fixed] <- table$ustart[fixed]
  }
  table$number <- NULL
  new_frame(c(list(id = seq_along(fixed), block = table$group), table))
}

# lavaan takes no fixed parameter in an expression, so its value is written in. A constraint that is
# left without a parameter goes.
without_fixed_labels <- function(table) {
  fixed <- which(table$group > 0 & table$number == 0)
  values <- as.list(rep(table$ustart[fixed], 2))
  names(values) <- c(table$label[fixed], table$plabel[fixed])
  values <- values[!names(values) %in% c("", table$label[table$number > 0])]
  rows <- which(table$group == 0)
  sides <- lapply(c(table$lhs[rows], table$rhs[rows]), function(text) {
    write_out(str2lang(text), values)
  })
  text <- vapply(sides, deparse1, "", control = "digits17")
  table$lhs[rows] <- text[seq_along(rows)]
  table$rhs[rows] <- text[-seq_along(rows)]
  constant <- matrix(lengths(lapply(sides, all.vars)) == 0, ncol = 2)
  lapply(table, `[`, !seq_along(table$op) %in% rows[constant[, 1] & constant[, 2]])
}

# The free rows of factors that have lost every path to another variable. Nothing identifies them.
idle_rows <- function(table, latent) {
  origin <- paste(ifelse(table$op == "=~", table$lhs, table$rhs), table$group)
  acting <- origin[is_acting(table) & table$op %in% c("=~", "~")]
  is_idle <- function(name) name %in% latent & !paste(name, table$group) %in% acting
  which(table$number > 0 & (is_idle(table$lhs) | is_idle(table$rhs)))
}

# Adds the rows that the model does not have: the moments of the `predictors`, which lavaan takes
# from the data if they are fixed, and the intercepts if `options` newly asks for means.
with_moment_rows <- function(table, spec, predictors, options) {
  add <- function(table, lhs, op, rhs, free, exo = FALSE) {
    add_rows(table, list(
      lhs = rep(lhs, spec$groups), op = op, rhs = rhs, number = as.integer(free),
      group = rep(seq_len(spec$groups), each = length(lhs)), exo = as.integer(exo),
      ustart = if (free || exo) NA else 0, lower = -Inf, upper = Inf
    ))
  }
  fixed <- options$fixed.x
  pairs <- which(lower.tri(diag(length(predictors)), diag = TRUE), arr.ind = TRUE)
  table <- add(table, predictors[pairs[, 2]], "~~", predictors[pairs[, 1]], !fixed, fixed)
  if (options$meanstructure && !spec$means) {
    table <- add(table, setdiff(spec$observed, predictors), "~1", "", TRUE)
    table <- add(table, spec$latent, "~1", "", FALSE)
  }
  add(table, if (options$meanstructure) predictors, "~1", "", !fixed, fixed)
}
