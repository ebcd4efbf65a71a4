# %% [markdown]
# # 14. How sure is the curve?
#
# Astronomers measured how fast 82 galaxies in the Corona Borealis region are moving away from us.
# Velocity grows with distance, so a mode in the density of the velocities suggests a supercluster,
# and a gap suggests a void. How many modes does the population have?
#
# A density estimate cannot say, because sampling error makes modes too. This chapter builds a
# confidence band for a density, and then a test of the number of its modes. You need the kernel
# density estimate (KDE) of [chapter 1](01_kernel_bias.ipynb), the Sheather–Jones bandwidth of
# [chapter 3](03_choosing_the_bandwidth.ipynb) and the default fit of
# [chapter 15](15_adaptive_density.ipynb). We also use empirical likelihood for a mean. Equation (4)
# states what we need, and [chapter 6](06_empirical_likelihood.ipynb) proves it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
from ipywidgets import SelectionSlider, interact
from scipy import optimize, signal, stats
from scipy.ndimage import gaussian_filter1d

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import density_inference as inference

style.use()
phi = stats.norm.pdf

# %% alt="The estimated density of the galaxies' velocities, over a tick for each galaxy. Most lie between 18 and 25 thousand kilometres a second. Seven form a small mode near 10, and three lie beyond 32." caption="The default estimate for the galaxies. Which of its modes would appear in another sample?"
velocities = st.load_dataset("galaxies").iloc[:, 0].to_numpy() / 1000
n, fit = len(velocities), st.fit_density(velocities)


def create_galaxy_axes(ylabel="Density"):
    _, ax = plt.subplots(figsize=(7, 3))
    ax.plot(velocities, np.zeros(n), "|", color=style.GREY, clip_on=False)
    ax.set(xlabel="Velocity (1,000 km/s)", ylabel=ylabel, xlim=(7, 37))
    return ax


fit.plot(create_galaxy_axes(), **style.line("em"))
plt.show()

# %% [markdown]
# ## Why the usual band fails
#
# The usual confidence interval for the density $f$ at a point $t$ is the KDE plus or minus 1.96
# standard errors, or a bootstrap version of that. It is an interval for the KDE's expectation,
# which is not $f(t)$. Its **coverage**, the probability that it contains $f(t)$, depends on the
# **standardised bias**, the bias divided by the standard error. By Proposition 1.1 that is about
#
# $$
# \begin{aligned}
# b &= \frac{\tfrac12 h^2 f''(t)}{\sqrt{R(\phi) f(t) / (nh)}} \\
# &= \frac{f''(t)}{2 \sqrt{R(\phi) f(t)}} \, \sqrt{n h^5},
# \end{aligned} \tag{1}
# $$
#
# where $R(\phi) = \int \phi^2$. The coverage is $\Phi(1.96 - b) - \Phi(-1.96 - b)$, with $\Phi$ the
# standard normal distribution function. The bandwidth that minimises the mean integrated squared
# error is proportional to $n^{-1/5}$, and the Sheather–Jones rule estimates it. Then $n h^5$ is
# constant, so **more data do not take $b$ to zero**. The rule keeps bias and variance in balance.
#
# ## A debiased estimate
#
# Chapter 1 found that one sharpening step acts almost as a KDE with the equivalent kernel
#
# $$
# \begin{aligned}
# L(u) &= \phi(u) - \tfrac12 (\phi * \phi)''(u) \\
# &= \phi(u) + \frac{2 - u^2}{8 \sqrt2} \, \phi\!\left(\frac{u}{\sqrt2}\right).
# \end{aligned} \tag{2}
# $$
#
# The convolution $\phi * \phi$ is the normal density with variance 2. Here we use $L$ directly, and
# move no point:
#
# $$
# \begin{aligned}
# \tilde f(t) &= \frac1n \sum_{i=1}^n Y_i, \\
# Y_i &= \frac1h \, L\!\left(\frac{t - X_i}{h}\right).
# \end{aligned} \tag{3}
# $$
#
# This is a **debiased KDE**: the ordinary one, minus an estimate of its bias $\tfrac12 h^2 f''$.
# Since $L$ is a fourth-order kernel, the remaining bias is of order $h^4$. For the best point
# estimate we would now increase $h$, until bias and variance were in balance again. For inference
# we keep the KDE's smaller bandwidth. The estimate is then noisier than it need be, but a
# confidence interval can allow for variance, which is easy to estimate, and not for bias, which is
# hard.
#
# > **Proposition 14.1 (standardised bias).** Let the $X_i$ be independent, with a density $f$ that
# > is bounded along with its first four derivatives. Let $f(t) > 0$, and let $h$ be proportional to
# > $n^{-1/5}$. As $n$ grows, the KDE's error at $t$, divided by its standard error, converges in
# > distribution to $N(b, 1)$, with $b$ from equation (1). That of $\tilde f$ converges to
# > $N(0, 1)$.
#
# <details><summary>Proof</summary>
#
# Each estimate is a mean of independent terms that are at most a constant over $h$, and the
# standard deviation of their sum is of order $\sqrt{n/h}$. The ratio of the two is of order
# $1/\sqrt{nh}$ and tends to zero. So Lindeberg's central limit theorem applies, and each estimate,
# less its expectation and divided by its standard error, converges to $N(0, 1)$. It remains to add
# the bias. The KDE's is $b + o(1)$ standard errors. The kernel $L$ integrates to 1 and its first
# three moments are 0, so by Taylor's formula its bias is $O(h^4)$. In standard errors that is
# $O(\sqrt{n h^9}) = O(n^{-2/5})$.
#
# </details>
#
# We can see this without simulation. For a standard normal population the optimal bandwidth is
# about $(4 / 3n)^{1/5}$, and the mean and variance of $Y_i$ at the mode are two integrals.


