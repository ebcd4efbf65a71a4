# %% [markdown]
# # 9. Small samples
#
# Thirty people rate a product from 1 to 5. Is the typical rating above 3? Questions like this one
# are the daily work of statistics: few values, often skewed, often tied. They are also where the
# test of chapters [7](07_qin_tsao_scaling.ipynb) and [8](08_two_sample_profiling.ipynb) fails, and
# Yuen's test with it.
#
# The remedy is the *exact* empirical likelihood of a trimmed mean: exact in its maximisation, not
# in its p-values. We study that first, and then take five steps from it to the package's default,
# `"el"`, measuring each. You need the influence values of [chapter
# 5](05_trimmed_means.ipynb#The-influence-function) and the Lagrange multiplier of [chapter
# 6](06_empirical_likelihood.ipynb).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import FloatSlider, interact
from scipy import optimize, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import ablation, small_samples
from sharptrim.studies.exact_likelihood import compute_exact_statistic

style.use()

# %% [markdown]
# ## What fixed cut points ignore
#
# Here are two invented samples of 30 ratings. Trimming 20% removes six values from each end, and
# retains the same 18 values of both.

# %%
ratings = {
    "No low ratings": np.repeat([3, 4, 5], [18, 8, 4]),
    "Six low ratings": np.repeat([1, 2, 3, 4, 5], [3, 3, 12, 8, 4]),
}
for name, x in ratings.items():
    pvalues = {m: st.trimmed_1samp(x, 3, method=m).pvalue for m in ("el-chi2", "yuen", "el")}
    print(f"{name:>15}:", ", ".join(f"{m} p = {pvalue:.4f}" for m, pvalue in pvalues.items()))

# %% alt="Two samples of 30 ratings, drawn as stacks of dots. Both retain twelve threes and six fours. In the first the six lowest, which are trimmed, are threes as well. In the second they are ones and twos." caption="The same retained values (filled), and different evidence. In the second sample, one more low rating would bring a 2 into the trimmed mean." fold=true
_, axes = plt.subplots(1, 2, sharex=True, sharey=True, figsize=(7, 2.9))
for ax, (title, x) in zip(axes, ratings.items(), strict=True):
    height = np.arange(30) - x.searchsorted(x) + 1
    ax.plot(x, height, "o", color="0.55", mfc="none", markersize=6)
    ax.plot(x[6:24], height[6:24], "o", color=style.BLUE, markersize=6)
    ax.set(title=title, xlabel="Rating", xticks=range(1, 6), xlim=(0.5, 5.5), ylim=(0, 19))
axes[0].set(ylabel="People", yticks=[0, 6, 12, 18])
plt.show()

# %% [markdown]
# The null hypothesis is that the population's trimmed mean is 3. For the second sample that is
# plausible: let low ratings be a little commoner than they were here, and the lower cut point drops
# from 3 to 2. For the first it is not. The default tells the samples apart. The scaled likelihood
# of chapter 7, `"el-chi2"`, and Yuen's test cannot, because **the only sign that a cut point might
# jump is among the trimmed values.** A continuous sample of ten has the same trouble in a milder
# form. Its cut points are single observations, and the next one out may be far away.
#
# ## The exact likelihood
#
# Apply the principle of chapter 6 without shortcuts. Put a weight $p_i$ on *every* order statistic
# $X_{(i)}$. The weights define a distribution, with a quantile function $Q_p$, and like any
# distribution it has a trimmed mean:
#
# $$
# T(p) = \frac1c \int_\alpha^{1 - \beta} Q_p(u) \, du, \qquad c = 1 - \alpha - \beta . \tag{1}
# $$
#
# Trimming now removes a fixed amount of *weight*, and not a fixed set of values. The **exact
# likelihood ratio** of a null value $\theta$ is
#
# $$
# \begin{aligned}
# R(\theta) = \max_p \; & \prod_i n p_i \\
# \text{subject to} \; & p_i \ge 0, \quad \sum_i p_i = 1, \quad T(p) = \theta .
# \end{aligned}
# $$
#
# We trim $g$ values from each tail, retain $m = n - 2g$, and take $\alpha = \beta = g/n$, the
# *realised* proportion, so that equal weights give the usual estimate. For the 19 scores of chapter
# 5 that is 3/19, and not 0.2. The difference [matters later](#Where-it-loses).

# %%
scores = np.sort(st.load_dataset("self_awareness")["value"].to_numpy(float))
n, g = 19, 3
alpha, c = g / n, 1 - 2 * g / n


def compute_retained_weights(p, alpha):
    return np.diff(p.cumsum().clip(alpha, 1 - alpha), prepend=alpha)


def compute_trimmed_mean(x, p, alpha):
    """Return T(p) of equation (1), for x in increasing order."""
    return np.average(x, weights=compute_retained_weights(p, alpha))


assert np.isclose(compute_trimmed_mean(scores, np.full(n, 1 / n), alpha), st.trimmed_mean(scores))


# %% alt="A bar for the weight of each of 19 scores, rising from left to right. The retained part of each bar is blue and the trimmed part grey. Nearly five short bars are trimmed at the low end, but only two tall ones at the high end." caption="Weights tilted to the right. Each trimmed end weighs 3/19, so both cut points have moved up from the dotted lines, and the trimmed mean has risen from 283." fold=true
def draw_weights(tilt=1.0):
    p = np.exp(tilt * np.linspace(0, 1, n))
    p /= p.sum()
    _, ax = plt.subplots(figsize=(7, 3))
    ax.bar(range(n), p, color="0.82", label="Trimmed")
    ax.bar(range(n), compute_retained_weights(p, alpha), color=style.BLUE, label="Retained")
    ax.vlines([g - 0.5, n - g - 0.5], 0, 0.16, **style.line("truth"), linewidth=1)
    ax.set_xticks(range(n), scores.astype(int), fontsize="x-small")
    ax.set(xlabel="Score, in order", ylabel="Weight $p_i$", ylim=(0, 0.16))
    ax.set_title(f"$T(p)$ = {compute_trimmed_mean(scores, p, alpha):.0f}")
    ax.legend(loc="upper center", ncols=2)
    plt.show()


draw_weights()

# %% [markdown] slider=true
# At which tilt does the score of 1,310 enter the trimmed mean? Tilt to the left too.

# %% slider=true label="Tilt"
slider = interact(draw_weights, tilt=FloatSlider(1, min=-2.5, max=2.5, step=0.5))

