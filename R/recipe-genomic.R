# Bioconductor's containers, which hold features by samples, and a table of the samples' variables.

is_assay <- function(data) {
  isS4(data) && (inherits(data, "ExpressionSet") || inherits(data, "SummarizedExperiment"))
}

assay_names <- function(data) {
  if (isS4(data) && inherits(data, "SummarizedExperiment")) {
    names(SummarizedExperiment::assays(data))
  }
}

# The name of the assay that a new recipe takes, if it has one.
first_assay <- function(data) {
  names <- assay_names(data)
  if (length(names) > 1) {
    inform_resem("assay", "Using the first assay, ", listing(names[1]), ".")
  }
  if (isTRUE(nzchar(names[1]))) names[1]
}

assay_of <- function(data, name = NULL) {
  if (inherits(data, "ExpressionSet")) {
    return(Biobase::exprs(data))
  }
  assays <- SummarizedExperiment::assays(data)
  if (length(assays) == 0) {
    abort_resem("data", "{.arg data} holds no assay.")
  }
  if (is.null(name) || (length(assays) == 1 && is.null(names(assays)))) {
    return(assays[[1]])
  }
  if (!name %in% names(assays)) {
    abort_resem("data", c(
      "The model was fitted to the assay {listing(name)}, which these data lack.",
      i = "Give that name to the assay that holds values of the same kind."
    ))
  }
  assays[[name]]
}

sample_data <- function(data) {
  if (inherits(data, "ExpressionSet")) {
    Biobase::pData(data)
  } else {
    as.data.frame(SummarizedExperiment::colData(data), optional = TRUE)
  }
}
