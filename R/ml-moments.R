# A penalized model's sample as moments. Each of `spec$data$groups` has its `covariance`, `means`
# and `size`, and the data are `meanless` if the means were not given.

# lavaan's `sample.*` arguments as lists by group.
given_moments <- function(arguments) {
  if (missing_method(arguments[["missing"]] %||% "listwise") != "listwise") {
    abort_resem("data", "FIML needs raw data, not {.arg sample.cov}.")
  }
  by_group <- function(x) if (is.list(x) && !is.data.frame(x)) x else list(x)
  covariances <- by_group(arguments[["sample.cov"]])
  groups <- seq_along(covariances)
  list(
    covariances = covariances, means = by_group(arguments[["sample.mean"]])[groups],
    sizes = arguments[["sample.nobs"]], rescale = !isFALSE(arguments[["sample.cov.rescale"]]),
    labels = if (length(groups) > 1) names(covariances) %||% paste("Group", groups)
  )
}

# With `moments$rescale`, the covariances have the divisor N - 1.
with_moments <- function(spec, moments) {
  if (length(moments$sizes) != spec$groups || length(moments$covariances) != spec$groups) {
    abort_argument("sample.nobs", "the sample size of each group's covariances", moments$sizes)
  }
  if (isTRUE(spec$options$std.ov)) {
    abort_resem("data", "{.arg std.ov} needs raw data, not {.arg sample.cov}.")
  }
  names <- to_user_names(spec_variables(spec), spec$aliases)
  one_group <- function(covariance, means, size) {
    size <- check_count(size, 3, name = "sample.nobs")
    covariance <- bake_covariance(covariance, names, size)
    list(
      covariance = matrix(covariance, length(names)) * if (moments$rescale) 1 - 1 / size else 1,
      means = group_means(means, names, attr(covariance, "variables")), size = size
    )
  }
  spec$data <- list(
    groups = unname(Map(one_group, moments$covariances, moments$means, moments$sizes)),
    left_out = 0, meanless = any(lengths(moments$means) == 0)
  )
  spec
}

# As in lavaan, the means are zero unless they are given.
group_means <- function(means, names, all_names) {
  if (is.null(means)) {
    return(numeric(length(names)))
  }
  places <- match(names, names(means) %||% if (length(means) == length(all_names)) all_names)
  if (!is.numeric(means) || !all(is.finite(means[places]))) {
    abort_argument("sample.mean", "a mean for each variable of `sample.cov`", means)
  }
  as.double(means[places])
}

# The moments as lavaan's arguments again, with the divisor N - 1 that it expects.
moments_for_lavaan <- function(spec, with_means) {
  names <- spec_variables(spec)
  groups <- stats::setNames(spec$data$groups, spec$group_labels)
  by_group <- function(read) if (spec$groups > 1) lapply(groups, read) else read(groups[[1]])
  unbiased <- function(group) {
    structure(group$covariance / (1 - 1 / group$size), dimnames = list(names, names))
  }
  list(
    sample.cov = by_group(unbiased),
    sample.mean = if (with_means) by_group(function(group) stats::setNames(group$means, names)),
    sample.nobs = group_sizes(spec$data), sample.cov.rescale = "default"
  )
}