# %% [markdown]
# $T(p)$ is not linear, since its cut points depend on $p$. But they are themselves the solution of
# an optimisation problem. Write $W_i(\xi_-, \xi_+)$ for $X_{(i)}$ winsorized at any two points:
# $X_{(i)}$, plus its shortfall below $\xi_-$, minus its excess over $\xi_+$.
#
# > **Proposition 9.1 (the max-min form).** For any weights $p$, and any positive $\alpha$ and
# > $\beta$ with $\alpha + \beta < 1$,
# >
# > $$
# > c \, T(p) = \max_{\xi_+} \min_{\xi_-}
# > \Big[ \sum_i p_i W_i - \alpha \xi_- - \beta \xi_+ \Big] . \tag{2}
# > $$
# >
# > The maximum and the minimum are attained at data values, the cut points of the reweighted
# > sample.
#
# <details><summary>Proof</summary>
#
# The bracket is a function of $\xi_-$ plus a function of $\xi_+$. Its slope in $\xi_-$ is the
# weight below $\xi_-$, less $\alpha$. That slope rises, so the bracket is least where it changes
# sign, at the $\alpha$ quantile. Likewise the slope in $\xi_+$ is the weight above $\xi_+$, less
# $\beta$. It falls, so the bracket is greatest at the $1 - \beta$ quantile.
#
# Winsorizing at those two points puts the lowest $\alpha$ of the weight at $\xi_-$ and the highest
# $\beta$ at $\xi_+$. The sum is therefore $\alpha \xi_- + c \, T(p) + \beta \xi_+$.
#
# </details>
#
# For given cut points, the sum is a weighted mean, which chapter 6 can handle. And in a large
# continuous sample the bracket is nearly flat around its optimum, so a small error in the cut
# points makes almost none in $T$.
#
# > **Theorem 9.2 (Wilks' theorem for the exact likelihood).** Under the assumptions of Theorem 5.1,
# > the exact $-2 \log R$ at the population's trimmed mean tends in distribution to $\chi^2_1$, with
# > no scaling constant.
#
# <details><summary>Sketch of the proof</summary>
#
# Only weights with $-2 \sum \log n p_i$ below some fixed bound matter. They change the weight of
# any set by $O(n^{-1/2})$: by Pinsker's inequality, the square of that change is at most the
# statistic over $4n$. The density is positive at the population's cut points, so the reweighted
# cut points are within $O_p(n^{-1/2})$ of them.
#
# Now hold the bracket of equation (2) at the population's cut points. Over that distance its slope
# is $O_p(n^{-1/2})$, so the error is $O_p(1/n)$. So is the error from rounding $\alpha n$ down to
# $g$. Beside a standard error of order $n^{-1/2}$, both are negligible.
#
# What is left is the null hypothesis that the mean of the $W_i$ is
# $c \mu + \alpha \xi_- + \beta \xi_+$. They are independent, and that is their true mean. Theorem
# 6.2 finishes the argument.
#
# </details>
#
# The proof holds the cut points fixed, so moving them is not what removes chapter 7's constant.
# That happens because weight can flow into and out of the tails. Free cut points help in small or
# tied samples, about which the theorem says nothing.
#
# Equation (2) also gives an algorithm. For $\theta$ above the estimate $\hat\theta$, we need the
# most likely weights with $T(p) \ge \theta$. That holds if, for *some* $\xi_+$, the bracket is at
# least $c \theta$ for *every* $\xi_-$. So each of the $g$ largest values, taken as $\xi_+$, gives a
# convex problem with $n$ linear constraints, and the best of their solutions is the exact one.


# %%
def solve_given_upper_cut(null, upper_cut):
    """Return the least -2 log R at which equation (2) reaches null, with this upper cut point."""
    lower_cuts = scores[:, None]
    winsorized = np.minimum(scores, upper_cut) + np.maximum(lower_cuts - scores, 0)
    brackets = (winsorized - alpha * lower_cuts - alpha * upper_cut) / (c * null)
    constraints = [optimize.LinearConstraint(brackets, 1), optimize.LinearConstraint([1] * n, 1, 1)]
    return optimize.minimize(
        lambda p: -2 * np.log(n * p).sum(),
        np.full(n, 1 / n),
        jac=lambda p: -2 / p,
        bounds=[(1e-3, 1)] * n,
        constraints=constraints,
        tol=1e-9,
    ).fun


def compute_exact_profile(x, nulls):
    return compute_exact_statistic(x - np.reshape(nulls, (-1, 1)), 0, trim=0.2)


statistics = {cut: solve_given_upper_cut(500, cut) for cut in scores[-g:]}
assert np.isclose(min(statistics.values()), compute_exact_profile(scores, 500)[0], rtol=1e-4)
print("at 500:", ", ".join(f"{value:.2f} with cut {cut:.0f}" for cut, value in statistics.items()))

# %% alt="The statistic against null values from 300 to 700. Three thin curves, one for each upper cut point, cross each other, and a thick curve follows the lowest. The published statistic rises much more steeply, and crosses the critical value near 400, where the exact one crosses it near 580." caption="The exact profile is the lowest of three convex curves, one for each upper cut point. The published profile, with fixed tail weights and cut points, is far steeper." fold=true
critical_value = stats.chi2.ppf(0.95, 1)
nulls = np.linspace(285, 700, 60)
_, ax = plt.subplots(figsize=(7, 3.2))
exact_line = {"color": style.SKY, "linewidth": 5, "label": "Exact"}
ax.plot(nulls, compute_exact_profile(scores, nulls), **exact_line)
for cut, dashes in zip(scores[-g:], [":", "--", "-"], strict=True):
    feasible = nulls[nulls < cut][::2]
    curve = [solve_given_upper_cut(null, cut) for null in feasible]
    ax.plot(feasible, curve, dashes, color="black", linewidth=0.9, label=rf"$\xi_+$ = {cut:,.0f}")
published = [st.trimmed_1samp(scores, null, method="el-chi2").statistic for null in nulls]
ax.plot(nulls, published, label="Chapter 7", **style.line("el-chi2"))
ax.axhline(critical_value, color=style.GREY, linewidth=0.6)
ax.set(xlabel="Null value (score)", ylabel=r"$-2 \log R$", ylim=(0, 8), xlim=(280, 700))
ax.legend(loc="lower right", ncols=2)
plt.show()

