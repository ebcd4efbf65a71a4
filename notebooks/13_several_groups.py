# %% [markdown]
# # 13. Several groups
#
# Sixty guinea pigs were given vitamin C, at one of three doses, either in orange juice or as plain
# ascorbic acid. The response is the length of the cells that grow their teeth. Does the dose
# matter? Does the juice? Does the juice matter more at some doses than at others?
#
# One tool answers all three: the test of a **linear combination** of the groups' trimmed means. A
# joint test applies it to the most significant combination, and multiple comparisons apply it to
# every pair. You need the winsorized standard error of [chapter 5](05_trimmed_means.ipynb), the
# likelihood of [chapter 9](09_small_samples.ipynb), and least squares in matrix form. The groups
# are independent here; [chapter 17](17_dependent_data.ipynb) removes that assumption.

# %%
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import FloatSlider, interact
from scipy import linalg, optimize, stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import designs

style.use()

# %%
teeth = st.load_dataset("tooth_growth")
teeth["supp"] = teeth["supp"].map({"OJ": "juice", "VC": "acid"})
cells = teeth.groupby(["supp", "dose"])["len"]
groups = {f"{supplement} {dose:g}": np.sort(x) for (supplement, dose), x in cells}
X = np.array(list(groups.values()))  # A sorted row for each group.
n, g, m = 10, 2, 6
estimates = st.trimmed_mean(X, axis=1)

# %% alt="Cell length against dose, with ten points for each supplement at each of three doses, and lines through the trimmed means. Both lines rise. Juice is well above acid at the two lower doses, and the lines meet at the highest." caption="Ten animals in each of six groups. The lines join the 20% trimmed means, and they are not parallel." fold=true
STYLES = {"Acid": (style.PURPLE, "s", "--", -0.06), "Juice": (style.BLUE, "o", "-", 0.06)}
_, ax = plt.subplots(figsize=(7, 3.2))
for first, (name, (colour, marker, dashes, offset)) in zip((0, 3), STYLES.items(), strict=True):
    positions, rows = np.arange(3) + offset, slice(first, first + 3)
    ax.plot(positions, X[rows], marker, color=colour, markersize=4, alpha=0.55)
    ax.plot(positions, estimates[rows], dashes, color=colour, label=name)
ax.set_xticks(range(3), ["0.5", "1", "2"])
ax.set(xlabel="Dose (mg a day)", ylabel="Cell length")
ax.legend(reverse=True)
plt.show()

# %% [markdown]
# ## Contrasts
#
# Let the $K$ populations have the trimmed means $\theta_1, \dots, \theta_K$. A **contrast** is a
# linear combination whose coefficients sum to zero:
#
# $$
# \Delta = \sum_k c_k \, \theta_k, \qquad \sum_k c_k = 0 . \tag{1}
# $$
#
# So adding a constant to every observation leaves it unchanged. The juice's advantage, averaged
# over the doses, has $c_k = -1/3$ for each acid group and $1/3$ for each juice group.
#
# To test a null value $\Delta_0$, give observation $i$ of group $k$ a weight $p_{ki}$, and let
# $T(p_k)$ be the trimmed mean of the reweighted group, equation (1) of
# [chapter 9](09_small_samples.ipynb). The groups are independent, so their likelihoods multiply:
#
# $$
# \begin{aligned}
# R(\Delta_0) = \max_p \; & \prod_k \prod_i n_k p_{ki} \\
# \text{subject to} \; & \textstyle\sum_i p_{ki} = 1 \text{ for each } k , \\
# & \textstyle\sum_k c_k \, T(p_k) = \Delta_0 .
# \end{aligned}
# $$
#
# However many groups there are, only one constraint links them, so there is one Lagrange multiplier
# $\lambda$. The influence value of an observation on $\Delta$ is $c_k L_{ki}$, where $L_{ki}$ is
# its influence value on its own group's trimmed mean. With those influence values, chapter 9's
# algorithm applies unchanged: its tilted weights, its penalty, its degrees of freedom and its floor
# on the p-value.

# %%
advantage = np.array([-1, -1, -1, 1, 1, 1]) / 3
print(st.trimmed_contrast(groups, advantage))


# %%
def fit_null(coefficients, null=0):
    """Return the weights under the null hypothesis, and the trimmed means that they give."""
    weights = np.array(st.trimmed_contrast(groups, coefficients, null).weights)
    cdf = np.cumulative_sum(weights, axis=1, include_initial=True)
    return weights, np.vecdot(np.diff(cdf.clip(0.2, 0.8)), X) / 0.6


# %% alt="Six thick vertical arrows that start on a horizontal line at zero, each inside a pale bar. The three acid groups point up and the three juice groups point down. Arrows are longer where the bar extends further in their direction." caption="How the weights meet the null hypothesis. Each arrow is the change in a group's trimmed mean, and each bar is the group's own 95% confidence interval, about its estimate." fold=true
own_limits = np.array(st.trimmed_1samp(X, axis=1).confidence_interval()) - estimates


