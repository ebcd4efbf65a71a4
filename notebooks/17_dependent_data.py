# %% [markdown]
# # 17. Dependent data
#
# Eighteen volunteers had their reaction times measured after a normal night, and again after a
# night with three hours in bed. Did one short night slow them down?
#
# There are 36 numbers, but only 18 people, and every test so far has assumed that each number is
# independent of the rest. This chapter drops that assumption with one idea: **put one weight on
# each independent unit**. It covers pairs, repeated measures, clusters and sampling weights. You
# need the influence function of [chapter 5](05_trimmed_means.ipynb), the test of [chapter
# 9](09_small_samples.ipynb) and the contrasts of [chapter 13](13_several_groups.ipynb).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import IntSlider, interact
from scipy import optimize, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies.dependent import STUDIES

style.use()

# %% [markdown]
# ## Pairs
#
# Day 2 of the study is the baseline, $Y$. Day 3, $X$, follows the first short night.

# %%
sleep = st.load_dataset("sleep_study")
days = sleep.pivot(index="subject", columns="day", values="reaction")
x, y = days[3].to_numpy(), days[2].to_numpy()

# %% alt="Left: reaction times on day 2 and day 3, as two clouds of points that overlap almost completely. Right: the same points joined by subject. Nearly every line rises." caption="The same 36 reaction times, without and with the pairing." fold=true
_, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, linestyle, title in zip(axes, ["none", "-"], ["As two groups", "As pairs"], strict=True):
    ax.plot([y, x], "o", color=style.BLUE, linestyle=linestyle, markersize=4, linewidth=0.8)
    ax.set(xticks=[0, 1], xticklabels=["Day 2", "Day 3"], xlim=(-0.4, 1.4), title=title)
axes[0].set_ylabel("Reaction time (ms)")
plt.show()


# %% caption="Day 3 minus day 2, in milliseconds, with 20% trimming and confidence intervals at level 95%."
def tabulate_results(results):
    rows = [
        [result.estimate, result.standard_error, *result.confidence_interval()]
        for result in results.values()
    ]
    columns = ["Estimate", "Standard error", "Lower limit", "Upper limit"]
    table = pd.DataFrame(rows, list(results), columns).round(2)
    table["p-value"] = [f"{result.pvalue:.2g}" for result in results.values()]
    return table


paired = st.trimmed_2samp(x, y, paired=True)
tabulate_results(
    {
        "As two groups": st.trimmed_2samp(x, y),
        "As pairs": paired,
        "Differences": st.trimmed_1samp(x - y),
    }
)

# %% [markdown]
# People differ from each other far more than one night changes them. The first row counts that
# variation as noise, and finds nothing. The second has the same estimate with less than half the
# standard error, because a slow person is slow on both days.
#
# ## Two parameters for pairs
#
# The third row does what the paired t-test does: subtract, and analyse one sample. Its *estimate*
# is different. For means that cannot happen, since $E(X - Y) = EX - EY$. But trimming depends on
# the ranks, and the people with extreme differences are not those with extreme times. Writing
# $\mu(X)$ for the population trimmed mean of $X$, there are two parameters:
#
# $$
# \Delta = \mu(X) - \mu(Y) \qquad \text{and} \qquad \mu(X - Y) . \tag{1}
# $$
#
# The first is the **difference of the marginal trimmed means**. It compares two distributions, and
# would not change if we shuffled the pairs. The second is the **trimmed mean of the differences**,
# the change in a typical individual. Five pairs show how far apart they can be.

# %%
before, after = np.array([1, 2, 3, 4, 5]), np.array([2, 3, 4, 5, 1])
print(f"difference of trimmed means: {st.trimmed_mean(after) - st.trimmed_mean(before):.0f}")
print(f"trimmed mean of differences: {st.trimmed_mean(after - before):.0f}")

# %% [markdown]
# Four people in five gained a point, and yet the distribution is just as it was. Both statements
# are true, so choose the parameter from the question, before you see the data.
#
# | | $\mu(X) - \mu(Y)$ | $\mu(X - Y)$ |
# |---|---|---|
# | Question | Has the typical level changed? | Does a typical individual change? |
# | Call | `trimmed_2samp(x, y, paired=True)` | `trimmed_1samp(x - y)` |
# | Trims | Extreme values | Extreme changes |
# | Comparable with a trial of independent groups | Yes | No |
# | Adds up over successive visits | Yes | No |
# | Uses a subject with one value missing | Yes | No |
#
# If exchanging $X$ and $Y$ leaves their joint distribution unchanged, as when a treatment given in
# random order does nothing, then both are zero (exercise 5). The second needs no new method. The
# rest of this chapter is about the first, which extends to any design.
#
# ## The winsorized covariance
#
# By equation (7) of [chapter 5](05_trimmed_means.ipynb), the error of a trimmed mean is close to
# the average of its influence values, $L(x) = (W(x) - EW)/c$, where $W$ winsorizes. That holds for
# each margin, whatever the dependence between them. Subtracting,
#
# $$
# \hat\Delta - \Delta \approx \frac1n \sum_{i=1}^n \big[ L_X(X_i) - L_Y(Y_i) \big] .
# $$
#
# Each term belongs to one person, so the terms are independent, and
#
# $$
# \operatorname{Var} \hat\Delta \approx
# \frac{\operatorname{Var} W_X + \operatorname{Var} W_Y - 2 \operatorname{Cov}(W_X, W_Y)}{c^2 n} .
# \tag{2}
# $$
#
# The new term is the **winsorized covariance**: winsorize each column separately, keep the rows
# together, and take the ordinary covariance. **Yuen's paired test** estimates equation (2) by the
# sum of squared deviations of $W_X - W_Y$ over $m (m - 1)$, for $m$ retained values. It uses
# Student's t with $m - 1$ degrees of freedom.

