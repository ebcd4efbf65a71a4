# %% [markdown]
# # 15. An adaptive estimate
#
# The velocities of 82 galaxies form a slow group and a main one. No single bandwidth suits
# both: a kernel narrow enough for the first finds a mode at every pair of galaxies elsewhere.
# Hourly earnings pose a second problem. People report round numbers, and an estimate that follows
# the data closely will show that rounding, and not the earnings.
#
# In this chapter we build the estimate behind `st.fit_density(x)`, which answers both. It is a
# normal mixture whose size grows with the sample (a **sieve**), fitted by EM that is stopped early,
# and averaged over several fits. It rests on simulation, not on a theorem, so we state every choice
# and measure the result. You need the EM algorithm of [chapter 2](02_em_fixed_point.ipynb) and the
# equivalent kernel of [chapter 3](03_choosing_the_bandwidth.ipynb).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ipywidgets import SelectionSlider, interact
from scipy import stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.density.filters import peak_gain
from sharptrim.studies import density_panel, density_recorded

style.use()

# %%
galaxies = np.sort(st.load_dataset("galaxies")["velocity"].to_numpy()) / 1000
velocities = np.linspace(5, 38, 400)


# %% alt="Two kernel estimates over a rug of galaxy velocities. The narrow one has a sharp mode at the slow group and several small bumps at pairs of galaxies. The wide one is smooth, but flattens the slow group and merges the two central modes." caption="One bandwidth either flattens the slow group or finds modes at isolated galaxies." fold=true
def draw_rug(ax):
    ax.plot(galaxies, np.full(82, -0.008), "|", color=style.GREY, markersize=5)
    ax.set(xlabel="Velocity (1,000 km/s)", xlim=(5, 38))


_, axes = plt.subplots(1, 2, sharey=True, figsize=(7, 2.5))
for ax, h in zip(axes, (0.45, 1.8), strict=True):
    kde = st.fit_density(galaxies, method="kde", bandwidth=h)
    ax.plot(velocities, kde.pdf(velocities), color=style.ORANGE)
    ax.set_title(f"KDE, $h$ = {h}")
    draw_rug(ax)
axes[0].set_ylabel("Density")
plt.show()

# %% [markdown]
# ## The estimate in four parts
#
# We give each kernel its own centre $z_j$, width $h_j$ and weight $w_j$, so that the estimate is
# $\hat f(t) = \sum_{j=1}^M w_j K_{h_j}(t - z_j)$. Its likelihood has no maximum, since a kernel can
# shrink on to one observation. So we start from a smooth curve, take a few EM steps, and let a
# penalised log-likelihood, called the *score* below, decide on the number of kernels $M$ and of
# steps $T$. The code is in [`default.py`](../src/sharptrim/density/default.py).
#
# ### The starting layout
#
# Kernels should start narrow where the data are dense. So we map the sorted data into $(0, 1)$ and
# space the kernels evenly there. One such map takes the $i$th value to $(i - 1/2) / n$. Another,
# $s_i$, is the cumulative sum of the square roots of the gaps between successive values, rescaled
# to the same range. Their mean, rescaled to $(-1, 1)$, is $y_i$. An arcsine then stretches both
# ends, where a density may stop abruptly, and gives the **layout** $\xi_i$:
#
# $$
# \begin{aligned}
# \xi_i &= \frac12 + \frac{\arcsin (\gamma y_i)}{2 \arcsin \gamma}, \\
# y_i &= \frac{i - 1/2}{n} + s_i - 1, \quad \gamma = \frac{n}{n + 100}.
# \end{aligned} \tag{1}
# $$
#
# Now put $M$ normal curves evenly along $\xi$, each with a standard deviation of $2/M$.
# Their heights at $\xi_i$, scaled to add up to 1, are the first responsibilities $r_{ij}$. One M
# step turns them into a mixture, which we call a **start**.


# %%
def compute_layout(x):
    n, lengths = len(x), np.append(0, np.sqrt(np.diff(x)).cumsum())
    by_rank, by_gap = (np.arange(n) + 0.5) / n, (0.5 + (n - 1) * lengths / lengths[-1]) / n
    gamma = n / (n + 100)
    return 0.5 + np.arcsin(gamma * (by_rank + by_gap - 1)) / (2 * np.arcsin(gamma))


def compute_responsibilities(layout, kernel_count):
    heights = stats.norm.pdf(kernel_count * layout[:, None], np.arange(0.5, kernel_count), 2)
    return heights / heights.sum(axis=1, keepdims=True)


def compute_moments(x, r):
    counts = r.sum(axis=0)
    centres = x @ r / counts
    return centres, np.sum(r * (x[:, None] - centres) ** 2, axis=0) / counts, counts


def evaluate_kernels(t, centres, widths, weights):
    u = (t[:, None] - centres) / widths
    return weights * np.exp(-(u**2) / 2) / (widths * np.sqrt(2 * np.pi))


