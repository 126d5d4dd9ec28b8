# Work that lavaan cannot finish is refused before it starts. lavaan's largest steps are single
# calls of compiled code, which neither hear Ctrl-C nor ask for their memory first.

lavaan_limits <- list(gigabytes = 8, minutes = 10)

# `arguments` are those of the call, with its sample. The model has so many observed `variables`,
# and so many free `parameters` in each group. `advice` says how the user can shorten it.
check_lavaan_size <- function(arguments, variables, parameters, advice) {
  cost_with <- function(changes = list(), share = 1) {
    lavaan_cost(with_defaults(changes, arguments), share * variables, share * parameters)
  }
  allowed <- function(cost) {
    cost$gigabytes <= lavaan_limits$gigabytes & cost$minutes <= lavaan_limits$minutes
  }
  cost <- cost_with()
  refuse <- function(reason) {
    helps <- function(changes) {
      changed <- cost_with(changes)
      allowed(changed) && !identical(changed, cost)
    }
    cheaper <- unlist(Filter(helps, list(list(information = "observed"), list(se = "none"))))
    abort_resem("size", c(
      "lavaan would need about {signif(cost$gigabytes, 2)} GB and
       {counted(ceiling(cost$minutes), 'minute')} for these {format_count(variables)} variables.",
      x = "{reason}", i = advice,
      i = if (length(cheaper) > 0) {
        "It needs less with {.or {.code {paste(names(cheaper), '=', dQuote(cheaper, FALSE))}}}."
      }
    ))
  }
  if (!allowed(cost)) {
    refuse(sprintf(
      "The limit is %d GB and %d minutes, or about %d variables with these options.",
      lavaan_limits$gigabytes, lavaan_limits$minutes,
      sum(allowed(cost_with(share = seq_len(variables) / variables)))
    ))
  }
  tryCatch(check_memory(cost$gigabytes * 1e9 / 8), resem_error_memory = function(cause) {
    refuse("R cannot get that much memory.")
  })
}

# lavaan's peak memory and time on one core, for `p` variables and `q` parameters in each group. The
# terms follow its code, and their factors were measured on lavaan 0.6-14 and 0.7-2.
lavaan_cost <- function(arguments, p, q) {
  work <- lavaan_workload(arguments)
  moments <- p * (p + 3) / 2 + p * work$thresholds
  q <- q * work$groups

  # Robust and least-squares estimators hold the fourth moments: a square of the moments, and a row
  # of them per person. For the expected information, lavaan 0.6 forms the Kronecker square of the
  # covariance matrix, where 0.7 needs only the derivatives of the moments.
  squares <- if (work$fourth_moments) {
    (if (work$thresholds > 0) 7 else 12) + 3 * work$groups
  } else {
    work$kronecker * (8 + work$groups)
  }
  per_moment <- squares * moments + 3 * work$fourth_moments * work$rows +
    (work$expected || work$fourth_moments) * (3 + work$groups) * q
  doubles <- moments * per_moment + 20 * work$groups * p^2 + 4 * q^2

  # A gradient inverts a matrix for each pattern of missing cells. The search takes some hundred
  # gradients, and the observed information four for each parameter.
  gradient <- work$patterns * (25e-6 + 5e-10 * p^3)
  products <- work$fourth_moments * 5e-10 * (work$rows + work$groups * moments)
  by_pattern <- (work$fourth_moments || work$expected) * 1e-7 * (work$patterns - work$groups)
  seconds <- gradient * (100 + 4 * work$hessian * q) + (products + by_pattern) * moments^2
  list(gigabytes = 8 * doubles / 1e9, minutes = seconds / 60)
}

# What the cost depends on, besides the size of the model.
lavaan_workload <- function(arguments) {
  option <- function(...) option_word(arguments, ...)
  data <- arguments[["data"]]
  groups <- if (is.null(data)) {
    length(arguments[["sample.nobs"]])
  } else {
    length(unique(unlist(data[names(data) %in% arguments[["group"]]])))
  }
  groups <- max(groups, 1)
  thresholds <- sum(lengths(lapply(data[is_ordinal(arguments)], unique))) / max(length(data), 1)
  fiml <- !option("missing") %in% c("default", "listwise", "pairwise") && anyNA(data)

  plain <- c("default", "standard", "none", "boot", "bootstrap")
  errors <- !option("se") %in% c("none", "boot", "bootstrap")
  robust <- !option("estimator") %in% c("default", "ml", "gls") ||
    any(design_roles(arguments) != "group")
  hessian <- errors && option("information", if (fiml) "observed" else "expected") == "observed"
  expected <- errors && !hessian
  list(
    rows = NROW(data), groups = groups, thresholds = thresholds,
    patterns = max(groups, if (fiml) sum(!duplicated(is.na(data)))),
    hessian = hessian, expected = expected,
    kronecker = expected && (fiml || numeric_version(getNamespaceVersion("lavaan")) < "0.7"),
    fourth_moments = thresholds > 0 || !all(c(option("se"), option("test")) %in% plain) ||
      robust && (errors || option("test") != "none")
  )
}
