# %% [markdown]
# # 10. Beyond means
#
# Calcium tends to be higher in urine with crystals (the *cases*) than without (the *controls*). How
# much higher is the median? And if we use calcium as a diagnostic test, at a false positive rate of
# 20%, what proportion of the cases will it detect?
#
# Both questions are about *quantiles*. The proportion that lies below a quantile is its *level*. We
# shall find the likelihood of one proportion, combine two samples as in [chapter
# 8](08_two_sample_profiling.ipynb), and then let the level vary, which gives whole curves. The last
# sections treat any parameter that estimating equations define.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import FloatSlider, interact
from scipy import optimize, special, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import curve_coverage, huber

style.use()

# %%
urine = st.load_dataset("urine")
cases, controls = (urine["calc"][urine["r"] == crystals].to_numpy() for crystals in (1, 0))
for name, values in [("cases", cases), ("controls", controls)]:
    print(f"{len(values)} {name}, with a median of {np.median(values):.2f} mmol/l")

# %% [markdown]
# ## The likelihood of a proportion
#
# Start with one sample $X_1, \dots, X_n$ from a distribution function $F$, and the null hypothesis
# $F(t) = u$. With the indicator $I(\cdot)$, which is 1 when its condition holds and 0 otherwise,
# that is a hypothesis about a mean:
#
# $$
# E \big[ I(X \le t) - u \big] = 0 . \tag{1}
# $$
#
# So it is an [estimating equation](06_empirical_likelihood.ipynb#Estimating-equations). Its
# likelihood ratio $R$ is the maximum of $\prod_i n p_i$ over probability weights $p_i$ with
# $\sum_i p_i \, I(X_i \le t) = u$. For once we need no Lagrange multiplier.
#
# > **Proposition 10.1 (the likelihood is binomial).** Let a proportion $s$ of the sample lie at or
# > below $t$, with $0 < s < 1$ and $0 < u < 1$. The optimal weights under equation (1) are equal
# > below $t$ and equal above it, and the statistic $r^2 = -2 \log R$ is
# >
# > $$
# > r^2 = 2n \left[ s \log \frac{s}{u} + (1 - s) \log \frac{1 - s}{1 - u} \right] . \tag{2}
# > $$
#
# <details><summary>Proof</summary>
#
# The constraint says only that the $ns$ weights below $t$ add up to $u$, and the others to $1 - u$.
# A product of positive numbers with a fixed sum is largest when they are equal. So each weight
# below is $u / (ns)$, and each above is $(1 - u) / (n - ns)$. Multiply each by $n$, take logarithms
# and add.
#
# </details>
#
# The data enter only through $s$. No outlier can disturb it, and nothing changes if we take
# logarithms of the values. Setting $r$ to 1.96, we can invert equation (2) in two ways.
#
# - **Fix $t$ and solve for $u$.** That gives a 95% confidence interval for $F(t)$.
# - **Fix $u$ and solve for $s$.** That says which sample quantiles could be the true $u$ quantile,
#   and so gives a confidence interval for it.
#
# The sample proportion moves in steps of $1/n$, so the second equation would seldom have an exact
# solution. We put the order statistic $X_{(i)}$ at the level $(i - \frac12)/n$ and interpolate
# linearly, which NumPy calls Hazen's quantile. Here are both inversions for a **signed root** $r$,
# whose positive value gives the upper confidence limit.


# %%
def compute_statistic(s, u, n):  # rel_entr(s, u) is s log(s / u), and 0 at s = 0.
    return 2 * n * (special.rel_entr(s, u) + special.rel_entr(1 - s, 1 - u))


def solve_proportion(x, t, r):
    s = np.interp(t, np.sort(x), (np.arange(len(x)) + 0.5) / len(x))
    return optimize.brentq(lambda u: compute_statistic(s, u, len(x)) - r**2, s, 1 if r > 0 else 0)


def solve_quantile(x, u, r):
    s = optimize.brentq(lambda s: compute_statistic(s, u, len(x)) - r**2, u, 1 if r > 0 else 0)
    return np.quantile(x, s, method="hazen")


