# The sample of a confirmatory model.

# lavaan's `arguments` with the sample added, under the user's names.
cfa_sample <- function(model, data, arguments) {
  if (!is.null(arguments[["sample.cov"]])) {
    abort_resem("argument", c(
      "Give the sample as {.arg data}, not as {.arg sample.cov}.",
      i = "{.arg data} may be a covariance matrix, with its sample size as {.arg sample.nobs}."
    ))
  }
  fit <- model$fit
  source <- data %||% fit_data(fit)
  roles <- lavaan_roles(model$variables, arguments)
  roles <- roles[!names(roles) %in% names(model$items)]
  covariance <- if (is.null(data)) fit$input$covariance else is_covariance(data)
  if (!covariance) {
    return(cfa_raw_sample(model, source, roles, arguments))
  }
  arguments$sample.nobs <- arguments[["sample.nobs"]] %||% if (is.null(data)) fit$n_obs
  cfa_covariance_sample(model, source, roles, arguments)
}

cfa_covariance_sample <- function(model, source, roles, arguments) {
  if (length(design_roles(arguments)) > 0) {
    abort_resem("covariance", "A covariance matrix has no groups, clusters or weights.")
  }
  rows <- check_count(arguments[["sample.nobs"]], name = "sample.nobs")
  check_enough_rows(rows, length(model$items))
  covariances <- bake_covariance(source, c(names(model$items), names(roles)), rows)
  # lavaan would match the means to its own rows by position, and the model lacks some of those.
  means <- arguments[["sample.mean"]]
  if (is.numeric(means) && length(means) == length(attr(covariances, "variables"))) {
    names(means) <- names(means) %||% attr(covariances, "variables")
    arguments$sample.mean <- means[colnames(covariances)]
  }
  c(arguments, list(sample.cov = structure(covariances, variables = NULL)))
}

cfa_raw_sample <- function(model, source, roles, arguments) {
  recipe <- model$fit$input
  check_sample(source)
  items <- match(names(model$items), recipe$items)
  values <- bake_items(recipe, observed_data(source))[, items, drop = FALSE]
  colnames(values) <- names(model$items)
  frame <- matrix_frame(values)
  if (length(roles) > 0) {
    frame[names(roles)] <- prepare(recipe, observed_data(source), roles)$frame
  }
  frame <- frame[has_items(values), , drop = FALSE]
  arguments$data <- frame
  if (is.character(arguments[["ordered"]])) {
    arguments$ordered <- setdiff(arguments$ordered, setdiff(recipe$items, names(frame)))
  }
  if (anyNA(frame[setdiff(names(frame), names(roles)[roles != "variable"])])) {
    arguments$missing <- arguments[["missing"]] %||% missing_default(arguments)
  }
  listwise <- option_word(arguments, "missing") %in% c("listwise", "default")
  incomplete_data(source, fiml = !listwise || !anyNA(frame))
  check_enough_rows(if (listwise) sum(stats::complete.cases(frame)) else nrow(frame), length(items))
  arguments
}

# The way of using every observed cell that lavaan has for the estimator, if it has one.
missing_default <- function(arguments) {
  if (any(is_ordinal(arguments))) {
    "pairwise"
  } else if (option_word(arguments, "estimator") %in% c("default", "ml", "mlr", "mlf")) {
    "ml"
  }
}

check_enough_rows <- function(rows, items) {
  if (rows <= items) {
    abort_resem("too_small", c(
      "A confirmatory model needs more rows than items, but has {rows} rows and {items} items.",
      i = "Their covariance matrix is singular, so the model has no likelihood ratio test.",
      i = "Give a larger sample as {.arg data}, or keep fewer items with {.arg nonzero} in
           {.fn resem_fit}. {.fn resem_structural} has no such limit."
    ))
  }
}

# The items' standard deviations in the sample that lavaan analyses, as cfa_parameters() takes them.
item_units <- function(model, arguments, options) {
  data <- arguments[["data"]]
  if (is.null(data)) {
    units <- cbind(sqrt(diag(arguments$sample.cov))[model$items])
  } else {
    groups <- list(data[model$items])
    if (!is.null(arguments[["group"]])) {
      group <- data[[arguments$group]]
      labels <- as.character(arguments[["group.label"]] %||% unique(group[!is.na(group)]))
      groups <- split(groups[[1]], factor(group, unique(labels)))
    }
    units <- do.call(cbind, lapply(groups, vapply, stats::sd, 0, na.rm = TRUE))
    # An ordered item stands for a normal variable of variance 1.
    units[is_ordinal(arguments)[model$items], ] <- 1
  }
  standardized <- isTRUE(arguments[["std.ov"]]) || isTRUE(arguments[["correlation"]])
  units[standardized | is.na(units) | units == 0] <- 1
  shared <- "loadings" %in% options[["group.equal"]]
  colnames(units) <- group_suffix(if (shared) rep(1, ncol(units)) else seq_len(ncol(units)))
  units
}
