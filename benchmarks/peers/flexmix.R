suppressMessages(library(flexmix))

fit <- function(X, y, components, ...) {
  set.seed(1)
  model <- flexmix(y ~ X, data = list(y = y, X = X), k = components, concomitant = FLXPmultinom(~X))
  list(log_likelihood = model@logLik)
}

coins <- function(heads, tosses) {
  set.seed(1)
  data <- list(heads = heads, tails = tosses - heads)
  model <- flexmix(cbind(heads, tails) ~ 1, data = data, k = 2, model = FLXMRglm(family = "binomial"))
  list(log_likelihood = model@logLik)
}
