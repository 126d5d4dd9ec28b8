# Errors, warnings and notes. `message` is a cli template: a user's text goes in through `{}`,
# never through paste(), so that braces in it stay text.

abort_resem <- function(class, message, ..., .envir = parent.frame()) {
  cli::cli_abort(
    message, ...,
    class = c(paste0("resem_error_", class), "resem_error"),
    call = user_frame(), .envir = .envir
  )
}

warn_resem <- function(class, message, ..., .envir = parent.frame()) {
  cli::cli_warn(
    message, ...,
    class = c(paste0("resem_warning_", class), "resem_warning"),
    call = rlang::frame_call(user_frame()), .envir = .envir
  )
}

# A note is plain text, because cli's formatting would cost more than a small fit.
inform_resem <- function(class, ...) {
  message(structure(
    list(message = paste0(..., "\n"), call = NULL),
    class = c(paste0("resem_message_", class), "resem_message", "message", "condition")
  ))
}

# The frame of the resem function that the user called: the outermost one among the callers.
user_frame <- function() {
  parents <- sys.parents()
  frame <- outermost <- sys.nframe()
  while (frame > 0 && parents[frame] < frame) {
    home <- environment(sys.function(frame))
    if (identical(home, topenv())) {
      outermost <- frame
    }
    # A handler has no caller to go on from, but it has the frame that made it.
    maker <- which(vapply(sys.frames()[seq_len(frame - 1)], identical, NA, home))
    made_here <- length(maker) > 0 && identical(topenv(home), topenv())
    frame <- if (made_here) maker[1] else parents[frame]
  }
  sys.frame(outermost)
}