# %% alt="Left: the layout rises steeply over the crowded central velocities and slowly across the gaps; sixteen evenly spaced levels meet it at crowded velocities. Right: the sixteen starting kernels, narrow and tall in the centre and wide and low at the sides, with their sum." caption="The starting layout for 16 kernels. Even spacing in the layout gives narrow kernels where the galaxies are dense." fold=true
layout = compute_layout(galaxies)
levels = (np.arange(16) + 0.5) / 16
centres, variances, counts = compute_moments(galaxies, compute_responsibilities(layout, 16))
start = evaluate_kernels(velocities, centres, np.sqrt(variances), counts / 82)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3))
crossings = np.interp(levels, layout, galaxies)
left.hlines(levels, 5, crossings, color="0.75", linewidth=0.6)
left.vlines(crossings, 0, levels, color="0.75", linewidth=0.6)
left.plot(galaxies, layout, ".-", color=style.BLUE, markersize=4, linewidth=1)
left.set(xlabel="Velocity (1,000 km/s)", ylabel=r"Layout $\xi$", xlim=(5, 38), ylim=(0, 1))
right.plot(velocities, start, color=style.GREY, linewidth=0.7)
right.plot(velocities, start.sum(axis=1), label="Sum of the kernels", **style.line("em"))
right.set(ylabel="Density", ylim=(-0.016, 0.18))
right.legend(loc="upper left")
draw_rug(right)
plt.show()

# %% [markdown]
# ### EM for widths and weights
#
# The M step sets $w_j = N_j / n$, where $N_j = \sum_i r_{ij}$. It sets $z_j$ to the mean of the
# data under the weights $r_{ij}$, and would set $h_j^2$ to their variance $V_j$. To keep a kernel
# from collapsing we add two pseudo-observations with variance $v_j$, the smallest that the kernel
# has had so far. Then we divide by one less than the total count $N_j + 2$, as for any sample
# variance:
#
# $$
# h_j^2 = \frac{N_j V_j + 2 v_j}{N_j + 1}. \tag{2}
# $$
#
# A kernel with many observations hardly changes, and one with few can narrow only slowly. To save
# steps we use **momentum**: after step $T$ we extrapolate, adding $(T - 1) / (T + 2)$ times the
# last change in each of $z_j$, $\log h_j$ and $\log N_j$. Finally, no kernel may be narrower than
# two thirds of the gap between the values around its start. That matters most in a large sample,
# which the package bins: beside a jump in the density, a kernel could collapse on to one bin.


# %%
def iterate_em(x, r):
    centres, variances, counts = compute_moments(x, r)
    least, previous, gaps = variances, 0, np.diff(x, prepend=-np.inf, append=np.inf)
    min_widths = 2 / 3 * np.interp(centres, x, np.minimum(gaps[1:], gaps[:-1]))
    for step in range(15):
        variances = (counts * variances + 2 * least) / (counts + 1)  # Equation (2).
        least = np.minimum(least, variances)
        updated = np.array([centres, np.log(variances) / 2, np.log(counts)])
        extrapolated = updated + max(step - 1, 0) / (step + 2) * (updated - previous)
        previous, (widths, weights) = updated, np.exp(extrapolated[1:])
        mixture = extrapolated[0], np.maximum(widths, min_widths), weights / weights.sum()
        yield mixture
        r = evaluate_kernels(x, *mixture)
        centres, variances, counts = compute_moments(x, r / r.sum(axis=1, keepdims=True))


# %% [markdown]
# ### A penalised likelihood
#
# Each pair $(M, T)$ gives a **candidate**. Rougher candidates have a higher log-likelihood $\ell$,
# because each observation has raised the estimate under itself. By chapter 3's argument it does so
# by about $(L_T(0) / n) \sum_j w_j / h_j$, where $L_T$ is now the equivalent kernel of this step
# (exercise 4). A rise of $\delta$ adds about $\delta / \hat f(X_i)$ to $\ell$. We put the mean
# height at the data, $\bar f$, in place of $\hat f(X_i)$, and add up over the observations. That
# gives the **complexity** $C$, and the score
#
# $$
# \begin{aligned}
# S &= \ell - 2.5 \, \frac{n}{n + 5} \, C, \\
# C &= \frac{L_T(0)}{\bar f} \sum_j \frac{w_j}{h_j}.
# \end{aligned} \tag{3}
# $$
#
# The factor $n / (n + 5)$ lowers the penalty in a small sample, whose modes are easily blurred.
#
# We score each start after 0, 2, 6 and 14 steps, and stop once the score falls. We begin with 32
# kernels, since fewer can miss narrow modes altogether, and double them while the best score rises.
# Then we try 16, 8 and 1, for as long as the previous start scored within 6 of the best.


# %%
def compute_complexity(density, mixture, steps):
    _, widths, weights = mixture
    return peak_gain("adaptive", steps) * np.sum(weights / widths) / density.mean()