def draw_shifts(null=0):
    shifts = fit_null(advantage, null)[1] - estimates
    _, ax = plt.subplots(figsize=(7, 3.6))
    ax.bar(list(groups), np.ptp(own_limits, axis=0), 0.5, own_limits[0], color="0.9")
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    colours = np.repeat([style.PURPLE, style.BLUE], 3)
    scaling = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.011}
    ax.quiver(range(6), 0 * shifts, 0 * shifts, shifts, color=colours, zorder=3, **scaling)
    pvalue = st.trimmed_contrast(groups, advantage, null).pvalue
    ax.set(title=f"Null value {null:g}: p = {pvalue:.2g}", ylabel="Change in the trimmed mean")
    ax.set_ylim(-5, 5)
    plt.show()


draw_shifts()

# %% [markdown] slider=true
# The confidence interval is the set of null values with a p-value above 0.05. Find its limits.

# %% slider=true label="Null value of the juice's advantage"
slider = interact(draw_shifts, null=FloatSlider(0, min=0, max=7.5, step=0.25))

# %% [markdown]
# To first order, group $k$ moves in proportion to $c_k s_k^2$, where $s_k$ is its standard error.
# The least precise groups move most, since that reduces the likelihood least.
#
# ## Joint tests
#
# Are the two lines of the first figure parallel? That null hypothesis makes two restrictions: the
# juice's advantage at the first dose equals that at the second, and that at the third. In general,
# $q$ linear restrictions say that $\theta = M b$ for some vector $b$, where the **model matrix**
# $M$ has $K$ rows and $K - q$ independent columns. For "all the groups are equal", the null
# hypothesis of one-way **analysis of variance** (ANOVA), $M$ is a single column of ones. For
# parallel lines it has a column for each dose, and one for the juice.
#
# ### The Wald statistic
#
# Fit the null model to the estimates $\hat\theta_k$ by weighted least squares. The **Wald
# statistic** is the residual sum of squares,
#
# $$
# Q = \min_b \sum_k \frac{\big( \hat\theta_k - (M b)_k \big)^2}{s_k^2} . \tag{2}
# $$
#
# The null hypothesis is true if and only if every contrast with $M^{\mathsf T} \mathbf c = 0$ is
# zero, where $\mathbf c$ is the vector of coefficients. We could therefore test it by searching for
# the most significant of those contrasts. That turns out to be the same test.
#
# > **Proposition 13.1 (the most significant contrast).** Let every $s_k$ be positive, and let $e_k$
# > be the residuals $\hat\theta_k - (M b)_k$ at the minimum in equation (2), not all zero. Then
# >
# > $$
# > Q = \max_{\mathbf c \ne 0, \; M^{\mathsf T} \mathbf c = 0} \;
# > \frac{\big( \sum_k c_k \hat\theta_k \big)^2}{\sum_k c_k^2 s_k^2} ,
# > $$
# >
# > and the maximum is attained at $c_k = e_k / s_k^2$.
#
# <details><summary>Proof</summary>
#
# If $M^{\mathsf T} \mathbf c = 0$, the fitted values contribute nothing to the contrast, so
# $\sum c_k \hat\theta_k = \sum c_k e_k$. By the Cauchy–Schwarz inequality,
#
# $$
# \Big( \sum_k c_k s_k \cdot \frac{e_k}{s_k} \Big)^2
# \le \sum_k c_k^2 s_k^2 \cdot \sum_k \frac{e_k^2}{s_k^2} = Q \sum_k c_k^2 s_k^2 ,
# $$
#
# with equality when $c_k = e_k / s_k^2$. That choice is allowed, because for it
# $M^{\mathsf T} \mathbf c = 0$ are the normal equations of the least squares problem.
#
# </details>
#
# A contrast that was chosen for its size cannot be referred to $\chi^2_1$. The search adds degrees
# of freedom. Below, Yuen's standard error is chapter 5's in a small-sample form: its square is the
# winsorized sample's sum of squared deviations over $m_k (m_k - 1)$, for $m_k$ retained values.
#
# > **Theorem 13.2 (the null distribution).** Let $K$ independent samples each meet the assumptions
# > of Theorem 5.1 and grow in fixed proportions, and let $s_k$ be Yuen's standard errors. Under the
# > null hypothesis, $Q$ tends in distribution to $\chi^2_q$.
#
# <details><summary>Proof</summary>
#
# Let $Z_k = (\hat\theta_k - \theta_k) / s_k$. By Theorem 5.1 and the consistency of the standard
# errors, $Z$ tends to a vector of $K$ independent standard normals. Divide row $k$ of $M$ by $s_k$,
# and let $H$ be the orthogonal projection on the columns of the result, the *hat matrix*. Since
# $\theta = M b$ for some $b$, the minimum in equation (2) is $\lVert (I - H) Z \rVert^2$. The
# ratios of the $s_k$ converge to constants, so $I - H$ converges to a fixed projection of rank $q$.
# In an orthonormal basis of its range, the limit of $Q$ is a sum of $q$ independent squared
# standard normals.
#
# </details>
#
# In small samples the $s_k$ are noisy, and $Q$ is larger than the theorem says. **Johansen's
# approximation** allows for that, as Student's $t$ does for one mean. Let $s_k$ have $d_k$ degrees
# of freedom, $m_k - 1$ for Yuen's, and let the *leverage* $H_{kk}$ be the weight of $\hat\theta_k$
# in its own fitted value. Then a multiple of $Q$ has approximately an $F$ distribution:
#
# $$
# \frac{Q}{q + 2A - 6A / (q + 2)} \sim F \Big( q, \; \frac{q (q + 2)}{3A} \Big),
# \qquad A = \sum_k \frac{(1 - H_{kk})^2}{d_k} .
# $$
#
# We take this from the literature without proof. Exercise 5 checks it for two groups.