# %% alt="The distribution function of the 45 controls inside a shaded confidence band. At the median, a vertical bar spans the band from a proportion of 0.36 to 0.64, and a horizontal bar spans it from 1.5 to 2.7." caption="One confidence band, read in two directions: vertically for a proportion, and horizontally for a quantile." fold=true
def plot_limits(level=0.5):
    _, ax = plt.subplots(figsize=(7, 3.2))
    grid, t = np.linspace(0.2, 8.4, 120), solve_quantile(controls, level, 0)
    band = [[solve_proportion(controls, point, r) for point in grid] for r in (-1.96, 1.96)]
    ax.fill_between(grid, *band, color=style.BLUE, alpha=0.15, linewidth=0)
    ax.plot(np.sort(controls), (np.arange(45) + 0.5) / 45, ".-", color=style.BLUE, linewidth=1)
    proportions = [solve_proportion(controls, t, r) for r in (-1.96, 1.96)]
    quantiles = [solve_quantile(controls, level, r) for r in (-1.96, 1.96)]
    ax.plot([t, t], proportions, "_-", color=style.RED, label="95% interval for the proportion")
    ax.plot(quantiles, [level, level], "|--", color="black", label="95% interval for the quantile")
    ax.set(xlabel="Calcium in the controls (mmol/l)", ylabel="Proportion below", ylim=(0, 1))
    ax.legend(loc="lower right")
    plt.show()


plot_limits()

# %% [markdown] slider=true
# Move the level. Where is the confidence interval for the quantile longest, and why?

# %% slider=true label="Quantile level u"
slider = interact(plot_limits, level=FloatSlider(0.5, min=0.1, max=0.9, step=0.05))

# %% [markdown]
# The interval for a quantile is short where the values are dense, and long where they are sparse.
# The usual standard error of a quantile needs an estimate of the density to achieve that. Here the
# spacing of the order statistics does it.
#
# ## Two medians
#
# By how much could the median of the cases exceed that of the controls? Write $Q_X(u, r_1)$ for the
# confidence limit of the cases' $u$ quantile at the signed root $r_1$, and $Q_Y$ for the controls'.
# The two samples' statistics add, as in [chapter 8](08_two_sample_profiling.ipynb). So the upper
# confidence limit for the difference is the maximum of
#
# $$
# \begin{gathered}
# Q_X(u, r_1) - Q_Y(u, -r_2) \\
# \text{subject to } r_1^2 + r_2^2 = r^2 ,
# \end{gathered} \tag{3}
# $$
#
# with $u = \frac12$ and $r = 1.96$. Put $r_1 = r \cos\zeta$ and $r_2 = r \sin\zeta$, and only the
# angle $\zeta$ is left to choose. An exact search is a poor idea for quantiles. Each limit moves
# quickly where it crosses a gap in the data, and the search would select the largest pair of gaps.
# Its intervals are longer, for no gain that we can see (exercise 4).
#
# So we linearise. Let the difference in equation (3) exceed the estimate by $A_X$ at $\zeta = 0$,
# where only the cases are reweighted, and by $A_Y$ at $\zeta = \pi/2$. If each limit were linear
# in its root, the excess would be $A_X \cos\zeta + A_Y \sin\zeta$. That is largest at
# $\tan\zeta = A_Y / A_X$. **The less precise group takes the larger part of the statistic.**


# %%
def compute_limit(x, y, r, angle):
    return solve_quantile(x, 0.5, r * np.cos(angle)) - solve_quantile(y, 0.5, -r * np.sin(angle))


def choose_angle(x, y, r):
    A_X, A_Y = solve_quantile(x, 0.5, r) - np.median(x), np.median(y) - solve_quantile(y, 0.5, -r)
    return np.arctan2(abs(A_Y), abs(A_X))


# %%
angle = choose_angle(cases, controls, 1.96)
medians = st.el_curve(cases, controls, "qdiff", at=0.5)
(low,), (high,) = medians.confidence_band()
print(f"the medians differ by {medians.estimate[0]:.1f}, from {low:.1f} to {high:.1f} mmol/l")
print(f"at the upper limit, the cases take {np.cos(angle) ** 2:.0%} of the statistic")

# %% fold=true
assert np.isclose(compute_limit(cases, controls, 1.96, angle), high, rtol=1e-4)

