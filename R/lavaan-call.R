# Calling lavaan.

# lavaan's functions read their own name from the call, and update() evaluates it again.
# `...` goes to with_model_errors().
call_lavaan <- function(name, arguments, ...) {
  with_model_errors(eval(rlang::call2(name, !!!arguments, .ns = "lavaan")), ...)
}

# Gives a classed error when base R or lavaan cannot make sense of the user's model.
with_model_errors <- function(expr, class = "model", problem = "The model cannot be fitted.") {
  withCallingHandlers(expr, error = function(cause) {
    if (!inherits(cause, "resem_error")) {
      abort_resem(class, c("{problem}", x = "{conditionMessage(cause)}"))
    }
  })
}
