# Rscript sandwich.R rewrites sandwich.json and panel.csv, which is simulated.
library(clubSandwich)
set.seed(1)
person <- rep(1:14, c(1, 2, 3, 3, 4, 5, 6, 8, 9, 12, 15, 20, 30, 42))
n <- length(person)
d <- data.frame(
  person, row = 1:n, arm = as.integer(person %% 4 == 0), x = round(rnorm(n), 2),
  kind = sample(letters[1:3], n, TRUE), job = sample(8, n, TRUE), day = sample(3, n, TRUE)
)
d$y <- round(0.4 * d$x + rnorm(14)[person] + rnorm(8)[d$job] + rnorm(n, sd = 1 + d$arm), 2)
write.csv(d, "panel.csv", row.names = FALSE, quote = FALSE)

case <- function(terms, effects, cluster) {
  model <- lm(reformulate(c(terms, sprintf("factor(%s)", effects)), "y"), d)
  v <- vcovCR(model, d[[cluster]], type = "CR2")
  tests <- coef_test(model, v, coefs = intersect(c("arm", "x", "kindb"), names(coef(model))))
  joint <- Wald_test(model, constrain_zero(c("kindb", "kindc")), v, test = "HTZ")
  list(
    terms = terms, effects = I(effects), cluster = cluster, names = sub("kind", "kind=", tests$Coef),
    estimate = tests$beta, se = tests$SE, df = tests$df_Satt, p = tests$p_Satt,
    joint = c(joint$Fstat, joint$df_denom, joint$p_val)
  )
}
all <- c("arm", "x", "kind")
jsonlite::write_json(list(
  case(all, character(), "person"), case(all, character(), "row"), case(all, "job", "person"),
  case(all[-1], "person", "person"), case(all[-1], c("person", "job", "day"), "person"),
  case(all[-1], "person", "job")
), "sandwich.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