def score_start(x, r, penalty):
    candidates = {}
    for steps, mixture in (fit for fit in enumerate(iterate_em(x, r)) if fit[0] in (0, 2, 6, 14)):
        density = evaluate_kernels(x, *mixture).sum(axis=1)
        complexity = compute_complexity(density, mixture, steps)
        score = np.log(density).sum() - penalty * len(x) / (len(x) + 5) * complexity
        candidates[score] = mixture
        if score < max(candidates):
            break
    return candidates


def generate_candidates(x, penalty=2.5):
    candidates, layout = {}, compute_layout(x)
    for kernel_counts, tolerance in ((32, 64, 128), 0), ((32, 16, 8, 1), 6):
        for kernel_count in (count for count in kernel_counts if count <= len(x)):
            scored = score_start(x, compute_responsibilities(layout, kernel_count), penalty)
            candidates |= scored
            if max(scored) < max(candidates) - tolerance:
                break
    return candidates.items()


# %% [markdown]
# $C$ is a heuristic, and not a count of parameters. The quantity that it imitates is the
# **optimism** of $\ell$: how much it falls when each observation is scored by a fit to the others.
# Let us compare the two, for 16 kernels and six steps on normal samples of 60.


# %%
def fit_candidate(x):
    fits = iterate_em(x, compute_responsibilities(compute_layout(x), 16))
    return next(mixture for steps, mixture in enumerate(fits) if steps == 6)


rows = []
for x in np.sort(np.random.default_rng(0).normal(size=(12, 60))):
    mixture = fit_candidate(x)
    density = evaluate_kernels(x, *mixture).sum(axis=1)
    left_out = [evaluate_kernels(x[[i]], *fit_candidate(np.delete(x, i))).sum() for i in range(60)]
    rows.append([compute_complexity(density, mixture, 6), np.log(density / left_out).sum()])
for name, values in zip(["complexity", "optimism"], np.transpose(rows), strict=True):
    print(f"{name}: {values.mean():.1f} ± {stats.sem(values):.1f}")

# %% [markdown]
# The complexity is little over half the optimism. One reason is that $\bar f$ is too high a divisor
# in the tails. So the factor 2.5 partly corrects $C$, and cannot be compared with the factor 1 in
# Akaike's criterion. We tuned it by simulation.
#
# ### Model averaging
#
# The best score often wins narrowly, and another sample would select another candidate. So we
# average the candidates' curves $\hat f_k$, weighted by their scores $S_k$, and omit any with under
# a fiftieth of the largest weight:
#
# $$
# \hat f = \frac{\sum_k e^{S_k / 3} \hat f_k}{\sum_k e^{S_k / 3}}. \tag{4}
# $$
#
# An average of densities is a density, so the result is never negative and has unit area.


# %%
def estimate_density(x, t, penalty=2.5):
    scores, mixtures = zip(*generate_candidates(np.sort(x), penalty), strict=True)
    weights = np.exp((np.array(scores) - max(scores)) / 3)
    curves = [evaluate_kernels(t, *mixture).sum(axis=1) for mixture in mixtures]
    return np.average(curves, axis=0, weights=weights * (weights >= 0.02))


default = st.fit_density(galaxies)
group_count, gap_count = 82 * np.diff(default.cdf([9, 11, 16]))
print(f"expected from 9 to 11: {group_count:.1f} (7 seen); from 11 to 16: {gap_count:.1f} (none)")

# %% [markdown]
# The package gives the same curve. Beyond 64 values it bins neighbouring values for speed, and the
# two then agree to within 1% of the maximum.

# %% fold=true
subset = np.random.default_rng(0).permutation(galaxies)[:60]
np.testing.assert_allclose(
    estimate_density(subset, velocities), st.fit_density(subset).pdf(velocities)
)
average = estimate_density(galaxies, velocities)
assert np.abs(average - default.pdf(velocities)).max() < 0.01 * average.max()

# %% alt="Left: the start with 16 kernels is one broad curve, and after 6 steps it has a small mode at the slow group and two central modes. Right: the candidates as thin lines, and their average, which keeps the slow group and has no bumps at pairs of galaxies." caption="Six steps from one start, and the average of all the candidates. The slow group keeps its mode, and the isolated galaxies are almost smoothed away." fold=true
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(7, 3))
fits = list(iterate_em(galaxies, compute_responsibilities(layout, 16)))
for steps, opacity in (0, 0.35), (6, 1):
    heights = evaluate_kernels(velocities, *fits[steps]).sum(axis=1)
    left.plot(velocities, heights, label=f"{steps} steps", alpha=opacity, **style.line("em"))
for _, mixture in generate_candidates(galaxies):
    heights = evaluate_kernels(velocities, *mixture).sum(axis=1)
    (line,) = right.plot(velocities, heights, color="0.75", linewidth=0.6)
line.set_label("Candidates")
right.plot(velocities, average, label="Average", **style.line("em"))
for ax, title in (left, "16 kernels"), (right, "All starts"):
    draw_rug(ax)
    ax.set_title(title)
    ax.legend(loc="upper left", handlelength=1.6)
