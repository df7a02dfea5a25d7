suppressMessages(library(pls))

cv <- function(X, y, folds, components) {
  y <- drop(y)
  fit <- plsr(y ~ X, ncomp = components, scale = TRUE, validation = "CV",
              segments = split(seq_along(y), folds))
  list(rmsecv = sqrt(drop(fit$validation$PRESS) / length(y)))
}