# %%
def fit_wald(estimates, errors, M, df):
    """Return Q, the most significant contrast, and Johansen's p-value as a function of Q."""
    basis = np.linalg.qr(M / errors[..., None]).Q
    residual_projection = np.eye(len(M)) - basis @ basis.mT  # I - H
    residuals = np.matvec(residual_projection, estimates / errors)
    q, A = len(M) - M.shape[1], (np.linalg.diagonal(residual_projection) ** 2 / df).sum(-1)
    distribution = stats.f(q, q * (q + 2) / (3 * A), scale=q + 2 * A - 6 * A / (q + 2))
    return np.vecdot(residuals, residuals), residuals / errors, distribution.sf


def compute_yuen_errors(X):
    winsorized = X.clip(X[..., [g]], X[..., [-1 - g]])
    return np.sqrt(n * winsorized.var(axis=-1) / (m * (m - 1)))


M = np.column_stack([np.tile(np.eye(3), (2, 1)), [0, 0, 0, 1, 1, 1]])
yuen_errors = compute_yuen_errors(X)
Q, best_contrast, compute_pvalue = fit_wald(estimates, yuen_errors, M, m - 1)
assert np.isclose(Q, st.trimmed_factorial(cells, method="yuen").loc["supp:dose", "statistic"])
print(f"Q = {Q:.2f}, p = {compute_pvalue(Q):.3f}")
print("most significant contrast:", (best_contrast / abs(best_contrast).max()).round(2))

# %% alt="The squared Wald statistic against the direction of the contrast, from 0 to 180 degrees. The curve is a single wave that falls to zero and rises to touch a horizontal line labelled Q." caption="The contrasts that vanish for parallel lines form a plane, so each is a direction. The largest of their squared Wald statistics is Q." fold=true
linear, quadratic = np.kron([-1, 1], [1, 0, -1]), np.kron([-1, 1], [-1, 2, -1]) / np.sqrt(3)
angles = np.linspace(0, np.pi, 361)
contrasts = np.outer(np.cos(angles), linear) + np.outer(np.sin(angles), quadratic)
squares = (contrasts @ estimates) ** 2 / (contrasts**2 @ yuen_errors**2)
assert np.isclose(squares.max(), Q, rtol=1e-3)
_, ax = plt.subplots(figsize=(7, 2.9))
ax.plot(np.degrees(angles), squares)
ax.axhline(Q, color=style.GREY, linestyle="--", linewidth=1)
ax.annotate(f"Q = {Q:.2f}", (135, Q), (0, 4), textcoords="offset points", ha="center")
ticks = ["0°\nlowest dose\nagainst highest", "45°", "90°\nmiddle dose\nagainst the others", "135°"]
ax.set_xticks([0, 45, 90, 135, 180], [*ticks, "180°"])
ax.set(xlabel="Direction of the contrast", ylabel="Squared Wald statistic", ylim=(0, 1.15 * Q))
plt.show()

# %% [markdown]
# The most significant contrast mainly compares the juice's advantage at the middle dose with that
# at the highest, as the first figure suggests. With Yuen's standard errors, $Q$ is the statistic of
# the Yuen-type test, `method="yuen"`.
#
# ### Standard errors that are too small
#
# The test has a weakness that grows with $K$. Among many small groups, some have a standard error
# far below the truth by chance, and $Q$ divides by its square. A simple remedy is a **lower
# bound**: raise each $s_k$ to at least 0.6 times the geometric mean of them all. Here are 30 groups
# of 10 from one normal population.


# %%
def raise_small_errors(errors):
    return np.maximum(errors, 0.6 * stats.gmean(errors, axis=-1, keepdims=True))