# %%
n = len(x)
g = int(0.2 * n)
m = n - 2 * g
covariance = np.cov(st.winsorize(x), st.winsorize(y)) * (n - 1) / (m * (m - 1))
error = np.sqrt(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1])
yuen_t = (st.trimmed_mean(x) - st.trimmed_mean(y)) / error
yuen_p = 2 * stats.t.sf(abs(yuen_t), m - 1)
print(f"standard error {error:.2f}, t = {yuen_t:.2f} with {m - 1} df, p = {yuen_p:.4f}")

# %% fold=true
assert np.isclose(yuen_p, st.trimmed_2samp(x, y, paired=True, method="yuen").pvalue)

# %% [markdown]
# ## One weight for each unit
#
# Empirical likelihood multiplies probabilities, which is right only for independent things. So we
# weight the **units**: the subjects, litters or schools that were sampled independently. Give unit
# $u$ the weight $p_u$. Each of its observations inherits that weight, in whichever group it lies.
# If observation $i$ belongs to unit $u(i)$, its probability mass in its group $k$ is
#
# $$
# \frac{w_i \, p_{u(i)}}{\sum_{j \in k} w_j \, p_{u(j)}} . \tag{3}
# $$
#
# The $w_i$ are sampling weights, which are all 1 until we [need them](#Sampling-weights). These
# masses give each group a trimmed mean $T_k(p)$, by equation (1) of [chapter
# 9](09_small_samples.ipynb), and our parameter is a contrast $T(p) = \sum_k c_k T_k(p)$. With $N$
# units, its likelihood ratio is
#
# $$
# \begin{aligned}
# R(\Delta) = \max_p \; & \prod_{u=1}^N N p_u \\
# \text{subject to} \; & T(p) = \Delta, \quad p_u \ge 0, \quad \textstyle\sum_u p_u = 1 .
# \end{aligned} \tag{4}
# $$
#
# Groups that are linked by shared units form a **stratum** (not the same as a survey's sampling
# stratum). Our two days are one stratum, and two arms of a trial are two. Each stratum has its own
# $N$ and its own weights that sum to 1, and the strata's ratios multiply, as those of independent
# groups did in chapter 8.
#
# As in chapter 9, we do not search over all the weights, but tilt them along the direction in which
# $T$ changes fastest. Differentiating through equation (3) gives the **influence value of a unit**,
# which adds up those of its observations:
#
# $$
# D_u = N \sum_k c_k \frac{\sum_{i \in k, \, u(i) = u} w_i L_i}{\sum_{i \in k} w_i} . \tag{5}
# $$
#
# For pairs it is $L_X(X_u) - L_Y(Y_u)$, the term that we met above. The whole test is then:
#
# 1. Compute each group's smoothed influence values $L_i$, as in chapter 9, and sum them to $D_u$.
#    Repeat that after a trial step along $D_u$, which gives $\tilde D_u$.
# 2. For a Lagrange multiplier $\lambda$, set $p_u = 1 / [N (\nu + \lambda \tilde D_u)]$, with the
#    $\nu$ that makes the weights sum to 1. With several strata, $N \lambda$ is the same in each.
# 3. Evaluate $T(p)$ exactly, and find the $\lambda$ at which it reaches the null value, allowing
#    for chapter 9's penalty.
# 4. Refer $-2 \sum \log N p_u$, plus that penalty, to the square of Student's t. Keep the p-value
#    above chapter 9's floor, which now comes from Yuen's paired test.
#
# Here it is for the two days. The first cell repeats what chapter 9 does to a single group.

# %%
alpha = g / n


def clip_outliers(values):  # Chapter 9, equation (5).
    count = (g + 1) // 2
    inner = values.clip(*np.sort(values)[[count, -1 - count]])
    distance = 20 * inner.std() / (n - 2 * count)
    return values.clip(inner.min() - distance, inner.max() + distance)