left.set_ylabel("Density")
plt.show()

# %% [markdown]
# ### The remaining choices
#
# The code above is the whole estimate for an ordinary sample. The package makes five more choices.
#
# | Choice | Reason |
# |---|---|
# | From 20,000 observations it also scores step 30. It stops doubling at 512 kernels, and takes no steps from finer starts once the best candidate has taken none | Large samples support finer detail, and those steps cost time for no gain |
# | It splits the sample at a gap ten times the range of the $n^{1/3}$ observations (at least five) on one side, and fits each segment alone | An outlier would widen every starting kernel |
# | A segment of one observation gets a kernel with the rule-of-thumb bandwidth | It has no shape to fit |
# | With `bounds`, kernels are truncated, and placed so as to keep the M step's mean and variance | A truncated kernel can slope at a bound; a reflected one cannot |
# | With `bandwidth_factor`, each observation gets a kernel of that many times its local width, and eight steps of chapter 2 move them | Scaling a few wide kernels would show their spacing, and not the data |
#
# ## How accurate is it?
#
# We use a panel of 15 known densities: the first ten normal mixtures of Marron and Wand, and five
# textbook shapes. We divide each method's mean integrated squared error (MISE) by that of the
# Sheather–Jones kernel estimate (KDE) on the same samples, so below 1 is better, and take the
# geometric mean over the shapes. We load the stored results, and recompute two of them as a check.
#
# There are two competing adaptive methods. Abramson's KDE gives each observation a width
# proportional to $1 / \sqrt{\hat f(X_i)}$. The other is a mixture of up to nine normals, fitted by
# scikit-learn and chosen by the Bayesian information criterion (BIC). The table's last four rows
# are versions of our estimate: they use only the starts or all the candidates, and take the one
# with the best score or average them.

# %% caption="MISE divided by that of the Sheather–Jones KDE on 15 shapes, with Monte Carlo errors." fold=true
stored = {name: studies.stored(name) for name in density_panel.STUDIES}
for name in "density_default", "density_ingredients":
    density_panel.STUDIES[name].check(stored[name], shape=density_panel.PANEL[5:6], n=[50])


def tabulate_ratios(results, shapes):
    rows = results[results["shape"].isin(map(str, shapes))]
    cells = rows.assign(log=np.log(rows["ratio"]), var=(rows["ratio_se"] / rows["ratio"]) ** 2)
    groups = cells.groupby(["method", "n"], sort=False)
    mean = np.exp(groups["log"].mean())
    error = mean * np.sqrt(groups["var"].sum()) / len(shapes)
    table = (mean.map("{:.2f}".format) + error.map(" ± {:.2f}".format)).unstack()
    return table.rename(columns="n = {:,}".format).rename_axis(index=None, columns=None)


names = {
    "em, usual bandwidth": "Four EM steps, Sheather–Jones h",
    "em, one bandwidth": "Four EM steps, chapter 3's h",
    "abramson": "Abramson, Sheather–Jones h",
    "abramson, wider": "Abramson, 1.4 times that",
    "mixture": "Normal mixture by BIC",
    "best start": "Best start",
    "average of starts": "Average of the starts",
    "best candidate": "Best candidate",
    "average of candidates": "Average of all: the default",
}
parts = [stored[f"density_{name}"] for name in ("family", "mixture", "ingredients")]
tabulate_ratios(pd.concat(parts), density_panel.PANEL).loc[list(names)].rename(names)

# %% [markdown]
# Sharpening at one bandwidth gains once that bandwidth is chosen to suit it. Abramson's estimate
# likewise needs a wider bandwidth than the KDE's, and then roughly ties with it. The default's
# further gain has two sources. In a small sample the selection of a candidate is mostly chance, and
# **averaging** removes that variance. In a large one the error is mostly bias, and **the steps**
# remove that.
#
# The constants were tuned on other samples from the panel, and on five awkward shapes with cusps,
# jumps and long tails. We watched the nine held-out shapes while settling the design, and chose the
# 5 in equation (3) with the worst of them in view. No other constant was fitted to them.

# %% alt="The default's MISE over the KDE's for each of 29 shapes, at four sample sizes, on a log scale. Most markers lie left of 1, and further left for larger samples. Those to the right are mostly shapes with several modes." caption="The default against the Sheather–Jones KDE, shape by shape. It has the smaller error to the left of the dashed line." fold=true
groups = {
    "Panel": density_panel.PANEL,
    "Awkward": density_panel.AWKWARD,
    "Held out": density_panel.HELD_OUT,
}
ratios = stored["density_default"].pivot_table("ratio", "shape", "n", sort=False)
_, ax = plt.subplots(figsize=(7, 6.6))
for (n, column), marker, opacity in zip(ratios.items(), "v^so", (0.3, 0.5, 0.75, 1), strict=True):
    ax.plot(column, column.index, marker, color=style.BLUE, alpha=opacity, ms=5, label=f"n = {n:,}")