# %% [markdown]
# ## From the exact likelihood to the default
#
# Why not stop here? The search grows quickly: a comparison of $K$ groups has $g^K$ choices of cut
# points. A cut point that moves can admit an outlier. And $\chi^2_1$ is only a limit: without
# trimming this is chapter 6's test, which rejects too often.
#
# To measure each remedy, a stored study tests one sample of 6, 10, 14, 20 or 50 values from six
# populations: normal, lognormal, $t(2)$, contaminated, ratings, and prices of which half are nearly
# tied. Each of these 30 combinations, or *cells*, has 4,000 simulated samples, or *runs*. So a
# test's **size**, its type I error rate, has a Monte Carlo standard error of 0.35 percentage points
# at the 5% level. **Power**, the rate of rejecting a false null hypothesis, is measured 2.5
# standard errors from the true value, and is not adjusted for size.
#
# ### Step 1: one tilt
#
# Replace $T$ by its linear approximation, with the influence values $L_i$, and the problem is
# chapter 6's: maximise $\sum \log p_i$ for a given $\sum p_i L_i$. Its solutions form a path with
# one parameter. We follow that path, but evaluate $T(p)$ on it *exactly*.
#
# Chapter 5's influence values will not do, because they are constant beyond the cut points. They
# accumulate the gaps $G_j = X_{(j+1)} - X_{(j)}$ between the cut points, and ignore the others. But
# the cut points will move. The proportion of a sample below a quantile has the binomial standard
# error $s_\alpha = \sqrt{\alpha (1 - \alpha) / n}$, and within a 95% confidence interval it moves
# by up to two of those. So treat the trimming proportions as normal variables, with the standard
# deviations $1.25 \, s_\alpha$ and $1.25 \, s_\beta$. Gap $j$ lies at the level $j/n$, and we
# weight it by its **retention probability** $\pi_j$, that of falling between the cut points. With
# $\Phi$ for the standard normal distribution function, the *smoothed* influence values are given by
#
# $$
# \begin{aligned}
# \pi_j &= \Phi\Big(\frac{j/n - \alpha}{1.25 \, s_\alpha}\Big)
# - \Phi\Big(\frac{j/n - (1 - \beta)}{1.25 \, s_\beta}\Big) , \\
# L_{j+1} &= L_j + \pi_j G_j / c , \qquad \textstyle\sum_i L_i = 0 .
# \end{aligned} \tag{3}
# $$
#
# The Lagrangian of [chapter 6](06_empirical_likelihood.ipynb) gives the **tilted weights**
#
# $$
# p_i(\lambda) = \frac{1}{n \, (\nu + \lambda L_i)} , \tag{4}
# $$
#
# where $\nu$ makes them sum to 1. (It is not 1 here, because $\sum p_i L_i$ is not zero.) To test
# $\theta$, solve $T(p(\lambda)) = \theta$ for $\lambda$.
#
# > **Proposition 9.3 (the tilt).** $T(p(\lambda))$ never rises with $\lambda$. The statistic
# > $-2 \sum \log n p_i(\lambda)$ is at least the exact $-2 \log R$ at that value of $T$.
#
# The first part is exercise 6. The second holds because the tilted weights are among those over
# which $R$ is a maximum. So a poor direction can only shorten the confidence interval.


# %%
def compute_retention(p, g):
    """Return the retention probability of each gap, at the weights p: equation (3)."""
    alpha, levels = g / len(p), p.cumsum()[:-1]
    width = 1.25 * np.sqrt(alpha * (1 - alpha) / len(p)) or 1e-9  # With g = 0, all are retained.
    return stats.norm.cdf(levels, alpha, width) - stats.norm.cdf(levels, 1 - alpha, width)


def compute_influence(x, g, change=0):
    """Return the smoothed influence values, at the weights (1 + change) / n."""
    p = (np.ones(len(x)) + change) / len(x)
    values = np.append(0, np.cumsum(compute_retention(p, g) * np.diff(x)))
    return (values - values.mean()) / (1 - 2 * g / len(x))


def evaluate_tilt(x, g, influence, multiplier):
    """Return T(p) and the statistic at the weights of equation (4)."""
    n, terms = len(x), multiplier * influence
    terms -= terms.min()  # This only shifts nu, which then lies between 1 / n and 1.
    nu = optimize.brentq(lambda nu: np.mean(1 / (nu + terms)) - 1, 1 / n, 2)
    p = 1 / (n * (nu + terms))
    return compute_trimmed_mean(x, p, g / n), -2 * np.log(n * p).sum()


# %% alt="Left: the retention probability of each of 18 gaps, a smooth hump that is one half at each cut point, beside a step function that is zero outside the cut points. Right: three profiles of the statistic. The tilt with smoothed influence values lies close to the exact profile; the tilt with chapter 5's values lies well above it on the right." caption="Smoothing lets the gaps beyond the cut points steer the tilt, which then stays close to the exact profile of the scores." fold=true
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3), width_ratios=[2, 3])
gap_indices = np.arange(1, n)
unsmoothed_line = {"color": style.ORANGE, "linestyle": "--"}
is_retained = (g < gap_indices) & (gap_indices < n - g)
left.step(gap_indices, is_retained, where="mid", **unsmoothed_line)
left.plot(
    gap_indices, compute_retention(np.full(n, 1 / n), g), "o-", color=style.BLUE, markersize=3
)
left.set(xlabel="Gap $j$", ylabel=r"Retention probability $\pi_j$", xticks=[3, 9, 16])
nulls = np.linspace(150, 700, 100)
right.plot(nulls, compute_exact_profile(scores, nulls), **exact_line)
for influence, label, line in [
    (st.winsorize(scores) / c, "Tilt, unsmoothed", unsmoothed_line),
    (compute_influence(scores, g), "Tilt, smoothed", style.line("el")),
]:
    multipliers = np.sinh(np.linspace(-3, 3, 121)) / 1000
    path = [evaluate_tilt(scores, g, influence, multiplier) for multiplier in multipliers]
    right.plot(*np.transpose(path), label=label, **line)
right.axhline(critical_value, color=style.GREY, linewidth=0.6)
right.set(xlabel="Null value (score)", ylabel="Statistic", xlim=(150, 700), ylim=(0, 8))
right.legend(loc="lower right", handlelength=1.5, borderaxespad=0)
plt.show()

# %% [markdown]
# One direction cannot serve both sides. To *lower* $T$, weight moves down, and so does the upper
# cut point: the gaps above it no longer matter. If one of them leads to a cluster of outliers, it
# still dominates $L$, and the tilt spends its likelihood on values that are trimmed anyway. The
# remedy is a **trial step**. Move 1.25 standard errors towards the null value, to the weights
#
# $$
# \tilde p_i = \frac1n \Big( 1 \pm \frac{1.25 \, L_i}{n \, s_L} \Big), \qquad
# s_L^2 = \frac1{n^2} \sum_i L_i^2 ,
# $$
#
# which solve the linearised problem to first order. There gap $j$ lies at the level
# $\tilde p_1 + \dots + \tilde p_j$. Put that in place of $j/n$ in equation (3), and tilt along the
# resulting values $\tilde L_i$ in equation (4). They too rise with $i$, so Proposition 9.3 holds.


# %%
def compute_direction(x, g, step):
    """Return the influence values after a trial step; step is -1.25 or 1.25 over s_L."""
    return compute_influence(x, g, step * compute_influence(x, g) / len(x))


# %% alt="The statistic against null values below the estimate, for 60 values of which nine are outliers. The tilt after a trial step lies close to the exact profile. The tilt without one rises much more steeply, and so crosses the critical value much nearer to the estimate." caption="The lower side of the profile, for 51 normal values and nine outliers. Twelve values are trimmed from each tail, so the outliers cannot affect the exact profile on this side." fold=true
x = np.append(stats.norm.ppf((np.arange(51) + 0.5) / 51), np.linspace(19, 21, 9))
influence = compute_influence(x, 12)
direction = compute_direction(x, 12, -1.25 * 60 / np.linalg.norm(influence))
nulls = np.linspace(-0.2, st.trimmed_mean(x), 15)
_, ax = plt.subplots(figsize=(7, 2.8))
ax.plot(nulls, compute_exact_profile(x, nulls), **exact_line)
for values, label, line in [
    (influence, "Tilt, smoothed", unsmoothed_line),
    (direction, "Tilt, after a trial step", style.line("el")),
]:
    path = [evaluate_tilt(x, 12, values, multiplier) for multiplier in np.linspace(0, 0.6, 61)]
    ax.plot(*np.transpose(path), label=label, **line)
ax.axhline(critical_value, color=style.GREY, linewidth=0.6)
ax.set(xlabel="Null value", ylabel="Statistic", xlim=nulls[[0, -1]], ylim=(0, 8))
ax.legend()
plt.show()

