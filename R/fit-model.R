# A fit holds two models on one pattern: common factors, and least-squares scores. The default
# method reports the first, and the paper's methods the second.

reports_common <- function(fit) !is.null(fit[["probability"]])

least_squares_loadings <- function(fit) fit[["least_squares"]] %||% fit$loadings

# Puts what Rust found for the default method in its places.
with_salience <- function(fit) {
  salience <- fit$salience
  fit$salience <- NULL
  if (!is.null(salience)) {
    fit$least_squares <- fit$loadings
    fit$loadings <- fit$common$loadings
    fit <- c(fit, salience[c("probability", "std_error")])
    fit$common <- c(fit$common, salience[c("all", "small_sd", "small_count")])
  }
  fit
}

# The correlations that the data leave open are NA, but the estimator needed a value for each.
working_phi <- function(fit) fit$common[["assumed_phi"]] %||% fit$common$phi

# The common-factor model as Rust reads it.
working_model <- function(fit) {
  common <- fit$common
  list(
    loadings = common[["all"]] %||% common$loadings,
    small = if (reports_common(fit)) common$all - common$loadings,
    uniqueness = common$uniqueness, phi = working_phi(fit), orthogonal = fit$settings$orthogonal
  )
}

# What a printout, a table or a diagram shows, all from the model that the fit reports.
reported_model <- function(fit) {
  model <- c(fit["loadings"], fit$settings["orthogonal"])
  if (!reports_common(fit)) {
    return(c(model, fit[c("phi", "variance", "communalities", "pev", "pev_pca")]))
  }
  all <- fit$common$all
  communalities <- 1 - fit$common$uniqueness
  shares <- colSums(all * (all %*% working_phi(fit)))
  c(model, fit[c("probability", "std_error")], fit$common["phi"], list(
    variance = mean(communalities) * shares / sum(shares), communalities = communalities,
    pev = mean(communalities)
  ))
}

# `together` is 0 for the pairs of factors that no row has items of both of.
mark_unidentified <- function(fit, together) {
  unseen <- if (!is.null(together)) together == 0 & tcrossprod(diag(together)) > 0
  if (any(unseen) && !fit$settings$orthogonal) {
    fit$common$assumed_phi <- fit$common$phi
    fit$common$phi[unseen] <- fit$phi[unseen] <- NA
  }
  fit
}

# A row without any item of a factor borrows its score from the other factors, unless their
# correlations with it are unknown.
blank_unmeasured <- function(scores, fit, values) {
  for (q in which(colSums(is.na(fit$common$phi)) > 0)) {
    scores[!has_items(values[, fit$loadings[, q] != 0, drop = FALSE]), q] <- NA
  }
  scores
}