ax.axvline(1, **style.line("kde"))
top = -0.5
for name, shapes in groups.items():
    ax.axhline(top, color="0.6", linewidth=0.7)
    ax.text(1.95, top + 0.9, name, fontsize="small", style="italic", ha="right")
    top += len(shapes)
ax.set(xscale="log", xlim=(0.125, 2), ylim=(top, -0.5), xlabel="MISE over the KDE's")
ax.set_xticks([0.125, 0.25, 0.5, 1, 2], ["1/8", "1/4", "1/2", "1", "2"])
ax.minorticks_off()
ax.tick_params(axis="y", labelsize="small")
ax.grid(axis="y", color="0.93")
ax.legend(loc="lower left", frameon=True, edgecolor="white", framealpha=1)
plt.show()

# %% [markdown]
# ## Recorded data
#
# Real values are rarely exact. They are **rounded**; they are **heaped**, or piled up on round
# numbers, when some people round more coarsely than others; and rows are duplicated or weighted. To
# a likelihood every tie is a perfect prediction, so the score above would reward a spike on each
# heap. What we want is the **latent density**, that of the values before they were recorded.
#
# The hourly earnings below are annual earnings divided by hours worked, so their heaps lie at no
# round number and on no single grid.

# %%
earnings = st.load_dataset("earnings")["earnings"]
fit = st.fit_density(earnings)
top_values = earnings.round(2).value_counts().head(3)
print(f"{len(earnings)} workers; most frequent values: {top_values.to_dict()}")
print(f"effective sample size: {round(fit.effective_size, -1):.0f}")


# %% alt="A fine histogram of hourly earnings has many tall spikes. The default estimate is one smooth curve, skewed to the right, that passes through them." caption="Hourly earnings of US workers. The default estimates the latent density, and does not follow the heaps." fold=true
def draw_earnings(factor=1):
    _, ax = plt.subplots(figsize=(7, 3))
    ax.hist(earnings, np.arange(0, 75, 0.5), density=True, color="0.75")
    t = np.linspace(0, 60, 600)
    ax.plot(t, st.fit_density(earnings, bandwidth_factor=factor).pdf(t), **style.line("em"))
    ax.set(xlabel="Earnings (dollars an hour)", ylabel="Density", xlim=(0, 60))
    plt.show()


draw_earnings()

# %% [markdown] slider=true
# A `bandwidth_factor` below 1 shows more detail, and one above 1 smooths more and widens the curve.

# %% slider=true label="Bandwidth factor"
slider = interact(draw_earnings, factor=SelectionSlider(options=[0.125, 0.25, 0.5, 1, 2], value=1))

# %% [markdown]
# Before any automatic fit, [`recording.py`](../src/sharptrim/density/recording.py) replaces the
# recorded sample by a latent one, in two stages. A numeric `bandwidth` skips both.
#
# ### Spreading the ties
#
# Suppose that the value $x_i$ was recorded $n_i$ times. If it collected the observations from an
# interval of length $W_i$, then $n_i \approx n W_i f(x_i)$. So a rough **pilot** estimate $g$ gives
# that length, which we call the value's **width** (it is not a kernel's width $h_j$):
#
# $$
# W_i = \frac{n_i}{n \, g(x_i)}. \tag{5}
# $$
#
# Let 60% of people report whole numbers and 40% multiples of five. Then $W_i$ is 0.6 at most
# values, and $0.6 + 0.4 \times 5 = 2.6$ at the heaps. Draw the widths as bars, as below, and cut
# them into horizontal layers. Every whole number reaches the layer from 0 to 0.6, and only the
# multiples of five reach the one from 0.6 to 2.6. Each layer thus reveals one of the grids to which
# people rounded, although we named neither. We spread each value's part of a layer half way to its
# nearer neighbour *in that layer*, and as far on the other side, in proportion to $g$.

# %% alt="Left: the widths of whole numbers from 58 to 92 are about 0.6, and those of multiples of five about 2.6; the parts above 0.6 are coloured as a second layer. Right: the recorded proportions are a comb, and the default estimate lies on the true normal curve." caption="A normal sample of 5,000 in which 40% of the values were rounded to fives. The upper layer of the widths reveals the coarser grid." fold=true
rng = np.random.default_rng(0)
exact = rng.normal(75, 12, 5000)
heaped = np.where(rng.random(5000) < 0.4, 5 * (exact / 5).round(), exact.round())
values, counts = np.unique(heaped, return_counts=True)
widths = counts / (5000 * stats.norm.pdf(values, heaped.mean(), heaped.std()))
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3))
left.bar(values, widths, color=style.ORANGE, label="Upper layer")
left.bar(values, widths.clip(max=0.6), color=style.SKY, label="Lower layer")
left.set(xlabel="Recorded value", ylabel="Width $W_i$", xlim=(57.5, 92.5), ylim=(0, 3.6))
left.legend(loc="upper center", ncols=2, handlelength=1)
t = np.linspace(35, 115, 200)
right.bar(values, counts / 5000, color="0.75")
right.plot(t, st.fit_density(heaped).pdf(t), label="Default", **style.line("em"))
right.plot(t, stats.norm.pdf(t, 75, 12), label="Truth", **style.line("truth"))
right.set(xlabel="Recorded value", ylabel="Density", xlim=(35, 125))
right.legend(handlelength=1.6)
plt.show()