# %% caption="Step 1, over 30 cells with 20% trimming. All figures are percentages." fold=true
variants = studies.stored("ablation")
ablation.ABLATION.check(variants, population=[small_samples.NORMAL], n=[6], trim=[0.2])


def summarise_variants(labels, cells="trim == 0.2"):
    groups = variants.query(cells).groupby("variant")
    columns = {
        "Mean size at 5%": groups["at_5"].mean(),
        "Largest size at 5%": groups["at_5"].max(),
        "Mean size at 0.1%": groups["at_01"].mean(),
        "Power": groups["power"].mean(),
    }
    summary = 100 * pd.DataFrame(columns).loc[list(labels)].rename(labels).rename_axis(None)
    return summary.round(dict(zip(columns, [1, 1, 2, 1], strict=True)))


labels = {"tilt": "Tilt, unsmoothed", "+ smoothing": "Smoothed", "+ trial step": "Trial step"}
summarise_variants({"exact": "Exact"} | labels)

# %% [markdown]
# Smoothing removes about two thirds of the unsmoothed tilt's excess size over the exact
# likelihood's, and the trial step most of the rest. What remains is the cost of one search in place
# of many.
#
# ### Step 2: a winsorizing limit
#
# The exact upper confidence limit is high because it retains part of the score of 2,611. Had that
# score been a million, the limit would be enormous. Strictly it should be, for more than 3/19 of
# the population might be such scores. But we trim in order to be rid of them.
#
# No test can both ignore $g$ arbitrary values and notice that a cut point might jump, so we ignore
# half. Let $g' = \lceil g/2 \rceil$, and let $s'$ be the standard deviation, with divisor $n$, of
# the sample winsorized by $g'$ values a tail. Before anything else, clip the data to the
# **winsorizing limits**
#
# $$
# X_{(g' + 1)} - \frac{20 \, s'}{n - 2g'} \quad \text{and} \quad
# X_{(n - g')} + \frac{20 \, s'}{n - 2g'} . \tag{5}
# $$
#
# The estimate does not change, and the problem is the same one on the clipped data. The distance is
# generous when $s'$ rests on few values, and shrinks as $n$ grows. Among several groups, each $s'$
# is raised to at least half the largest, so that a constant group has a scale too.


# %%
def clip_outliers(x, g, min_spread=0):
    """Return the sorted x clipped as in equation (5), and the standard deviation used for that."""
    half = (g + 1) // 2
    low, high = x[half], x[-1 - half]
    spread = max(x.clip(low, high).std(), min_spread)
    distance = 20 * spread / (len(x) - 2 * half)
    return x.clip(low - distance, high + distance), spread


# %% alt="The upper confidence limit against the value of the two largest scores. The exact likelihood's limit rises without bound. The default's rises a little at first and then stays flat. Yuen's is flat throughout, and lowest." caption="Moving the two largest scores together. The exact likelihood follows them; the default stops at the winsorizing limit." fold=true
largest = np.linspace(666, 8000, 16)
samples = np.column_stack([np.tile(scores[:-2], (16, 1)), largest, largest])
nulls = np.arange(300, 2000, 5)
exact_limits = [nulls[compute_exact_profile(x, nulls) < critical_value][-1] for x in samples[::3]]
_, ax = plt.subplots(figsize=(7, 2.8))
ax.plot(largest[::3], exact_limits, label="Exact", **style.line("el-exact"))
for method, label in [("el", "Default"), ("yuen", "Yuen")]:
    high = st.trimmed_1samp(samples, method=method, axis=1).confidence_interval().high
    ax.plot(largest, high, label=label, **style.line(method))
ax.set(xlabel="The two largest scores", ylabel="Upper confidence limit", ylim=(0, None))
ax.legend()
plt.show()

# %% caption="Step 2, over all 30 cells, and over the five with 5% of outliers." fold=true
labels = {"+ trial step": "Before", "+ limit": "After"}
contaminated = "trim == 0.2 and population == 'contaminated'"
pd.concat(
    {"All": summarise_variants(labels), "Contaminated": summarise_variants(labels, contaminated)}
)

# %% [markdown]
# Where the outliers really are contamination, the limit improves both size and power. Overall it is
# the most costly step, and the largest size doubles. That is for samples of six prices: when most
# of them are nearly tied, $s'$ is tiny, and real values are clipped as outliers.
#
# ### Step 3: a penalty in place of the constraint
#
# No weights can carry $T(p)$ beyond the data. There the statistic is infinite and the p-value zero,
# which no finite sample can justify. With ties it even *jumps* to infinity, so a rounding error can
# decide the test. We therefore allow a residual $e$ in the constraint, and penalise it as a normal
# error with a small variance $V$:
#
# $$
# \begin{aligned}
# \min_{p, \, e} \; & -2 \sum_i \log n p_i + e^2 / V \\
# \text{subject to} \; & \textstyle\sum_i p_i = 1, \quad T(p) + e = \theta .
# \end{aligned}
# $$
#
# With $T$ linearised, the Lagrangian gives the weights of equation (4) again, and
# $e = -n \lambda V$. So the same tilt traces the null value and its statistic $r^2$:
#
# $$
# \begin{aligned}
# \theta(\lambda) &= T(p(\lambda)) - n \lambda V , \\
# r^2(\lambda) &= -2 \sum_i \log n p_i(\lambda) + (n \lambda)^2 \, V .
# \end{aligned} \tag{6}
# $$
#
# Now $\theta(\lambda)$ falls strictly and without bound, so every null value has exactly one
# multiplier. We take $V = s_L^2 / (4n)$, which raises the variance by only the fraction $1/(4n)$
# (exercise 3).

# %% alt="The statistic against the null value for ten ratings whose smallest value is 3. Without the penalty it rises to about 4 at a null value of 3 and then jumps to infinity. With the penalty it continues as a steep curve below 3." caption="Ten ratings: five threes, three fours and two fives. The penalty changes little inside the convex hull, and removes the jump at its boundary." fold=true
tied = np.repeat([3.0, 4, 5], [5, 3, 2])
influence = compute_influence(tied, 2)
multipliers = np.sinh(np.linspace(-3, 4.5, 400)) / 2
values, statistics = np.transpose([evaluate_tilt(tied, 2, influence, m) for m in multipliers])
V = np.sum(influence**2) / 10**2 / (4 * 10)
_, ax = plt.subplots(figsize=(7, 2.8))
ax.axvspan(2.6, 3, color="0.92")
ax.text(2.8, 0.6, "outside the hull", ha="center", color=style.GREY, fontsize="small")
ax.plot(values, statistics, label="Constraint", **unsmoothed_line)
ax.plot(values - 10 * multipliers * V, statistics + (10 * multipliers) ** 2 * V, label="Penalty")
ax.set(xlabel="Null value (rating)", ylabel="Statistic", xlim=(2.6, 4.8), yticks=range(0, 21, 5))
ax.set_ylim(0, 20)
ax.legend(loc="upper center")
plt.show()

# %% caption="Step 3, over the 30 cells." fold=true
summarise_variants({"+ limit": "Before", "+ penalty": "After"})

