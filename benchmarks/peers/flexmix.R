suppressMessages(library(flexmix))

fit <- function(X, y, components, ...) {
  set.seed(1)
  model <- flexmix(y ~ X, data = list(y = y, X = X), k = components, concomitant = FLXPmultinom(~X))
  list(log_likelihood = model@logLik)
}
