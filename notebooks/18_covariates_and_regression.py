# %% [markdown]
# # 18. Covariates and regression
#
# In the Beat the Blues trial, 100 patients with depression were randomised to a computerised
# therapy (BtheB) or to treatment as usual (TAU). Two months later the therapy's patients had lower
# scores. But they had also started a little lower, by chance. How much of the difference is due to
# the therapy?
#
# A **covariate** is a variable, such as the baseline score, that was measured before treatment and
# predicts the outcome. This chapter uses covariates in three ways: to make a randomised comparison
# more precise, to balance groups that were not randomised, and as the predictors of a regression.
# You need the units and weights of [chapter 17](17_dependent_data.ipynb), and the estimating
# equations of [chapter 6](06_empirical_likelihood.ipynb#Estimating-equations).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import FloatSlider, interact
from scipy import optimize, special, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies.dependent import STUDIES

style.use()

# %% [markdown]
# ## A chance imbalance
#
# The outcome $Y$ is the Beck Depression Inventory at two months, and the covariate $Z$ is the same
# score at baseline. Three patients have no outcome, and we leave them out.

# %%
trial = st.load_dataset("beat_the_blues").dropna(subset="bdi_2m")
ARMS = ["BtheB", "TAU"]
outcomes = [trial.loc[trial["treatment"] == arm, "bdi_2m"].to_numpy() for arm in ARMS]
baselines = [trial.loc[trial["treatment"] == arm, "bdi_pre"].to_numpy() for arm in ARMS]

# %% alt="Scores at two months against scores at baseline, for both arms. They rise together. The lines that mark the BtheB arm lie a little to the left of those for usual treatment, and well below them." caption="The baseline predicts the outcome. Lines mark each arm's mean baseline and trimmed mean outcome." fold=true
MARKERS = [{"color": style.BLUE, "marker": "o"}, {"color": style.ORANGE, "marker": "s"}]
_, ax = plt.subplots()
for arm, y, z, marker, dashes in zip(ARMS, outcomes, baselines, MARKERS, ["-", "--"], strict=True):
    ax.scatter(z, y, 14, alpha=0.8, label=f"{arm}, n = {len(y)}", **marker)
    ax.axhline(st.trimmed_mean(y), color=marker["color"], linestyle=dashes, linewidth=1)
    ax.axvline(z.mean(), color=marker["color"], linestyle=dashes, linewidth=1)
ax.set(xlabel="Score at baseline, $Z$", ylabel="Score at two months, $Y$")
ax.legend(loc="upper left")
plt.show()


# %% caption="BtheB minus usual treatment: the difference of 20% trimmed means at two months, with confidence intervals at level 95%."
def compare_arms(covariates=(), method="el"):
    groups = st.split_groups(trial, value="bdi_2m", group="treatment", covariates=covariates)
    return st.trimmed_2samp(groups.select(ARMS), method=method)


def tabulate_results(results):
    rows = [
        [result.estimate, result.standard_error, *result.confidence_interval()]
        for result in results.values()
    ]
    columns = ["Estimate", "Standard error", "Lower limit", "Upper limit"]
    table = pd.DataFrame(rows, list(results), columns).round(2)
    table["p-value"] = [f"{result.pvalue:.2g}" for result in results.values()]
    return table


unadjusted, adjusted = compare_arms(), compare_arms(["bdi_pre"])
tabulate_results({"Unadjusted": unadjusted, "Adjusted for baseline": adjusted})