# %% [markdown]
# The penalty hardly changes size or power. What it gives is a statistic that is finite, and
# continuous in the data.
#
# ### Step 4: Student's distribution
#
# The problem stays the same, and only its calibration changes. For a mean, the signed root $r$
# behaves like a $t$ statistic, since the variance is estimated. So we refer it to Student's
# distribution, with
#
# $$
# d = (m - 1)(1 + 4 g^2) \tag{7}
# $$
#
# degrees of freedom; for unequal tails, $g^2$ is the product of the two counts. Without trimming
# that is the usual $n - 1$. With trimming, free cut points already lengthen the interval where the
# sample is unsure of its tails, and the factor $1 + 4 g^2$ avoids allowing for that twice. It is an
# empirical rule, and makes $d$ = 444 for the scores.
#
# ### Step 5: a floor under the p-value
#
# Far from the estimate the penalty dominates, and its small variance makes the p-value fall too
# fast. That matters to anyone who tests a thousand genes and reads only the smallest p-values. On
# normal data, Yuen's statistic has about the right tail, so a modified form of it gives a lower
# bound. With $s_Y$ for Yuen's standard error and $S_d$ for the two-sided tail probability of
# Student's distribution with $d$ degrees of freedom, the p-value is
#
# $$
# \max \Big\{ S_d(r), \;
# S_{(m - 1) \sqrt c} \Big( \frac{\hat\theta - \theta}{c \, s_Y} \Big) \Big\} . \tag{8}
# $$
#
# The second term is the **floor**. Dividing by $c$ puts it below Yuen's p-value near the 5% level,
# where the likelihood should decide. Its fewer degrees of freedom make it the larger term far from
# the estimate. Ties can make $s_Y$ zero, so it is raised to at least $s_L / 3$. Without trimming
# the floor is exactly Student's test, or Welch's for two groups.

# %% alt="Left: p-values on a logarithmic scale against the null value, for eight values. The chi-square curve falls fastest, the Student curve more slowly, and the floor is slowest far from the estimate; the default follows the highest. Right: size at the 0.1 percent level on normal data against the sample size. Each step lowers it towards 0.1 percent." caption="Steps 4 and 5. Left: the p-value for one sample of eight. Right: the size at the 0.1% level on normal data, from 4,000 runs." fold=true
x = stats.norm.ppf((np.arange(8) + 0.5) / 8)[None]
nulls = np.linspace(0, 4, 60)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3.1))
normal = variants.query("population == 'normal' and trim == 0.2")
for variant, label, line in [
    ("+ penalty", "Chi-square", style.line("el-chi2")),
    ("+ Student", "Student", unsmoothed_line),
    ("+ floor", "Student and floor", style.line("el")),
]:
    pvalues = ablation.compute_variant_pvalues(x, nulls, 0.2, ablation.VARIANTS[variant])
    left.semilogy(nulls, pvalues, **line)
    rows = normal[normal["variant"] == variant]
    right.plot(rows["n"], 100 * rows["at_01"], marker="o", markersize=3, label=label, **line)
left.set(xlabel="Null value", ylabel="p-value", ylim=(1e-7, 1.5))
right.axhline(0.1, **style.line("truth"), linewidth=1)
right.set(xlabel="Sample size $n$", ylabel="Size (%)", xscale="log", ylim=(0, None))
right.set_xticks(rows["n"], rows["n"])
right.minorticks_off()
right.legend()
plt.show()

# %% caption="Steps 4 and 5, over the 30 cells, and over five of untrimmed normal data." fold=true
labels = {"+ penalty": "Before", "+ Student": "Student", "+ floor": "And floor"}
untrimmed = "trim == 0 and population == 'normal'"
pd.concat({"All": summarise_variants(labels), "Untrimmed": summarise_variants(labels, untrimmed)})

# %% [markdown]
# The two steps take the mean size from 6.8 to 5.6%, that of the exact likelihood, and cost 3.5
# points of power. For untrimmed normal data they are indispensable.
#
# ## The method
#
# Two groups are tilted in opposite directions with $n_1 \lambda_1 + n_2 \lambda_2 = 0$, as in
# Proposition 8.1, and their statistics add. So do their squared standard errors $s_k^2$, and $V$
# uses the smaller $n$. Degrees of freedom combine by Satterthwaite's rule,
# $(\sum s_k^2)^2 / \sum (s_k^4 / d_k)$. Here is the whole method, for one group or the difference
# of two. The confidence interval is the set of null values that equation (8) does not reject.


# %%
def combine_df(variances, df):
    return variances.sum() ** 2 / np.sum(variances**2 / df)


def compute_interval(samples, trim):
    # Negating the second sample turns the difference into a sum.
    samples = [np.sort(sign * x) for sign, x in zip([1, -1], samples, strict=False)]
    n = np.array([len(x) for x in samples])
    g = (trim * n).astype(int)
    m, c = n - 2 * g, 1 - 2 * g / n
    min_spread = max(spread for _, spread in map(clip_outliers, samples, g, strict=True)) / 2
    clipped = [clip_outliers(x, count, min_spread)[0] for x, count in zip(samples, g, strict=True)]
    influence = list(map(compute_influence, clipped, g, strict=True))
    variances = np.array([values @ values for values in influence]) / n**2
    V = variances.sum() / (4 * n.min())

    def evaluate_path(slope):  # Equation (6), where slope is n * lambda in every group.
        steps = np.full(len(n), -1.25 * np.sign(slope) / np.sqrt(variances.sum()))
        directions = map(compute_direction, clipped, g, steps, strict=True)
        tilts = map(evaluate_tilt, clipped, g, directions, slope / n, strict=True)
        value, statistic = np.sum(list(tilts), axis=0)
        return value - slope * V, statistic + slope**2 * V

    t = stats.t.ppf(0.975, combine_df(variances * n / (n - 1), (m - 1) * (1 + 4 * g**2)))
    slopes = [optimize.brentq(lambda s: evaluate_path(s)[1] - t**2, 0, end) for end in (99, -99)]
    low, high = (evaluate_path(slope)[0] for slope in slopes)

    yuen = np.array([st.winsorize(x, trim).var() for x in samples]) * n / (m * (m - 1))
    floor = c**2 * np.maximum(yuen, variances / 9)
    radius = stats.t.ppf(0.975, combine_df(floor, (m - 1) * np.sqrt(c))) * np.sqrt(floor.sum())
    estimate = sum(st.trimmed_mean(x, trim) for x in samples)
    return min(low, estimate - radius), max(high, estimate + radius)


urine = st.load_dataset("urine")
calcium = [urine["calc"][urine["r"] == r].to_numpy() for r in (1, 0)]
for name, samples, test in [
    ("scores", [scores], st.trimmed_1samp),
    ("calcium in urine, with crystals minus without", calcium, st.trimmed_2samp),
]:
    for trim in 0, 0.2:
        limits = compute_interval(samples, trim)
        np.testing.assert_allclose(limits, test(*samples, trim=trim).confidence_interval(), 1e-5)
        print(f"{name}, trim {trim}: {limits[0]:.4g} to {limits[1]:.4g}")