samples = np.sort(np.random.default_rng(13).normal(size=(2000, 30, n)))
means, errors = samples[..., g:-g].mean(axis=-1), compute_yuen_errors(samples)
for name, used in {"without": errors, "with": raise_small_errors(errors)}.items():
    statistics, _, compute_pvalue = fit_wald(means, used, np.ones((30, 1)), m - 1)
    print(f"type I error {name} the bound: {np.mean(compute_pvalue(statistics) < 0.05):.1%}")

# %% [markdown]
# The bound removes most of the excess, at some cost in power when a group really is much more
# precise than the others. For the rest we need steadier standard errors. Yuen's rests on six
# distinct values here, whereas chapter 9's influence values draw on all ten.
#
# ### The likelihood along one contrast
#
# The likelihood ratio for $q$ restrictions needs $q$ multipliers. But Proposition 13.1 says that,
# in the normal approximation, one contrast carries all the evidence. So the default test finds that
# contrast by least squares, and then measures it by likelihood, which adapts to skewness and ties.
#
# 1. **Standard errors.** From chapter 9's influence values, compute
#    $s_k^2 = \sum_i L_{ki}^2 / (n_k (n_k - 1))$. If $q > 1$, apply the lower bound.
# 2. **Contrast.** Solve equation (2), and set $c_k = e_k / s_k^2$.
# 3. **Likelihood.** Compute the penalised statistic for $\sum c_k \theta_k = 0$, equation (6) of
#    [chapter 9](09_small_samples.ipynb).
# 4. **Calibration.** Use it in place of $Q$ in Johansen's approximation, with the $d_k$ of
#    equation (7) of [chapter 9](09_small_samples.ipynb).
# 5. **Floor.** Compute a second p-value from $Q$ itself, with the reduced standard errors and
#    degrees of freedom of equation (8) of [chapter 9](09_small_samples.ipynb) and the same lower
#    bound. Report the larger p-value. As in chapter 9, this guards against p-values that are far
#    too small.

# %%
c, gap_ranks, rank_error = m / n, np.arange(1, n), 1.25 * np.sqrt(g * (1 - g / n))
retention = stats.norm.cdf(gap_ranks, g, rank_error) - stats.norm.cdf(gap_ranks, n - g, rank_error)
influence = np.cumulative_sum(np.diff(X) * retention / c, axis=1, include_initial=True)
errors = raise_small_errors(stats.sem(influence, axis=1))  # Step 1.
_, contrast, compute_pvalue = fit_wald(estimates, errors, M, (m - 1) * (1 + 4 * g**2))  # Step 2.

weights, null_means = fit_null(contrast)  # Step 3.
penalty_variance = contrast**2 @ influence.var(axis=1) / n / (4 * n)
statistic = -2 * np.log(n * weights).sum() + (contrast @ null_means) ** 2 / penalty_variance
pvalue = compute_pvalue(statistic)  # Step 4.

floor_errors = c * np.maximum(yuen_errors, stats.sem(influence, axis=1, ddof=0) / 3)  # Step 5.
floor_Q, _, compute_floor = fit_wald(
    estimates, raise_small_errors(floor_errors), M, (m - 1) * c**0.5
)
floor = compute_floor(floor_Q)
print(f"statistic {statistic:.2f}, p = {pvalue:.4f}; floor {floor:.4f}")
effects = st.trimmed_factorial(cells)
assert np.isclose(max(pvalue, floor), effects.loc["supp:dose", "pvalue"], rtol=1e-3)

# %% [markdown]
# [`default.py`](../src/sharptrim/trimmed/default.py) follows these steps, and reports the
# $\chi^2_q$ quantile of the final p-value as its statistic. It also applies chapter 9's winsorizing
# limit, which these data do not reach. Theorem 13.2 covers $Q$ alone. No theorem covers the
# default, whose winsorizing limit and lower bound do not vanish as the samples grow, so we [measure
# its type I error](#Type-I-error-and-power) below.
#
# ## Factorial designs
#
# Our groups cross two **factors**, supplement and dose. Such a design has three standard null
# hypotheses, each of the form $C \theta = 0$. Let $E_J$ be the $(J - 1) \times J$ matrix that takes
# differences between neighbouring levels of a factor with $J$ levels, and $\mathbf 1_J$ a row of
# $J$ ones. The *Kronecker product* $U \otimes V$ replaces each entry of $U$ by that entry times
# $V$. With the groups in our order,
#
# $$
# \begin{aligned}
# C_{\text{supplement}} &= E_2 \otimes \mathbf 1_3 , \\
# C_{\text{dose}} &= \mathbf 1_2 \otimes E_3 , \\
# C_{\text{interaction}} &= E_2 \otimes E_3 ,
# \end{aligned} \tag{3}
# $$
#
# and the columns of $M$ are any basis of the null space of $C$. A **main effect** takes differences
# over one factor and sums over the other: the first is our contrast for the juice. The
# **interaction** takes differences of differences, and is zero when the lines are parallel.