# %% [markdown]
# Adjustment attributes over a point of the difference to the better start, and narrows the
# confidence interval by about a fifth. Both rows estimate the *same* parameter,
# $\Delta = \mu_1 - \mu_2$, the difference of the outcome's trimmed means.
#
# ## Subtracting an estimate of zero
#
# Randomisation gives us one fact for free: $Z$ has the same distribution in both arms. So
# $\bar Z_1 - \bar Z_2$ is an estimate of zero, whose error we can *see*. If that error is
# correlated with the error of $\hat\Delta$, we can remove part of the latter. For a slope $b$, put
#
# $$
# \hat\Delta(b) = \hat\Delta - b \, (\bar Z_1 - \bar Z_2) . \tag{1}
# $$
#
# Whatever $b$ is, this estimates $\Delta$. We have assumed nothing about how $Y$ depends on $Z$. In
# Monte Carlo work, a term like the second is called a **control variate**.
#
# To choose $b$, recall from [chapter 5](05_trimmed_means.ipynb#The-influence-function) that the
# error of a trimmed mean is close to the average of the influence values $L = (W(Y) - EW)/c$, where
# $W$ winsorizes. So the error of equation (1) is close to a difference of two averages of
# $L - b Z$, and
#
# $$
# \operatorname{Var} \hat\Delta(b) \approx
# \frac{\operatorname{Var}_1 (L - b Z)}{n_1} + \frac{\operatorname{Var}_2 (L - b Z)}{n_2} . \tag{2}
# $$
#
# > **Proposition 18.1 (the best slope).** Let $Z$ have a finite, positive variance, and let
# > $(L, Z)$ have the same covariance matrix in both arms, with the correlation $\rho$. Then
# > equation (2) is least at $b = \operatorname{Cov}(L, Z) / \operatorname{Var} Z$, where it is
# > $1 - \rho^2$ times its value at $b = 0$. A consistent estimate of that slope gives the same
# > asymptotic variance.
#
# <details><summary>Proof</summary>
#
# Write $\tau^2 = \operatorname{Var} L$ and $b^* = \operatorname{Cov}(L, Z) / \operatorname{Var} Z$.
# Completing the square,
#
# $$
# \operatorname{Var}(L - b Z) = \tau^2 (1 - \rho^2) + (b - b^*)^2 \operatorname{Var} Z ,
# $$
#
# which proves the first statement. With an estimate $\hat b$,
#
# $$
# \hat\Delta(\hat b) - \hat\Delta(b^*) = -(\hat b - b^*)(\bar Z_1 - \bar Z_2) .
# $$
#
# The first factor tends to zero, and by randomisation the second is of order $n^{-1/2}$. So the
# product is negligible beside the standard error.
#
# </details>
#
# The best slope is that of the least squares regression of the *influence values* on the covariate.
# Without trimming, $L$ is the centred outcome, and equation (1) is the classical **analysis of
# covariance** (ANCOVA). The recipe is:
#
# 1. Winsorize each covariate at the 10% and 90% quantiles of all the groups together.
# 2. Compute the outcome's influence values in each group.
# 3. Regress them on the covariates, with a separate intercept for each group.
# 4. Subtract the slopes times the covariates' imbalance, and take the variance from the residuals.
#
# Step 1 stops one wild baseline from undoing the robustness of the trimmed mean. It adds no bias,
# since a function of $Z$ that is the same in both arms is another covariate.

