# Checks that each layer uses only those before it, in R and in Rust, and that no files of the Rust
# core import each other in a circle. CONTRIBUTING.md says what the layers are for.
#
#   Rscript tools/check-layers.R

# An R file's layer is its name up to the first dash.
r_layers <- c(
  "extendr", "resem", "data", "base", "recipe", "parameters", "lavaan", "resample", "factors",
  "fit", "cfa", "ml", "structural", "bootstrap", "simulate", "recovery", "plot"
)

# A Rust file's layer is its folder, or its own name at the top of the crate.
rust_layers <- c(
  "error", "status", "exec", "rng", "num", "data", "covariance", "common", "moments",
  "least_squares", "explore", "sem", "stage2", "pipeline"
)

# The engines share the layers below them, and not each other.
engines <- list(c("least_squares", "explore"), "sem", "stage2")

# What only one layer may use.
private <- list(
  recipe = c("as_table", "read_column", "haven", "mice", "Biobase", "SummarizedExperiment"),
  lavaan = "lavaan", plot = "ggplot2"
)

# The free variables in a piece of R code, and the packages that it reaches with `::`.
names_used <- function(code) {
  packages <- function(x) {
    if (is.call(x) && identical(x[[1]], quote(`::`))) {
      as.character(x[[2]])
    } else if (is.call(x) || is.pairlist(x)) {
      unlist(lapply(as.list(x), function(part) if (!missing(part)) packages(part)))
    }
  }
  c(suppressWarnings(codetools::findGlobals(as.function(list(code)))), packages(code))
}

r_faults <- function() {
  files <- dir("R", full.names = TRUE)
  layers <- sub("[-.].*", "", basename(files))
  code <- lapply(files, function(file) Filter(function(x) inherits(x, "<-"), parse(file)))
  defined <- lapply(code, function(file) vapply(file, function(x) deparse(x[[2]]), ""))
  home <- stats::setNames(rep(layers, lengths(defined)), unlist(defined))
  keeper <- stats::setNames(rep(names(private), lengths(private)), unlist(private))
  faults <- Map(function(file, layer, code) {
    used <- unique(unlist(lapply(code, function(x) names_used(x[[3]]))))
    later <- used[which(match(home[used], r_layers) > match(layer, r_layers))]
    kept <- used[which(keeper[used] != layer)]
    c(
      sprintf("%s uses %s, from the later layer %s", file, later, home[later]),
      sprintf("%s uses %s, which only the layer %s may", file, kept, keeper[kept])
    )
  }, files, layers, code)
  c(sprintf("%s is in no layer", files[!layers %in% r_layers]), unlist(faults))
}

# "a::{b, c::{d, e}}" as "a::b", "a::c::d" and "a::c::e".
expand_paths <- function(path) {
  inner <- regmatches(path, regexec("^(.*?)([\\w:]+)\\{([^{}]*)\\}(.*)$", path, perl = TRUE))[[1]]
  if (length(inner) == 0) {
    return(strsplit(path, ",", fixed = TRUE)[[1]])
  }
  listed <- paste0(inner[3], strsplit(inner[4], ",", fixed = TRUE)[[1]], collapse = ",")
  expand_paths(paste0(inner[2], listed, inner[5]))
}

# The paths that a module names outside its tests, from the root of the crate.
rust_paths <- function(file, module) {
  text <- paste(sub("//.*", "", readLines(file)), collapse = " ")
  text <- gsub("\\s*([{},])\\s*", "\\1", sub("#\\[cfg\\(test\\)\\] +mod \\w+ *\\{.*", "", text))
  pattern <- "\\b(crate|super)::[\\w:]*(\\{(?:[^{}]++|(?2))*\\})?"
  paths <- regmatches(text, gregexpr(pattern, text, perl = TRUE))[[1]]
  lapply(strsplit(as.character(unlist(lapply(paths, expand_paths))), "::"), function(parts) {
    up <- sum(parts == "super")
    c(if (up > 0) utils::head(module, -up), setdiff(parts, c("crate", "super")))
  })
}

# A logical matrix: does the module in each row import the one in each column? An item that a folder
# exports again counts for the file that defines it.
rust_imports <- function(root = "src/rust/core/src") {
  files <- dir(root, "[.]rs$", recursive = TRUE)
  files <- files[files != "lib.rs" & !grepl("tests[./]", files)]
  modules <- sub("(/mod)?[.]rs$", "", files)
  code <- lapply(file.path(root, files), readLines)
  module_of <- function(parts) {
    prefixes <- Reduce(file.path, parts, accumulate = TRUE)
    depth <- max(0, which(prefixes %in% modules))
    definition <- sprintf("^pub\\S* (struct|enum|trait|type|fn|const) %s\\b", parts[depth + 1])
    inside <- depth == 0 | startsWith(modules, c("", prefixes)[depth + 1])
    defining <- inside & vapply(code, function(lines) any(grepl(definition, lines)), NA)
    named <- prefixes[depth]
    if (any(defining) && !any(modules[defining] %in% named)) modules[defining][1] else named
  }
  imports <- vapply(seq_along(files), function(i) {
    paths <- rust_paths(file.path(root, files[i]), strsplit(modules[i], "/")[[1]])
    modules %in% setdiff(unlist(lapply(paths, module_of)), modules[i])
  }, logical(length(files)))
  structure(t(imports), dimnames = list(modules, modules))
}

rust_faults <- function() {
  imports <- rust_imports()
  modules <- rownames(imports)
  layers <- sub("/.*", "", modules)
  rank <- match(layers, rust_layers)
  engine <- rep(seq_along(engines), lengths(engines))[match(layers, unlist(engines))]
  wrong <- which(imports & (outer(rank, rank, "<") | outer(engine, engine, "!=")), arr.ind = TRUE)
  reaches <- imports
  for (module in modules) {
    reaches <- reaches | outer(reaches[, module], reaches[module, ], "&")
  }
  c(
    sprintf("The Rust module %s is in no layer", modules[is.na(rank)]),
    sprintf("The Rust module %s may not import %s", modules[wrong[, 1]], modules[wrong[, 2]]),
    sprintf("The Rust module %s is in a circle of imports", modules[diag(reaches)])
  )
}

faults <- c(r_faults(), rust_faults())
writeLines(faults)
quit(status = length(faults) > 0)