# %% [markdown]
# The package does the same for any design, in
# [functional.py](../src/sharptrim/trimmed/functional.py) and
# [engine.py](../src/sharptrim/likelihood/engine.py). Is every step needed once the others are
# there? The last table of the study removes one at a time.

# %% caption="The default without each of its steps, over the 30 cells." fold=true
removed = {f"- {step}": f"No {step}" for step in ablation.STEPS[:-1]} | {"+ Student": "No floor"}
summarise_variants({"+ floor": "Default"} | removed | {"exact": "Exact"})

# %% [markdown]
# Smoothing and the floor matter most, and the penalty least. Without the winsorizing limit the size
# would be better than the exact likelihood's, at a cost of about 2.5 points of power and of all
# protection from a single outlier. The default chooses the protection.
#
# **What is proved, and what is not.** Proposition 9.1 is an identity. Theorem 9.2 covers the exact
# statistic, in large continuous samples, and Proposition 9.3 covers the tilt of step 1. *No theorem
# here covers the default.* We expect the same limit for it: the smoothing, the penalty and
# Student's correction fade as $n$ grows, and the winsorizing limits, which do not, stay beyond the
# reach of the cut points. But the forms of equations (3) and (5) to (8), and their constants, were
# chosen by simulation, on most of this chapter's populations and sizes. Treat its results as
# in-sample, except in the *held-out* cells, which had no part in that choice.
#
# ## The comparison
#
# The competing methods are Yuen's test, and the percentile bootstrap and bootstrap-t of
# [chapter 16](16_bootstrap.ipynb). The percentile bootstrap is the one to beat, because resampling
# lets the cut points move too.
#
# ### Type I error
#
# We test the true 20% trimmed mean of eleven populations, with one sample of 10, 30 or 100 values.
# At those *round* sample sizes exactly 20% is trimmed. We add *awkward* ones, which are tiny or
# make $0.2 n$ fractional: one sample of 6, 9 or 14, and two of 5 or of 8. A sample with too little
# variation to be tested counts as no rejection.

# %% alt="Type I error rates for eleven populations in ten panels: a column for each of five methods, and a row each for round and awkward sample sizes. At round sizes the dots of the default and the exact likelihood lie close to 5 percent, and those of Yuen's test and the bootstrap-t scatter from 0 to 11. At awkward sizes all scatter more." caption="Size at the 5% level; the shaded strip runs from 4 to 6%. Dots are one sample and crosses two, for which the exact likelihood was not computed. Monte Carlo errors are 0.2 to 0.3." fold=true
NAMES = {
    "el": "Default",
    "el-exact": "Exact",
    "yuen": "Yuen",
    "bootstrap-t": "Bootstrap-t",
    "bootstrap-percentile": "Percentile",
    "el-chi2": "Chapter 8",
    "equal-tailed": "Equal-tailed t",
}
sizes = {"Round": studies.stored("ordinary"), "Awkward": studies.stored("awkward_sizes")}
figure, axes = plt.subplots(2, 5, sharex=True, sharey=True, figsize=(7, 5.4))
for row, (title, table) in zip(axes, sizes.items(), strict=True):
    for ax, method in zip(row, NAMES, strict=False):
        ax.axvspan(4, 6, color="0.9")
        for size, cells in table[table["method"] == method].groupby("n"):
            marker = "o" if size.endswith(",)") else "x"
            colour = style.line(method)["color"]
            ax.plot(100 * cells["at_5"], cells["population"], marker, color=colour, ms=3.5)
        ax.set(title=NAMES[method] if title == "Round" else "", xticks=[0, 5, 10])
        ax.set(xlim=(-0.5, 14), ylim=(10.5, -0.5))
    row[0].set_ylabel(f"{title} sample sizes")
    row[0].tick_params(axis="y", labelsize="small")
figure.supxlabel("Type I error (%)", fontsize="medium")
plt.show()


# %% caption="Size in per cent. Five values against 100 come from five of the populations. The held-out cells have six other populations, all with ties, at other sample sizes. The exact likelihood covers only the cells with one sample." fold=true
def summarise_sizes(rows):
    return 100 * pd.Series(
        {
            "Least at 5%": rows["at_5"].min(),
            "Most at 5%": rows["at_5"].max(),
            "Mean distance from 5%": (rows["at_5"] - 0.05).abs().mean(),
            "Most at 0.1%": rows["at_01"].max(),
        }
    )


def tabulate_methods(table, summarise):
    groups = table.groupby("method")
    columns = {NAMES[m]: summarise(groups.get_group(m)) for m in NAMES if m in groups.groups}
    return pd.DataFrame(columns).round(2)


sizes["5 and 100"] = studies.stored("lopsided")
sizes["Held out"] = studies.stored("ordinary_held_out")
summary = pd.concat({name: tabulate_methods(rows, summarise_sizes) for name, rows in sizes.items()})
summary.map(lambda rate: "–" if np.isnan(rate) else f"{rate:.2f}")

# %% [markdown]
# At the round sample sizes the default and the exact likelihood are equally accurate, and the
# percentile bootstrap is next. Yuen's test runs from under 1% to nearly 11%. At the awkward ones
# the exact likelihood rejects up to 9% of true null hypotheses, and the percentile bootstrap up to
# 10%. The default stays below 7%, but is often very conservative. It alone keeps near the 5% level
# when one group has five values and the other 100. The held-out cells agree with the round ones.
#
# At the 0.1% level no method is reliable on all these populations. The exact likelihood's 6.6%
# comes from samples of six that lie wholly on one side of the null value, where its p-value is
# zero.
#
# ### Small p-values

# %% caption="Normal data: the largest rate, in per cent, over the sample sizes. An experiment is 1,000 tests of true null hypotheses, adjusted by the Benjamini-Hochberg procedure at 5%." fold=true
tails = studies.stored("normal_tails")
has_one_sample = tails["n"].str.endswith(",)")
rates = {
    "One sample of 6 to 20, at 1%": (tails[has_one_sample], "at_1"),
    "One sample of 6 to 20, at 0.1%": (tails[has_one_sample], "at_01"),
    "Two of 5 to 20, at 0.1%": (tails[~has_one_sample], "at_01"),
    "Experiments with a discovery": (studies.stored("null_experiments"), "any_discovery"),
}
rows = {name: table.groupby("method")[column].max() for name, (table, column) in rates.items()}
(100 * pd.DataFrame(rows).T).rename(columns=NAMES).rename_axis(columns=None).round(2)

# %% [markdown]
# On normal data, where Yuen's test is at its best, the default's small p-values are about as
# accurate. In the last row every discovery, or rejection, is false. Its rate should be at most 5%,
# with a Monte Carlo error of 1.2 points, so at its worst the default makes a false discovery
# somewhat too often.
#
# ### Coverage, tail by tail
#
# A 95% confidence interval should lie above the true value in 2.5% of samples, and below it in
# 2.5%. Under skew it can have the right total and the wrong parts, and then a one-sided conclusion
# is wrong too often. The next study has 64 two-sample cells: eight pairs of populations, four pairs
# of sizes from 10 to 50, and 10% and 20% trimming.