# %% [markdown]
# The package's pilot is the mixture of 12 to 24 kernels after two EM steps, and it cuts up to
# twelve layers. It cuts them only if there are heaps: the logarithm of the count per unit length
# must be convex, by 1.5 standard errors, in two separate intervals. Otherwise each value is spread
# over its own **cell**, which extends half way to each neighbour. Either way we now have a count
# for each cell, and a monotone cubic spline through the cumulative counts gives the shape within
# them. In the rest of this section, a *step* is the spacing of a grid.
#
# ### The dispersion
#
# Spreading cannot help if every row occurs six times. Each count's mean is then multiplied by 6,
# but its variance by 36. In general, let a count's variance be $\varphi$ times its mean. For
# independent observations the **dispersion** $\varphi$ is 1. Dividing the counts by $\varphi$
# restores that (exercise 5), as quasi-likelihood does, and leaves the **effective sample size**
# $n_\text{eff} = n / \varphi$.
#
# To estimate $\varphi$ we must tell noise from the density's shape, and from heaps. Let $y_i$ be
# the logarithm of $n_i$ over the gap to the next value. Its variance is about $\varphi / n_i$,
# whether the noise is in the counts, as with weights, or in the gaps, as with duplicated rows. The
# second difference $d_i = y_{i-1} - 2 y_i + y_{i+1}$ removes most of the shape. Heaps that recur
# every $l$ values cancel in $d_{i+l} - d_i$, whereas noise cancels at no lag. So we take the lag,
# up to 12, that leaves the least:
#
# $$
# \hat\varphi = \frac{1}{0.4} \, \min_l \, \operatorname{median}_i
# \frac{(d_{i+l} - d_i)^2}{v_{i+l} + v_i}. \tag{6}
# $$
#
# Here $v_i$ is the variance of $d_i$ if $\varphi = 1$. The median of a squared standard normal
# variable is 0.45, and the minimum lowers it to about 0.4. The median ignores real features, such
# as a jump, which disturb only a few terms.
#
# Irregular heaps, like those of the earnings, leave lumps after spreading. So we apply equation (6)
# a second time, to the spread sample cut into blocks of equal count, and keep the larger estimate.
# A block holds $\bar n = \sum n_i^2 / n$ observations, the count at a typical observation's value.
# There the lower quartile over the lags replaces the minimum, since a lump does harm even if it
# recurs.
#
# The estimate is rough. We take $\varphi = 1$ if the first estimate is below 1.5 and the second
# below 1, if the test above found no heaps, or if there are at most ten blocks. Otherwise we
# multiply it by $1 + 6 / \sqrt{J}$, where $J$ is the number of values used, because too smooth a
# curve does less harm than a false mode. The result is at most $\bar n$, at which each distinct
# value counts about once.

# %% caption="The effective sample size of 1,000 normal values, recorded in five ways."
z = np.random.default_rng(1).normal(75, 12, 1000)
weights = np.random.default_rng(2).integers(1, 10, 1000)
samples = {
    "Exact": z,
    "Rounded": z.round(),
    "Heaped on fives": np.where(weights <= 4, 5 * (z / 5).round(), z.round()),
    "Each row six times": z.repeat(6),
    "Rounded, weights 1 to 9": z.round().repeat(weights),
}
sizes = {name: (len(x), round(st.fit_density(x).effective_size)) for name, x in samples.items()}
pd.DataFrame(sizes, index=["Rows", "Effective size"]).T

# %% [markdown]
# If you know that weights are a survey's, pass them as `sampling_weights`. The sample size then
# starts from Kish's effective size: the squared sum of the weights, over their sum of squares.
#
# ### Special cases
#
# **A few ties.** If $\varphi = 1$ and every count is below $\sqrt n / 2$, the sample is left as it
# is. Spreading would change its distribution function by less than the sampling error.
#
# **Converted units.** Whole inches, converted to whole centimetres, lie 2 or 3 apart, so their
# cells would be unequal although their counts are not. If every tied value is within a third of a
# step of an evenly spaced grid, the values are first moved on to that grid.
#
# **Gaps.** A code such as 999 among ages must not be spread half way to the oldest person. So a
# value is spread no farther than the distance that holds eight times its count, on either side.
#
# **A change of step.** With two significant digits, the values run 99, 100, 110. The count at 100
# is large because its cell is, from 99.5 to 105, and not because it is a heap. A value whose width
# $W_i$ only fills such an asymmetric cell stays in it.
#
# **Bounds.** With `bounds=(18, 65)`, age 18 stands for a whole year, and half of that cell lies
# outside the bound. Keeping its whole count would double the density there, so we keep half. A
# rounded waiting time of 0 is different, for it comes only from the half cell inside. On a grid of
# twenty values or more, a count below three quarters of its neighbour's is taken to be of this
# kind.
#
# **The ends of the data.** Smooth kernels oscillate beside a jump, so a jump at either end is
# blurred over about one step. No kernel is narrower than a third of a step, and somewhat more near
# a heap.
#
# **Point masses.** Spending is often exactly 0, and no rounding put it there. A frequent value with
# over four times the count of its neighbours, and no grid of others like it, is a **point mass**.
# It is not spread: it gets a very narrow kernel, and is listed in `point_masses`. If it holds a
# fifth of the data, the sample is refused, with the advice to report it and fit the rest.
#
# Held-out data cannot judge these methods, since they share the heaps. So we record samples from
# six known densities, four used in the design and two not. Nor were the table's last three
# recordings used in the design. SciPy's estimate is `gaussian_kde` with its default bandwidth.