# %% [markdown]
# That answers our first question, and `el_curve` agrees with our few lines. Its formulas are in
# [`binomial.py`](../src/sharptrim/curves/binomial.py) and
# [`limits.py`](../src/sharptrim/curves/limits.py). In large samples the linearisation loses no
# coverage.
#
# > **Proposition 10.2 (asymptotic coverage).** Let $0 < u < 1$, and let each population have a
# > density that is positive and continuous at its $u$ quantile. Let the two independent samples
# > grow so that the ratio of their sizes tends to a positive, finite limit. Then the confidence
# > limits at $\pm r$, with $\tan\zeta = A_Y / A_X$, cover the true difference with a probability
# > that tends to $2\Phi(r) - 1$.
#
# <details><summary>Sketch of the proof</summary>
#
# Near $s = u$, equation (2) is the parabola $n (s - u)^2 / [u (1 - u)]$. So the root $r_1$ moves
# the level by $r_1 \sqrt{u (1 - u) / n}$. Over so short an interval, the sample's quantile function
# has the slope $1/f$ to first order, where $f$ is the density at the quantile. We do not prove that
# step. The limit therefore moves by $r_1 \sigma_X$, with $\sigma_X = \sqrt{u (1 - u) / n} \, / f$,
# which is the asymptotic standard deviation of a sample quantile.
#
# Likewise for $Y$. So $A_Y / A_X$ tends to $\sigma_Y / \sigma_X$, and the confidence limit lies
# $r \sqrt{\sigma_X^2 + \sigma_Y^2}$ from the estimate: $r$ standard deviations of the difference.
#
# </details>
#
# ## An ROC curve
#
# Now the second question. For a false positive rate of 20%, we set the threshold at the controls'
# 0.8 quantile. The proportion of cases above it is the true positive rate, or *sensitivity*.
# Plotted against the false positive rate, it traces the **ROC curve** (receiver operating
# characteristic).
#
# Two things are uncertain: where the threshold lies, and what proportion of the cases exceeds it.
# So we use both inversions of equation (2), one inside the other. With $P_X(t, r_1)$ for the
# confidence limit of $F(t)$, the upper limit for the sensitivity is
#
# $$
# 1 - P_X\big( Q_Y(0.8, -r_2), \, -r_1 \big) .
# $$
#
# The same rule chooses the angle. The band below joins such limits, point by point. It stops short
# of 0 and 1, where too few controls lie beyond the threshold to bound it.

# %% alt="The ROC curve of calcium for crystals, with its pointwise confidence band. The curve rises from about 0.6 to 0.9 and lies well above the diagonal. The band is widest at low false positive rates." caption="Calcium as a test for crystals. A useless marker would follow the diagonal."
roc = st.el_curve(cases, controls, "roc")
ax = roc.plot(plt.subplots(figsize=(4.6, 3.9))[1])
ax.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1))
plt.show()

# %%
point = st.el_curve(cases, controls, "roc", at=0.2)
(low,), (high,) = point.confidence_band()
print(f"at 20% false positives the sensitivity is {point.estimate[0]:.0%}: {low:.0%} to {high:.0%}")
x, y = np.split(stats.rankdata([*cases, *controls], "dense"), [len(cases)])
limits = [1 - solve_proportion(x, solve_quantile(y, 0.8, 0), r) for r in (1.96, -1.96)]
print("if the threshold were known: {:.0%} to {:.0%}".format(*limits))

# %% [markdown]
# The test detects about two cases in three. The second interval treats the threshold as known. But
# we estimated it from 45 controls, and the first interval allows for that.
#
# An ROC curve depends only on the order of the values, and its band should too. The package
# therefore replaces the values by their ranks in the pooled sample before it interpolates, so that
# no increasing transformation changes any number.

# %% fold=true
assert st.el_curve(np.exp(cases), np.exp(controls), "roc").to_frame().equals(roc.to_frame())