# %%
def evaluate_kernel(u):
    return phi(u) + (2 - u**2) / (8 * np.sqrt(2)) * phi(u / np.sqrt(2))


def compute_standardized_bias(kernel, n):
    h, u = (4 / (3 * n)) ** 0.2, np.linspace(-12, 12, 961)
    mean, mean_square = (np.trapezoid((kernel(u) / h) ** k * phi(h * u), h * u) for k in (1, 2))
    return (mean - phi(0)) / np.sqrt((mean_square - mean**2) / n)


def compute_coverage(b):
    return stats.norm.cdf(1.96 - b) - stats.norm.cdf(-1.96 - b)


# %% alt="Two panels against sample size, from 100 to 100 million. Left: the KDE's bias levels off at 0.7 standard errors, while the debiased KDE's falls to zero. Right: the KDE's coverage stays below 90 percent, while the debiased KDE's is at 95." caption="At the mode of a normal density, the usual 95% confidence interval undercovers at every sample size. The debiased KDE, at the same bandwidth, does not." fold=true
sizes = np.geomspace(100, 1e8, 25)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.7))
for name, kernel, method in ("KDE", phi, "kde"), ("Debiased KDE", evaluate_kernel, "el"):
    biases = np.array([compute_standardized_bias(kernel, size) for size in sizes])
    left.semilogx(sizes, np.abs(biases), label=name, **style.line(method))
    right.semilogx(sizes, compute_coverage(biases), **style.line(method))
    print(f"{name:12} n = 10^8: b = {biases[-1]:.3f}, coverage {compute_coverage(biases[-1]):.3f}")
left.set(xlabel="Sample size", ylabel="Bias in standard errors", ylim=(0, 1))
right.set(xlabel="Sample size", ylabel="Coverage", ylim=(0.85, 0.96))
left.legend(loc="center right")
plt.show()

# %% [markdown]
# ## A density at a point is a mean
#
# Equation (3) is the mean of the $Y_i$, and they are very skewed: most are almost 0, and only those
# of the few observations near $t$ are large. A symmetric interval would suit them badly.
# **Empirical likelihood** instead gives observation $i$ a probability weight $p_i$, and collects
# the weighted means whose weights are not too far from equal. The upper confidence limit solves
#
# $$
# \begin{aligned}
# \text{maximise} \quad & \textstyle\sum_i p_i Y_i \\
# \text{subject to} \quad & \textstyle\sum_i p_i = 1, \\
# & -2 \textstyle\sum_i \log (n p_i) \le \kappa^2,
# \end{aligned} \tag{4}
# $$
#
# and the lower limit minimises the same mean. The left side of the last line is the log likelihood
# ratio statistic. At the true mean it is approximately chi-square with one degree of freedom, so
# the critical value $\kappa = 1.96$ would give level 95%. By the method of Lagrange multipliers,
# the maximising weights are proportional to $1 / \big(1 + \lambda (Y_{\max} - Y_i)\big)$. We
# increase the multiplier $\lambda$ from 0 until the statistic reaches $\kappa^2$.
#
# A finite sample needs three adjustments.
#
# **Pseudo-observations.** If no galaxy is near $t$, every $Y_i$ is 0 and no weights can change
# their mean. Yet the next galaxy might be there. So we add two pseudo-observations, each with a
# count of 0.1: one at $t$, which lets the mean rise, and one far away, which lets it fall if every
# galaxy is near. Each real observation has count 1. With counts $n_i$ that add up to $n'$, the
# statistic is $-2 \sum n_i \log(n' p_i / n_i)$.
#
# **The bandwidth.** In a small sample the Sheather–Jones rule can smooth away a second mode, so we
# take 0.8 of its value.
#
# **The remaining bias.** It vanishes only in the limit, so we allow for $b = 0.55$. Then $\kappa$
# is the 95% quantile of $\lvert N(0.55, 1) \rvert$.


# %%
def maximize_mean(values, counts, critical_value):
    def compute_weights(log_multiplier):
        p = counts / (1 + np.exp(log_multiplier) * (values.max() - values))
        return p / p.sum()

    def compute_excess(log_multiplier):
        statistic = -2 * counts @ np.log(compute_weights(log_multiplier) * counts.sum() / counts)
        return statistic - critical_value**2

    return compute_weights(optimize.brentq(compute_excess, -20, 100)) @ values


def compute_interval(t, h, critical_value):
    values = evaluate_kernel(np.append((t - velocities) / h, [0, 99])) / h
    counts = np.append(np.ones(n), [0.1, 0.1])
    low = -maximize_mean(-values, counts, critical_value)
    return max(low, 0.0), maximize_mean(values, counts, critical_value)


sj_bandwidth = st.fit_density(velocities, method="kde").bandwidth
h, pointwise_value = 0.8 * sj_bandwidth, stats.foldnorm(0.55).ppf(0.95)
print(f"h = {h:.2f}, critical value = {pointwise_value:.2f}")
for velocity in 10, 13, 20:
    low, high = compute_interval(velocity, h, pointwise_value)
    print(f"density at {velocity}: {low:.3f} to {high:.3f}")

