# Writes glmnet_reference.json: glmnet, run to full convergence, on simulated data.
# Run it from this folder with `Rscript glmnet_reference.R`.
library(glmnet)
set.seed(1)

n <- 60
p <- 6
x <- sqrt(0.5) * (matrix(rnorm(n * p), n) + rnorm(n))
noisy <- x[, 1:3] %*% matrix(rnorm(9), 3) + matrix(rnorm(n * 3), n)
x <- round(sweep(x, 2, c(1, 2, 0.5, 3, 1, 1), "*") + 1, 3)
responses <- list(
  gaussian = round(4 * noisy[, 1], 3),
  binomial = as.integer(noisy[, 1] > 0),
  multinomial = max.col(noisy) - 1,
  multiresponse = round(noisy, 3)
)
weights <- round(runif(n, 0.2, 3), 2)
factors <- c(0.5, 2, 1, 1.5, 0.25, 0.75) # glmnet rescales factors to average 1, as these do
alphas <- c(0.2, 0.05, 0.005)

fit_case <- function(family, l1_ratio, weighted, factored, bounded) {
  y <- responses[[family]]
  w <- if (weighted) weights else rep(1, n)
  # For the Gaussian family glmnet divides the ridge part by y's standard deviation.
  s <- if (family == "gaussian") sqrt(cov.wt(cbind(y), w, method = "ML")$cov[1]) else 1
  stretch <- l1_ratio + s * (1 - l1_ratio)
  fit <- glmnet(
    x, y,
    family = sub("multiresponse", "mgaussian", family), weights = w,
    alpha = l1_ratio / stretch, lambda = alphas * stretch,
    penalty.factor = if (factored) factors else rep(1, p),
    lower.limits = if (bounded) -0.2 else -Inf, upper.limits = if (bounded) 0.3 else Inf,
    control = list(thresh = 1e-22, maxit = 1e8, epsnr = 1e-14, mxitnr = 1000)
  )
  outputs <- if (is.list(coef(fit))) coef(fit) else list(coef(fit))
  list(
    family = family, l1_ratio = l1_ratio, weighted = weighted, factored = factored,
    bounded = bounded, deviance_ratio = fit$dev.ratio,
    # By output, penalty and column; the intercept comes first.
    coef = unname(lapply(outputs, function(b) t(as.matrix(b))))
  )
}

cases <- expand.grid(
  family = names(responses), l1_ratio = c(1, 0.5, 0), weighted = c(FALSE, TRUE),
  factored = c(FALSE, TRUE), bounded = FALSE, stringsAsFactors = FALSE
)
cases <- rbind(cases, data.frame(
  family = c("gaussian", "binomial"), l1_ratio = 1, weighted = TRUE, factored = TRUE, bounded = TRUE
))
jsonlite::write_json(
  list(
    version = 1, glmnet = as.character(packageVersion("glmnet")), x = x, responses = responses,
    weights = weights, factors = factors, alphas = alphas,
    cases = unname(do.call(Map, c(fit_case, cases)))
  ),
  "glmnet_reference.json",
  digits = I(11), auto_unbox = TRUE
)