def compute_influence(values, masses):  # Chapter 9, equation (3).
    cdf, width = masses[values.argsort()].cumsum()[:-1], 1.25 * np.sqrt(alpha * (1 - alpha) / n)
    retention = stats.norm.cdf(cdf, alpha, width) - stats.norm.cdf(cdf, 1 - alpha, width)
    influence = np.cumulative_sum(retention * np.diff(np.sort(values)), include_initial=True)
    return (influence - influence.mean())[values.argsort().argsort()] / (1 - 2 * alpha)


def compute_trimmed_mean(values, masses):  # Chapter 9, equation (1).
    order = values.argsort()
    cdf = np.cumulative_sum(masses[order], include_initial=True)
    return values[order] @ np.diff(cdf.clip(alpha, 1 - alpha)) / (1 - 2 * alpha)


# %%
X, Y = clip_outliers(x), clip_outliers(y)
D = compute_influence(X, np.full(n, 1 / n)) - compute_influence(Y, np.full(n, 1 / n))
penalty_variance = (D @ D / n**2) / (4 * n)


def compute_weights(multiplier):
    trial = (1 - np.sign(multiplier) * 1.25 * D / np.linalg.norm(D)) / n
    scores = multiplier * (compute_influence(X, trial) - compute_influence(Y, trial))
    bracket = np.array([1 / n, 2]) - scores.min()
    nu = optimize.brentq(lambda nu: np.mean(1 / (nu + scores)) - 1, *bracket)
    return 1 / (n * (nu + scores))


def compute_null_value(multiplier):  # Chapter 9, equation (6).
    p = compute_weights(multiplier)  # The same weights serve both days.
    contrast = compute_trimmed_mean(X, p) - compute_trimmed_mean(Y, p)
    return contrast - n * multiplier * penalty_variance


def run_paired_test(null):
    multiplier = optimize.brentq(lambda value: compute_null_value(value) - null, -10, 10)
    p = compute_weights(multiplier)
    statistic = -2 * np.log(n * p).sum() + (n * multiplier) ** 2 * penalty_variance
    likelihood_p = 2 * stats.t.sf(np.sqrt(statistic), (m - 1) * (1 + 4 * g**2))
    floor_t = (paired.estimate - null) / (error * m / n)  # Chapter 9, equation (8).
    return p, likelihood_p, 2 * stats.t.sf(abs(floor_t), (m - 1) * np.sqrt(m / n))


for null in 0, 33:
    _, likelihood_p, floor_p = run_paired_test(null)
    print(
        f"null value {null:2}: p = {likelihood_p:.2g} by likelihood, with a floor of {floor_p:.2g}"
    )

# %% fold=true
for null in 0, 33:
    weights, *pvalues = run_paired_test(null)
    expected = st.trimmed_2samp(x, y, null, paired=True)
    assert np.allclose(weights, expected.weights[0], rtol=1e-3)
    assert np.isclose(max(pvalues), expected.pvalue, rtol=1e-3)

# %% [markdown]
# The package reports the larger of the two. Near the upper confidence limit, at 33 ms, that is the
# likelihood's. At zero it is the floor: 18 subjects cannot support a p-value as small as the
# likelihood's, and the figure shows how few of them it would rest on.


# %% alt="Day 3 against day 2 for 18 subjects, most of them above the line of no change. Each point's area is its weight. Under the null hypothesis the few subjects on or below the line are large, and those far above it are small." caption="The subjects' weights, as areas, under a null hypothesis. Subjects above the line were slower on day 3." fold=true
def draw_weights(null=0):
    result = st.trimmed_2samp(x, y, null, paired=True)
    _, ax = plt.subplots(figsize=(4.8, 4))
    ax.axline((200, 200), slope=1, color=style.GREY, linewidth=0.6)
    ax.scatter(y, x, 1500 * result.weights[0], color=style.BLUE, alpha=0.6, linewidth=0)
    ax.set(xlabel="Day 2 (ms)", ylabel="Day 3 (ms)", xlim=(190, 360), ylim=(190, 360))
    ax.set_title(rf"$\Delta$ = {null} ms: p = {result.pvalue:.2g}", loc="left")
    plt.show()


draw_weights()

# %% [markdown] slider=true
# Find the null value at which the weights are equal. Whose weight grows beyond it?

# %% slider=true label="Null difference Δ (ms)"
slider = interact(draw_weights, null=IntSlider(0, min=-4, max=44, step=4))