# %%
limits = np.quantile(np.concat(baselines), [0.1, 0.9])
covariates = [z.clip(*limits) for z in baselines]
sizes = np.array([len(y) for y in outcomes])
retained = sizes - 2 * (sizes // 5)

winsorized = [st.winsorize(y) for y in outcomes]
influence = [(w - w.mean()) * n / m for w, n, m in zip(winsorized, sizes, retained, strict=True)]
centred = [z - z.mean() for z in covariates]
slope = np.concat(centred) @ np.concat(influence) / np.sum(np.concat(centred) ** 2)

difference = st.trimmed_mean(outcomes[0]) - st.trimmed_mean(outcomes[1])
imbalance = covariates[0].mean() - covariates[1].mean()
estimate = difference - slope * imbalance
print(f"{difference:.2f} - {slope:.2f} × ({imbalance:.2f}) = {estimate:.2f}")

# %% [markdown]
# Equation (2) gives the standard error. Yuen's version multiplies each arm's variance by $1 + 1/d$,
# for its $d = m - 1$ degrees of freedom. Fitting $J$ slopes to $N$ units in $K$ groups costs a
# little more. The residuals are too small, by the factor $\zeta = 1 - J / (N - K)$ in variance,
# and the slopes' own errors inflate the variance by about $1 / \zeta$ again. So we divide the
# variance by $\zeta^2$, and multiply $d$ by $\zeta$.


# %%
def compute_standard_error(b, df_ratio=1):
    squares = [np.sum((L - b * z) ** 2) for L, z in zip(influence, centred, strict=True)]
    df = df_ratio * (retained - 1)
    return np.sqrt(np.sum(squares / sizes**2 * (1 + 1 / df))) / df_ratio


error = compute_standard_error(slope, df_ratio=1 - 1 / (sizes.sum() - 2))
print(f"standard error {error:.2f}; variance ratio {(error / compute_standard_error(0)) ** 2:.2f}")

# %% fold=true
assert np.allclose([estimate, error], [adjusted.estimate, adjusted.standard_error])
assert np.isclose(compute_standard_error(0), unadjusted.standard_error)


# %% alt="Left: influence values against the centred, winsorized baseline, with a rising line through them. Right: the standard error against the slope is a shallow U, with its minimum of about 2 near the fitted slope." caption="The regression of the influence values on the covariate (left), and the standard error that each slope gives (right)." fold=true
def draw_slope(b=0.8):
    _, (left, right) = plt.subplots(1, 2, figsize=(7, 3))
    for L, z, marker in zip(influence, centred, MARKERS, strict=True):
        left.scatter(z, L, 10, alpha=0.8, **marker)
    left.axline((0, 0), slope=b, color="black")
    left.set(xlabel="Winsorized baseline, centred", ylabel="Influence value", ylim=(-25, 25))
    slopes = np.linspace(-0.4, 2, 61)
    right.plot(slopes, [compute_standard_error(value) for value in slopes], color=style.GREY)
    right.plot(b, compute_standard_error(b), "o", color="black")
    right.set(xlabel="Slope $b$", ylabel="Standard error", ylim=(0, 3.5))
    right.set_title(f"Estimate {difference - b * imbalance:.2f}", loc="left")
    plt.show()


draw_slope()

# %% [markdown] slider=true
# Which slopes do better than no adjustment? Compare your answer with exercise 5.

# %% slider=true label="Slope b"
slider = interact(draw_slope, b=FloatSlider(0.8, min=-0.4, max=2, step=0.2))

# %% [markdown]
# The likelihood needs nothing new. The linear predictor $b Z$ is a second measurement on each
# patient, like a second visit, whose mean is not trimmed. With weights $p$ on the patients, let arm
# $k$ have the trimmed mean outcome $T_k(p)$ and the mean covariate $\bar Z_k(p)$. We test
#
# $$
# T(p) = T_1(p) - T_2(p) - b \, \big[ \bar Z_1(p) - \bar Z_2(p) \big] . \tag{3}
# $$
#
# That is a contrast of two measurements in each of two strata, so chapter 17 applies, clusters and
# sampling weights included. The slope stays at its estimate, and the statistic is multiplied by
# $\zeta$: the likelihood is conservative enough in small samples to need only one of the two
# factors. With more arms, each is adjusted to the covariates' overall mean.
#
# ## Why not trim the residuals?
#
# Online experiments know equation (1) for means as **CUPED**, and often compute it another way:
# replace each outcome by its residual $Y - b Z$, and then compare the arms as usual. For means the
# two are identical. It is tempting to do the same with a trimmed mean, but
#
# $$
# \mu(Y - b Z) \ne \mu(Y) - b \, EZ
# $$
#
# in general, for the reason that a trimmed mean of differences was not a difference of trimmed
# means. If the treatment adds a constant to everyone, the discrepancy is the same in both arms and
# cancels. Otherwise it does not. Suppose that the outcome is standard normal, and a treatment adds
# 3 to one person in ten. We take samples so large that the sampling error is small.

# %% caption="Three estimates from the same outcomes, 50,000 an arm, with covariates of increasing quality."
treated = studies.Population("treated", [stats.norm(0), stats.norm(3)], [0.9, 0.1])
print(f"true difference of trimmed means: {treated.trimmed_mean(0.2):.2f}")
rng = np.random.default_rng(18)
is_treated = np.arange(100_000) < 50_000
untreated_outcome, noise = rng.normal(size=(2, 100_000))
y = untreated_outcome + 3 * is_treated * (rng.random(100_000) < 0.1)
rows = {}
for rho in 0, 0.7, 0.9, 0.99:
    z = rho * untreated_outcome + np.sqrt(1 - rho**2) * noise
    experiment = pd.DataFrame({"y": y, "z": z, "treated": is_treated})
    groups = st.split_groups(experiment, value="y", group="treated", covariates=["z"])
    residuals = y - np.polyfit(z, y, 1)[0] * z
    rows[f"Correlation {rho}"] = {
        "Unadjusted": st.trimmed_mean(y[is_treated]) - st.trimmed_mean(y[~is_treated]),
        "Equation (1)": st.trimmed_2samp(groups.select([True, False]), method="yuen").estimate,
        "Trimmed residuals": st.trimmed_mean(residuals[is_treated])
        - st.trimmed_mean(residuals[~is_treated]),
    }
pd.DataFrame(rows).T.round(2)

# %% [markdown]
# The better the covariate, the more the responders stand out among the residuals, and the more
# completely they are trimmed. The last column estimates a different parameter in every row, so two
# analysts with different covariates would disagree however much data they had. Equation (1) changes
# the precision and leaves the parameter alone.
#
# ## Type I error and precision
#
# The [study](../src/sharptrim/studies/dependent.py) has two arms of 10 or 40 from each of the five
# populations of chapter 17. One covariate has a correlation of 0.75 with the outcome, before both
# are transformed from the normal. Half the settings add two covariates that are pure noise. The
# usual method is ANCOVA, with the sandwich standard error known as HC1. Each setting has 1,500
# runs.

# %% caption="Type I error at the 5% level, in percent, over 20 settings."
table = studies.stored("covariate_size")
NAMES = {"el": "Adjusted", "unadjusted": "Unadjusted", "sandwich-mean": "ANCOVA"}
type_1_errors = 100 * table.pivot_table("size", ["population", "n", "covariate_count"], "method")
type_1_errors = type_1_errors[list(NAMES)].rename(columns=NAMES).rename_axis(columns=None)
pd.DataFrame(
    {
        "Lowest": type_1_errors.min(),
        "Highest": type_1_errors.max(),
        "Mean distance from 5": (type_1_errors - 5).abs().mean(),
    }
).round(1)

# %% caption="The variance of the adjusted difference of trimmed means, over that of the unadjusted one."
ratios = table.query("method == 'el'").pivot_table(
    "variance_ratio", "population", ["n", "covariate_count"], sort=False
)
ratios.columns = [f"n = {n}, J = {count}" for n, count in ratios.columns]
ratios.rename_axis("Population").round(2)

# %% fold=true
study = STUDIES["covariate_size"]
recomputed = study.check(table, **{factor: levels[:1] for factor, levels in study.design.items()})

# %% [markdown]
# With one covariate, adjustment saves between a third and a half of the variance, as if the trial
# were up to twice as large. The type I error stays near 5%. It is about as near as ANCOVA's:
# simulation error alone gives a mean distance of about 0.45, so the study can hardly separate them.
#
# ANCOVA compares means, which are the more precise when the tails are light. The next table shows
# its variance on the same scale.

# %% caption="Variance over that of the unadjusted difference of trimmed means, for 40 an arm and one covariate."
ratios = table.query("n == 40 and covariate_count == 1 and method != 'unadjusted'")
ratios = ratios.pivot_table("variance_ratio", "population", "method", sort=False)
ratios.rename(columns=NAMES).rename_axis(index="Population", columns=None).round(2)

# %% [markdown]
# ## Groups that were not randomised
#
# Do women with diabetes have higher blood pressure? In a survey of women of Pima heritage they do,
# but they are also older, and blood pressure rises with age. Age is a **confounder**. Equation (1)
# may seem to apply, but the package raises an error.

# %%
women = st.load_dataset("pima")
try:
    st.trimmed_2samp(st.split_groups(women, value="bp", group="type", covariates=["age"]))
except ValueError as refusal:
    print(*str(refusal).split(". "), sep=".\n")

# %% [markdown]
# Everything above rested on $\bar Z_1 - \bar Z_2$ being an estimate of zero. If it is not, equation
# (1) tends to $\Delta - b \, (EZ_1 - EZ_2)$. The slope now changes the parameter, its error is no
# longer negligible, and the correction is a linear extrapolation of a relation that need not be
# linear. So the package tests each covariate's balance, and refuses at a p-value below $10^{-5}$.
# That catches gross misuse only. Passing does not show that the groups were randomised.
#
# The remedy is to change the weights. The **propensity score** $e(z)$ is the probability of being
# in the first group, given the covariates. Treat each group as a survey of the whole population,
# which sampled a woman with the probability $e(Z)$ or $1 - e(Z)$. Its **inverse propensity
# weights** are
#
# $$
# w_i = \frac1{e(Z_i)} \text{ in the first group}, \qquad
# w_i = \frac1{1 - e(Z_i)} \text{ in the second} . \tag{4}
# $$
#
# Each weighted group has the covariate distribution of the whole population (exercise 6). We
# estimate $e$ by logistic regression, with the logarithm of age and its square as predictors.


# %%
def compute_logistic_scores(rows, theta):
    design, response = rows[:, :-1], rows[:, -1]
    return design * (response - special.expit(design @ theta))[:, None]


has_diabetes = (women["type"] == "Yes").to_numpy()
design = np.vander(np.log(women["age"] / 30), 3)
rows = np.column_stack([design, has_diabetes])
theta = optimize.root(lambda theta: compute_logistic_scores(rows, theta).mean(0), np.zeros(3)).x
propensity = special.expit(design @ theta)
women["weight"] = 1 / np.where(has_diabetes, propensity, 1 - propensity)

# %% alt="Two panels of cumulative distributions of age. Unweighted, the curve for women with diabetes lies well to the right of that for the others. Weighted, the two curves nearly coincide." caption="The distribution function of age in each group, before and after inverse propensity weighting." fold=true
_, axes = plt.subplots(1, 2, figsize=(7, 2.8), sharey=True)
for label, name, colour, dashes in (
    ("Yes", "Diabetes", style.BLUE, "-"),
    ("No", "No diabetes", style.ORANGE, "--"),
):
    ages, group_weights = women.loc[women["type"] == label, ["age", "weight"]].to_numpy().T
    for ax, weights in zip(axes, [None, group_weights], strict=True):
        ax.ecdf(ages, weights, color=colour, linestyle=dashes, label=name)
axes[0].set(title="Unweighted", xlabel="Age (years)", ylabel="Proportion")
axes[1].set(title="Weighted", xlabel="Age (years)")
axes[1].legend(loc="lower right")
plt.show()

# %% caption="Diastolic blood pressure in mm Hg: women with diabetes minus those without."
results = {}
for name, column in ("Unweighted", None), ("Balanced for age", "weight"):
    groups = st.split_groups(women, value="bp", group="type", sampling_weights=column)
    results[name] = st.trimmed_2samp(groups.select(["Yes", "No"]))
tabulate_results(results)

# %% [markdown]
# Age accounts for about half of the difference, and what remains is not significant. Such a
# comparison is causal only if no confounder was left out, the model for $e$ is right, and $e$ stays
# away from 0 and 1. Here body mass is an obvious omission. The confidence interval also treats the
# weights as known. When they come from a correct model fitted by maximum likelihood, that errs on
# the wide side in large samples.
#
# ## Regression
#
# Sometimes the slope is itself the parameter. Engel's data give the income $Z$ and the spending on
# food $Y$ of 235 households. How much of each extra franc goes on food? The least squares line
# $\theta_0 + \theta_1 Z$ solves two estimating equations, $E \psi = 0$, with
#
# $$
# \psi(Z, Y, \theta) = (Y - \theta_0 - \theta_1 Z) \begin{pmatrix} 1 \\ Z \end{pmatrix} . \tag{5}
# $$
#
# This defines the best linear approximation in the population, whether or not the truth is linear,
# the errors normal or their variance constant. Give `st.el_1samp` that function. The null value is
# a pandas Series, whose labels name the coefficients.


# %% caption="The least squares line for Engel's households. Each coefficient has its own profile confidence interval, at level 95%."
def compute_least_squares_scores(rows, theta):
    design, response = rows[:, :-1], rows[:, -1]
    return design * (response - design @ theta)[:, None]


def tabulate_coefficients(result):
    headers = {"estimate": "Estimate", "low": "Lower limit", "high": "Upper limit"}
    return pd.DataFrame(result.to_frame())[list(headers)].rename(columns=headers)


income, food = st.load_dataset("engel").to_numpy().T
households = np.column_stack([np.ones(len(income)), income, food])
NULL = pd.Series({"Intercept": 0.0, "Slope": 0.0})
fit = st.el_1samp(households, NULL, equation=compute_least_squares_scores)
coefficients = tabulate_coefficients(fit)
coefficients.round(3)

# %% [markdown]
# The intercept is a nuisance parameter for the slope, and we profile it out as in [chapter
# 8](08_two_sample_profiling.ipynb):
#
# $$
# \begin{aligned}
# R(\theta_1) = \max_{\theta_0, \, p} \; & \prod_i n p_i \\
# \text{subject to} \; & \textstyle\sum_i p_i \, \psi(Z_i, Y_i, \theta) = 0 , \\
# & p_i \ge 0, \quad \textstyle\sum_i p_i = 1 .
# \end{aligned} \tag{6}
# $$
#
# For a fixed $\theta$ this is chapter 6's test that a vector has the mean zero. The confidence
# interval of `"el-chi2"` holds the slopes at which $-2 \log R \le 3.84$, as we can check. The
# default, `"el"`, agrees to first order, and is calibrated for small samples as in [chapter
# 10](10_beyond_means.ipynb).


# %%
def compute_profile(slope):
    def compute_statistic(intercept):
        psi = compute_least_squares_scores(households, [intercept, slope])
        return st.el_1samp(psi, [0, 0], method="el-chi2").statistic

    start = np.mean(food - slope * income)
    return optimize.minimize_scalar(compute_statistic, bounds=(start - 20, start + 20)).fun


published = st.el_1samp(households, NULL, equation=compute_least_squares_scores, method="el-chi2")
profile_limits = published.to_frame().loc["Slope", ["low", "high"]].to_numpy()
statistics = [compute_profile(limit) for limit in profile_limits]
print(f"at the slopes {profile_limits.round(3)} the statistic is {np.round(statistics, 2)}")

# %% fold=true
assert np.allclose(statistics, stats.chi2.ppf(0.95, 1), atol=0.01)

# %% alt="Left: spending on food against income fans out as income grows, and one household with by far the largest income lies well below the fitted line. Right: four confidence intervals for the slope. The classical one is by far the shortest." caption="Engel's households with the least squares line (left), and four 95% confidence intervals for its slope (right)." fold=true
ordinary = stats.linregress(income, food)
residuals = food - ordinary.intercept - ordinary.slope * income
deviations = income - income.mean()
leverages = 1 / len(income) + deviations**2 / (deviations @ deviations)
hc3_error = np.linalg.norm(deviations * residuals / (1 - leverages)) / (deviations @ deviations)
critical_values = stats.t.ppf([0.025, 0.975], len(income) - 2)
intervals = {
    "Classical": ordinary.slope + critical_values * ordinary.stderr,
    "Sandwich, HC3": ordinary.slope + critical_values * hc3_error,
    '"el-chi2"': profile_limits,
    '"el"': coefficients.loc["Slope"].iloc[1:],
}
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3), width_ratios=[3, 2])
left.plot(income, food, "o", color=style.BLUE, markersize=3, alpha=0.6)
left.axline((0, ordinary.intercept), slope=ordinary.slope, color="black", linewidth=1)
left.set(xlabel="Income (francs)", ylabel="Spending on food (francs)", ylim=(0, 2700))
right.hlines(list(intervals), *np.transpose(list(intervals.values())), color=style.BLUE)
right.axvline(ordinary.slope, color="black", linewidth=0.6)
right.set(xlabel="Slope", ylim=(3.5, -0.5))
plt.show()

