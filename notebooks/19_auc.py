# %% [markdown]
# # 19. The area under the ROC curve
#
# Among 332 women of Pima heritage, those with diabetes tend to have more glucose in their plasma,
# and a higher body mass index (BMI). How well does each marker tell them from the others? And is
# glucose really the better of the two?
#
# [Chapter 10](10_beyond_means.ipynb) drew the ROC curve of a marker. Here we reduce it to one
# number, the area under it, or **AUC**. That number turns out to be a mean in each of the two
# groups, so the likelihood of [chapter 6](06_empirical_likelihood.ipynb) applies to it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import FloatSlider, interact
from scipy import optimize, special, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import auc

style.use()

# %%
pima = st.load_dataset("pima")
cases, controls = (pima.loc[pima["type"] == label, ["glu", "bmi"]] for label in ("Yes", "No"))
print(f"{len(cases)} cases and {len(controls)} controls")

# %% alt="The ROC curves of glucose and of body mass index, each with a pointwise confidence band. Both lie above the diagonal. Glucose lies above body mass index, most clearly at low false positive rates." caption="Two markers of diabetes, measured on the same women, with pointwise 95% confidence bands."
_, ax = plt.subplots(figsize=(4.6, 3.9))
for column, label in ("glu", "glucose"), ("bmi", "BMI"):
    st.el_curve(cases[column], controls[column], "roc").plot(ax, label=label)
ax.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1))
plt.show()

# %% [markdown]
# ## Placement values
#
# Let $X_1, \dots, X_{n_1}$ be the scores of the cases, and $Y_1, \dots, Y_{n_2}$ those of the
# controls. The AUC is the probability $\theta$ that a random case scores above a random control,
# with a tie counting half (exercise 5). A useless marker has $\theta = \frac12$, and a perfect one
# has 1. Write $H_{ij}$ for 1, $\frac12$ or 0, as $X_i$ is above, equal to or below $Y_j$. The
# estimate is the Mann–Whitney statistic,
#
# $$
# \hat\theta = \frac1{n_1 n_2} \sum_i \sum_j H_{ij} . \tag{1}
# $$
#
# The row mean $U_i$ of the matrix $H$ is the **placement value** of case $i$: the proportion of the
# controls below it. The column mean $V_j$ is that of control $j$: the proportion of the cases above
# it. In either group, the mean of the placement values is $\hat\theta$.
#
# > **Proposition 19.1 (influence values).** Give the cases probability weights $p_i$ and the
# > controls $p'_j$, and let $\mu_1 = \sum_i p_i U_i$ and $\mu_2 = \sum_j p'_j V_j$. Then the
# > weighted area $\sum_i \sum_j p_i p'_j H_{ij}$ is $\mu_1 + \mu_2 - \hat\theta$, plus a remainder
# > that is zero if either group's weights are equal.
#
# <details><summary>Proof</summary>
#
# Put $p_i = 1/n_1 + \epsilon_i$ and $p'_j = 1/n_2 + \epsilon'_j$, and expand the product. The four
# sums are $\hat\theta$, $\sum_i \epsilon_i U_i = \mu_1 - \hat\theta$,
# $\sum_j \epsilon'_j V_j = \mu_2 - \hat\theta$, and the remainder
# $\sum_i \sum_j \epsilon_i \epsilon'_j H_{ij}$.
#
# </details>
#
# So the influence values are $U_i - \hat\theta$ and $V_j - \hat\theta$, and to first order the
# estimate varies as a sum of two independent means. With $s_U^2$ and $s_V^2$ for the sample
# variances of the placement values, that gives **DeLong's standard error**,
#
# $$
# \sqrt{ s_U^2 / n_1 + s_V^2 / n_2 } . \tag{2}
# $$


# %%
def compute_placements(x, y):
    H = (1 + np.sign(np.subtract.outer(np.asarray(x), np.asarray(y)))) / 2
    return H.mean(axis=1), H.mean(axis=0)


def compute_standard_error(U, V):
    return np.sqrt(U.var(ddof=1) / len(U) + V.var(ddof=1) / len(V))


U, V = compute_placements(cases["glu"], controls["glu"])
print(f"glucose: AUC {U.mean():.3f}, standard error {compute_standard_error(U, V):.3f}")

