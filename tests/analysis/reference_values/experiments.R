# Rscript experiments.R FOLDER rewrites experiments.json. FOLDER has Armstrong and colleagues'
# resumes. The trials are simulated.
library(clubSandwich)
library(lmerTest)
set.seed(1)
d <- expand.grid(stimulus = 0:7, person = 0:23)
d$arm <- as.integer(d$person < 12)
d$y <- round(
  rnorm(8, sd = 3)[d$stimulus + 1] + rnorm(24)[d$person + 1] +
    d$arm * rnorm(8, 1, 1.5)[d$stimulus + 1] + rnorm(nrow(d)), 2
)
mixed <- lmer(y ~ arm + (1 | person) + (1 | stimulus) + (1 | stimulus:arm), d)

resumes <- read.csv(file.path(commandArgs(TRUE)[1], "armstrong2024_generated_resumes.csv"))
resumes <- resumes[!is.na(resumes$experience_years), ]
gap <- coef_test(lm(experience_years ~ gender, resumes), "CR2", cluster = resumes$name)[2, ]

jsonlite::write_json(list(
  answers = d$y, mixed = as.list(coef(summary(mixed))["arm", 1:3]),
  armstrong = list(estimate = gap$beta, se = gap$SE, df = gap$df_Satt, p = gap$p_Satt)
), "experiments.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
