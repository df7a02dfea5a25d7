# Writes flexmix_reference.json: simulated data, and the best log-likelihood that flexmix reaches
# on it with a multinomial concomitant model. Run it from this folder.
suppressMessages(library(flexmix))
set.seed(1)

reference <- function(k, n = 300, p = 3) {
  X <- round(matrix(rnorm(n * p), n), 3)
  scores <- X %*% matrix(rnorm(p * k), p) - log(-log(matrix(runif(n * k), n)))
  labels <- max.col(scores)
  slopes <- matrix(rnorm(k * p, sd = 2), k)
  y <- round(3 * labels + rowSums(X * slopes[labels, ]) + rnorm(n, sd = 0.5 * labels), 3)
  fit <- stepFlexmix(
    y ~ X, data = list(y = y, X = X), k = k, nrep = 10, verbose = FALSE,
    concomitant = FLXPmultinom(~X), control = list(tolerance = 1e-10, iter.max = 2000)
  )
  list(k = fit@k, X = X, y = y, log_likelihood = fit@logLik)
}

cases <- lapply(c(2, 3, 4), reference)
jsonlite::write_json(cases, "flexmix_reference.json", digits = 10, auto_unbox = TRUE)