# %% [markdown]
# The area under this curve is the subject of [chapter 19](19_auc.ipynb). Three more curves come
# from the same two inversions. With $G$ for the distribution function of $Y$, they are `"fdiff"`,
# which is $F(t) - G(t)$; the P-P plot `"pp"`, which is $F(G^{-1}(u))$; and the Q-Q plot `"qq"`,
# which is $F^{-1}(G(t))$. The ROC curve is itself the P-P plot of the negated values, and
# [`kinds.py`](../src/sharptrim/curves/kinds.py) computes it so.
#
# ## The shift function
#
# Let the level $u$ in equation (3) vary, and we have the **shift function**. It says how far one
# group would have to move, level by level, to match the other. A pure shift makes it constant.
# Chapter 8 found more oestrogen receptor in tumours of grade 1 than of grade 2. Is that so
# throughout?
#
# A *pointwise* band covers the true curve at any one level, chosen in advance, with probability
# 95%. To search along the curve we need a *simultaneous* band, which covers all its points at once.
# That only takes a larger $r$. The package simulates the two samples' errors along the curve,
# records the largest root each time, and uses their 0.95 quantile in place of 1.96.

# %% alt="The shift function of grade 1 minus grade 2, with a pointwise and a wider simultaneous confidence band. It lies near 20 up to the median, where the bands are narrow and mostly above zero. In the upper quantiles the bands are very wide and include zero." caption="The tumours differ clearly in their low quantiles. In the high ones the data cannot tell."
tumours = st.load_dataset("gbsg_er")
grade1, grade2 = (tumours["er"][tumours["grade"] == grade].to_numpy() for grade in (1, 2))
shift = st.el_curve(grade1, grade2, "qdiff")
band = shift.confidence_band(simultaneous=True)
ax = shift.plot(plt.subplots()[1])
ax.plot(shift.at, np.transpose(band), "--", color=style.BLUE, lw=1, label=["simultaneous", "_"])
ax.set(ylabel="Grade 1 minus grade 2 (fmol/l)", xlabel="Quantile level $u$", ylim=(-150, 250))
ax.legend(loc="upper left")
plt.show()

# %% caption="The shift function at four levels, with its simultaneous 95% confidence band, in fmol/l."
table = shift.to_frame(simultaneous=True).iloc[[6, 14, 24, 40]].round({"at": 2}).set_index("at")
table.round().astype(int).set_axis(
    ["Difference", "Lower limit", "Upper limit"], axis=1
).rename_axis("Level")

# %% [markdown]
# At the level 0.2 even the simultaneous band excludes zero. At the median and above it does not, so
# we cannot tell whether the difference persists. As in chapter 8, this comparison was selected from
# many: it is an illustration, not a finding.
#
# ## Tied values
#
# The receptor readings are whole numbers, and many are equal. The package treats tied values as
# *rounded*: it spreads ten readings of 3 uniformly from 2.5 to 3.5. For ratings this gives the
# textbook median of grouped data, and an ROC curve that is linear across each tie.
#
# Spreading changes the variance. If $t$ lies in the middle of a tie, each tied value counts as half
# below it, and halves vary less than zeros and ones. Let the tie hold the levels from $s_0$ to
# $s_1$. Exercise 6 shows that one observation's contribution to $s$ has the variance
#
# $$
# s (1 - s) - \frac{(s - s_0)(s_1 - s)}{s_1 - s_0} . \tag{4}
# $$
#
# So in equation (2) we multiply $n$ by $s (1 - s)$ and divide it by this variance, which gives an
# effective sample size (exercise 2).
#
# A value that is far commoner than its neighbours is a *point mass*, and is not spread. The zeros
# of grade 2 are one, and the shift function starts above them: a quantile inside the mass is almost
# always exactly 0, so any interval would cover it nearly always. A value must be treated alike in
# both samples, or the treatment itself would look like a difference. So samples on a common grid
# take their rounding intervals and point masses from the pooled data.
#
# ## Coverage
#
# We simulated six pairs of populations. Three are continuous: normal with unequal spreads, very
# skewed (lognormal with $\sigma = 2$), and probabilities crowded near 0 and 1. Three are tied:
# rounded readings, five ratings, and counts. Each pair is tried at the levels 0.1 to 0.9, with 40
# and 60 values and with 500 and 300. In the figure `"qdiff"` is the shift function, and the grey
# stripe runs from 93% to 98%.