# %% [markdown]
# ## Where the usual interval fails
#
# DeLong's confidence interval is the estimate plus or minus 1.96 standard errors. For a good marker
# in a small study it has a flaw. Most placement values are near 1, and the few low ones supply
# nearly all the variance. A sample that happens to lack them has too high an estimate *and* too
# small a standard error.


# %% alt="Forty simulated 95 percent confidence intervals for a true area of 0.95, sorted by their estimates, in two panels. DeLong's intervals shrink to a point as the estimate nears 1, so several exclude the true area, and many others extend beyond 1. The likelihood intervals are asymmetric, stay below 1, and all but the lowest few cover the true area." caption="Of 1,000 samples of 15 cases and 15 controls with normal scores, every 25th in the order of their estimates. A thick line marks a 95% confidence interval that excludes the true area, which is dotted." fold=true
def plot_intervals(area=0.95):
    samples = np.random.default_rng(19).normal(size=(1000, 2, 15))
    samples[:, 0] += np.sqrt(2) * special.ndtri(area)
    order = np.argsort([compute_placements(x, y)[0].mean() for x, y in samples])
    results = [st.el_auc(x, y) for x, y in samples[order[12::25]]]
    estimates, errors = np.transpose([(x.estimate, x.standard_error) for x in results])
    intervals = {
        "DeLong": (estimates - 1.96 * errors, estimates + 1.96 * errors),
        "Empirical likelihood": np.transpose([x.confidence_interval() for x in results]),
    }
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(7, 3.2))
    for ax, (title, (low, high)) in zip(axes, intervals.items(), strict=True):
        covers = (low <= area) & (area <= high)
        colors = np.where(covers, style.BLUE, style.RED)
        ax.vlines(range(1, 41), low, high, colors, linewidths=np.where(covers, 1, 2.5))
        ax.scatter(range(1, 41), estimates, 9, colors, zorder=3)
        ax.axhline(area, **style.line("truth"))
        ax.axhline(1, color=style.GREY, linewidth=0.6)
        ax.set(title=f"{title}: {covers.sum()} of 40 cover", xlabel="Sample")
    axes[0].set_ylabel("AUC")
    plt.show()


plot_intervals()

# %% [markdown] slider=true
# Lower the true area. At what value do the two panels begin to look alike?

# %% slider=true label="True area"
slider = interact(plot_intervals, area=FloatSlider(0.95, min=0.55, max=0.95, step=0.1))

# %% [markdown]
# ## The likelihood of the area
#
# Empirical likelihood takes its shape from the skewness of the placement values, as the right panel
# shows. To test a null value $\theta$ below the estimate, we want weights that solve
#
# $$
# \begin{gathered}
# \max \; \sum_i \log (n_1 p_i) + \sum_j \log (n_2 p'_j) \\
# \text{subject to } \mu_1 \mu_2 / \hat\theta = \theta .
# \end{gathered} \tag{3}
# $$
#
# The constraint agrees with Proposition 19.1 to first order. It multiplies $\hat\theta$ by the two
# ratios $\mu_k / \hat\theta$, where the proposition adds the differences $\mu_k - \hat\theta$. The
# product keeps the area positive, and is exact when the groups do not overlap. Above the estimate
# we do the same for $1 - \theta$, with the placement values $1 - U_i$ and $1 - V_j$.
#
# Each group then poses chapter 6's problem for a mean, so its weights have the form
#
# $$
# p_i = \frac1{\nu_1 + \lambda U_i} , \quad p'_j = \frac1{\nu_2 + \lambda V_j} , \tag{4}
# $$
#
# where $\nu_1$ and $\nu_2$ make them add up to 1. At the exact optimum the two groups' Lagrange
# multipliers are in the ratio $\mu_2 / \mu_1$, which is near 1. We use one $\lambda$ for both, as
# [chapter 9](09_small_samples.ipynb) does, and increase it until the constraint holds.


# %%
def tilt_weights(values, multiplier):
    shifted = multiplier * (values - values.min())
    nu = optimize.brentq(lambda nu: np.sum(1 / (nu + shifted)) - 1, 1, len(values) + 1)
    return 1 / (nu + shifted)


