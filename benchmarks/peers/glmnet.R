suppressMessages(library(glmnet))
glmnet.control(fdev = 0, devmax = 1) # fit every penalty

family_name <- function(family) sub("multiresponse", "mgaussian", family)

# By penalty, output and column.
unpack <- function(coefficients) {
  outputs <- if (is.list(coefficients)) coefficients else list(coefficients)
  stacked <- aperm(simplify2array(lapply(outputs, as.matrix), except = NULL), c(2, 3, 1))
  list(intercept = stacked[, , 1, drop = FALSE], coef = stacked[, , -1, drop = FALSE])
}

path <- function(X, y, alphas, family, l1_ratio, ...) {
  fit <- glmnet(X, y, family_name(family), alpha = l1_ratio, lambda = alphas, standardize = FALSE)
  function() unpack(coef(fit))
}

cv <- function(X, y, alphas, family, l1_ratio, folds, ...) {
  fit <- cv.glmnet(
    X, y,
    family = family_name(family), alpha = l1_ratio, lambda = alphas, foldid = folds + 1,
    standardize = FALSE
  )
  function() c(unpack(coef(fit, s = "lambda.min")), list(alpha = fit$lambda.min))
}

categories_cv <- function(X, y, folds, weights) {
  dummies <- Matrix::sparse.model.matrix(~., data.frame(lapply(data.frame(X), factor)))[, -1]
  cv.glmnet(dummies, y, weights = weights, foldid = folds + 1)
  list()
}