# %% fold=true
def load_study(module, name):
    """Return a stored study, after checking the first run of each cell against the package."""
    study = module.STUDIES[name]
    stored, recomputed = studies.stored(name), study.run(runs=2)
    keys = [*study.design, *{"t", "method"}.intersection(stored)]
    first, second = (
        x.astype(dict.fromkeys(keys, str)).set_index(keys) for x in (stored, recomputed)
    )
    assert (first["first_margin"] - second["first_margin"]).abs().max() < 1e-3
    return stored.assign(percent=100 * stored["coverage"])


cells = load_study(curve_coverage, "curve_coverage")
print(f"Monte Carlo errors are about {100 * cells['coverage_se'].median():.1f} points")
print(f"at most {1 - cells['supported'].min():.0%} of a cell's runs were unsupported")

# %% alt="Coverage of pointwise confidence intervals for four kinds of curve and six pairs of populations. Nearly all filled dots lie in a grey stripe from 93 to 98 percent. Open dots, for points with under three values of the first sample expected on one side, reach almost 100 percent." caption="Each dot is one level from 0.1 to 0.9 at one pair of sample sizes. At an open dot, under three values of the first sample are expected on one side of the threshold." fold=true
pairs = {pair.name: pair for pair in curve_coverage.PAIRS}
levels = cells["t"].where(cells["kind"] != "roc", 1 - cells["t"])
below = np.array(
    [pairs[name].curve("pp", t) for name, t in zip(cells["pair"], levels, strict=True)]
)
expected = cells["sizes"].str.extract(r"(\d+)")[0].astype(int) * np.minimum(below, 1 - below)
cells["sparse"] = cells["kind"].isin(["roc", "fdiff"]) & (expected < 3)

_, axes = plt.subplots(1, 4, sharey=True, figsize=(7, 3.4))
for ax, (kind, rows) in zip(axes, cells.groupby("kind", sort=False), strict=True):
    positions = rows["pair"].map(list(pairs).index) + 0.7 * (rows["t"] - 0.5)
    ax.axhspan(93, 98, color="0.92")
    ax.axhline(95, color=style.GREY, linewidth=0.6)
    faces = np.where(rows["sparse"], "white", style.BLUE)
    ax.scatter(positions, rows["percent"], 9, faces, edgecolors=style.BLUE, lw=0.6, zorder=3)
    ax.set_xticks(range(len(pairs)), pairs, rotation=90, size="small")
    ax.set(title=kind, ylim=(90, 100.3))
axes[0].set_ylabel("Coverage (%)")
plt.show()

# %% caption="Coverage of the 95% confidence bands, in per cent. The last four rows compare the pointwise band with the percentile bootstrap, on samples of 40 and 60 at the levels 0.2 to 0.8." fold=true
percent = load_study(curve_coverage, "curve_rivals").groupby(["kind", "method"])["percent"]
coverages = {
    "Filled dots": cells["percent"][~cells["sparse"]],
    "Open dots": cells["percent"][cells["sparse"]],
    "Simultaneous": load_study(curve_coverage, "band_coverage")["percent"],
    "Shift, likelihood": percent.get_group(("qdiff", "el")),
    "Shift, bootstrap": percent.get_group(("qdiff", "bootstrap")),
    "ROC, likelihood": percent.get_group(("roc", "el")),
    "ROC, bootstrap": percent.get_group(("roc", "bootstrap")),
}
summaries = pd.concat(coverages, names=["Band"]).groupby("Band", sort=False)
summaries.agg(Problems="count", Lowest="min", Mean="mean", Highest="max").round(1)