# %% [markdown]
# The classical interval assumes a constant variance, and the fan of points shows that to be false.
# The sandwich interval, its small-sample version HC3 and the likelihood all drop that assumption.
# The likelihood's interval can also be asymmetric. Any regression with an estimating function works
# in the same way, such as the logistic one above (exercise 4).
#
# The default's interval is long on the right, because the slope depends so much on the one rich
# household. Is that caution needed? A [study](../src/sharptrim/studies/vectors.py) tests one
# slope, with 20 to 200 observations and normal or exponential predictors.

# %% caption="Tests of one slope at the 5% level, in percent: the highest type I error and the mean power, over eight settings for each distribution of the regression errors."
regression = studies.stored("regression_size").groupby(["errors", "method"])
summary = 100 * regression.agg({"size": "max", "power": "mean"})
TESTS = {"classical": "classical", "hc3": "HC3", "el": '"el"'}
summary.index = [f"{errors.capitalize()}: {TESTS[method]}" for errors, method in summary.index]
summary.set_axis(["Highest type I error", "Mean power"], axis=1).round(1)

# %% [markdown]
# When the variance is not constant, which is called **heteroscedasticity**, the classical test's
# type I error reaches 41%, and HC3's 12%. The likelihood's is at most 7% in any row, but it has the
# least power of the three. Power means little where the type I error is far above 5%.
#
# ## Where it loses
#
# **Few patients, or many covariates.** Each useless covariate adds variance: with ten ratings an
# arm, two useless covariates cancelled half the gain. The package insists on four units for each
# covariate, and many more are advisable.
#
# **Covariates chosen afterwards.** Every choice gives another p-value (exercise 2). Name the
# covariates before seeing the outcomes, and never use one that the treatment could have changed.
#
# **Unequal arms with unequal slopes.** Our one slope is dominated by the larger arm, but equation
# (2) is dominated by the smaller. If their slopes differ greatly, adjustment can *increase* the
# variance (exercise 5). With equal arms it cannot, in large samples.
#
# **Outliers in a regression.** Empirical likelihood frees the confidence interval from assumptions,
# but the estimate is still least squares, which one point can move anywhere (exercise 3).
#
# ## Summary
#
# - In a randomised trial, a covariate's imbalance is a visible estimate of zero. Subtracting a
#   multiple of it reduces the variance by the factor $1 - \rho^2$, and keeps the parameter.
# - The slope comes from regressing the influence values on the covariates.
# - Trimming residuals estimates a parameter that depends on the covariate.
# - Groups that were not randomised need inverse propensity weights, and stronger assumptions.
# - A regression is a set of estimating equations, and profiling gives each coefficient a confidence
#   interval.
#
# The code is in [covariates.py](../src/sharptrim/trimmed/covariates.py) and
# [equations.py](../src/sharptrim/likelihood/equations.py).
#
# ## Exercises
#
# **Exercise 1.** A trial needs 200 patients without adjustment. A covariate has the correlation 0.6
# with the influence values. About how many patients give the same precision with adjustment?
#
# **Exercise 2.** Adjust the trial also for `drug` (whether the patient took antidepressants) and
# `length` (of the depressive episode). Which of the three analyses should be reported?
#
# **Exercise 3.** Refit Engel's line without the richest household. What happens to the slope, and
# to its confidence interval?
#
# **Exercise 4.** Find a confidence interval for the odds ratio of diabetes for ten more years of
# age, from a logistic regression on age alone.
#
# **Exercise 5 (a derivation).** Let the arms have their own best slopes $b_1$ and $b_2$. Minimise
# equation (2), and show that a slope does better than no adjustment just when it lies between 0 and
# twice the minimiser. What happens to our slope if $n_2 = 9 n_1$, $b_1 = 0$ and $b_2 = 1$?
#
# **Exercise 6 (a proof).** Let $A$ be 1 in the first group and 0 in the second, and let
# $e(Z) = P(A = 1 \mid Z)$ be positive. Let $Y_1$ be the outcome that a person would have in the
# first group, and suppose that it is independent of $A$ given $Z$. Show that the weights of
# equation (4) recover the distribution of $(Y_1, Z)$ in the whole population.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# By Proposition 18.1 the variance is multiplied by $1 - 0.6^2 = 0.64$. It is inversely proportional
# to the sample size, so about $0.64 \times 200 = 128$ patients suffice.