# %% [markdown]
# The likelihood is never given a covariance. It finds one because a subject's two values can only
# gain or lose weight together.
#
# To see why the statistic is about $\chi^2_1$, take one stratum, and put
# $s_D^2 = \sum D_u^2 / N^2$. For small $\lambda$ we have $\nu \approx 1$ and
# $N p_u \approx 1 - \lambda D_u$. Since $D_u$ is nearly the derivative of $T$,
#
# $$
# \begin{aligned}
# T(p) - \hat\Delta \approx \sum_u p_u D_u &\approx -N \lambda \, s_D^2 , \\
# -2 \sum_u \log N p_u &\approx (N \lambda)^2 s_D^2 .
# \end{aligned}
# $$
#
# Eliminating $\lambda$ leaves the statistic $(\hat\Delta - \Delta)^2 / s_D^2$. The error
# $\hat\Delta - \Delta$ is close to the mean of $N$ independent influence values, so it is nearly
# normal, with a variance that $s_D^2$ estimates. This is a first-order argument, not a proof. It
# needs many *units*, and no model for the dependence inside one.
#
# The quantity $s_D^2$ is the **sandwich estimate** of the variance. With winsorized influence
# values and a small-sample factor, it is what `method="yuen"` uses in every design.
#
# ## Repeated measures and mixed designs
#
# With more visits, a subject has more observations, and nothing else changes. `st.split_groups`
# records the design: `cluster` names the column that identifies the units. Every test of trimmed
# means accepts the result.

# %% caption="Four days of the sleep study, compared in pairs. The confidence intervals, in milliseconds, hold simultaneously."
visits = st.split_groups(sleep, value="reaction", group="day", cluster="subject")
visits = visits.select([8, 6, 4, 2])
print(f"null hypothesis that the four days are equal: p = {st.trimmed_anova(visits).pvalue:.4f}")
pairs = pd.DataFrame(st.trimmed_pairs(visits))
pairs.index = [f"Day {row.first} − day {row.second}" for row in pairs.itertuples()]
HEADERS = {"estimate": "Estimate", "low": "Lower limit", "high": "Upper limit", "pvalue": "p-value"}
pairs["pvalue"] = pairs["pvalue"].map("{:.2g}".format)
pairs[list(HEADERS)].round(1).rename(columns=HEADERS)

# %% [markdown]
# The joint test is that of chapter 13, with a full covariance matrix in place of a diagonal one.
# Classical repeated-measures ANOVA assumes **sphericity**, that every difference between two visits
# has the same variance. We do not, and so must estimate every correlation. To allow for that, a
# joint test of dependent groups has at most $4 (m - 1)$ degrees of freedom. And with $q$
# restrictions on $N$ subjects, those of its floor are multiplied by
# $1 - [(q - 1) / (N - 1)]^{1/c^2}$. Without trimming that leaves $N - q$, as in Hotelling's test;
# the 4 and the exponent were chosen by simulation.
#
# A **mixed design** has one factor between subjects and another within them. In the Beat the Blues
# trial, 100 patients with depression were randomised to a computerised therapy (BtheB) or to
# treatment as usual (TAU), and scored five times. The two arms are two strata.

# %%
trial = st.load_dataset("beat_the_blues")
MONTHS = {"bdi_pre": 0, "bdi_2m": 2, "bdi_4m": 4, "bdi_6m": 6, "bdi_8m": 8}
scores = trial.melt(["patient", "treatment"], list(MONTHS), "month", "score").dropna()
scores["month"] = scores["month"].map(MONTHS)
cells = st.split_groups(scores, value="score", group=["treatment", "month"], cluster="patient")

# %% alt="Trimmed mean depression scores over eight months. Both arms start near 23 and fall. The BtheB arm falls faster in the first two months and stays lower. The numbers of patients fall from 48 and 52 to 25 and 27." caption="The trimmed mean of each arm at each visit, with its 95% confidence interval and the number of patients." fold=true
_, ax = plt.subplots()
for arm, offset, colour, marker in (
    ("TAU", 0.1, style.ORANGE, "s"),
    ("BtheB", -0.1, style.BLUE, "o"),
):
    months = np.array(list(MONTHS.values()))
    results = [st.trimmed_1samp(cells[arm, month]) for month in months]
    low, high = np.transpose([result.confidence_interval() for result in results])
    estimates = [result.estimate for result in results]
    ax.plot(months + offset, estimates, color=colour, marker=marker, label=arm)
    ax.vlines(months + offset, low, high, colour, linewidth=1)
    for month, height in zip(months, high + 0.6 if offset > 0 else low - 1.6, strict=True):
        ax.text(month + offset, height, len(cells[arm, month]), ha="center", fontsize="small")
ax.set(xlabel="Month", ylabel="Beck Depression Inventory", ylim=(0, 30), xticks=months)
ax.legend()
plt.show()

# %% caption="The two main effects and their interaction in the Beat the Blues trial."
effects = pd.DataFrame(st.trimmed_factorial(cells))
effects["pvalue"] = effects["pvalue"].map("{:.2g}".format)
effects.index = ["Treatment", "Month", "Interaction"]
effects.round(1).set_axis(["Statistic", "Restrictions", "p-value"], axis=1)