# %% caption="The factorial ANOVA of the trimmed means, by the default test."
C = np.kron(np.diff(np.eye(2), axis=0), np.diff(np.eye(3), axis=0))
assert np.isclose(fit_wald(estimates, yuen_errors, linalg.null_space(C), m - 1)[0], Q)
pd.DataFrame(
    {
        "Statistic": effects["statistic"].round(1),
        "Restrictions": effects["df"],
        "p-value": effects["pvalue"].map("{:.2g}".format),
    }
).set_axis(["Supplement", "Dose", "Interaction"])

# %% [markdown]
# The dose matters beyond doubt, and there is some evidence of an interaction. An average advantage
# then says little, and we should compare the groups themselves.
#
# ## Multiple comparisons
#
# Six groups make 15 pairs. The **family-wise error rate** is the probability of at least one type I
# error among them. To hold it at 5% we need **simultaneous confidence intervals**, which all cover
# their true values in 95% of experiments. **Bonferroni's rule** tests each pair at $0.05 / 15$. It
# is always valid, but ignores that pairs which share a group are correlated.
#
# When $K$ equal groups have equal standard errors, a pair's z-score is the difference of two
# standard normals over $\sqrt 2$. So the largest z-score is the range of $K$ normals over
# $\sqrt 2$. Any of the $K$ may be the minimum, at some $u$, and the range is at most $x$ if all the
# others lie between $u$ and $u + x$:
#
# $$
# P(\text{range} \le x) = K \int \phi(u) \, \big[ \Phi(u + x) - \Phi(u) \big]^{K - 1} du . \tag{4}
# $$
#
# This is the idea of **Tukey's method**. [`pairs.py`](../src/sharptrim/trimmed/pairs.py) converts
# each pair's two-sample p-value to a z-score, and refers that to equation (4).


# %%
def compute_range_cdf(x, K=6):
    u = np.linspace(-8, 8, 161)
    others = (stats.norm.cdf(u + x) - stats.norm.cdf(u)) ** (K - 1)
    return K * np.trapezoid(stats.norm.pdf(u) * others, u)


critical_z = optimize.brentq(lambda x: compute_range_cdf(x) - 0.95, 0, 9) / np.sqrt(2)
print(f"family-wise error rate at z = 1.96: {1 - compute_range_cdf(1.96 * np.sqrt(2)):.0%}")
print(f"critical z: {critical_z:.2f}; by Bonferroni's rule {stats.norm.isf(0.025 / 15):.2f}")
pairs = st.trimmed_pairs(groups)
first_limits = st.trimmed_2samp(X[0], X[1]).confidence_interval(2 * stats.norm.cdf(critical_z) - 1)
assert np.allclose(first_limits, pairs.loc[0, ["low", "high"]].tolist())

# %% alt="Fifteen horizontal confidence intervals, one for each pair of groups, beside a vertical line at zero. Most lie wholly to one side. Those that cross zero include the pairs among the two highest doses of juice and the highest dose of acid." caption="Simultaneous 95% confidence intervals for all 15 pairs."
_, ax = plt.subplots(figsize=(7, 4.6))
st.plot_pairs(pairs, ax=ax).set_xlabel("Difference in cell length")
plt.show()

# %% [markdown]
# Juice is ahead of acid at the middle dose, and at the highest there is no sign of a difference.
# Real groups have unequal standard errors, and exercise 4 tries the rule on those. If only the
# comparisons with a control matter, pass `reference=`: there are fewer, so the intervals are
# shorter.
#
# ## Effects without a unit
#
# ### Ratios
#
# "How many times as long?" is often a better question than "how much longer?". A ratio is not
# linear in the trimmed means, but each null hypothesis about it is:
#
# $$
# \frac{\theta_1}{\theta_2} = \rho \quad \Longleftrightarrow \quad
# \theta_1 - \rho \, \theta_2 = 0 . \tag{5}
# $$
#
# The coefficients $(1, -\rho)$ need not sum to zero, and our test never required that. **Fieller's
# method** takes every $\rho$ that the test does not reject. As $\rho$ grows, the null hypothesis
# turns into $\theta_2 = 0$. If the data allow that, the confidence set is unbounded (exercise 6),
# and [`ratio.py`](../src/sharptrim/trimmed/ratio.py) reports the whole line.

# %%
juice, acid = groups["juice 0.5"], groups["acid 0.5"]
ratio = st.trimmed_ratio(juice, acid)
low, high = ratio.confidence_interval()
assert np.isclose(st.trimmed_contrast({"juice": juice, "acid": acid}, [1, -high]).pvalue, 0.05)
print(f"at the lowest dose, juice over acid is {ratio.estimate:.2f}, from {low:.2f} to {high:.2f}")
low, high = st.trimmed_ratio(juice, acid - 7).confidence_interval()
print(f"with a denominator near zero, from {low} to {high}")