# %% [markdown]
# ## From a point to a band
#
# Each of these **pointwise** intervals fails to cover up to one time in twenty, so along a whole
# curve some usually fail. A **simultaneous confidence band** must cover at all its points at once,
# and needs a larger $\kappa$. How much larger depends on the correlation between the errors at
# neighbouring points.
#
# > **Lemma 14.2 (upcrossings).** Let $Z_1$ and $Z_2$ be jointly normal, with means 0, variances 1
# > and correlation $\cos\gamma$, where $0 \le \gamma \le \pi$. For $\kappa > 0$, the probability
# > that $Z_1 \le \kappa < Z_2$ is at most $\gamma \, e^{-\kappa^2/2} / (2\pi)$.
#
# <details><summary>Proof</summary>
#
# Take a standard normal vector in the plane, with length $\rho$ and direction $A$. These are
# independent, $A$ is uniform, and $P(\rho > \kappa) = e^{-\kappa^2/2}$. Its projection on the
# direction $s$ is $Z(s) = \rho \cos(s - A)$, and the pair $Z(0), Z(\gamma)$ has the distribution of
# $Z_1, Z_2$. For the event to happen, $Z(s)$ must cross $\kappa$ upwards between 0 and $\gamma$.
# That needs $\rho > \kappa$, and then it does so once in a full turn, at a uniformly distributed
# angle.
#
# </details>
#
# Such an event is an **upcrossing** of $\kappa$. Its probability is bounded in proportion to the
# angle $\gamma$, so we add up the angles between neighbouring points along the curve. The errors of
# $\tilde f$ at two points $dt$ apart have a correlation of about
# $1 - \tfrac12 (dt / h)^2 R(L') / R(L)$, and $\cos\gamma \approx 1 - \tfrac12 \gamma^2$ gives their
# angle. The total is
#
# $$
# \Gamma = \sqrt{\frac{R(L')}{R(L)}} \int \frac{dt}{h}.
# $$
#
# To leave the band, the standardised error must either start outside it or cross one of its two
# limits. With a constant bias $b$, those are at distances $\kappa - b$ and $\kappa + b$. So if the
# errors are normal, the probability of non-coverage is at most
#
# $$
# \sum_{u = \kappa \pm b} \left( 1 - \Phi(u) + \frac{\Gamma}{2\pi} \, e^{-u^2/2} \right). \tag{5}
# $$
#
# The last term is **Rice's formula** for the expected number of upcrossings of the level $u$ by a
# normal process. We set the bound to 0.05 and solve for $\kappa$, with no resampling.

# %%
u = sp.symbols("u", real=True)
gaussian = sp.exp(-(u**2) / 2) / sp.sqrt(2 * sp.pi)
L = gaussian + (2 - u**2) / (8 * sp.sqrt(2)) * gaussian.subs(u, u / sp.sqrt(2))


def integrate_terms(integrand):
    return sum(sp.integrate(term, (u, -sp.oo, sp.oo)) for term in sp.expand(integrand).args)


def solve_critical_value(total_angle, b=0.55):
    def compute_noncoverage(critical_value):
        distances = np.array([critical_value - b, critical_value + b])
        upcrossings = total_angle / (2 * np.pi) * np.exp(-(distances**2) / 2)
        return np.sum(stats.norm.sf(distances) + upcrossings)

    return optimize.brentq(lambda value: compute_noncoverage(value) - 0.05, 1, 10)


roughness = float(integrate_terms(L**2))
angle_per_bandwidth = float(integrate_terms(L.diff(u) ** 2) / roughness) ** 0.5
print(f"R(L) = {roughness:.3f}, angle per bandwidth = {angle_per_bandwidth:.3f}")

# %% [markdown]
# One problem remains. A single bandwidth can be too large for a narrow mode, where the bias then
# exceeds our allowance. The fitted density $\hat f$ serves as a pilot estimate: convolving it with
# $L$ shows what the bias would be if $\hat f$ were true. Let $\hat b(t)$ be the root mean square of
# that standardised bias near $t$, capped at 1. The local bandwidth is
#
# $$
# h(t) = h \, \min\left(1, \sqrt{0.1 / \hat b(t)}\right). \tag{6}
# $$
#
# The target of 0.1 is far below the allowance of 0.55, because a fit is smoother than the true
# density and understates the bias. The constants 0.1, 0.55 and 0.8 were chosen by simulation.

# %%
grid = np.arange(3, 41, h / 6)
expected_counts = n * h * fit.pdf(grid)  # The galaxies expected in an interval of length h.
bias = evaluate_kernel((grid[:, None] - grid) / h) @ expected_counts / 6 - expected_counts
variance = roughness * (expected_counts + 1)
predicted_bias = np.sqrt(gaussian_filter1d(bias**2 / variance, 9, truncate=2))
bandwidths = h * np.sqrt(0.1 / predicted_bias.clip(0.1, 1))

simultaneous_value = solve_critical_value(angle_per_bandwidth * np.trapezoid(1 / bandwidths, grid))
low, high = np.vectorize(compute_interval)(grid, bandwidths, simultaneous_value)
print(f"smallest h = {bandwidths.min():.2f}, critical value = {simultaneous_value:.2f}")

# %% [markdown]
# `fit.confidence_band`, in [`bands.py`](../src/sharptrim/density/bands.py), does the same on binned
# data. Note that **the band is built around $\tilde f$, not around the fitted curve** that we draw
# inside it. The curve is our best estimate, and $\tilde f$ is a noisier one whose error we can
# bound. So the limits are rougher than the curve, and not symmetric about it. Where the curve would
# lie outside them, the package extends them to contain it, which can only raise the coverage.