# %% [markdown]
# ### Solution 2

# %% caption="The trial under three choices of covariates."
tabulate_results(
    {
        "None": unadjusted,
        "Baseline": adjusted,
        "Baseline, drug and length": compare_arms(["bdi_pre", "drug", "length"]),
    }
)

# %% [markdown]
# The extra covariates move the estimate by another point, and take the p-value above 0.05. Each
# analysis is valid if it was chosen in advance, so report the one in the trial's protocol, and the
# others as sensitivity analyses. Picking the smallest p-value would inflate the type I error.

# %% [markdown]
# ### Solution 3

# %% caption="The least squares line without the richest household."
others = households[income < income.max()]
tabulate_coefficients(st.el_1samp(others, NULL, equation=compute_least_squares_scores)).round(3)

# %% [markdown]
# The slope rises by about 0.06, and the confidence interval is much shorter. That household has
# great **leverage**: its income is far from the rest, and it multiplies the residual in equation
# (5).

# %% [markdown]
# ### Solution 4

# %% caption="The odds of diabetes at age 30, and the odds ratio for ten more years."
rows = np.column_stack([np.ones(len(women)), (women["age"] - 30) / 10, has_diabetes])
null = pd.Series({"Odds": 0.0, "Odds ratio": 0.0})
np.exp(tabulate_coefficients(st.el_1samp(rows, null, equation=compute_logistic_scores))).round(2)

