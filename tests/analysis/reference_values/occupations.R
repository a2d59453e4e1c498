# Rscript occupations.R rewrites occupations.json. Its data is made up.
library(clubSandwich)
d <- data.frame(
  hits = c(2, 14, 9, 60, 17, 31, 5, 137, 40, 11), totals = c(20, 60, 25, 150, 30, 45, 12, 160, 44, 30),
  x = c(-2, -1.4, -1, -0.3, 0, 0.4, 0.4, 1.1, 2.2, -1), cluster = c(0, 1, 2, 3, 4, 5, 5, 6, 7, 2)
)
slope <- function(model) {
  test <- coef_test(model, vcovCR(model, d$cluster, type = "CR2"), coefs = "x")
  list(estimate = test$beta, se = test$SE, df = test$df_Satt, p = test$p_Satt)
}
curve <- glm(cbind(hits, totals - hits) ~ x, quasibinomial, d, control = list(epsilon = 1e-14))

# Square-and-add from binom.test's exact intervals.
against <- function(x1, n1, x2, n2) {
  limits <- function(alpha) {
    a <- binom.test(x1, n1, conf.level = 1 - alpha)$conf.int - x1 / n1
    b <- binom.test(x2, n2, conf.level = 1 - alpha)$conf.int - x2 / n2
    x1 / n1 - x2 / n2 + c(-sqrt(a[1]^2 + b[2]^2), sqrt(a[2]^2 + b[1]^2))
  }
  p <- uniroot(function(alpha) prod(limits(alpha)), c(1e-9, 0.999), tol = 1e-14)$root
  list(counts = c(x1, n1, x2, n2), interval = limits(0.05), p = p)
}
jsonlite::write_json(list(
  data = as.list(d), curve = slope(curve), line = slope(lm(hits / totals ~ x, d)),
  surveys = list(against(30, 100, 90, 200), against(0, 40, 9, 60), against(400, 740, 25, 55))
), "occupations.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