# %% fold=true
assert [integrate_terms(u**k * L) for k in (0, 2)] == [1, 0]  # As Proposition 14.1 needs.
expected = np.minimum(low, fit.pdf(grid)), np.maximum(high, fit.pdf(grid))
np.testing.assert_allclose(fit.confidence_band(grid, simultaneous=True), expected, atol=0.005)


# %% alt="The galaxies' density inside a pointwise band and a wider simultaneous band, with a legend. The lower limit of the simultaneous band is clearly above zero only from about 19 to 24. In the gaps the upper limit stays above zero." caption="The pointwise confidence band, inside the simultaneous one. Eighty-two values leave much room for doubt."
def draw_bands(level=0.95):
    ax = fit.plot(create_galaxy_axes(), label="Default estimate", **style.line("em"))
    pointwise = fit.confidence_band(grid, level)
    simultaneous = fit.confidence_band(grid, level, simultaneous=True)
    ax.fill_between(grid, *pointwise, facecolor=(style.BLUE, 0.3), label=f"Pointwise, {level:.0%}")
    outline = {"facecolor": (style.BLUE, 0.08), "edgecolor": style.BLUE, "linewidth": 0.6}
    ax.fill_between(grid, *simultaneous, label=f"Simultaneous, {level:.0%}", **outline)
    ax.set_ylim(0, 0.55)
    ax.legend(loc="upper right")
    plt.show()


draw_bands()

# %% [markdown] slider=true
# Does any level make the simultaneous band require a mode near 10? Its lower limit there would have
# to exceed its upper limit somewhere in the gap.

# %% slider=true label="Confidence level"
levels = SelectionSlider(options=[0.2, 0.5, 0.8, 0.9, 0.95, 0.99], value=0.95)
slider = interact(draw_bands, level=levels)

# %% [markdown]
# `fit.plot(band=True)` draws the pointwise band, and `st.plot_densities(groups, band=True)` draws
# one for each of several groups.
#
# ## Coverage
#
# A stored study draws 100 samples at each of three sizes from fifteen test densities, and records
# whether a 95% band contains the true density at every point between its 2.5% and 97.5% quantiles.
# One competing method is the bootstrap band of the KDE. The stronger one bootstraps the
# fourth-order kernel estimate of chapter 1, at the Sheather–Jones bandwidth. The table omits the
# *claw*, a normal density with five narrow spikes added, at $n = 100$; the figure marks it with a
# cross.

# %% fold=true caption="Coverage of 95% simultaneous bands over the test densities, their width relative to the KDE's band, and the coverage of the pointwise interval at the highest mode."
bands = studies.stored("density_bands")
method_names = {"kde": "KDE", "fourth-order": "Fourth-order", "el": "Ours"}
is_small_claw = (bands["shape"] == "claw") & (bands["n"] == 100)
columns = {
    "Mean coverage": ("coverage", "mean"),
    "Lowest coverage": ("coverage", "min"),
    "Relative width": ("width", "mean"),
    "Pointwise, at the mode": ("at_peak", "mean"),
}
named_bands = bands.assign(Method=bands["method"].map(method_names))
named_bands[~is_small_claw].groupby(["Method", "n"]).agg(**columns).round(2)

# %% alt="Coverage of three simultaneous bands, with a dot for each density, at three sample sizes. The KDE's dots spread from 0.9 down to 0.2. The fourth-order kernel's are mostly near 0.93, with one far lower. Ours lie between 0.92 and 1. At n = 100 a cross marks the claw: near zero for the other two, and near a quarter for ours." caption="Each point is one test density, with a Monte Carlo error of about 0.02 near the dotted 95% line. Every band usually misses the claw (cross) from 100 values." fold=true
_, axes = plt.subplots(1, 3, sharey=True, figsize=(7, 3))
for ax, (size, rows) in zip(axes, bands.assign(omitted=is_small_claw).groupby("n"), strict=True):
    for index, method in enumerate(method_names):
        cells, color = rows[rows["method"] == method], style.line(method)["color"]
        positions = index + np.linspace(-0.25, 0.25, len(cells))
        for marker, mask in ("o", ~cells["omitted"]), ("x", cells["omitted"]):
            ax.plot(positions[mask], cells["coverage"][mask], marker, markersize=4, color=color)
    ax.axhline(0.95, **style.line("truth"), linewidth=1)
    ax.set_xticks(range(3), ["KDE", "Fourth-\norder", "Ours"])
    ax.set_title(f"$n$ = {size:,}")
axes[0].set_ylabel("Coverage")
plt.show()

# %% [markdown]
# The KDE's band is narrow and undercovers, as equation (1) predicts. On these densities, on which
# its constants were tuned, ours reaches its level for 1.5 to 1.7 times the width. In large
# samples it is conservative, since it allows for a bias that has mostly gone; there the
# fourth-order band is nearer to 95%, and narrower. Ours has the higher coverage at a narrow mode
# *that the fit detects*. The claw's five spikes hold ten values each at $n = 100$. The fit mostly
# smooths them away, so equation (6) sees no bias and the band fails.
#
# The next densities have narrow modes, cusps, jumps or heavy tails. We chose
# the 0.1 in equation (6) with several of them in view, but not the first three or "a narrow tenth".