# %% alt="Four square panels, one for each method, plot the rate of non-coverage on one side against the rate on the other, with a dot for each of 64 cells. The dots of the default and the percentile bootstrap cluster at 2.5 and 2.5. Those of Yuen's test and the bootstrap-t trail far out along one axis." caption="Each dot is one cell of 10,000 runs. An exact confidence interval would lie where the lines cross." fold=true
panel = studies.stored("coverage")
design = small_samples.COVERAGE.design
small_samples.COVERAGE.check(panel, groups=design["groups"][5:6], n=[(10, 10)], trim=[0.2])
figure, axes = plt.subplots(1, 4, sharex=True, sharey=True, figsize=(7, 2.5))
for ax, method in zip(axes, small_samples.RACE, strict=True):
    rows, colour = panel[panel["method"] == method], style.line(method)["color"]
    ax.plot(100 * rows["too_high"], 100 * rows["too_low"], "o", color=colour, ms=3, alpha=0.6)
    ax.axhline(2.5, color="0.5", linewidth=0.6)
    ax.axvline(2.5, color="0.5", linewidth=0.6)
    ax.set(title=NAMES[method], xlim=(0, 8.5), ylim=(0, 8.5), aspect="equal")
    ax.set(xticks=[0, 2.5, 5, 7.5], yticks=[0, 2.5, 5, 7.5])
axes[0].set_ylabel("Too low (%)")
figure.supxlabel("Too high (%)", fontsize="medium")
plt.show()


# %% caption="Two-sample confidence intervals: errors and power in per cent, and median lengths over Yuen's. The 30 held-out cells have other populations, sizes and trimming proportions." fold=true
def tabulate_coverage(table):
    yuen_lengths = table.loc[table["method"] == "yuen", "length"].to_numpy()

    def summarise_coverage(rows):
        tails = 100 * rows[["too_high", "too_low"]].to_numpy()
        return pd.Series(
            {
                "Mean error of a tail": np.abs(tails - 2.5).mean(),
                "Worst tail": tails.max(),
                "Mean length": (rows["length"] / yuen_lengths).mean(),
                "Largest length": (rows["length"] / yuen_lengths).max(),
                "Power": 100 * rows["power"].mean(),
            }
        )

    return tabulate_methods(table, summarise_coverage)


held_out = studies.stored("coverage_held_out")
pd.concat({"64 cells": tabulate_coverage(panel), "Held out": tabulate_coverage(held_out)})

# %% [markdown]
# Yuen's interval and the symmetric bootstrap-t are centred on the estimate, so under skew they err
# on one side, at up to three times the nominal rate. The equal-tailed bootstrap-t corrects much of
# that. The default and the percentile bootstrap do better still, and the latter slightly the best.
# But with outliers its interval is up to 2.8 times as long as Yuen's, and ours at most 1.2 times.
#
# On average the default is about 4% longer than Yuen's, and has 1.3 points less power. Chapter
# 8's method has the most power only because it rejects too often. In the held-out cells our tail
# errors are larger than in-sample, but are the smallest of the six.
#
# ## Where it loses

# %% caption="Size at the 5% level, in per cent, in the hardest cells of the stored studies. The exact likelihood was run on trimmed single samples only." fold=true
clustered = studies.stored("clustered_values")
means = studies.stored("coverage_one_sample").eval("at_5 = 1 - coverage").query("trim == 0")
cases = {
    "Far cluster, n = 10": clustered.query("population == 'far cluster' and n == '(10,)'"),
    "Far cluster, n = 20": clustered.query("population == 'far cluster' and n == '(20,)'"),
    "Far cluster, n = 50": clustered.query("population == 'far cluster' and n == '(50,)'"),
    "Prices, n = 10": clustered.query("population == 'prices' and n == '(10,)'"),
    "Lognormal, n = 9": sizes["Awkward"].query("population == 'lognormal' and n == '(9,)'"),
    "Lognormal mean, n = 20": means.query("groups == '(lognormal,)' and n == '(20,)'"),
    "Ratings, n = 6": sizes["Awkward"].query("population == 'ratings' and n == '(6,)'"),
    "Normal, 5 and 5": sizes["Awkward"].query("population == 'normal' and n == '(5, 5)'"),
}
rates = pd.DataFrame({name: rows.set_index("method")["at_5"] for name, rows in cases.items()})
rates = (100 * rates.loc[list(NAMES)[:5]].T).rename(columns=NAMES).rename_axis(columns=None)
rates.map(lambda rate: "–" if np.isnan(rate) else f"{rate:.1f}")

# %% [markdown]
# **Most of a tail far away.** A quarter of the far-cluster population lies 20 standard deviations
# out, so its trimmed mean includes some of that cluster. A small sample often holds at most $g'$ of
# those values. It then looks like a normal sample with $g'$ outliers, and *any* test that ignores
# so many outliers must reject. That probability accounts for most of the size, so no tuning can
# mend it:

# %%
for size, ignored in (10, 1), (20, 2), (50, 5):
    print(
        f"n = {size}: at most {ignored} far in {stats.binom.cdf(ignored, size, 0.25):.1%} of runs"
    )

# %% [markdown]
# The prices, of which half are nearly tied, fail in the same way. If distant values are part of
# your population and not errors, use the percentile bootstrap, which ignores none.
#
# **A tail that the sample lacks.** No method does well on the untrimmed mean of 20 lognormal
# values.
#
# **Very few values.** With six ratings, or two groups of five, the default is conservative: its
# size is far below 5%.
#
# **An estimand that moves with the sample size.** With nine values, "20% trimming" removes one from
# each tail, which is 11%. The *estimand*, the parameter that is estimated, is then nearer the 11%
# trimmed mean. Under skew that is a different number, though here by too little to change the
# default's rejection rate much:

# %%
lognormal = small_samples.LOGNORMAL
x = lognormal.sample(np.random.default_rng(9), (9, 10_000))
for proportion in 0.2, 1 / 9:
    true_value = lognormal.trimmed_mean(proportion)
    rate = np.mean(st.trimmed_1samp(x, true_value).pvalue <= 0.05)
    print(f"the {proportion:.0%} trimmed mean, {true_value:.2f}, is rejected in {rate:.1%} of runs")