# %% [markdown]
# Scores fall over time, and are lower with the therapy. There is little evidence that the gap
# between the arms changes, although randomisation makes it zero at month 0: a joint test of four
# restrictions has little power. [Chapter 18](18_covariates_and_regression.ipynb) makes better use
# of the baseline.
#
# ### Missing visits
#
# Nearly half had left by month 8. Equation (3) needs no complete rows: a patient contributes
# to the visits that they attended. But each visit's trimmed mean then describes *those who
# attended*. It estimates that of all the patients if visits are **missing completely at random**,
# that is, independently of the scores. We can check one consequence of that.

# %% caption="Trimmed mean score at month 2, by whether the patient was still in the trial at month 8."
attended = trial.dropna(subset="bdi_2m")
status = attended["bdi_8m"].isna().map({False: "Stayed", True: "Left"})
by_status = attended.groupby(["treatment", status])["bdi_2m"].agg(st.trimmed_mean)
by_status.unstack().rename_axis(index="Arm", columns=None).round(1)

# %% [markdown]
# In the BtheB arm, those who later left were doing much worse than those who stayed. So the
# assumption is doubtful, and the later visits probably flatter the therapy. If leaving depends only
# on scores that were observed, which is called **missing at random**, a correctly specified mixed
# model or multiple imputation remains valid. Our test does not.
#
# ## Clusters
#
# Pairing put a unit's observations in different groups, and reduced the variance of a difference.
# A **cluster** whose observations lie in the *same* group increases it. In a toxicity study, female
# rats were assigned to a dose, and their pups were weighed. The units are the litters.

# %%
pups = st.load_dataset("rat_pups")
litters = st.split_groups(pups, value="weight", group="dose", cluster="litter")

# %% alt="The weights of 322 pups in 27 columns, one for each litter, in three panels by dose. The pups of a litter lie close together, and whole litters are heavy or light." caption="Each column is a litter. The line is the trimmed mean of the dose group." fold=true
_, axes = plt.subplots(1, 3, figsize=(7, 3), sharey=True, width_ratios=[10, 10, 7])
for ax, dose in zip(axes, litters, strict=True):
    group = pups[pups["dose"] == dose]
    positions = group.groupby("litter")["weight"].transform("mean").rank(method="dense")
    ax.plot(positions, group["weight"], "o", color=style.BLUE, markersize=3, alpha=0.5)
    ax.axhline(st.trimmed_mean(group["weight"]), color="black", linewidth=0.8)
    ax.set(title=dose, xticks=[], xlabel=f"{group['litter'].nunique()} litters")
axes[0].set_ylabel("Weight (g)")
plt.show()

# %% caption="Low dose minus control, in grams."
comparison = litters.select(["Low", "Control"])
clustered = st.trimmed_2samp(comparison)
unclustered = st.trimmed_2samp(litters["Low"], litters["Control"])
print(f"design effect {(clustered.standard_error / unclustered.standard_error) ** 2:.1f}")
tabulate_results({"Pups as units": unclustered, "Litters as units": clustered})

# %% [markdown]
# Overwhelming evidence has become weak evidence. The ratio of the true variance to that for
# independent observations is the **design effect**. For clusters of $b$ observations whose
# influence values have the **intraclass correlation** $\rho$, it is
#
# $$
# 1 + (b - 1) \rho \tag{6}
# $$
#
# (exercise 6). Even a small correlation matters when the clusters are large.
#
# ### Degrees of freedom
#
# The variance is now estimated from ten litters a group, not from 130 pups, and the degrees of
# freedom must reflect that. Litters of unequal size count for less than their number. If $b_u$ is
# the size of unit $u$ in the group, **Kish's effective sample size** is
#
# $$
# N_\text{eff} = \frac{\big( \sum_u b_u \big)^2}{\sum_u b_u^2} . \tag{7}
# $$
#
# A variance estimate with $d$ degrees of freedom has the relative variance $2/d$, so separate
# sources of noise add to $1/d$. Having $N_\text{eff}$ units in place of $n$ adds
# $1/(N_\text{eff} - 1) - 1/(n - 1)$. So if $d_0$ is the value for $n$ independent observations, we
# use
#
# $$
# \frac1d = \frac1{d_0} + \frac1{N_\text{eff} - 1} - \frac1{n - 1} . \tag{8}
# $$
#
# This is a heuristic with the right limits. Clusters of one give $d_0$ exactly, and large clusters
# give about $N_\text{eff} - 1$. It applies to Yuen's $d_0 = m - 1$, and to those of chapter 9's
# likelihood and floor. A stratum takes the value of its group with the fewest effective units, and
# the strata are combined by Satterthwaite's formula, as in Welch's test. The floor's standard error
# is $c^{N_\text{eff}/n}$ times Yuen's, so that with large clusters the two nearly agree.


# %%
def estimate_variance(values, clusters):
    n = len(values)
    m = n - 2 * int(0.2 * n)
    winsorized = st.winsorize(values)
    totals = np.bincount(clusters, winsorized - winsorized.mean()) / m  # D_u / N.
    sizes = np.bincount(clusters)
    effective_size = n**2 / (sizes @ sizes)
    df = 1 / (1 / (m - 1) + 1 / (effective_size - 1) - 1 / (n - 1))
    return totals @ totals * (1 + 1 / df), df