# %% [markdown]
# ### A standardised effect size
#
# A ratio needs a scale with a true zero. On any other, such as a test score, it is usual to report
# **Cohen's d**, the difference of the means over the pooled standard deviation. One outlier can
# inflate that denominator and hide a large effect. The **robust effect size** uses the trimmed
# means and the winsorized variances:
#
# $$
# \begin{aligned}
# \hat\delta &= 0.642 \, \frac{\hat\theta_1 - \hat\theta_2}{s_w} , \\
# s_w^2 &= \frac{(n_1 - 1) s_{w1}^2 + (n_2 - 1) s_{w2}^2}{n_1 + n_2 - 2} .
# \end{aligned} \tag{6}
# $$
#
# The constant is the 20% winsorized standard deviation of the standard normal, so for normal
# populations $\hat\delta$ and Cohen's d estimate the same number. Dividing the confidence limits of
# the difference by $s_w$ would ignore the error in $s_w$. Instead,
# [`effect_size.py`](../src/sharptrim/trimmed/effect_size.py) treats the whole quotient as a
# function of the weights, and tilts them along its influence values. The floor on the p-value is
# that of the difference, since only the difference decides the sign.

# %% caption="Juice against acid at the lowest dose, before and after a misplaced decimal point in the largest value for acid."
rows = {}
for name, y in {"As recorded": acid, "With an outlier": np.r_[acid[:-1], 10 * acid[-1]]}.items():
    effect = st.estimate_effect_size(juice, y)
    cohen = (juice.mean() - y.mean()) / np.sqrt((juice.var(ddof=1) + y.var(ddof=1)) / 2)
    rows[name] = cohen, effect.estimate, *effect.confidence_interval()
pd.DataFrame(rows, ["Cohen's d", "Robust effect size", "Lower limit", "Upper limit"]).T.round(2)

# %% [markdown]
# The outlier reverses the sign of Cohen's d, and leaves the robust estimate unchanged. It does move
# the lower limit, because the likelihood allows for a cut point that moves towards it.
#
# ## Type I error and power
#
# We simulate groups of 5 to 50 values from five populations: normal, lognormal, Poisson counts and
# two kinds of five-point ratings. In most settings the spreads differ threefold. We compare the
# default with the Yuen-type test and, for one-way ANOVA, with a percentile bootstrap of $Q$. The
# code loads the stored studies, and recomputes one setting as a check.

# %% alt="Type I error rates in six rows of tests, with a marker for each simulated setting. The default's markers lie between 2 and 6 percent, except with thirty groups, where some are near 1. The Yuen-type test and the bootstrap spread to about 20 percent with thirty groups." caption="Type I error at the 5% level. Each marker is one setting of 1,500 runs, with a Monte Carlo standard error of about 0.6. The band runs from 3 to 7%." fold=true
anova, design, pair = map(studies.stored, ["anova_size", "design_size", "pair_size"])
designs.DESIGNS.check(design, population=[designs.POISSON], n=[(10,) * 6], spreads=["rising"])
has_30_groups = anova["n"].str.count(",") == 29
is_factorial = ~design["test"].isin(["contrast", "ratio"])
sizes = {
    "A contrast or a ratio": design[~is_factorial],
    "A factorial effect": design[is_factorial],
    "Any pair, 3 to 10 groups": pair,
    "Any pair, 6 or 20 small normal groups": studies.stored("pair_size_small"),
    "ANOVA, 3 to 10 groups": anova[~has_30_groups],
    "ANOVA, 30 groups": anova[has_30_groups],
}
sizes = pd.concat(sizes, names=["Test", None]).reset_index("Test")
NAMES = {"el": "Default", "yuen": "Yuen-type", "bootstrap-percentile": "Bootstrap"}
_, ax = plt.subplots(figsize=(7, 4.2))
ax.axvspan(3, 7, color="0.92")
tests = pd.Index(sizes["Test"].unique())
for index, (method, name) in enumerate(NAMES.items()):
    rows = sizes[sizes["method"] == method]
    heights = tests.get_indexer(rows["Test"]) + 0.22 * (index - 1)
    markers = {"color": style.line(method)["color"], "markersize": 3.5, "alpha": 0.7}
    ax.plot(100 * rows["size"], heights, "os^"[index], label=name, **markers)
ax.set_yticks(range(6), tests.str.replace(", ", ",\n"))
ax.set(xlabel="Type I error (%)", xlim=(0, 25), ylim=(5.5, -0.5))
ax.legend(loc="upper right")
plt.show()

# %% caption="The range of the type I error over those settings, in per cent." fold=true
rates = (100 * sizes["size"]).groupby([sizes["Test"], sizes["method"].map(NAMES)], sort=False)
ranges = rates.apply(lambda x: f"{x.min():.1f} to {x.max():.1f}").unstack(fill_value="")
ranges.loc[tests, list(NAMES.values())].rename_axis(index=None, columns=None)