def compute_area(multiplier):
    return (tilt_weights(U, multiplier) @ U) * (tilt_weights(V, multiplier) @ V) / U.mean()


multiplier = optimize.brentq(lambda multiplier: compute_area(multiplier) - 0.75, 0, 1000)
statistic = sum(-2 * np.log(len(x) * tilt_weights(x, multiplier)).sum() for x in (U, V))
print(f"the statistic for an area of 0.75 is {statistic:.2f}")

# %% fold=true
result = st.el_auc(cases["glu"], controls["glu"], 0.75, alternative="greater")
assert np.isclose(statistic, result.statistic, rtol=1e-5)
assert np.isclose(compute_standard_error(U, V), result.standard_error)

# %% [markdown]
# That is the statistic of `el_auc`. [`placements.py`](../src/sharptrim/curves/placements.py) adds
# three things for small samples.
#
# 1. **Student's $t$.** The signed root is referred to it, with $n_1 + n_2 - 2$ degrees of freedom.
# 2. **An unobserved placement value.** A placement value of 0 is possible even if the sample has
#    none. The denominator in equation (4) may not be negative there, so $\nu \ge 0$. At $\nu = 0$
#    the observed weights add up to less than 1, and the rest goes to that value. So groups with no
#    overlap still get a confidence interval (exercise 4).
# 3. **A bounded tail.** For a null value near 1, even the highest possible estimate, 1, may be too
#    probable to be significant. The part of the 5% that the upper tail cannot use then goes to the
#    lower tail.

# %%
st.el_auc(cases["glu"], controls["glu"])

# %% [markdown]
# The arguments are the two groups' scores. scikit-learn's `roc_auc_score` takes class labels and
# scores; `el_auc` refuses those, and its error message gives the right call.
#
# We compare the coverage with that of DeLong's interval, and of the same interval computed on the
# logit scale, $\log [\theta / (1 - \theta)]$. There are 16 problems with normal scores, areas from
# 0.6 to 0.95 and groups of 15 to 100, and 36 with unequal spreads, exponential scores or five
# ratings.

# %% caption="Coverage of 95% confidence intervals for one AUC, in per cent. The mean error is the mean distance from 95. Monte Carlo errors are about 0.3 for normal scores and 0.6 for the others." fold=true
METHODS = {"el": "Likelihood", "delong": "DeLong", "logit": "Logit"}


def summarize_coverage(table, keys):
    table = table.assign(Method=table["method"].map(METHODS), percent=100 * table["coverage"])
    columns = {"Lowest": "min", "Highest": "max", "Mean error": lambda x: (x - 95).abs().mean()}
    return table.groupby(keys, sort=False)["percent"].agg(**columns).round(1)


tables = {"Normal": studies.stored("auc_coverage"), "Other": studies.stored("auc_other_scores")}
cell = {"scores": ["ratings"], "sizes": [(15, 15)]}
auc.STUDIES["auc_other_scores"].check(tables["Other"], area=[0.8], **cell)
summarize_coverage(pd.concat(tables, names=["Scores"]), ["Scores", "Method"])

# %% [markdown]
# DeLong's interval can undercover badly. The logit scale corrects that for normal scores, where it
# is about as good as the likelihood, but not for the others.
#
# ## Two markers on the same subjects
#
# Now let $\Delta$ be the AUC of glucose minus that of BMI. The two estimates come from the same
# women, so they are not independent, and we cannot add their variances.
#
# The independent unit is the woman. Give her one weight, which serves both markers. By Proposition
# 19.1, her influence on $\hat\Delta$ is the difference of her two placement values, minus
# $\hat\Delta$. Any correlation between the markers is already in those differences.

# %% alt="Each woman's placement value for glucose against that for body mass index, in one panel for the cases and one for the controls. The points are only weakly correlated. In both panels more of them lie above the diagonal, where glucose ranks the woman better." caption="Each woman has a placement value for each marker. Above the diagonal, glucose ranks her better than BMI does." fold=true
placements = [compute_placements(cases[column], controls[column]) for column in ("bmi", "glu")]
_, axes = plt.subplots(1, 2, sharey=True, figsize=(6.4, 3.3))
for ax, title, bmi, glucose in zip(axes, ["Cases", "Controls"], *placements, strict=True):
    ax.scatter(bmi, glucose, 9, style.BLUE, alpha=0.7, linewidths=0)
    ax.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8)
    correlation = np.corrcoef(bmi, glucose)[0, 1]
    ax.set(title=f"{title}: correlation {correlation:.2f}", xlabel="Placement value for BMI")