# %% caption="The default's MISE on recorded data, divided by its MISE on the exact values and by that of SciPy's estimate. Geometric means of six shapes, with 20 samples each." fold=true
recorded = studies.stored("density_recorded")
density_recorded.STUDIES["density_recorded"].check(
    recorded, recording=["heaped on 5"], shape=density_recorded.SHAPES[:1], n=[500]
)
table = recorded.pivot_table(
    ["over_exact", "over_scipy"], "recording", "n", stats.gmean, sort=False
)
baselines = {"over_exact": "Exact", "over_scipy": "SciPy"}
table.columns = [f"{baselines[baseline]}, n = {n:,}" for baseline, n in table.columns]
table.rename(lambda name: name[0].upper() + name[1:]).rename_axis(None).round(2)

# %% [markdown]
# Rounding, conversion and moderate heaping cost little. Coarse heaping and weights cost more,
# though such samples also hold less information than the exact one.
#
# ## Where it loses

# %% caption="The shapes and sample sizes at which the default's MISE exceeds the Sheather–Jones KDE's by over 10%, on exact values." fold=true
losses = stored["density_default"].query("ratio > 1.1").sort_values(["n", "ratio"])
headers = {"ratio": "MISE over the KDE's", "ratio_se": "Standard error"}
losses = losses.set_index(["n", "shape"]).rename_axis(["n", "Shape"])
losses[list(headers)].rename(columns=headers).round(2)

# %% [markdown]
# These shapes have several modes. In a small sample the penalty outweighs the gain in likelihood,
# and the modes are blurred together. A lower penalty finds more of them, but also more false ones
# (exercise 3). If you expect such features, draw `method="kde"` as well, and use the test of
# [chapter 14](14_how_sure_is_the_curve.ipynb).
#
# On recorded data, a mode that is narrower than the coarsest rounding cannot be recovered. Heaps
# that lie far apart, or on grids that are not nested, are spread only in part. The worst case in
# the study has a tenth of its values rounded to 20, in a sample with a standard deviation of 12:

# %%
worst = recorded.loc[recorded["over_exact"].idxmax()]
print(f"{worst['recording']}, {worst['shape']}, n = {worst['n']}")
print(f"over the exact fit: {worst['over_exact']:.0f}; over SciPy's: {worst['over_scipy']:.2f}")

# %% [markdown]
# The method also assumes that people round to the *nearest* value. Ages are rounded down, so their
# latent density lies half a year to the right of the estimate. And dependence without ties, as in a
# price series, is not detected: its clusters are drawn as modes.
#
# ## Summary
#
# - The default is a normal mixture, started with narrow kernels where the data are dense, improved
#   by a few EM steps, and averaged over starts and steps by penalised likelihood.
# - Averaging reduces the variance in small samples, and the steps reduce the bias in large ones.
# - Ties are first spread over the intervals that were rounded to them, and the counts are divided
#   by their dispersion, so that the estimate is of the latent density.
#
# ## Exercises
#
# **Exercise 1.** Three candidates score $-100$, $-103$ and $-115$. Find their weights in
# equation (4).
#
# **Exercise 2.** Half of a sample is rounded to whole numbers, 30% to fives and 20% to tens. Find
# the widths of equation (5) at 71, 75 and 80, and the layers.
#
# **Exercise 3.** Draw samples of 100 from two normals three standard deviations apart, and from one
# normal. How often does the estimate have a second mode, with penalties of 2.5, 1.5 and 1?
#
# **Exercise 4.** In chapter 3, a step that moves the centres restores the proportion $u^2 H_0^2$ of
# a missing Fourier component, where $u = h \omega$ and $H_0 = e^{-u^2/2}$. Show that updating the
# weights restores $H_0^2$. Given that updating the widths restores $u^4 H_0^2 / 2$, compute
# $L_T(0)$ after 0, 1 and 2 steps without momentum.
#
# **Exercise 5 (a proof).** A Poisson number of observations, with mean $\mu$, falls in an interval.
# Each is repeated an independent number of times $R$. Prove that the total count has dispersion
# $\varphi = E R^2 / E R$, and that $n_\text{eff}$ is then Kish's effective size.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# Relative to the best, the weights are 1, $e^{-1}$ and $e^{-5}$. The last is under a fiftieth, and
# is dropped. The other two become $1 / (1 + e^{-1}) = 0.73$ and 0.27.

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Each grid that contains a value adds its probability times its step. So the widths are 0.5 at 71,
# $0.5 + 1.5 = 2$ at 75, and $0.5 + 1.5 + 2 = 4$ at 80. The layers run from 0 to 0.5 (all whole
# numbers), from 0.5 to 2 (multiples of five) and from 2 to 4 (multiples of ten).