# %% [markdown]
# The filled dots stay near 95%, whatever the shape. At an open dot an interval can hardly fail in
# one direction, and tends to overcover. The percentile bootstrap does as well in the middle of the
# data. It undercovers where the ROC curve nears 1, since it cannot resample an undetected case that
# the sample lacks.
#
# Two cautions. For the rounded readings the true curve is the one before rounding. For ratings and
# counts it is the curve of the uniformly spread population, so they test the band but not the
# spreading. And a run is left out where `el_curve` reports a point as *unsupported*, with too few
# values beyond it for finite confidence limits. That happens most for the Q-Q plot at the outer
# levels of the smaller samples.
#
# ## Any two equations
#
# Let estimating functions $\psi_1(X, \theta, \Delta)$ and $\psi_2(Y, \theta, \Delta)$ have mean
# zero at the true values of a parameter $\Delta$ and a nuisance parameter $\theta$. The published
# test, `el_2samp` with `"el-chi2"`, minimises the sum of the two samples' $-2 \log R$ over
# $\theta$, as in chapter 8.
#
# The default needs a form to which the small-sample calibration of [chapter
# 9](09_small_samples.ipynb) applies. Let $z_k$ be the sample mean of $\psi_k$ over its standard
# error $e_k$, where $e_k$ is computed once, at the estimate. To first order, $-2 \log R$ is
# $z_k^2$. To test a value of $\Delta$:
#
# 1. Minimise $z_1^2 + z_2^2$ over $\theta$, and put $c_k = z_k / e_k$ at the minimum.
# 2. Test the hypothesis $c_1 E\psi_1 + c_2 E\psi_2 = 0$, a linear combination of two means, as in
# [chapter 13](13_several_groups.ipynb).
#
# At the minimum, the derivative of that combination in $\theta$ is zero. So the error in $\theta$
# has no effect to first order, and we may treat $\theta$ as known. For a difference of means this
# is `trimmed_2samp` without trimming, and for a ratio it is Fieller's test.
# [`equations.py`](../src/sharptrim/likelihood/equations.py) takes the same two steps for each
# coefficient of a regression. It adds one safeguard for distant null values: the standard deviation
# of $c_k \psi_k$ is kept within a factor of 3 of its value at the estimate.
#
# **Smoothed curves.** The published form of our curves replaces the indicator by a smooth step.
# With a bandwidth $h$, equation (1) becomes
#
# $$
# E \left[ \Phi\!\left( \frac{t - X}{h} \right) - u \right] = 0 . \tag{5}
# $$
#
# Pass `bandwidth=` to `el_curve`, and this is what it solves.

# %%
equations = (
    lambda x, theta, delta: special.ndtr((theta + delta - x) / 0.4) - 0.5,
    lambda y, theta, delta: special.ndtr((theta - y) / 0.4) - 0.5,
)
general = st.el_2samp(cases, controls, 0, equations=equations, start=(2, 3), method="el-chi2")
print("smoothed medians: {:.1f} to {:.1f}".format(*general.confidence_interval()))

# %% fold=true
smoothed = st.el_curve(cases, controls, "qdiff", at=0.5, bandwidth=0.4, method="el-chi2")
assert np.allclose(general.confidence_interval(), np.ravel(smoothed.confidence_band()))

# %% [markdown]
# But equation (5) describes a smoothed population. One bandwidth cannot suit both the dense and the
# sparse parts of a skewed sample, and the bias can be many standard errors (exercise 5). That is
# why the default does not smooth.
#
# ## Huber's estimator
#
# Trimming drops the extreme values. Huber's estimator keeps them and bounds their influence. It
# solves $\sum_i \psi\big((X_i - \theta)/\hat\sigma\big) = 0$, where $\psi$ clips its argument at
# $\pm 1.35$, and the scale $\hat\sigma$ is 1.4826 times the median absolute deviation.
# `huber_2samp`, in [`huber.py`](../src/sharptrim/trimmed/huber.py), compares two such locations.
#
# Under skewness an error in the scale moves the location. The published `"el-chi2"` takes the scale
# as known, and so undercovers at every sample size. The default treats the location as a functional
# of the weights, as chapter 9 treats the trimmed mean. It tilts the weights along the influence
# values, and then recomputes the median, the scale and the location.

# %%
for name, test in [("Huber", st.huber_2samp), ("20% trimmed", st.trimmed_2samp)]:
    result = test(grade1, grade2)
    low, high = result.confidence_interval()
    print(f"{name:12} {result.estimate:.0f}, from {low:.0f} to {high:.0f}")

# %% caption="Coverage of 95% confidence intervals for a difference of Huber locations, in per cent: the range over four skewed or tied pairs of populations. Monte Carlo errors are about 1 point." fold=true
table = load_study(huber, "huber_coverage").groupby(["method", "sizes"], sort=False)["percent"]
table = table.agg(lambda percent: f"{percent.min():.0f} to {percent.max():.0f}").unstack(sort=False)
names = {"el": "Default", "el-chi2": "Published", "bootstrap-percentile": "Percentile bootstrap"}
table.rename(names).rename_axis(index="Method", columns="Sample sizes")