axes[0].set_ylabel("Placement value for glucose")
plt.show()

# %% [markdown]
# Write $\bar D_1(p)$ and $\bar D_2(p')$ for the weighted means of those differences among the cases
# and among the controls. To first order, the null hypothesis is the constraint
#
# $$
# \bar D_1(p) + \bar D_2(p') - \hat\Delta = \Delta . \tag{5}
# $$
#
# A difference can have either sign, so here we add the changes. That is a contrast of two means,
# which chapter 9's default test handles, with no trimming. `compare_aucs` makes one adjustment to
# it. Chapter 9's floor on the p-value is Welch's test, and equation (2) overstates the variance of
# a difference in small samples. So the floor uses the variance times $1 - 4/n$, where $n$ is the
# smaller sample size. We chose the 4 by simulation, on problems like those below.

# %%
U_bmi, V_bmi = compute_placements(cases["bmi"], controls["bmi"])
D_1, D_2 = U - U_bmi, V - V_bmi
by_hand = st.trimmed_2samp(D_1, D_1.mean() - D_2, trim=0)
print("by hand: {:.3f} to {:.3f}".format(*by_hand.confidence_interval()))
result = st.compare_aucs(cases, controls)
result

# %% fold=true
assert np.allclose(result.confidence_interval(), by_hand.confidence_interval(), atol=2e-3)
assert np.isclose(result.standard_error, compute_standard_error(D_1, D_2))

# %% [markdown]
# Glucose is the better marker: the confidence interval excludes zero. These two markers are only
# weakly correlated, so the pairing gains little. For two versions of one assay it can gain a great
# deal (exercise 3).
#
# The usual test is DeLong's, which applies equation (2) to the differences. We simulated both, with
# normal, exponential and rating scores, correlations of 0.3 and 0.8, and three pairs of areas: 0.7
# and 0.7, 0.9 and 0.75, and 0.9 and 0.9.

# %% caption="Coverage of 95% confidence intervals for a difference of two AUCs, in per cent, over 18 problems at each pair of sample sizes. Monte Carlo errors are about 0.6." fold=true
table = studies.stored("auc_difference")
auc.STUDIES["auc_difference"].check(table, areas=[(0.9, 0.75)], correlation=[0.8], **cell)
summarize_coverage(table.rename(columns={"sizes": "Sizes"}), ["Sizes", "Method"])

# %% [markdown]
# With 15 a group, DeLong's interval errs in both directions. It undercovers when the areas differ,
# and overcovers when both are 0.9. From 50 a group there is little to choose between the two.
#
# ## Where it loses
#
# **An area hides the shape.** Two ROC curves can cross and have equal areas. If only low false
# positive rates matter, compare the sensitivities there, as in chapter 10.
#
# **The scores must be fixed in advance.** A model that was fitted to these same subjects has an
# optimistic AUC, and none of these intervals allows for the fitting. Use held-out subjects.
#
# **Two perfect markers cannot be compared.** Every difference of placement values is then zero, and
# `compare_aucs` refuses the data.
#
# ## Summary
#
# - The AUC is the mean of the placement values in either group, and once centred they are its
#   influence values.
# - DeLong's interval undercovers for a good marker in a small study. The likelihood interval is
#   asymmetric, and stays between 0 and 1.
# - To compare two markers on the same subjects, test the differences of the placement values.
#
# ## Exercises
#
# **Exercise 1 (a drill).** Three cases score 3, 5 and 6, and four controls score 1, 2, 3 and 7.
# Find the placement values and the AUC.
#
# **Exercise 2 (a drill).** What happens to the AUC of glucose if we take logarithms of the scores?
# And if we change their sign?
#
# **Exercise 3 (what pairing gains).** Make a second assay by adding normal noise with a standard
# deviation of 10 to glucose. Compare the standard error of the difference in AUC with the one that
# treats the two estimates as independent.
#
# **Exercise 4 (no overlap).** Fifteen cases all score above fifteen controls. What is DeLong's
# interval? Show that the likelihood ratio statistic for an area $\theta$ is $-30 \log \theta$, and
# find the one-sided 95% lower confidence limit.
#
# **Exercise 5 (a proof).** Let the scores of the cases and of the controls have continuous,
# strictly increasing distribution functions $F$ and $G$. The ROC curve is $1 - F(G^{-1}(1 - t))$.
# Prove that its integral from 0 to 1 is $P(X > Y)$.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The case with 3 is above two controls and tied with one, so its placement value is $2.5 / 4$. The
# control with 3 is below two cases and tied with one, so it has $2.5 / 3$.