# %% [markdown]
# The studies always test the nominal value, so their sizes include this bias. If the exact
# proportion matters, choose one for which $\alpha n$ is a whole number.
#
# ## Summary
#
# - Fixed cut points hide the chance that a cut point could move, so the scaled likelihood and
#   Yuen's test fail on ratings and in small samples.
# - The exact likelihood reweights all the values and trims the reweighted sample. Wilks' theorem
#   holds for it with no constant.
# - The default replaces its search by one tilt along smoothed influence values, taken after a trial
#   step. A winsorizing limit bounds the effect of outliers, a penalty makes every null value
#   feasible, and Student's distribution and a floor calibrate the p-value. Its accuracy is
#   measured, not proved.
#
# The tilt needs only a functional and its influence values. [Chapter 13](13_several_groups.ipynb)
# applies it to many groups, and [chapter 17](17_dependent_data.ipynb) to pairs and clusters.
#
# ## Exercises
#
# **Exercise 1 (a drill).** The values 1, 2, 3, 4 and 10 have the weights 0.1, 0.1, 0.2, 0.3 and
# 0.3. Find $T(p)$ for $\alpha = \beta = 0.2$, and the statistic of these weights.
#
# **Exercise 2 (a drill).** For 10 values and 20% trimming, find $g'$, $d$, and the floor's degrees
# of freedom. How many standard errors $s_Y$ must the 95% confidence interval reach on each side?
# How many does Yuen's?
#
# **Exercise 3 (the penalty).** Near the estimate, the statistic without a penalty is about
# $(T - \hat\theta)^2 / s_L^2$. Minimise that plus $e^2 / V$ subject to $T + e = \theta$. By how
# much
# does the penalty lengthen a confidence interval at $n = 10$?
#
# **Exercise 4 (the winsorizing limit).** Multiply the two largest scores by 10, and then by 1,000.
# Do the same to the three largest. Explain what happens to the upper confidence limits of the
# default, Yuen's test and the percentile bootstrap.
#
# **Exercise 5 (the median).** Trim so much that $T(p)$ is the median. For a null value with $j$
# values above it, find the optimal weights and show that the exact
# $-2 \log R = 2 j \log(2j/n) + 2 (n - j) \log(2 (n - j)/n)$. Which familiar test is this?
#
# **Exercise 6 (a proof).** Let $P_j = p_1 + \dots + p_j$, clipped to the range from $\alpha$ to
# $1 - \beta$. Prove that $T(p) = X_{(n)} - \sum_j G_j (P_j - \alpha) / c$, which is how the package
# computes it. Deduce the first part of Proposition 9.3.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The lower tail takes all of 1 and 2, and the upper takes 0.2 of the weight on 10. So
# $T(p) = (0.2 \cdot 3 + 0.3 \cdot 4 + 0.1 \cdot 10) / 0.6$.

# %%
p = np.array([0.1, 0.1, 0.2, 0.3, 0.3])
print(f"T = {compute_trimmed_mean([1, 2, 3, 4, 10], p, 0.2):.2f}")
print(f"statistic {-2 * np.log(5 * p).sum():.2f}")

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Here $g = 2$, $m = 6$ and $c = 0.6$. So $g' = 1$, $d = 85$, and the floor has $5 \sqrt{0.6}$
# degrees of freedom. Its critical value is multiplied by $c$.

# %%
print(f"at least {0.6 * stats.t.ppf(0.975, 5 * 0.6**0.5):.2f}; Yuen {stats.t.ppf(0.975, 5):.2f}")

# %% [markdown]
# ### Solution 3

# %% [markdown]
# The minimum splits $\theta - \hat\theta$ between $T - \hat\theta$ and $e$ in the ratio of
# $s_L^2$ to $V$, and equals $(\theta - \hat\theta)^2 / (s_L^2 + V)$. The variances add, so the
# interval is longer by the factor $\sqrt{1 + 1/(4n)}$.

# %%
print(f"{np.sqrt(1 + 1 / 40) - 1:.1%} longer")

# %% [markdown]
# ### Solution 4

# %% [markdown]
# Yuen's interval never looks beyond the cut points. Some resamples hold four or more of the large
# scores, and so retain one: the percentile interval grows with them. The default has $g' = 2$. Two
# outliers stop at the winsorizing limit, but a third carries the limit with it. That is deliberate:
# with all of a tail's trimmed values far out, one more would be retained.

# %% caption="Upper confidence limits, after multiplying the largest scores."
methods, rows = ["el", "yuen", "bootstrap-percentile"], {}
for count, factor in [(2, 1), (2, 10), (2, 1000), (3, 10), (3, 1000)]:
    x = np.append(scores[:-count], factor * scores[-count:])
    rows[f"{count} scores times {factor:,}" if factor > 1 else "Unchanged"] = {
        NAMES[m]: round(st.trimmed_1samp(x, method=m, rng=1).confidence_interval().high)
        for m in methods
    }
pd.DataFrame(rows).T

# %% [markdown]
# ### Solution 5

# %% [markdown]
# The null value is a median when the $j$ values above it share half the weight. A product with a
# fixed sum is largest when its factors are equal, so they get $1/(2j)$ each and the others
# $1/(2(n - j))$. That gives the formula. It is the likelihood ratio statistic of a fair coin with
# $j$ heads in $n$ tosses: the sign test. With fixed cut points there would be one retained value,
# and nothing to reweight.

# %%
for j in 4, 5, 6:
    statistic = 2 * j * np.log(2 * j / n) + 2 * (n - j) * np.log(2 * (n - j) / n)
    binomial = stats.binomtest(j, n).pvalue
    print(f"j = {j} of {n}: p = {stats.chi2.sf(statistic, 1):.3f}; binomial {binomial:.3f}")

# %% [markdown]
# ### Solution 6

# %% [markdown]
# The quantile $Q_p(u)$ is $X_{(n)}$ less each gap above it, and gap $j$ is above it when
# $u \le p_1 + \dots + p_j$. Between $\alpha$ and $1 - \beta$, those $u$ fill a length of
# $P_j - \alpha$. Integrating gives the formula.
#
# The gaps are not negative, so it is enough that no partial sum of the weights falls. As $\lambda$
# grows, $1/(n p_i)$ changes at the rate $d\nu/d\lambda + L_i$, which never falls with $i$. So the
# weights that grow come first, and those that shrink come last. The changes sum to zero, and
# therefore every partial sum of them is at least zero.

# %%
p = np.random.default_rng(9).dirichlet(np.ones(n))
from_gaps = scores[-1] - np.diff(scores) @ (p.cumsum()[:-1].clip(alpha, 1 - alpha) - alpha) / c
print(f"{from_gaps:.2f} from the gaps, {compute_trimmed_mean(scores, p, alpha):.2f} directly")

# %% [markdown]
# ## Notes and further reading
#
# The exact likelihood is the original one: [Owen (1988)](../docs/bibliography.md#Owen-1988) defined
# it for a functional of the distribution, and proved Wilks' theorem for differentiable functionals.
# [Boos (1979)](../docs/bibliography.md#Boos-1979) gives such a derivative for the L-statistics, to
# which the trimmed mean belongs. [Qin and Tsao (2002)](../docs/bibliography.md#Qin-and-Tsao-2002)
# chose to reweight the retained values alone. Tilting along a statistic's influence values goes
# back to [Efron (1981)](../docs/bibliography.md#Efron-1981).
#
# Penalised empirical likelihood is known too:
# [Lahiri and Mukhopadhyay (2012)](../docs/bibliography.md#Lahiri-and-Mukhopadhyay-2012) use it for
# a mean in many dimensions. There are other ways to remove the convex hull constraint.
# [Chen et al. (2008)](../docs/bibliography.md#Chen-et-al-2008) add a pseudo-observation, and
# [Tsao and Wu (2013)](../docs/bibliography.md#Tsao-and-Wu-2013) expand the likelihood's contours to
# fill the whole space.
#
# We know of no source for the smoothing, the trial step, the winsorizing limit or the floor.
# Several alternatives did worse in our simulations: wider smoothing in place of the trial step,
# winsorizing limits at a fixed 1.5 or 3 standard deviations, and a floor built on $s_L$ or on a
# transformation of Yuen's p-value.