# %% fold=true caption="Coverage of the 95% simultaneous bands on further densities. The Monte Carlo error is 0.02 near 0.95, and at most 0.05."
others = studies.stored("density_bands_held_out").query("method != 'kde'")
others = others.assign(Density=others["shape"], Method=others["method"].map(method_names))
others.pivot_table("coverage", "Density", ["Method", "n"], sort=False).round(2)

# %% [markdown]
# At $n = 100$ our band falls short at the narrow lognormal mode and at the cusp of the Laplace
# density.
#
# ## Testing for modes
#
# A band can establish a mode, if no curve without it fits inside. Ours cannot establish the one
# near 10. But a band guards against every kind of error at once, and a test aimed at modes has more
# power. For that test we should *not* debias.
#
# > **Proposition 14.3 (smoothing adds no modes).** If a bounded density $f$ has $k$ modes, a
# > plateau counting as one, then the expectation of a KDE with the normal kernel has at most $k$,
# > at every bandwidth.
#
# <details><summary>Sketch of the proof</summary>
#
# Write $\bar f(t, s)$ for that expectation when $h^2 = s$. It solves the heat equation
# $\partial_s \bar f = \tfrac12 \partial_t^2 \bar f$, and so does its derivative
# $v = \partial_t \bar f$. A new mode where $\bar f$ is increasing would need $v$ to fall through
# zero at a local minimum. But at a minimum $\partial_t^2 v \ge 0$, so $v$ grows there as $s$ grows.
# The same holds where $\bar f$ is decreasing, with the signs reversed. So sign changes of $v$ can
# vanish, but cannot appear. A full proof must also treat degenerate minima and the far tails.
#
# </details>
#
# The KDE's bias can hide a mode but cannot create one, so only sampling error can cause a type I
# error. The KDE's variance is proportional to its height, so a square root stabilises it, as for a
# Poisson count. With the Sheather–Jones $h$, we count the galaxies in bins of width $h/2$, and
# smooth the counts with the normal kernel into $S(t)$. The **prominence** of a mode is
#
# $$
# \sqrt{S(t_1) + 0.1} - \sqrt{S(t_0) + 0.1}, \tag{7}
# $$
#
# where $t_1$ is the mode, and $t_0$ is the lowest point between it and the nearest higher point. If
# there are higher points on both sides, we take the smaller prominence; the highest mode counts its
# whole height. The 0.1 is there because the square root is too steep near zero. To test the null
# hypothesis of at most $k$ modes:
#
# 1. Take the $(k + 1)$-th largest prominence as the test statistic.
# 2. Keep the $k$ most prominent modes, and the lowest point between each two. Between those points,
#    replace $S$ by its *isotonic regression*, the monotone sequence nearest in least squares.
# 3. Draw Poisson counts with this curve as their mean, and compute their statistic.
# 4. Repeat step 3. The p-value is the proportion of statistics at least as large as the observed.

# %%
h = sj_bandwidth
edges = np.arange(velocities.min() - h / 4, velocities.max() + h / 2, h / 2)
counts = np.histogram(velocities, edges)[0].astype(float)


def compute_prominences(counts):
    roots = np.sqrt(gaussian_filter1d(counts, 2, mode="constant") + 0.1)
    roots *= 1 + 1e-9 * np.arange(len(roots))  # Breaks ties between equally high modes.
    prominences = signal.find_peaks(np.pad(roots, 1), prominence=0)[1]["prominences"]
    return np.sort(np.append(prominences, 0))[::-1]


smoothed = gaussian_filter1d(counts, 2)
before_mode, after_mode = np.split(smoothed, [smoothed.argmax()])
null_counts = np.append(
    optimize.isotonic_regression(before_mode).x,
    optimize.isotonic_regression(after_mode, increasing=False).x,
)
statistic = compute_prominences(counts)[1]
draws = 1.1 * np.random.default_rng(14).poisson(null_counts / 1.1, (2000, len(counts)))
pvalue = np.mean([compute_prominences(draw)[1] >= statistic for draw in draws])
print(f"second prominence = {statistic:.2f}, p = {pvalue:.3f}")

