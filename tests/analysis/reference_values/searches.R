# Rscript searches.R rewrites searches.json and searches.csv, which is simulated.
library(clubSandwich)
set.seed(3)
image <- rep(1:90, sample(1:3, 90, TRUE))
d <- data.frame(image, face = seq_along(image), query = paste0("q", image %% 6))
d$gender <- ifelse(runif(90)[image] + rnorm(nrow(d), sd = 0.15) < 0.4, "female", "male")
d$faceism <- round(runif(90, 0.3, 0.6)[image] + rnorm(nrow(d), sd = 0.03) - 0.05 * (d$gender == "female"), 3)
write.csv(d, "searches.csv", row.names = FALSE, quote = FALSE)

once <- aggregate(faceism ~ image + query + gender, d, mean)
once$female <- as.integer(once$gender == "female")
gap <- function(rows, cluster) {
  model <- lm(faceism ~ female + query, rows)
  test <- coef_test(model, vcovCR(model, rows[[cluster]], type = "CR2"), coefs = "female")
  list(estimate = test$beta, se = test$SE, df = test$df_Satt, p = test$p_Satt)
}
each <- summary(lm(faceism ~ query + query:female, once))$coefficients[7:12, ]

design <- survey::svydesign(~image, weights = ~1, data = d[d$query %in% c("q0", "q1", "q2"), ])
share <- survey::svyciprop(~ I(gender == "female"), design, method = "beta")

jsonlite::write_json(list(
  six_queries = gap(once, "query"), three_queries = gap(once[once$query < "q3", ], "image"),
  each = list(estimate = unname(each[, 1]), p_holm = unname(p.adjust(each[, 4], "holm"))),
  share = list(estimate = as.vector(share), ci = as.vector(confint(share)))
), "searches.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