variances, dfs = np.transpose(
    [estimate_variance(litters[k], litters.clusters[k]) for k in comparison]
)
total_df = variances.sum() ** 2 / (variances**2 / dfs).sum()
print(f"standard error {np.sqrt(variances.sum()):.2f}; df {dfs.round(1)}, together {total_df:.1f}")

# %% fold=true
yuen = st.trimmed_2samp(comparison, method="yuen")
assert np.allclose([np.sqrt(variances.sum()), total_df], [yuen.standard_error, yuen.df])

# %% [markdown]
# ## Sampling weights
#
# A survey often samples some people with a higher probability than others. The **sampling weight**
# $w_i$ is the reciprocal of that probability: the number of people whom respondent $i$ represents.
# It is fixed by the design, whereas the likelihood varies $p_u$. Equation (3) multiplies the two,
# so we trim 20% of the *weight* from each tail, not 20% of the rows.
#
# To see this work where the truth is known, treat 5,117 workers as a population, and sample those
# who earn over $\$25$ an hour at four times the rate of the rest.

# %% caption="The trimmed mean of hourly earnings, in dollars, from a sample that over-represents high earners. The null value is the population's."
workers = st.load_dataset("earnings")
workers["weight"] = np.where(workers["earnings"] > 25, 10, 40)
survey = workers[np.random.default_rng(17).random(len(workers)) < 1 / workers["weight"]]
truth = st.trimmed_mean(workers["earnings"])
kish_size = survey["weight"].sum() ** 2 / (survey["weight"] ** 2).sum()
print(f"population {truth:.2f}; {len(survey)} respondents, effective sample size {kish_size:.0f}")
weighted = st.split_groups(survey, value="earnings", sampling_weights="weight")
tabulate_results(
    {
        "Unweighted": st.trimmed_1samp(survey["earnings"], truth),
        "Weighted": st.trimmed_1samp(weighted, truth),
    }
)

# %% [markdown]
# Ignoring clusters gave the wrong standard error. Ignoring weights gives the wrong *estimate*.
#
# In equation (7), $b_u$ becomes the unit's total sampling weight. A variance estimate sums squared
# terms, so it suffers more from unequal weights than the estimate does. The package therefore
# multiplies $N_\text{eff}$ by the square root of a ratio: Kish's size for the $w_i^2$, over that
# for the $w_i$. The square root is a compromise that was chosen by simulation.
#
# ## Type I error
#
# Our argument was asymptotic, and equation (8) is a heuristic, so we measure the test in small
# samples. The [study](../src/sharptrim/studies/dependent.py) draws correlated normal variables, and
# transforms them to five populations. The package's constants were chosen on the normal, the
# lognormal and five-point ratings. Student's t with 3 degrees of freedom and the Poisson are held
# out, as is the autoregressive correlation between visits.
#
# | Design | Size | Dependence | Usual method |
# |---|---|---|---|
# | Pairs | 10 or 24 subjects | Correlation 0.3 or 0.85; one member has three times the spread | Yuen's paired test |
# | Repeated | 10 or 24 subjects, 5 visits | Correlation 0.7 between successive visits; the spread doubles | Its joint form, `"yuen"` |
# | Missing visits | 12 or 30 subjects, 4 visits | The same, with 20% missing completely at random | The same |
# | Mixed | Two arms of 10, 5 visits | The same, with twice the spread in one arm; all three effects | The same |
# | Clusters | 5 or 12 a group, each of 3 to 12 | Intraclass correlation 0.05 or 0.5 | Sandwich t-test |
# | Weights | Effective size 30 or 80 | Lognormal weights that increase with the outcome | Sandwich t-test |
#
# The **sandwich t-test** uses the trimmed mean, the variance $s_D^2 \, N/(N - 1)$, and $N - 1$
# degrees of freedom, where $N$ counts the units of both groups.