# %% [markdown]
# ### Solution 3

# %% [markdown]
# A lower penalty finds the real mode more often, and false ones too. We keep 2.5 because a false
# mode is the worse mistake in a picture that people will believe.


# %%
def count_modes(heights):
    slope = np.diff(heights)
    return np.sum((slope[:-1] > 0) & (slope[1:] <= 0))


rng, t = np.random.default_rng(1), np.linspace(-2, 5, 141)
noise = rng.normal(size=(80, 100))
populations = noise + 3 * rng.integers(2, size=noise.shape), noise + 1.5
for penalty in 2.5, 1.5, 1:
    real, false = (
        np.mean([count_modes(estimate_density(x, t, penalty)) > 1 for x in draws])
        for draws in populations
    )
    print(f"penalty {penalty}: real mode {real:.0%}, false mode {false:.0%}")

# %% [markdown]
# ### Solution 4

# %% [markdown]
# As in chapter 3, the data's density divided by the estimate is
# $1 + (1 - H_T) \, \varepsilon \cos \omega t$. The M step multiplies each weight by the mean of
# that ratio under its kernel, which damps the cosine by $H_0$. The estimate smooths the weights,
# which damps it by $H_0$ again. To first order the three updates add, so each step multiplies
# $1 - H_T$ by $1 - (1 + u^2 + u^4 / 2) \, H_0^2$. Then
# $L_T(0) = \frac1\pi \int_0^\infty H_T \, du$. Momentum first acts in the second step, so the
# package's value is slightly higher there.

# %%
u = np.linspace(0, 8, 801)
damping = np.exp(-(u**2) / 2)
for steps in 0, 1, 2:
    transfer = 1 - (1 - damping) * (1 - (1 + u**2 + u**4 / 2) * damping**2) ** steps
    height = np.trapezoid(transfer, u) / np.pi
    print(f"T = {steps}: {height:.3f}; with momentum {peak_gain('adaptive', steps):.3f}")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# Let $N$ be the Poisson number and $Y = R_1 + \dots + R_N$. Then $E Y = \mu \, E R$. By the law of
# total variance,
#
# $$
# \begin{aligned}
# \operatorname{var} Y &= E N \operatorname{var} R + \operatorname{var} N \, (E R)^2 \\
# &= \mu \, E R^2 .
# \end{aligned}
# $$
#
# So $\varphi = E R^2 / E R$, whatever the interval. The count $Y / \varphi$ has variance
# $\operatorname{var} Y / \varphi^2 = E Y / \varphi$, which is its mean, as for a Poisson count. The
# sample has $\sum R_i$ rows, and $\sum R_i^2 / \sum R_i$ estimates $\varphi$. Hence
# $n_\text{eff} = (\sum R_i)^2 / \sum R_i^2$.

# %% [markdown]
# ## Notes and further reading
#
# The default joins known ideas. A normal mixture that grows with the sample is a sieve in the sense
# of [Geman and Hwang (1982)](../docs/bibliography.md#Geman-and-Hwang-1982), and
# [Genovese and Wasserman (2000)](../docs/bibliography.md#Genovese-and-Wasserman-2000) give rates of
# convergence for one; those results do not cover our early stopping. The steps are EM for a mixture
# ([Dempster, Laird and Rubin 1977](../docs/bibliography.md#Dempster-et-al-1977)). Widths that go as
# one over the root of the density are
# [Abramson's (1982)](../docs/bibliography.md#Abramson-1982), and the roots of the gaps in
# equation (1) have the same effect. Equation (4) has the form of Akaike weights
# ([Burnham and Anderson 2002](../docs/bibliography.md#Burnham-and-Anderson-2002)). The test
# densities are from [Marron and Wand (1992)](../docs/bibliography.md#Marron-and-Wand-1992).
#
# [Gross and Rendtel (2016)](../docs/bibliography.md#Gross-and-Rendtel-2016) treat the latent values
# of heaped data as parameters, and estimate the probability of each rounding step. Their R package,
# `Kernelheaping`, needs a list of the steps, and can model rounding that is asymmetric. We have not
# compared it with the layers. The data's sources are on [the data page](../docs/data.md).