# %% [markdown]
# The default never exceeds 6%. The Yuen-type test is adequate for one contrast or a factorial
# effect, but it deteriorates as groups are added. Its lowest rates are on small groups of ratings,
# partly because it is undefined when two groups retain only tied values, which counts as no
# rejection.
#
# ### Where it loses
#
# The default is **conservative** for many small groups: its type I error is well below 5%, and that
# costs power. To compare tests whose type I errors differ, we also give the **size-adjusted
# power**, for which each test uses the critical value that makes its type I error exactly 5%.

# %% caption="One-way ANOVA of normal groups of 10, when one group is shifted by 1.5 standard deviations. Rates are in per cent, from 4,000 runs." fold=true
power = studies.stored("anova_power")
power.index = [f"{x.n.count(',') + 1} groups, {NAMES[x.method]}" for x in power.itertuples()]
HEADERS = {"size": "Type I error", "power": "Power", "adjusted_power": "Size-adjusted power"}
(100 * power[list(HEADERS)]).round(1).rename(columns=HEADERS)

# %% [markdown]
# With 30 groups the default detects the shifted group far less often than the Yuen-type test, but
# that test rejects almost a fifth of true null hypotheses. At equal type I error the default is
# ahead, so its loss comes from the calibration and not from the statistic. Very small factorial
# designs lose some power too, chiefly for effects with more than one restriction.

# %% caption="Power in per cent in a normal 2 × 3 design with one effect, whose cell means span 1.5 standard deviations. In brackets is the type I error." fold=true
factorial = studies.stored("factorial_power").query("n <= 5")
factorial = factorial.pivot(index=["n", "method"], columns=["effect", "test"], values="power")
table = factorial[1.5].map(lambda x: f"{100 * x:.0f}") + factorial[0].map(
    lambda x: f" ({100 * x:.1f})"
)
table.index = [f"{size} a cell, {NAMES[method]}" for size, method in table.index]
table.rename(columns=str.capitalize).rename_axis(columns=None)

# %% [markdown]
# Last comes the effect size, beside the percentile bootstrap that R's WRS2 uses for it. The groups
# have 15 to 50 values, and the true effect size is 0 or 0.8.

# %% caption="The range of the coverage of 95% confidence intervals for the effect size, in per cent, over 12 settings for each population." fold=true
coverage = studies.stored("effect_size_coverage").replace({"method": NAMES})
rates = coverage.groupby(["population", "method"], sort=False)["coverage"]
ranges = rates.apply(lambda x: f"{100 * x.min():.1f} to {100 * x.max():.1f}").unstack(sort=False)
ranges.rename(index=str.capitalize).rename_axis(index=None, columns=None)

# %% [markdown]
# On continuous data both are close to 95%, or above it. The default covers least when a group of 15
# ratings has three times the spread of the other group, and the effect is large. Then $s_w$ depends
# on a few cut points, each of which can move by a whole category. For such data the bootstrap
# covers about a point more.
#
# ## Summary
#
# - A contrast of any number of groups needs one Lagrange multiplier.
# - The Wald statistic for $q$ restrictions is that of the most significant contrast. The default
#   test measures that contrast by likelihood, and calibrates it by Johansen's approximation.
# - Main effects and interactions differ only in their model matrix.
# - Simultaneous confidence intervals are two-sample intervals with a larger critical value.
# - A ratio is tested through a linear combination whose coefficients depend on the null value.
#
# ## Exercises
#
# **Exercise 1 (a drill).** A design crosses three diets with four breeds. How many restrictions
# does each main effect make, and the interaction? How many pairs of groups are there?
#
# **Exercise 2 (a drill).** Write the contrast for the gain from raising the dose from 1 to 2,
# averaged over the two supplements. Find its 95% confidence interval.
#
# **Exercise 3 (equivalence).** A large p-value does not show that two groups are alike. An
# **equivalence test** fixes the largest difference that would not matter, and must reject a larger
# one on each side. Are juice and acid within 5 units of each other at the highest dose?
#
# **Exercise 4 (unequal errors).** Simulate six normal estimates with equal means and the standard
# errors 1, 1, 1, 4, 4 and 16. What is the family-wise error rate of the critical value from
# equation (4)?
#
# **Exercise 5 (a proof).** For two groups and $M$ a column of ones, prove that $Q$ is the square of
# Yuen's statistic, and that Johansen's approximation gives exactly Yuen's test.
#
# **Exercise 6 (a proof).** Apply Fieller's method with a Wald test and a fixed critical value $z$.
# Prove that the confidence set is a bounded interval if $\lvert \hat\theta_2 \rvert > z s_2$, and
# is unbounded if $\lvert \hat\theta_2 \rvert < z s_2$.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# $E_J$ has $J - 1$ rows, and a Kronecker product multiplies the numbers of rows. So diet makes 2
# restrictions, breed 3, and the interaction $2 \times 3 = 6$. Together they are the 11 restrictions
# of one-way ANOVA on 12 groups, which make $12 \times 11 / 2 = 66$ pairs.

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Each supplement contributes half of its own gain. A group that is left out has the coefficient 0.