# %% alt="Type I error in every simulated setting, in one pair of rows for each of six designs. The points for empirical likelihood gather near 5%, and lie below it for missing visits. Those for the usual methods spread more widely: mostly below 5% for mixed designs and missing visits, and above it for clusters and weights." caption="Type I error at the 5% level. Each point is one setting, with 1,500 runs; 95% of an exact test's points would lie in the band." fold=true
DESIGNS = {
    "Pairs": ("paired_size", "yuen"),
    "Repeated": ("repeated_size", "yuen"),
    "Missing visits": ("missing_size", "yuen"),
    "Mixed": ("mixed_size", "yuen"),
    "Clusters": ("cluster_size", "sandwich"),
    "Weights": ("weighted_size", "sandwich"),
}
_, ax = plt.subplots(figsize=(7, 4))
ax.axvspan(3.9, 6.1, color=style.GREY, alpha=0.15, linewidth=0)
summary = {}
for row, (design, (name, usual)) in enumerate(DESIGNS.items()):
    table = studies.stored(name)
    for method, label, offset, marker in ("el", "EL", -0.16, "o"), (usual, "Usual", 0.16, "x"):
        sizes = 100 * table.loc[table["method"] == method, "size"]
        colour = style.line("el" if method == "el" else "yuen")["color"]
        ax.plot(sizes, 0 * sizes + row + offset, marker, color=colour, markersize=4, alpha=0.7)
        summary.setdefault(design, {}).update(
            {
                f"{label}: range": f"{sizes.min():.1f} to {sizes.max():.1f}",
                f"{label}: distance": round((sizes - 5).abs().mean(), 1),
            }
        )
ax.legend(ax.lines[:2], ["Empirical likelihood", "Usual method"], loc="center right")
ax.set_yticks(range(len(DESIGNS)), DESIGNS)
ax.set(xlabel="Type I error (%)", xlim=(0, None), ylim=(5.5, -0.5))
plt.show()

# %% caption="Type I error in percent, by empirical likelihood (EL) and by the usual method: its range, and its mean distance from 5."
ignored = studies.stored("cluster_size").query("method == 'ignored'")["size"]
print(f"ignoring the clusters: {ignored.min():.1%} to {ignored.max():.1%}")
pd.DataFrame.from_dict(summary, orient="index")

# %% fold=true
study = STUDIES["weighted_size"]
first_cell = {factor: levels[:1] for factor, levels in study.design.items()}
recomputed = study.check(studies.stored("weighted_size"), **first_cell)

# %% [markdown]
# The likelihood's type I error is nearer to 5% on average in every design. The usual methods err in
# both directions. Yuen's tests are often conservative, but reject too often when skewed pairs have
# unequal spreads. The sandwich t-test rejects too often with few clusters or unequal weights.
# Simulation error alone gives a mean distance of about 0.45. A sample on which a test is undefined
# counts as no rejection. That lowers Yuen's figures on ratings, where all the retained values can
# be equal.
#
# ## Where it loses
#
# **Few units.** With five clusters a group the test is conservative, and so loses power. So it is
# with twelve subjects and missing visits. Very unequal sampling weights have the opposite effect:
# on ratings with an effective sample size of 30, the type I error is nearly 7%.
#
# **Strongly correlated pairs.** Winsorizing each margin separately weakens their correlation, so
# less of the variation between subjects cancels. In the opening table the differences had the
# smaller standard error. For normal pairs the two parameters are equal, and we can compare the
# estimators directly.

# %% caption="Efficiency relative to the mean difference, for 20 normal pairs: the ratio of the variances in 10,000 runs."
rng = np.random.default_rng(17)
efficiency = {}
for rho in 0, 0.5, 0.8, 0.95:
    first, second = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], (20, 10_000)).transpose(
        2, 0, 1
    )
    variance = (first - second).mean(0).var()
    efficiency[f"Correlation {rho}"] = {
        "Difference of trimmed means": variance
        / (st.trimmed_mean(first) - st.trimmed_mean(second)).var(),
        "Trimmed mean of differences": variance / st.trimmed_mean(first - second).var(),
    }
pd.DataFrame(efficiency).T.round(2)

# %% [markdown]
# If either parameter would answer your question, and the correlation is high, trim the differences.
#
# **Dependence that has no units.** A time series, or pupils grouped both by school and by
# neighbourhood, cannot be split into many independent units. Nested clusters can: use the outermost
# level. A survey's own strata and its finite population correction are not used, which usually
# makes the confidence interval too wide.
#
# **Informative cluster sizes.** Every pup counts equally, so large litters count for more, and
# their pups are lighter. To describe a typical *litter's* pup, use weights (exercise 3).
#
# ## Summary
#
# - Identify the independent units first. Ignoring pairs loses power, ignoring clusters inflates the
#   type I error, and ignoring sampling weights biases the estimate.
# - The difference of trimmed means and the trimmed mean of differences are different parameters.
# - One weight for each unit, and influence values summed within units, extend chapter 9's test to
#   all these designs. Yuen's test extends through the winsorized covariance.
# - The degrees of freedom follow the effective number of units.
# - Missing visits must be missing completely at random.
#
# The code is in [dependence.py](../src/sharptrim/trimmed/dependence.py).
#
# ## Exercises
#
# **Exercise 1.** A trial has 20 classes of 26 pupils, with an intraclass correlation of 0.04. Find
# the design effect. What is the type I error of a large-sample 5% test that ignores the classes?
#
# **Exercise 2.** Nine respondents have the sampling weight 1, and one has the weight 9. Find Kish's
# effective sample size.
#
# **Exercise 3.** Estimate each dose's trimmed mean with sampling weights that give every litter the
# same total. Why do the estimates differ from the unweighted ones?
#
# **Exercise 4.** For the sleep study, compute the changes from day 2 to day 3, from 3 to 4, and
# from 2 to 4, by each parameter of equation (1). Which add up?
#
# **Exercise 5 (a proof).** Let both tails be trimmed equally. Show that both parameters of equation
# (1) are zero if $(X, Y)$ has the same distribution as $(Y, X)$. Deduce that both equal $\delta$ if
# that holds for $(X - \delta, Y)$.
#
# **Exercise 6 (a proof).** Derive equation (6) for $N$ independent clusters of size $b$. What
# happens to the variance as $b$ grows with $N$ fixed?

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The design effect is $1 + 25 \times 0.04 = 2$. The test statistic has the variance 2 and not 1, so
# it exceeds 1.96 in absolute value with the probability $2 \Phi(-1.96 / \sqrt 2)$.