# %% [markdown]
# The coefficients are logarithms, so we exponentiate the estimates and their confidence limits.

# %% [markdown]
# ### Solution 5

# %% [markdown]
# By the proof of Proposition 18.1, equation (2) is a constant plus
# $[(b - b_1)^2 / n_1 + (b - b_2)^2 / n_2] \operatorname{Var} Z$. This parabola is least at
#
# $$
# b^* = \frac{n_2 b_1 + n_1 b_2}{n_1 + n_2} ,
# $$
#
# and is symmetric about that point, so it is below its value at 0 just between 0 and $2 b^*$. Our
# pooled slope tends to $(n_1 b_1 + n_2 b_2) / (n_1 + n_2)$, with the weights the other way round.
# The two agree if the sizes or the slopes are equal. In the example $b^* = 0.1$, but the pooled
# slope is 0.9, and adjustment does harm.

# %% [markdown]
# ### Solution 6

# %% [markdown]
# Take any bounded function $\varphi$. When $A = 1$ the observed $Y$ is $Y_1$. Conditioning on $Z$
# and using the independence,
#
# $$
# E \Big[ \frac{A \, \varphi(Y, Z)}{e(Z)} \Big]
# = E \Big[ \frac{E(A \mid Z)}{e(Z)} \, E\big(\varphi(Y_1, Z) \mid Z\big) \Big]
# = E \, \varphi(Y_1, Z) .
# $$
#
# With $\varphi = 1$ the weights have the mean 1, so normalising them changes nothing in the limit.
# With indicators for $\varphi$, the weighted distribution function is that of $(Y_1, Z)$. So the
# weighted trimmed mean estimates that of $Y_1$. The second group is the same, with $1 - e$.