# %%
rows, columns = compute_placements([3, 5, 6], [1, 2, 3, 7])
print(f"cases {rows}, controls {columns.round(3)}, AUC {rows.mean():.3f}")

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Logarithms keep the order, so every $H_{ij}$ is unchanged, and with it the estimate and its
# confidence interval. A change of sign turns $H_{ij}$ into $1 - H_{ij}$, and so the AUC into
# $1 - \hat\theta$.

# %%
for name, transform in ("logarithm", np.log), ("negative", np.negative):
    print(f"{name}: {st.el_auc(transform(cases['glu']), transform(controls['glu'])).estimate:.3f}")

# %% [markdown]
# ### Solution 3

# %%
rng = np.random.default_rng(3)
x, y = (np.c_[z, rng.normal(z, 10)] for z in (cases["glu"], controls["glu"]))
independent = np.hypot(*(st.el_auc(x[:, k], y[:, k]).standard_error for k in (0, 1)))
print(f"paired {st.compare_aucs(x, y).standard_error:.3f}, as if independent {independent:.3f}")

# %% [markdown]
# The two assays rank the women almost alike, so most of their sampling error cancels. Ignoring the
# pairing would make the confidence interval several times too long.

# %% [markdown]
# ### Solution 4

# %% [markdown]
# Every placement value is 1, so DeLong's standard error is 0 and the interval is the single
# point 1. To lower a group's mean to $\mu_k$, we give the weight $1 - \mu_k$ to an unobserved
# placement value of 0, and multiply each of the 15 weights by $\mu_k$. That adds $-30 \log \mu_k$
# to the statistic. By equation (3), $\mu_1 \mu_2 = \theta$, so the two terms add up to
# $-30 \log \theta$. Set that equal to the square of Student's 0.95 quantile.

# %%
lower_limit = np.exp(-(stats.t.ppf(0.95, 28) ** 2) / 30)
separated = st.el_auc(np.arange(15) + 20, np.arange(15), alternative="greater")
print(f"by hand {lower_limit:.3f}, by el_auc {separated.confidence_interval().low:.3f}")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# Substitute $y = G^{-1}(1 - t)$, so that $t = 1 - G(y)$. As $t$ runs from 0 to 1, $y$ runs down
# through the whole range of the scores, and the integral becomes $\int [1 - F(y)] \, dG(y)$. By
# independence, $1 - F(y)$ is $P(X > Y \mid Y = y)$. Its mean over $Y$ is $P(X > Y)$.

# %% [markdown]
# ## Notes and further reading
#
# The standard error and the usual paired test are from
# [DeLong et al. (1988)](../docs/bibliography.md#DeLong-et-al-1988). The package's tests check both
# standard errors against R's `pROC`.
#
# Empirical likelihood for the AUC is not new.
# [Qin and Zhou (2006)](../docs/bibliography.md#Qin-and-Zhou-2006) define a likelihood ratio for it
# whose limit is a scaled chi-square. R's package `emplikAUC`, by
# [Zhou et al. (2025)](../docs/bibliography.md#Zhou-et-al-2025), weights both samples, as we do, and
# tests one area, a partial area, or the difference of two paired areas. It works on the whole
# matrix $H$, optionally smoothed. We replace the matrix by its row and column means, so that one
# sort suffices. The product in equation (3) and the three adjustments are this project's own, and
# rest on the simulations above.
#
# [The data page](../docs/data.md) credits the Pima data.