# %%
gain = st.trimmed_contrast(groups, {"acid 2": 0.5, "acid 1": -0.5, "juice 2": 0.5, "juice 1": -0.5})
print("{:.1f}, from {:.1f} to {:.1f}".format(gain.estimate, *gain.confidence_interval()))

# %% [markdown]
# ### Solution 3

# %% [markdown]
# Both one-sided tests must reject, so the p-value is the larger of theirs. It needs no adjustment,
# because a type I error requires rejecting whichever null hypothesis is true. At the 5% level, this
# is the same as asking that the 90% confidence interval lie between $-5$ and 5. It does.

# %%
x, y = groups["juice 2"], groups["acid 2"]
above, below = (
    st.trimmed_2samp(x, y, null, alternative=alternative)
    for null, alternative in [(-5, "greater"), (5, "less")]
)
low, high = st.trimmed_2samp(x, y).confidence_interval(0.9)
assert -5 < low < high < 5
print(f"p = {max(above.pvalue, below.pvalue):.3f}; 90% interval from {low:.1f} to {high:.1f}")

# %% [markdown]
# ### Solution 4

# %% [markdown]
# It is below 5%. The five pairs that share the noisiest group have nearly the same z-score, so in
# effect there are fewer tests.

# %%
errors = np.array([1, 1, 1, 4, 4, 16])
means = errors * np.random.default_rng(2).normal(size=(100_000, 6))
i, j = np.transpose(list(itertools.combinations(range(6), 2)))
scores = (means[:, i] - means[:, j]) / np.hypot(errors[i], errors[j])
print(f"{np.mean(abs(scores).max(axis=1) > critical_z):.1%}")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# The only contrasts are the multiples of $(1, -1)$, so Proposition 13.1 gives
# $Q = (\hat\theta_1 - \hat\theta_2)^2 / (s_1^2 + s_2^2)$. The fitted value is the average of the
# estimates with weights in proportion to $1 / s_k^2$, so $1 - H_{kk} = s_k^2 / (s_1^2 + s_2^2)$.
# With $q = 1$ the divisor of $Q$ is $1 + 2A - 2A = 1$, and the second degrees of freedom are
#
# $$
# \frac1A = \frac{(s_1^2 + s_2^2)^2}{s_1^4 / d_1 + s_2^4 / d_2} ,
# $$
#
# which are Yuen's. Finally, $F(1, d)$ is the distribution of the square of Student's $t$ with $d$
# degrees of freedom.

# %% [markdown]
# ### Solution 6

# %% [markdown]
# The test does not reject $\rho$ when
# $(\hat\theta_1 - \rho \hat\theta_2)^2 \le z^2 (s_1^2 + \rho^2 s_2^2)$, that is, when
#
# $$
# (\hat\theta_2^2 - z^2 s_2^2) \, \rho^2 - 2 \hat\theta_1 \hat\theta_2 \, \rho
# + \hat\theta_1^2 - z^2 s_1^2 \le 0 .
# $$
#
# If the leading coefficient is positive, the parabola opens upwards. The left side is negative at
# $\rho = \hat\theta_1 / \hat\theta_2$, so the set is the interval between its two roots. If the
# coefficient is negative, the inequality holds for every large $\lvert \rho \rvert$, and the set is
# two half-lines or the whole line.

# %% [markdown]
# ## Notes and further reading
#
# [Welch (1951)](../docs/bibliography.md#Welch-1951) gave the one-way test for unequal variances,
# and [Johansen (1980)](../docs/bibliography.md#Johansen-1980) the approximation for any linear
# model. Their versions for trimmed means are in
# [Wilcox (2005)](../docs/bibliography.md#Wilcox-2005). Proposition 13.1 is the basis of the method
# of [Scheffé (1953)](../docs/bibliography.md#Scheffe-1953) for contrasts that are chosen after
# seeing the data. [Vēliņa et al. (2016)](../docs/bibliography.md#Velina-et-al-2016) extend the
# likelihood of chapter 7 to one-way ANOVA, which is `trimmed_anova(..., method="el-chi2")`. The
# five steps of the default are this book's own, and the lower bound was chosen by simulation.
#
# For means with unequal variances, the usual form of Tukey's method is the Games–Howell test.
# Comparisons with a reference use the rule of [Šidák (1967)](../docs/bibliography.md#Sidak-1967).
# The method for ratios is from [Fieller (1954)](../docs/bibliography.md#Fieller-1954), the robust
# effect size from [Algina et al. (2005)](../docs/bibliography.md#Algina-et-al-2005), and the
# equivalence test from [Schuirmann (1987)](../docs/bibliography.md#Schuirmann-1987).
# [Chapter 19](19_auc.ipynb) treats an effect size that depends on ranks alone.
# [The data page](../docs/data.md) credits the guinea pigs.
