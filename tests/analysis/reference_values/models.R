# Rscript models.R FOLDER rewrites models.json and trials.csv, which is simulated. FOLDER has the
# experiment_control.csv and experiment_treatment.csv of Guilbeault, Delecourt and Desikan (2025).
library(clubSandwich)
library(lmerTest)
library(ordinal)
set.seed(2)
d <- expand.grid(stimulus = 1:12, participant = 1:24)
d <- d[runif(nrow(d)) < seq(0.4, 1, length.out = 24)[d$participant], ]
n <- nrow(d)
d$arm <- d$participant %% 2
d$x <- round(rnorm(n, 3), 2)
d$kind <- sample(letters[1:3], n, TRUE)
d$day <- sample(6, n, TRUE)
by_person <- matrix(rnorm(48), 24)[d$participant, ]
by_stimulus <- matrix(rnorm(36), 12)[d$stimulus, ]
d$y <- round(
  by_person[, 1] + by_stimulus[, 1] + (0.5 + by_stimulus[, 2]) * d$arm +
    (0.4 + 0.5 * by_person[, 2] + 0.4 * by_stimulus[, 3]) * (d$x - 3) + rnorm(n), 2
)
noise <- rnorm(n)
d$flat <- round(by_person[, 1] + noise - ave(noise, d$day), 2) # No variance between days.
d$yes <- as.integer(d$y + rlogis(n) > 0.5)
d$rating <- findInterval(d$y + rlogis(n), c(-2, -0.5, 1, 2.5)) + 1
write.csv(d, "trials.csv", row.names = FALSE, quote = FALSE)

exact <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e5))
mixed <- function(formula, data = d) {
  model <- lmer(formula, data, control = exact)
  parts <- as.data.frame(VarCorr(model))
  table <- unname(coef(summary(model)))
  kinds <- grep("^kind", names(fixef(model)))
  joint <- if (length(kinds)) contest(model, diag(nrow(table))[kinds, ])
  list(
    formula = deparse1(formula), estimate = table[, 1], se = table[, 2], df = table[, 3],
    p = table[, 5], joint = c(joint$`F value`, joint$DenDF),
    variances = setNames(as.list(parts$vcov), paste(parts$grp, parts$var1))[is.na(parts$var2)]
  )
}
values <- list(mixed = list(
  intercepts = mixed(y ~ arm + x + kind + (1 | participant) + (1 | stimulus)),
  one_slope = mixed(y ~ arm + x + kind + (1 | participant) + (arm | stimulus)),
  all_slopes = mixed(y ~ arm + x + (x | participant) + (arm + x | stimulus)),
  zero = mixed(flat ~ arm + x + (1 | participant) + (1 | day)),
  singular = mixed(flat ~ arm + x + (x | participant) + (arm + x | stimulus))
))

trials <- do.call(rbind, lapply(c("control", "treatment"), function(arm) {
  file <- file.path(commandArgs(TRUE)[1], sprintf("experiment_%s.csv", arm))
  read.csv(file)[c("subj", "category", "age", "gender", "condition")]
}))
trials <- trials[trials$gender %in% c("Male", "Female"), ]
trials$gender <- factor(trials$gender, c("Male", "Female"))
values$authors <- list(
  intercepts = mixed(age ~ gender * condition + (1 | subj) + (1 | category), trials),
  all_slopes = mixed(age ~ gender * condition + (gender | subj) + (gender * condition | category), trials)
)

logistic <- function(formula) {
  model <- glm(formula, binomial, d, epsilon = 1e-14)
  tests <- coef_test(model, vcovCR(model, d$participant, type = "CR2"))
  list(
    estimate = unname(coef(model)), se = unname(sqrt(diag(vcov(model)))),
    clustered_se = tests$SE, clustered_df = tests$df_Satt
  )
}
values$logistic <- list(
  arm = logistic(yes ~ arm), all = logistic(yes ~ arm + x + kind),
  dummies = logistic(yes ~ arm + x + factor(day))
)

d$rating <- ordered(d$rating)
model <- clm(rating ~ arm + x + kind, data = d, gradTol = 1e-10)
chances <- function(arm) colMeans(predict(model, data.frame(arm, d[c("x", "kind")]))$fit)
alone <- predict(clm(rating ~ arm, data = d), data.frame(arm = 1), interval = TRUE)
values$ordinal <- list(
  estimate = unname(coef(model)), se = unname(sqrt(diag(vcov(model)))),
  arm_effects = unname(chances(1) - chances(0)),
  treated = list(mean = c(alone$fit), low = c(alone$lwr), high = c(alone$upr))
)
jsonlite::write_json(values, "models.json", digits = 10, auto_unbox = TRUE, pretty = TRUE)