# %% [markdown]
# ## Notes and further reading
#
# For means, adjustment without a correct model is studied by [Tsiatis et al.
# (2008)](../docs/bibliography.md#Tsiatis-et-al-2008) and [Lin
# (2013)](../docs/bibliography.md#Lin-2013). CUPED is from [Deng et al.
# (2013)](../docs/bibliography.md#Deng-et-al-2013).
#
# Covariate adjustment of trimmed means by empirical likelihood is not new. [Delesa-Velina
# (2024)](../docs/bibliography.md#Delesa-Velina-2024) trims each arm by its outcomes, adds the
# constraint that the retained patients' covariate has the same mean in both arms, and rescales the
# statistic as in chapter 8. We balance the covariate over *all* the patients, where randomisation
# guarantees equal means even if the treatment changes who is trimmed.
#
# [Firpo (2007)](../docs/bibliography.md#Firpo-2007) estimates differences of quantiles between
# groups that were not randomised, and a trimmed mean is an average of quantiles. Empirical
# likelihood for estimating equations is due to [Qin and Lawless
# (1994)](../docs/bibliography.md#Qin-and-Lawless-1994), and [Owen
# (2001)](../docs/bibliography.md#Owen-2001) covers regression. The data sets are credited on [the
# data page](../docs/data.md).
