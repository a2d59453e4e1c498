# Rscript shares.R rewrites shares.json and clustered_answers.csv, which is simulated.
library(survey)
set.seed(2)
d <- data.frame(cluster = rep(0:11, each = 10))
d$yes <- rbinom(120, 1, plogis(-1 + rnorm(12, sd = 1.5))[d$cluster + 1])
write.csv(d, "clustered_answers.csv", row.names = FALSE)
design <- as.svrepdesign(svydesign(~cluster, weights = rep(1, 120), data = d), type = "JK1", mse = TRUE)
share <- svyciprop(~yes, design, method = "beta")
jsonlite::write_json(
  list(share = as.numeric(share), se = as.numeric(SE(share)), interval = as.numeric(confint(share))),
  "shares.json", digits = 12, auto_unbox = TRUE, pretty = TRUE
)