# %% [markdown]
# On the tumours the two estimates agree, but Huber's interval is longer and includes zero. Its
# coverage is about that of the percentile bootstrap, with no resampling.
#
# ## Where it loses
#
# **Quantiles are inefficient.** A median uses only which side each value is on. When two groups
# differ by a pure shift, a trimmed mean usually has more power.
#
# **Extreme quantiles have no interval.** A quantile needs about three values beyond it before both
# its 95% confidence limits are finite (exercise 3). With fewer, `el_curve` reports the point as
# unsupported.
#
# **Huber's interval needs a clear majority.** If more than about $n/2 - \sqrt n$ values are
# outliers, plausible weights let them set the scale, and the interval extends towards them.
#
# **Spreading is an assumption.** If the readings were rounded very coarsely, the population is not
# uniform inside a step, and no amount of data will show its shape.
#
# ## Summary
#
# - The empirical likelihood of a proportion is binomial. Inverted one way it gives a confidence
#   interval for a proportion, and the other way for a quantile.
# - Two such inversions, with the statistic divided between them, give the shift function and the
#   ROC curve. Nothing needs smoothing.
# - To search along a curve, use a simultaneous band.
# - Any pair of estimating equations reduces to a linear combination of two means.
#
# ## Exercises
#
# **Exercise 1 (a drill).** Of 50 values, 18 lie at or below $t$. Use equation (2) to test the null
# hypothesis that $t$ is the median, at the 5% level.
#
# **Exercise 2 (a drill).** Of 100 ratings, 40 are 3, with 30 below and 30 above. Use equation (4)
# to find the effective sample size at $t = 3$.
#
# **Exercise 3 (how far into the tail).** For continuous data, find the exact probability that all
# $n$ values lie above the true $u$ quantile. How large must $n u$ be for that to fall below 2.5%?
# Compare the $n u$ at which equation (2) first rejects the smallest value, $s = 1/(2n)$.
#
# **Exercise 4 (an exact search).** Replace the rule for the angle by a search over 16 angles. On
# normal samples of 30, compare the length and the coverage of the intervals for two medians.
#
# **Exercise 5 (smoothing bias).** Take 300 evenly spaced normal quantiles $z$ as the controls'
# scores, and $z + 1$ as the cases'. Turn both into probabilities by $1 / (1 + e^{-6z})$. Find the
# true ROC curve at 0.1. Compare the default band with the one from a bandwidth of 0.05.
#
# **Exercise 6 (a proof).** A variable $H$ is 1 with probability $s_0$, equals a fixed $\eta$
# between 0 and 1 with probability $s_1 - s_0$, and is otherwise 0. Let its mean be $s$. Prove that
# its variance is equation (4). Then show that no variable between 0 and 1 with that mean has a
# variance above $s (1 - s)$.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %%
statistic = compute_statistic(18 / 50, 0.5, 50)
print(f"statistic {statistic:.2f}, p-value {stats.chi2.sf(statistic, 1):.3f}")

# %% [markdown]
# With $s = 0.36$ and $u = 0.5$ the statistic just exceeds $1.96^2 = 3.84$, so we reject.

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Here $s_0 = 0.3$, $s_1 = 0.7$ and $s = 0.5$. The variance is $0.25 - 0.04 / 0.4 = 0.15$, so the
# effective sample size is $100 \times 0.25 / 0.15$, or about 167.

# %% [markdown]
# ### Solution 3

# %% [markdown]
# The probability is $(1 - u)^n$, which is close to $e^{-n u}$.

# %%
n = 1000
exact = n * (1 - 0.025 ** (1 / n))
approximate = n * optimize.brentq(lambda u: compute_statistic(0.5 / n, u, n) - 3.84, 0.5 / n, 0.5)
print(f"exactly: n u = {exact:.1f}; by the likelihood: {approximate:.1f}")

# %% [markdown]
# The two nearly agree. With $n u$ much smaller, the true quantile too often lies beyond the whole
# sample, and nothing in the data says how far.

