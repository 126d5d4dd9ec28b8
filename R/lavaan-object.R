# Reading a lavaan object.

inspect_lavaan <- function(object, what, ...) {
  lavaan::lavInspect(object, what, ...)
}

# The free `parameters` in lavaan's order and then the defined ones, under the users' names and
# with their `estimate` and `std.error`. `vcov` is their covariance, or NULL if lavaan has none.
lavaan_estimates <- function(object, aliases = NULL) {
  table <- lavaan::parTable(object)
  table <- table[c(which(table$free > 0), which(table$op == ":=")), ]
  parameters <- new_parameters(
    to_user_names(table$lhs, aliases), table$op, to_user_names(table$rhs, aliases),
    table$group, table$label,
    estimate = table$est, std.error = table$se %||% NA_real_
  )
  vcov <- if (!all(is.na(parameters$std.error))) joint_covariance(object, table)
  if (!identical(nrow(vcov), nrow(table))) {
    return(list(parameters = parameters, vcov = NULL))
  }
  terms <- parameters$term
  list(parameters = parameters, vcov = matrix(vcov, length(terms), dimnames = list(terms, terms)))
}

joint_covariance <- function(object, table) {
  defined <- any(table$op == ":=")
  if (!defined || inspect_lavaan(object, "options")$se != "bootstrap") {
    what <- if (defined) "vcov.def.joint" else "vcov"
    return(tryCatch(inspect_lavaan(object, what), error = function(cause) NULL))
  }
  # lavaan 0.6 has no joint covariance for a bootstrap, so it is taken from the draws.
  draws <- stats::na.omit(unclass(inspect_lavaan(object, "boot")))
  covariance <- stats::cov(t(rbind(t(draws), apply(draws, 1, object@Model@def.function))))
  # lavaan divides by the number of draws for some standard errors, and by one less for others.
  covariance * tcrossprod(table$se / sqrt(pmax(diag(covariance), .Machine$double.xmin)))
}

# The test of fit: the scaled one if there is one, or else the one that the call asked for, or else
# the likelihood ratio. NULL if there is none.
lavaan_test <- function(object) {
  tests <- inspect_lavaan(object, "test")
  names(tests) <- vapply(tests, `[[`, "", "test")
  scaled <- names(Filter(function(test) !is.null(test$scaling.factor), tests))
  asked <- if ("test" %in% names(object@call)) setdiff(names(tests), "standard")
  test <- tests[[c(scaled, asked, "standard")[1]]]
  if (isTRUE(test$df > 0)) c(chisq = test$stat, df = test$df, p.value = test$pvalue)
}

lavaan_table <- function(object) {
  object@ParTable
}

# The options that the object's call names. lavaan derived the others.
called_options <- function(object) {
  setdiff(lavaan_spelling(names(object@call)), NA)
}

default_option <- function(name) {
  lavaan::lavOptions()[[name]]
}

# The columns that `group`, `cluster` and `sampling.weights` named, and the groups' `labels`.
lavaan_design <- function(object) {
  data <- object@Data
  list(
    group = data@group, cluster = data@cluster, sampling.weights = data@sampling.weights,
    labels = data@group.label
  )
}

has_lavaan_rows <- function(object) {
  object@Data@data.type == "full"
}

# The `values` of the `variables` and each row's group as its `membership`, in the order of the
# user's data. lavaan keeps them by group. The rows that it dropped are missing throughout.
# Factors count from 1 in their `levels`.
lavaan_rows <- function(object, variables) {
  data <- object@Data
  columns <- data@ov
  count <- max(sum(unlist(data@norig)), unlist(data@case.idx), columns$nobs)
  values <- matrix(NA_real_, count, length(variables), dimnames = list(NULL, variables))
  membership <- rep(NA_integer_, count)
  for (group in seq_len(data@ngroups)) {
    rows <- data@case.idx[[group]]
    values[rows, ] <- data@X[[group]][, match(variables, data@ov.names[[group]])]
    membership[rows] <- group
  }
  levels <- stats::setNames(strsplit(columns$lnam, "|", fixed = TRUE), columns$name)
  levels <- lapply(levels[columns$nlev > 0], trim_text)
  list(values = values, membership = membership, levels = levels)
}

# The data of the object's call, as they are now in `env`: they may have changed, or be gone. Only a
# name or a part of one is looked up, so nothing is read or drawn again.
called_data <- function(object, env) {
  data <- object@call$data
  functions <- if (is.call(data)) setdiff(all.names(data), all.vars(data))
  parts <- c("::", "$", "[", "[[", ":", "c", "-", "!", "==", "<", ">", "subset", "na.omit")
  if (all(functions %in% parts)) {
    tryCatch(eval(data, env), error = function(cause) NULL)
  }
}

# Each group's `covariances`, `means` and `sizes`, or NULL for an object without a sample.
lavaan_moments <- function(object) {
  sizes <- inspect_lavaan(object, "nobs")
  if (all(sizes > 0)) {
    moments <- inspect_lavaan(object, "sampstat", drop.list.single.group = FALSE)
    given <- "sample.mean" %in% called_options(object)
    means <- lapply(moments, function(group) if (given || any(group$mean != 0)) group$mean)
    list(covariances = lapply(moments, `[[`, "cov"), means = means, sizes = sizes, rescale = FALSE)
  }
}