# %% alt="The square root of the smoothed counts of galaxies, and the nearest unimodal curve, which replaces the mode near 10 and the gap beside it by a low plateau. An arrow marks the height of that mode above the gap." caption="The test statistic is the prominence of the mode near 10. Its null distribution is simulated from the nearest unimodal curve." fold=true
centres, ax = edges[1:] - h / 4, create_galaxy_axes("Square root of smoothed count")
roots = np.sqrt(gaussian_filter1d(counts, 2, mode="constant") + 0.1)
ax.plot(centres, roots, label="Galaxies", **style.line("kde"))
ax.plot(centres, np.sqrt(null_counts + 0.1), label="Nearest unimodal curve", color=style.GREY)
location, height = centres[roots[:10].argmax()], roots[:10].max()
arrow = {"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0}
ax.annotate("", (location, height), (location, height - statistic), arrowprops=arrow)
ax.text(location, height + 0.08, "prominence", ha="center")
ax.set_ylim(0)
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# The factor 1.1 in the code gives the simulated counts a tenth more variance than Poisson counts
# have. An isotonic fit follows the sample's chance slopes, so it yields fewer spurious modes than a
# constant density does, and without the factor the type I error is too high there. The level of
# this test rests on simulation, not on a theorem.
#
# `fit.modes`, in [`modes.py`](../src/sharptrim/density/modes.py), lists the modes of the fitted
# curve, and gives each the prominence of the KDE's mode beside it. The first p-value is 0, since
# every density has a mode. The second tests the null hypothesis of one mode, the third that of at
# most two, and we read down the table until one is large. (If the default fit's typical kernel is
# narrower than the Sheather–Jones bandwidth, the band and the test start from that width instead.)

# %% caption="The modes of the default estimate for the galaxies, with the p-value for at least that many modes."
modes = fit.modes()
modes.index = pd.RangeIndex(1, len(modes) + 1, name="Mode")
modes.set_axis(["Velocity", "Density", "p-value"], axis=1).round(3)

# %% [markdown]
# So the population has **at least two modes**: the seven slow galaxies are no accident of sampling.
# The curve shows more, but 82 values are too few to confirm them.
#
# The usual test of unimodality is Hartigan and Hartigan's *dip test*. The table shows how often
# each test rejects at the 5% level. For a unimodal density that is the type I error, and otherwise
# it is the power. The densities include five normal mixtures that guided our design: two equal
# components 3.5 or 4 standard deviations apart, a small second component ("a fifth apart", "a
# narrow tenth"), and "three in a row". Two more need a definition. The "shelf" is unimodal: 40% of
# it is half a standard normal, and the rest is uniform from 0 to 8, so a peak at 0 falls to a long
# plateau. "Two blocks" is uniform on the intervals from 0 to 1 and from 2 to 3.

# %% fold=true
assert abs(modes.loc[2, "pvalue"] - pvalue) < 0.015
# Recompute one cell, to check that the stored study is current.
ours = studies.stored("density_peaks")
_ = inference.STUDIES["density_peaks"].check(ours, shape=inference.ONE_PEAK[:1], n=[100])

# %% fold=true caption="The proportion of 300 samples in which each test rejects unimodality at the 5% level. The Monte Carlo error is 0.013 near 0.05, and at most 0.03."
tests = pd.concat({"Ours": ours, "Dip": studies.stored("density_peaks_dip")}, names=["Test"])
tests = tests.rename(columns={"peaks": "Modes", "shape": "Density"})
rejections = tests.pivot_table("several", ["Modes", "Density"], ["n", "Test"], sort=False)
rejections.sort_index(level="Modes", sort_remaining=False).sort_index(axis=1).round(2)

# %% [markdown]
# Both tests hold their level, and they have similar power for two equal modes. But the dip
# statistic measures a difference in *area*, so it hardly detects a small cluster, whereas ours
# does. Those cases guided our design, however. On the U shape, whose modes are at the
# very ends, and on the two betas, the dip test has more power.
#
# ## Recorded data
#
# Real values are rounded, heaped on round numbers, or duplicated, and taken literally each heap is
# a mode. [Chapter 15](15_adaptive_density.ipynb) recovers from such data a sample of the **latent
# density**, that of the values before they were recorded, with an effective sample size. The band
# and the test start from the same sample as the fit, so their conclusions are about that density.
# A point mass is reported separately, and is not a mode.
#
# Two things change for the test. The fit's spline, which gives the shape within each rounding cell,
# overshoots beside a jump; in a large sample that would be a significant mode. So the test and the
# band take the density to be constant within each cell. And spreading has already smoothed the
# counts. Smoothing them in full again, for the null curve, would shorten a plateau of a few cells,
# and the simulation would give too few spurious modes. So in step 2 the bandwidth is reduced by two
# thirds of the rounding step.
#
# The band needs two additions. No sample shows the shape within a rounding step, so the bandwidth
# stays above two thirds of the step, and each limit moves outwards by two thirds of the squared
# step times the largest nearby $\lvert \hat f'' \rvert$. Heaps show that some values were rounded
# more coarsely, so near them the step is taken to be larger. The band therefore stops shrinking as
# $n$ grows. And sampling weights multiply $\kappa^2$ by their *design effect*, the factor by which
# they raise the variance at $t$.
#
# The study below rounds to an eighth or (coarse) a quarter of the interquartile range. It also
# leaves a few values off the grid, heaps some on multiples of five or of five and ten, converts
# rounded values to another unit and rounds again, repeats each row six times, passes survey weights
# as frequencies, and uses sampling weights that depend on the value or are lognormal.

# %% fold=true caption="For each way of recording the data: the coverage of the 95% simultaneous band on three densities, the type I error of the 5% test on the normal, the uniform and the exponential, and its power on two normals 4 apart. The samples have 300 and 5,000 independent values, with 60 runs a cell for the band and 100 for the test, so a single cell has a Monte Carlo error of 0.02 to 0.03."
coverage = studies.stored("density_bands_recorded").groupby("data", sort=False)["coverage"]
recorded_tests = studies.stored("density_peaks_recorded")
type_i_error = recorded_tests.query("peaks == 1").groupby("data")["several"]
summary = {
    "Mean coverage": coverage.mean(),
    "Lowest coverage": coverage.min(),
    "Highest type I error": type_i_error.max(),
    "Power, n = 300": recorded_tests.query("peaks == 2 and n == 300").set_index("data")["several"],
}
pd.concat(summary, axis=1).rename_axis("Recording").round(2)

# %% [markdown]
# The band is conservative on most recordings. The lowest coverage and the highest type I error are
# each the extreme of many noisy cells, and both are within two Monte Carlo errors of the nominal
# level. Heaps of two kinds cost power, since the test must then smooth more, and so do sampling
# weights, which reduce the effective sample size.
#
# ## Where it loses
#
# **At a cusp or a jump.** Proposition 14.1 assumed four derivatives. At a cusp the bias of any
# kernel is of order $h$, and at a jump it does not shrink at all, so with enough data the band must
# fail. The study hardly shows this, because its range stops short of the jump, and the cusp needs
# a far larger sample. If the jump is at a known limit, as for a waiting time, pass `bounds`,
# and the kernel is reflected there.

# %% alt="Three close-ups of a band and the true density, for 100,000 values. At the cusp of the Laplace density the band passes below the tip. At the jump of the exponential it rises gradually and excludes the true density on both sides. With the bound declared it follows the true density." caption="Simultaneous bands from 100,000 values. Smoothing rounds off a cusp and a jump, and the band does not allow for that bias." fold=true
cases = {
    "A cusp": (stats.laplace, None),
    "A jump": (stats.expon, None),
    "The jump, with bounds": (stats.expon, (0, None)),
}
_, axes = plt.subplots(1, 3, figsize=(7, 2.6))
for ax, (title, (shape, bounds)) in zip(axes, cases.items(), strict=True):
    t = np.linspace(-1, 1, 301) * (0.1 if shape is stats.laplace else 0.02)
    large_fit = st.fit_density(shape.rvs(size=100_000, random_state=1), bounds=bounds)
    band = large_fit.confidence_band(t, simultaneous=True)
    ax.fill_between(t, *band, facecolor=style.BLUE, alpha=0.35, label="Band")
    ax.plot(t, shape.pdf(t), label="True density", **style.line("truth"))
    ax.set(title=title, xlabel="$t$")
axes[0].set_ylabel("Density")
ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
plt.show()
lowest_coverage = studies.stored("density_bands_bounded")["coverage"].min()
print(f"lowest coverage in a stored study with declared bounds: {lowest_coverage:.2f}")

# %% [markdown]
# **At a mode too narrow for the sample to reveal.** The claw showed this: neither the band nor the
# test sees a spike that the fit smooths away. No method can rule out such a spike (exercise 6),
# which is why `modes` says "at least two modes" and never "exactly two".
#
# ## Summary
#
# - At its optimal bandwidth a KDE's bias is a fixed fraction of its standard error, so its
#   confidence intervals undercover at every $n$. A debiased KDE at the same bandwidth corrects
#   this.
# - That estimate at a point is a mean, so empirical likelihood gives it a confidence interval.
#   Rice's formula turns the intervals into a simultaneous band.
# - Smoothing with the normal kernel never adds a mode. A mode is significant if samples from the
#   nearest curve without it rarely have one as prominent.
#
# ## Exercises
#
# **Exercise 1 (drill).** An estimate is normal, with a bias of one standard error. What is the
# coverage of its usual 95% confidence interval, and which critical value would restore 95%?
#
# **Exercise 2 (drill).** A band with $h = 0.5$ runs from $t = 0$ to $t = 20$. Find $\Gamma$, and
# $\kappa$ for $b = 0.55$. How much does $\kappa$ grow if the range is ten times as long?
#
# **Exercise 3 (undersmoothing).** The older remedy for bias is to keep the KDE and multiply its
# bandwidth by a factor $r < 1$. At the normal's mode and for large $n$, which $r$ raises the
# coverage to 94.9%? Compare the interval's length with that from the kernel $L$.
#
# **Exercise 4 (a gap).** Let $n$ values $Y_i$ be 0, and let one pseudo-observation with count
# $\varepsilon$ have the value $L(0)/h$. Show that as $\varepsilon \to 0$ the maximum in equation
# (4) tends to $(1 - e^{-\kappa^2/2n}) \, L(0)/h$. How many observations at $t$ is that worth?
#
# **Exercise 5 (debiasing adds modes).** The uniform density has one mode. Show that for small $h$
# its convolution with $L$ has more, and say which step of the proof of Proposition 14.3 fails.
#
# **Exercise 6 (a proof).** A procedure looks at $n$ observations and may conclude "at most two
# modes". For every density with more, the probability that it does so is at most 5%. Prove that the
# probability is also at most 5% when the population is standard normal.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The standardised error is $N(1, 1)$, so the coverage is $\Phi(0.96) - \Phi(-2.96)$. The critical
# value that we need is the 95% quantile of $\lvert N(1, 1) \rvert$.

# %%
print(f"coverage {compute_coverage(1):.3f}, critical value {stats.foldnorm(1).ppf(0.95):.2f}")

# %% [markdown]
# ### Solution 2

# %% [markdown]
# The range is 40 bandwidths, so $\Gamma = 40 \times 0.789$. By equation (5), $(\kappa - b)^2$ grows
# about as $2 \log \Gamma$, so a much longer band is only a little wider.

# %%
for total_angle in angle_per_bandwidth * np.array([40, 400]):
    print(f"total angle {total_angle:.1f}: critical value {solve_critical_value(total_angle):.2f}")

# %% [markdown]
# ### Solution 3

# %% [markdown]
# By equation (1), the factor $r$ multiplies $b$ by $r^{5/2}$, and it multiplies the standard error
# by $r^{-1/2}$. Changing the kernel instead multiplies the standard error by
# $\sqrt{R(L)/R(\phi)}$, and takes $b$ all the way to zero.

# %%
normal_roughness = 1 / (2 * np.sqrt(np.pi))
b = np.sqrt(4 / 3) * phi(0) / (2 * np.sqrt(normal_roughness * phi(0)))
r = optimize.brentq(lambda r: compute_coverage(b * r**2.5) - 0.949, 0.1, 1)
print(f"undersmoothed, r = {r:.2f}: {r**-0.5:.2f} times as long")
print(f"debiased: {np.sqrt(roughness / normal_roughness):.2f} times as long")

# %% [markdown]
# ### Solution 4

# %% [markdown]
# Give the pseudo-observation the weight $p$, and divide the rest equally. The statistic is
# $-2n \log\big((1 - p)(n + \varepsilon)/n\big) - 2\varepsilon \log\big(p(n + \varepsilon) /
# \varepsilon\big)$. Since $\varepsilon \log \varepsilon \to 0$, this tends to $-2n \log(1 - p)$,
# which equals $\kappa^2$ at $p = 1 - e^{-\kappa^2/2n}$. The mean is $p L(0)/h$, and $np$ is close
# to $\kappa^2/2$: the interval allows for two or three observations at $t$ that were not sampled.

# %%
p = maximize_mean(np.array([0.0, 1.0]), np.array([n, 1e-7]), pointwise_value)
limit = 1 - np.exp(-(pointwise_value**2) / (2 * n))
print(f"{n * p:.2f} observations by optimisation, {n * limit:.2f} by the formula")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# For the uniform density on $(0, 1)$ the convolution has the derivative
# $\big(L(t/h) - L((t - 1)/h)\big)/h$. When $h$ is small the second term is negligible near the left
# end, so the derivative changes sign where $L$ does. The curve overshoots to a mode and falls back,
# and it does the same at the right end. The proof needed the heat equation, which the normal kernel
# solves as its variance grows and $L$ does not.

# %%
t, support = np.linspace(0, 1, 101), np.linspace(0, 1, 2001)
for name, kernel in ("normal", phi), ("L", evaluate_kernel):
    expectation = np.trapezoid(kernel((t[:, None] - support) / 0.1) / 0.1, support)
    print(f"{name:6} modes at {t[signal.find_peaks(expectation)[0]].round(2)}")

# %% [markdown]
# ### Solution 6

# %% [markdown]
# Let $f_\delta = (1 - \delta) \phi + \delta f_1$, where the density $f_1$ consists of three
# separate spikes, so narrow that $f_\delta$ has at least three modes. To sample from $f_\delta$,
# take a normal sample and replace each value, with probability $\delta$, by one from $f_1$. With
# probability at least $1 - n\delta$ nothing is replaced, and the procedure gives the same answer on
# both samples. So it reaches its conclusion on normal data with probability at most
# $0.05 + n\delta$. That holds for every $\delta > 0$. A valid upper confidence limit for the number
# of modes is therefore uninformative.

# %% [markdown]
# ## Notes and further reading
#
# Correcting the bias, keeping the uncorrected estimate's bandwidth, and including the correction's
# variance in the standard error is known as *robust bias correction*.
# [Calonico et al. (2018)](../docs/bibliography.md#Calonico-et-al-2018) prove that it can cover
# more accurately than undersmoothing.
# [Cheng and Chen (2019)](../docs/bibliography.md#Cheng-and-Chen-2019) bootstrap a debiased KDE to
# obtain a simultaneous band at a conventional bandwidth, so the central idea of our band is theirs;
# the stronger competing method in our study is of that kind.
# [Chen (1996)](../docs/bibliography.md#Chen-1996) applied empirical likelihood to a kernel estimate
# at a point, and found it more accurate than the percentile-t bootstrap. The pseudo-observations
# follow the adjusted likelihood of [Chen et al. (2008)](../docs/bibliography.md#Chen-et-al-2008).
# Critical values that allow for bias are the subject of
# [Armstrong and Kolesár (2020)](../docs/bibliography.md#Armstrong-and-Kolesar-2020), who work in
# regression. The formula for upcrossings is due to [Rice
# (1944)](../docs/bibliography.md#Rice-1944).
#
# [Silverman (1981)](../docs/bibliography.md#Silverman-1981) tests for more than $k$ modes by the
# *critical bandwidth*, the smallest that leaves only $k$, and
# [Hall and York (2001)](../docs/bibliography.md#Hall-and-York-2001) calibrate that test, which is
# conservative. Our test is closest to that of
# [Minnotte (1997)](../docs/bibliography.md#Minnotte-1997), who measures a mode by its area above
# the higher of its two antimodes, and simulates from a density that satisfies the null hypothesis.
# SiZer ([Chaudhuri and Marron, 1999](../docs/bibliography.md#Chaudhuri-and-Marron-1999)) avoids
# choosing a bandwidth: it maps, for a range of them, where the smoothed density is significantly
# increasing or decreasing. The dip test is from
# [Hartigan and Hartigan (1985)](../docs/bibliography.md#Hartigan-and-Hartigan-1985).
# [Ameijeiras-Alonso et al. (2019)](../docs/bibliography.md#Ameijeiras-Alonso-et-al-2019) compare
# such tests and propose another, the default of R's `multimode`. We have compared ours only with
# the dip test. Exercise 6 is a case of a theorem of
# [Donoho (1988)](../docs/bibliography.md#Donoho-1988).
#
# The galaxies were measured by Postman, Huchra and Geller, and
# [Roeder (1990)](../docs/bibliography.md#Roeder-1990) used them to illustrate confidence sets for a
# density. [The data page](../docs/data.md) has the credit.