# %%
print(f"{2 * stats.norm.cdf(-1.96 / np.sqrt(2)):.1%}")

# %% [markdown]
# ### Solution 2

# %% [markdown]
# The weights sum to 18 and their squares to 90, so equation (7) gives $18^2 / 90 = 3.6$. One
# respondent holds half the weight, and trimming 20% from each tail cannot remove that person.

# %% [markdown]
# ### Solution 3

# %% caption="The trimmed mean weight of the pups, in grams."
pups["inverse_size"] = 1 / pups.groupby("litter")["weight"].transform("size")
by_litter = st.split_groups(
    pups, value="weight", group="dose", cluster="litter", sampling_weights="inverse_size"
)
estimates = {
    "Pups count equally": st.trimmed_anova(litters).estimate,
    "Litters count equally": st.trimmed_anova(by_litter).estimate,
}
pd.DataFrame(estimates, list(litters)).round(2)

# %% [markdown]
# The weights favour small litters, whose pups are heavier, so every estimate rises. The two columns
# estimate different parameters.

# %% [markdown]
# ### Solution 4

# %% caption="Changes in reaction time, in milliseconds."
changes = {
    f"Day {start} to {end}": {
        "Difference of trimmed means": st.trimmed_mean(days[end]) - st.trimmed_mean(days[start]),
        "Trimmed mean of differences": st.trimmed_mean(days[end] - days[start]),
    }
    for start, end in [(2, 3), (3, 4), (2, 4)]
}
pd.DataFrame(changes).T.round(2)

# %% [markdown]
# Only the first column adds up, since day 3's trimmed mean cancels. In the second, each row trims
# different people.

# %% [markdown]
# ### Solution 5

# %% [markdown]
# The margins of $(X, Y)$ and $(Y, X)$ agree, so $X$ and $Y$ have the same distribution and the same
# trimmed mean. Also $X - Y$ has the same distribution as $Y - X$. With equal trimming, changing the
# sign of a variable changes that of its trimmed mean. So $\mu(X - Y) = -\mu(X - Y)$, which must be
# zero. Finally, adding $\delta$ to a variable adds $\delta$ to each quantile, and so to $\mu(X)$
# and to $\mu(X - Y)$.

# %% [markdown]
# ### Solution 6

# %% [markdown]
# The error of the estimate is close to the mean of $n = N b$ influence values, each with the
# variance $\tau^2$. A cluster's total has $b$ variances and $b (b - 1)$ covariances, so its
# variance is $b \tau^2 + b (b - 1) \rho \tau^2$. The $N$ totals are independent. Adding their
# variances and dividing by $n^2$ gives
#
# $$
# \frac{\tau^2}{n} \big[ 1 + (b - 1) \rho \big]
# = \frac{\tau^2}{N} \Big[ \rho + \frac{1 - \rho}{b} \Big] .
# $$
#
# As $b$ grows this falls only to $\rho \tau^2 / N$. Larger clusters cannot replace more clusters.

# %% [markdown]
# ## Notes and further reading
#
# Yuen's paired test, and tests of trimmed means in repeated and mixed designs, are among the R
# functions of [Wilcox (2005)](../docs/bibliography.md#Wilcox-2005). The sandwich estimate for
# clusters is due to [Liang and Zeger (1986)](../docs/bibliography.md#Liang-and-Zeger-1986), and
# [Cameron and Miller (2015)](../docs/bibliography.md#Cameron-and-Miller-2015) is a guide to its
# use. The effective sample size is from [Kish (1965)](../docs/bibliography.md#Kish-1965).
#
# Weighting whole units is the empirical likelihood for random vectors of [Owen
# (1990)](../docs/bibliography.md#Owen-1990), with a unit as the vector. For surveys, [Chen and
# Sitter (1999)](../docs/bibliography.md#Chen-and-Sitter-1999) proposed a pseudo empirical
# likelihood. Equation (8) and the other small-sample constants are this book's, and rest on
# simulation alone. The data sets are credited on [the data page](../docs/data.md).