# %% [markdown]
# ### Solution 4

# %%
angles, intervals = np.linspace(0, np.pi / 2, 16), {"rule": [], "search": []}
for x, y in np.random.default_rng(3).normal(size=(300, 2, 30)):
    intervals["rule"].append([compute_limit(x, y, r, choose_angle(x, y, r)) for r in (-1.96, 1.96)])
    candidates = [compute_limit(x, y, r, zeta) for r in (-1.96, 1.96) for zeta in angles]
    intervals["search"].append([min(candidates), max(candidates)])
for name, limits in intervals.items():
    coverage, length = np.mean(np.prod(limits, axis=1) < 0), np.diff(limits).mean()
    print(f"{name:6} covers {coverage:.1%}, with a mean length of {length:.2f}")

# %% [markdown]
# The search can only lengthen an interval. The rule already covers more than 95% of the time here,
# with a Monte Carlo error of about one point, so the extra length is not needed.

# %% [markdown]
# ### Solution 5

# %%
z = stats.norm.ppf((np.arange(300) + 0.5) / 300)
scores = special.expit(6 * (z + 1)), special.expit(6 * z)
print(f"the true value is {stats.norm.sf(stats.norm.isf(0.1) - 1):.2f}")
for bandwidth in (None, 0.05):
    (low,), (high,) = st.el_curve(*scores, "roc", at=0.1, bandwidth=bandwidth).confidence_band()
    print(f"bandwidth {bandwidth}: {low:.2f} to {high:.2f}")

# %% [markdown]
# The threshold lies within a thousandth of 1, and so do many scores of both groups. A bandwidth of
# 0.05 looks small, but it smooths them all together, and the band is far from the true value.

# %% [markdown]
# ### Solution 6

# %% [markdown]
# Since $H^2 = H - H(1 - H)$, the variance $E[H^2] - s^2$ is $s (1 - s) - E[H (1 - H)]$. The product
# $H (1 - H)$ is never negative between 0 and 1, which proves the second statement. For our variable
# it is zero except on the tie, so its mean is $(s_1 - s_0) \, \eta (1 - \eta)$. Finally
# $s = s_0 + \eta (s_1 - s_0)$ gives $\eta = (s - s_0)/(s_1 - s_0)$, and $1 - \eta$ is
# $(s_1 - s)/(s_1 - s_0)$.

# %% [markdown]
# ## Notes and further reading
#
# [Chen and Hall (1993)](../docs/bibliography.md#Chen-and-Hall-1993) applied empirical
# likelihood to quantiles, with smoothing, for a coverage error of order $1/n$, and
# [Zhou and Jing (2003)](../docs/bibliography.md#Zhou-and-Jing-2003) reached the same order without
# solving for a multiplier.
# [Claeskens et al. (2003)](../docs/bibliography.md#Claeskens-et-al-2003) gave smoothed confidence
# regions for P-P and ROC curves. Our smoothed curves are those of R's package `EL`;
# [Vēliņa (2012)](../docs/bibliography.md#Velina-2012) credits the general method to
# [Valeinis et al. (2010)](../docs/bibliography.md#Valeinis-et-al-2010). R's `emplik::ROCnp2` tests
# a point of an ROC curve without smoothing, by a search over every threshold.
#
# Our rule for the angle is a relative of the square-and-add intervals of
# [Newcombe (2013)](../docs/bibliography.md#Newcombe-2013), which put the limit at
# $\sqrt{A_X^2 + A_Y^2}$ from the estimate. Its use here, with the allowance for ties, is this
# project's own, and rests on Proposition 10.2 and on simulation. Making an estimating function
# insensitive to a nuisance parameter, as in our two steps, is a classical device known as Neyman
# orthogonality. [Hyndman and Fan (1996)](../docs/bibliography.md#Hyndman-and-Fan-1996) compare
# Hazen's quantile with eight other definitions. Simultaneous bands for the shift function are given
# by [Doksum and Sievers (1976)](../docs/bibliography.md#Doksum-and-Sievers-1976), and the clipped
# estimating function by [Huber (1964)](../docs/bibliography.md#Huber-1964).
#
# The data come by way of R's `survival` and `boot` packages; [the data page](../docs/data.md) has
# their sources.
