# %% [markdown]
# # 11. Replicating Vēliņa
#
# Vēliņa's slides of 2012 introduce the test of [chapter 8](08_two_sample_profiling.ipynb), and
# support it with three tables of simulations. If we run the same simulations, do we get the same
# numbers? And do the numbers show what they seem to show?
#
# At first we shall not get them. Slides are brief and leave things unsaid, so part of a replication
# is to infer the design from the results. We had the slides only as a text conversion, without
# their figures, so a misprint that we report may be the conversion's and not hers. You need
# chapters 5 to 8, and [chapter 16](16_bootstrap.ipynb) for the bootstrap. If you want only the
# conclusions, go to [the last table](#What-holds).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import sharptrim as st
from sharptrim import studies, style
from sharptrim.studies import velina
from sharptrim.studies.populations import CONTAMINATED, NORMAL, Population

style.use()

# %% [markdown]
# ## The design and our assumptions
#
# Two samples of the same size $n$, from 10 to 200, give a 95% confidence interval for a difference.
# Each sample is standard normal or *contaminated*: each of its values then has a 5% probability of
# coming from $N(20, 0.01)$ instead. We keep the slides' own table numbers. Their Table 2 has
# neither sample contaminated, Table 3 both, and Table 4 only the second. Each reports the coverage
# and the length of five intervals: the t-test's, the bootstrap-t at "20%" and "10%" trimming, and
# empirical likelihood (EL) at "20%" and "10%". A *run* is one simulated pair of samples, and a
# *cell* is one combination of populations, sample size and trimming proportion.
#
# Where the slides are silent, we have to assume:
#
# 1. The 0.01 is a variance. It hardly matters, since the outliers are far out either way.
# 2. The t-test is Welch's, which does not pool the variances (exercise 3).
# 3. The bootstrap-t is symmetric and takes 599 resamples, as Wilcox's R function does by default.
# 4. "Length" is the mean length over the runs.
# 5. The number of runs was 200 or 1,000, as we are about to infer.
# 6. The EL columns trim half their label from each tail, and use the population's own scaling
#    constant. That takes the next two sections.
#
# Our own results have 10,000 runs a cell and take some minutes, so
# [`velina.py`](../src/sharptrim/studies/velina.py) has computed them in advance. We recompute two
# cells now, which would fail if the stored table were out of date.

# %%
stored = studies.stored("velina")
velina.TABLES.check(stored, groups=[velina.MODELS[4]], n=[20], trim=[0, 0.05])

stored["table"] = stored["groups"].map({str(pair): table for table, pair in velina.MODELS.items()})
replicated = stored.set_index(["table", "method", "trim", "n"]).sort_index()
printed = studies.stored("velina_printed").set_index(["table", "column", "n"]).sort_index()

# %% [markdown]
# The printed values have Monte Carlo errors too, and we need them to judge a disagreement. A
# coverage from 200 runs must be a multiple of 0.005. With 1,000 runs, only one in five would be.

# %% caption="How many of the six printed coverages in each column are multiples of 0.005."
is_multiple = (1000 * printed["coverage"]).round() % 5 == 0
counts = is_multiple.groupby(["column", "table"]).sum().unstack()
counts.add_prefix("Table ").rename_axis(index=None, columns=None)

# %% [markdown]
# In Table 3 and the trimmed columns of Table 4, all six coverages are such multiples, so they very
# probably had 200 runs. For the rest we assume 1,000. A printed 95% then has a standard error of
# 1.5 or 0.7 percentage points, against our 0.2 (exercise 1).
#
# ## The scaling constants
#
# The slides tabulate $\sigma^2$, $\tau^2$ and the constant $a$ of [chapter
# 7](07_qin_tsao_scaling.ipynb) for the standard normal. Their first row, "20%", has
# $\sigma^2 = 0.438$.

# %%
for trim in (0.2, 0.1):
    print(f"{trim:.0%} from each tail: σ² = {velina.variances(NORMAL, trim)[0]:.3f}")

# %% [markdown]
# So **this "20%" is the total, 10% from each tail.** Read in that way, every printed variance is
# right. The last column is not.

# %% caption="The slides' table for the standard normal, by the total proportion trimmed, with the scaling constant recomputed."
totals = np.array([0.2, 0.16, 0.12, 0.08, 0.04])
printed_sigma2 = [0.438, 0.503, 0.579, 0.672, 0.793]
printed_tau2 = [1.060, 1.046, 1.033, 1.020, 1.009]
printed_a = [0.459, 0.522, 0.597, 0.686, 0.802]
sigma2, tau2 = np.transpose([velina.variances(NORMAL, total / 2) for total in totals])
np.testing.assert_allclose([sigma2, tau2], [printed_sigma2, printed_tau2], atol=0.0005)

a = sigma2 / ((1 - totals) * tau2)
constants = {"σ²": sigma2, "τ²": tau2, "Printed a": printed_a, "Recomputed a": a}
pd.DataFrame(constants, index=[f"{total:.0%}" for total in totals]).round(3)

# %% [markdown]
# We trace that difference [below](#Corrections-to-the-paper). First we ask whether the simulations
# use their labels in the same way.
#
# ## What the EL columns mean
#
# Take the column "EL 20%" of Table 2, and try three interpretations of it. As labelled, it trims
# 20% from each tail and estimates $a$ from the samples, as our `"el-chi2"` does. It might trim 10%.
# And since a simulation knows its populations, it might use their true constant, which the slides
# also allow; we call that `"el-known"`. Lengths discriminate better than coverages, because their
# Monte Carlo error is so small.


# %% alt="Three interpretations of the printed column against the sample size. On the left, recomputed over printed length: only 10 percent a tail with the known constant stays at 1 for every size. On the right, the same interpretation is closest to the printed coverage." caption="Three interpretations of the column EL 20% in the slides' Table 2. Only one reproduces the printed lengths." fold=true
def format_size_axis(ax, ticks=(10, 20, 50, 100, 200)):
    ax.set(xscale="log", xlim=(8.3, 240))
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()


def get_line(method):
    return {"color": style.GREY, "linestyle": "-"} if method == "el-known" else style.line(method)


interpretations = {
    ("el-chi2", 0.2): ("20% a tail, $a$ estimated", get_line("el-chi2")),
    ("el-chi2", 0.1): ("10% a tail, $a$ estimated", {"color": style.RED, "linestyle": ":"}),
    ("el-known", 0.1): ("10% a tail, $a$ known", get_line("el-known")),
}
figure, (left, right) = plt.subplots(1, 2, figsize=(7, 3.5))
column = printed.loc[2, "EL 20%"]
for (method, trim), (label, line) in interpretations.items():
    cells = replicated.loc[2, method, trim]
    left.plot(cells["length"] / column["length"], label=label, **line)
    right.plot(100 * cells["coverage"], **line)
left.plot(column.index, np.ones(6), "ko", markersize=4, label="Printed")
margin = 2 * np.sqrt(column["coverage"] * (1 - column["coverage"]) / 1000)
right.errorbar(column.index, 100 * column["coverage"], 100 * margin, fmt="ko", ms=4, elinewidth=0.7)
left.set(xlabel="Sample size $n$", ylabel="Length over the printed length")
right.set(xlabel="Sample size $n$", ylabel="Coverage (%), ± 2 standard errors")
for ax in (left, right):
    format_size_axis(ax)
figure.legend(loc="outside upper center", ncols=2)
plt.show()

# %%
for method, trim in interpretations:
    ratios = replicated.loc[2, method, trim]["length"] / printed.loc[2, "EL 20%"]["length"]
    print(f"{method:8} at {trim:.0%} a tail: lengths differ by up to {abs(ratios - 1).max():.1%}")

# %% [markdown]
# The third interpretation fits all six lengths to within 0.3%. It is an inference, not something
# the slides say, but we can test it on five columns that we have not used: "EL 20%" in the other
# two tables, and "EL 10%", which should then mean 5% a tail. The bootstrap's "20%" will turn out to
# be 20% a tail, so the two methods were not compared at the same trimming proportion.
#
# Here is our interpretation of every column, as a method and the proportion trimmed from each tail.

# %%
COLUMNS = {
    "t-test": ("welch", 0),
    "bootstrap 20%": ("bootstrap-t", 0.2),
    "bootstrap 10%": ("bootstrap-t", 0.1),
    "EL 20%": ("el-known", 0.1),
    "EL 10%": ("el-known", 0.05),
}


def get_run_count(table, column):
    return 1000 if table == 2 or (table, column) == (4, "t-test") else 200


# %% [markdown]
# ## Tables 2 to 4
#
# Here are all 90 printed coverages. We count how often the interval covers *zero*, which is what
# the slides turn out to have done. In Tables 2 and 3 zero is the true difference. In Table 4 it is
# not, as we shall see. A printed value *disagrees* if it is more than three standard errors from
# ours, counting both our Monte Carlo error and theirs.


# %% fold=true
def compare_column(table, column):
    """Return one printed column, with the replicated values and whether the two agree."""
    cells = replicated.loc[table, *COLUMNS[column]]
    # The printed value's variance is ours times the ratio of the run counts, and the two add.
    inflation = np.sqrt(1 + 10_000 / get_run_count(table, column))
    comparison = {}
    for measure, key in {"coverage": "covers_zero", "length": "length"}.items():
        expected = printed.loc[table, column][measure]
        margin = 3 * inflation * cells[f"{key}_se"] + 0.0005  # The slides round to three decimals.
        comparison[measure, "printed"], comparison[measure, "replicated"] = expected, cells[key]
        comparison[measure, "margin"] = margin
        comparison[measure, "agrees"] = abs(expected - cells[key]) <= margin
    return pd.DataFrame(comparison)


comparisons = {
    (table, name): compare_column(table, name) for table in velina.MODELS for name in COLUMNS
}


def draw_tables(measure, get_scale, label, **axis_options):
    """Draw a panel for each printed column, with its values multiplied by get_scale(cells)."""
    figure, axes = plt.subplots(3, 5, sharex=True, sharey="row", figsize=(7, 4.8))
    for row, table in zip(axes, velina.MODELS, strict=True):
        for ax, (column, (method, _)) in zip(row, COLUMNS.items(), strict=True):
            cells = comparisons[table, column][measure]
            agrees, line, scale = cells["agrees"], get_line(method), get_scale(cells)
            points, curve, margin = (scale * cells[k] for k in ("printed", "replicated", "margin"))
            band = (curve - margin).clip(lower=0.01), curve + margin
            ax.fill_between(curve.index, *band, color=line["color"], alpha=0.2, linewidth=0)
            ax.plot(curve, **line)
            ax.plot(points[agrees], "ko", markersize=3, label="Printed, and agrees")
            ax.plot(points[~agrees], "x", color=style.RED, mew=1.8, label="Printed, and disagrees")
            ax.set(title=column if table == 2 else "", **axis_options)
            format_size_axis(ax, (10, 50, 200))
        row[0].set_ylabel(f"Table {table}\n{label}")
    axes[2, 2].set_xlabel("Sample size $n$")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return axes


# %% alt="Fifteen small panels, one for each column of each table, with printed coverages as dots and recomputed ones as lines in a band. Nearly all dots are within the band. In Table 4 the coverage of zero falls as the sample grows, steeply for the t-test." caption="Printed coverages beside ours. The lines are recomputed, and the bands extend three standard errors to each side." fold=true
axes = draw_tables("coverage", lambda _: 100, "covers 0 (%)", ylim=(78, 102), yticks=[80, 90, 100])
axes[2, 0].text(62, 79, "down\nto 5%", size="small")
plt.show()

# %% [markdown]
# Nearly all agree, though three standard errors is a wide band, and so a weak test. Even the
# strange coverage of 100% under "EL 10%" can be reproduced. Trimming 5% from a population with 5%
# of outliers puts the upper cut point in the empty gap between the two clusters. Every point of
# that gap is a 95% quantile, so the "known" constant is not well defined. We take the gap's
# midpoint, which is one more assumption. A cut point so far out makes $\tau^2$ huge and $a$ tiny,
# and the interval so long that it nearly always covers.

# %%
for trim in (0.1, 0.05):
    print(f"{trim:3.0%} a tail: a = {velina.known_constant(velina.MODELS[3], trim):.2f}")

# %% [markdown]
# Now the lengths, each divided by ours.

# %% alt="The same fifteen panels for the printed length over the recomputed one. The t-test, the bootstrap at 20 percent and EL at 20 percent lie at 1. The bootstrap at 10 percent is too long in Table 2 and too short in small samples of Tables 3 and 4. EL at 10 percent is far too short throughout Table 3." caption="Printed lengths over ours, on logarithmic axes; the top row's is much finer. Three columns agree throughout, and the other two hold duplicated entries." fold=true
axes = draw_tables("length", lambda cells: 1 / cells["replicated"], "length ratio", yscale="log")
axes[0, 0].set_yticks([0.95, 1, 1.05, 1.1], ["0.95", "1", "1.05", "1.1"])
axes[0, 0].set_ylim(0.93, 1.15)
axes[0, 4].text(9, 0.94, "↓ 0.51", color=style.RED, size="small")
for ax in axes[1:, 0]:
    ax.set_yticks([0.125, 0.25, 0.5, 1, 2], ["1/8", "1/4", "1/2", "1", "2"])
    ax.set_ylim(0.07, 2)
plt.show()

# %% caption="How many of each column's 18 printed values agree with ours."
comparison = pd.concat(comparisons, names=["Table", "Column"])
counts = comparison.xs("agrees", axis=1, level=1).groupby("Column", sort=False).sum()
counts.rename(columns=str.capitalize).rename_axis(index=None)

# %% [markdown]
# Here our interpretation passes a sharp test: in Table 2, from $n = 20$ on, it gives the lengths of
# "EL 10%" to within 0.002. Most of the disagreements have one cause: entries that were copied from
# another column, as we show [below](#Corrections-to-the-paper). In Table 4, "EL 10%" has lengths of
# its own. They are near ours, and we could not expect more, since they depend on where in the gap
# the cut point was put. The bootstrap's one disagreement in coverage is on the very edge of its
# band. The two for "EL 10%" in Table 2 we cannot explain, though at $n = 10$ trimming 5% rounds
# down to nothing, and programs may differ on that. The full table follows.

# %% caption="Every printed coverage and length, beside its replicated value." fold=true fold_output=true
pd.set_option("display.max_rows", 100)
comparison.drop(columns=["margin", "agrees"], level=1).rename(columns=str.capitalize).round(3)

# %% [markdown]
# ## Zero is not the true difference
#
# Table 4 reproduces, but look at what it says: the coverage gets *worse* as the samples grow, until
# the t-test's is only 5%. A valid confidence interval does not behave like that.
#
# The reason is that the two populations really do differ. Trimming removes the outliers, but they
# use up part of the upper trimming proportion, so fewer ordinary values are trimmed from the top
# than from the bottom. The contaminated population's trimmed mean is therefore above zero. The true
# difference, or **estimand**, is:

# %%
for trim in (0, 0.05, 0.1, 0.2):
    true_difference = NORMAL.trimmed_mean(trim) - CONTAMINATED.trimmed_mean(trim)
    print(f"{trim:3.0%} a tail: first minus second is {true_difference:.4f}")

# %% alt="Coverage of zero and of the true difference against the sample size. For the t-test, coverage of zero falls to 5 percent while that of the true difference rises from 66 to 94. For the likelihood at either trimming proportion, coverage of zero falls below 90 while that of the true difference rises to 95." caption="In Table 4 the intervals converge to the true difference, and so they exclude zero. The t-test's axis is on a far coarser scale." fold=true
panels = {
    "t-test": ("welch", 0),
    'Printed "EL 20%"': ("el-known", 0.1),
    "EL, 20% a tail": ("el-known", 0.2),
}
figure, axes = plt.subplots(1, 3, figsize=(7, 3.1))
for ax, (title, (method, trim)) in zip(axes, panels.items(), strict=True):
    cells = 100 * replicated.loc[4, method, trim][["coverage", "covers_zero"]]
    ax.axhline(95, color="0.8", linewidth=0.8)
    ax.plot(cells["coverage"], "k-o", markersize=3, label="Covers the true difference")
    ax.plot(cells["covers_zero"], "o--", color=style.GREY, mfc="white", ms=4, label="Covers 0")
    ax.set(title=title, ylim=(84, 97) if trim else (0, 103))
    format_size_axis(ax, (10, 50, 200))
axes[0].set_ylabel("Coverage (%)")
axes[1].set_xlabel("Sample size $n$")
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %%
for title, (method, trim) in panels.items():
    small, large = (replicated.loc[4, method, trim, n] for n in (10, 200))
    coverages = f"{small['coverage']:.0%} at n = 10 and {large['coverage']:.0%} at 200"
    print(f"{title:16} coverage {coverages}; of zero, {large['covers_zero']:.0%} at 200")

# %% [markdown]
# This is good news for the method, which still has its known constant here. At $n = 200$ and 10% or
# 20% a tail, the likelihood covers the true difference 95% of the time. It rejects zero more often
# because that null hypothesis is false: Table 4 shows one minus the **power**, the probability of
# rejecting a false null hypothesis. The t-test is right to reject zero as well. Its real trouble is
# in small samples: with ten values its coverage is only 66%, since most such samples contain no
# outlier at all.
#
# There is a lesson for practice here. If the outliers are *errors*, and you wanted the difference
# without them, trimming has reduced the bias from 1 to 0.075. It has not removed it. No 5% of
# outliers could do worse than these (exercise 6).
#
# ## The figure in the slides
#
# The slides' one figure compares the statistic's simulated distribution with its limit, for the
# populations of Table 4 at "20%" and "10%". We had its caption alone to work from, which gives no
# sample size. We take $n = 200$, estimate $a$, and draw three trimming proportions so as to serve
# either interpretation of the labels.

# %%
rng = np.random.default_rng(11)
x, y = (population.sample(rng, (10_000, 200)) for population in velina.MODELS[4])
statistics = {}
for trim in (0.2, 0.1, 0.05):
    result = st.trimmed_2samp(x, y, trim=trim, method="el-chi2", axis=1)
    at_true_difference = result.profile(-CONTAMINATED.trimmed_mean(trim))
    statistics[trim] = {"At the true difference": at_true_difference, "At 0": result.statistic}

# %% alt="Distribution functions of the scaled statistic beside that of chi-square. At 20 and 10 percent a tail, the statistic at the true difference lies on the chi-square curve and the statistic at zero lies below it. At 5 percent a tail neither follows it." caption="The scaled statistic follows its limit at the true difference, unless a cut point lies in the gap (right)." fold=true
figure, axes = plt.subplots(1, 3, sharey=True, figsize=(7, 3.1))
grid = np.linspace(0, 8, 321)
lines = [{"color": style.RED}, {"color": style.GREY, "linestyle": "--"}]
for ax, (trim, by_null) in zip(axes, statistics.items(), strict=True):
    for (name, values), line in zip(by_null.items(), lines, strict=True):
        ax.plot(grid, np.searchsorted(np.sort(values), grid) / 10_000, label=name, **line)
    ax.plot(grid, stats.chi2.cdf(grid, 1), label=r"The limit, $\chi^2_1$", **style.line("truth"))
    ax.axvline(3.84, color="0.8", linewidth=0.8, zorder=0)
    ax.set(title=f"{trim:.0%} a tail", xlim=(0, 8), ylim=(0, 1.02))
    ax.set_xticks([0, 3.84, 8], ["0", "3.84", "8"])
axes[0].set_ylabel("Distribution function")
axes[1].set_xlabel(r"Scaled statistic, $a \cdot (-2 \log R)$")
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
plt.show()


# %% caption="How often the scaled statistic is below 3.84 (%): n = 200, 10,000 runs." fold=true
def format_rate(events):
    return f"{100 * events.mean():.1f} ± {100 * events.std() / np.sqrt(len(events)):.1f}"


critical_value = stats.chi2.ppf(0.95, 1)
rows = {
    f"{trim:.0%} a tail": {
        name: format_rate(values <= critical_value) for name, values in by_null.items()
    }
    for trim, by_null in statistics.items()
}
pd.DataFrame(rows).T

# %% [markdown]
# At the true difference Theorem 8.2 is borne out for 20% and 10% a tail. At 5% it is not, and it
# does not apply: it needs a positive density at the cut points.
#
# ## With real data the constant is unknown
#
# No analyst knows the populations, so the printed EL columns show the method with an advantage that
# it never has in use. Here it is with $a$ estimated, beside the package's default `"el"` and three
# competing methods. All see the same samples and trim 20% from each tail, twice what the printed
# "EL 20%" did. Coverage is now of the true difference.

# %% alt="Coverage and relative length against the sample size, for each of the three tables. The scaled likelihood covers about 87 percent at ten values, or 90 with its constant known, and climbs to 95. The others stay near 95. Both bootstraps and the default are much longer than Yuen's in small contaminated samples." caption="The methods as an analyst would use them, with 20% trimmed from each tail. Each coverage has a standard error of 0.2 to 0.3 percentage points." fold=true
METHODS = {
    "el-known": "EL, a known",
    "el-chi2": "EL, a estimated",
    "el": "Default",
    "yuen": "Yuen",
    "bootstrap-t": "Bootstrap-t",
    "bootstrap-percentile": "Percentile bootstrap",
}
figure, axes = plt.subplots(2, 3, sharex=True, sharey="row", figsize=(7, 4.8))
titles = ["no outliers", "outliers in both", "outliers in one"]
for (top, bottom), table, title in zip(axes.T, velina.MODELS, titles, strict=True):
    top.axhline(95, color="0.8", linewidth=0.8)
    for method, label in METHODS.items():
        cells, baseline = replicated.loc[table, method, 0.2], replicated.loc[table, "yuen", 0.2]
        top.plot(100 * cells["coverage"], label=label, **get_line(method))
        bottom.plot(cells["length"] / baseline["length"], **get_line(method))
    top.set_title(f"Table {table}: {title}")
    format_size_axis(bottom, (10, 20, 50, 200))
axes[0, 0].set_ylabel("Coverage (%)")
axes[1, 0].set_ylabel("Mean length over Yuen's")
axes[1, 1].set_xlabel("Sample size $n$")
figure.legend(*top.get_legend_handles_labels(), loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# At $n = 10$ and 20% a tail, the scaled likelihood covers only 90 to 91% of the time even with its
# constant known. Estimating the constant loses three or four points more. It needs about 50 values
# a group to come within a point or so of 95%. The others are near the nominal level throughout.
#
# The lengths separate them. Without outliers the percentile bootstrap and the default are the
# shortest of those four. With outliers both bootstraps suffer, for a resample may hold more of them
# than trimming removes. So does the default, because its weights can move a cut point towards an
# outlier. **On these contaminated populations Yuen's test is the best choice.** They are nearly
# symmetric between their cut points; [chapter 9](09_small_samples.ipynb) tries skewed ones.

# %%
for trim in (0.2, 0.1):
    default, yuen = (replicated.loc[3, method, trim] for method in ("el", "yuen"))
    excess, coverage = (default["length"] / yuen["length"]).max() - 1, default["coverage"].min()
    print(f"Table 3, {trim:.0%} a tail: the default is up to {excess:.0%} longer than Yuen's")
    print(f"  its lowest coverage is {coverage:.1%}, and Yuen's {yuen['coverage'].min():.1%}")

# %% [markdown]
# The full table follows.

# %% caption="Coverage (%) of the true difference, with the mean length in brackets, from 10,000 runs a cell." fold=true fold_output=true
cells = stored[stored["method"].isin(METHODS) & (stored["trim"] >= 0.1)]
entries = (100 * cells["coverage"]).map("{:.1f}".format) + cells["length"].map(" ({:.2f})".format)
entries.index = pd.MultiIndex.from_frame(cells[["trim", "table", "n", "method"]])
entries.unstack()[list(METHODS)].rename(columns=METHODS).rename_axis(
    index=["Trimming", "Table", "n"], columns=None
)

# %% [markdown]
# ## Run it yourself
#
# Change the populations, the sizes, the trimming proportions or the number of runs, and run the
# code again. A population is a name, a list of SciPy distributions and their mixture weights.
# `trim=0` gives Welch's test, and the bootstraps run only from `trim=0.1`.

# %% caption="A normal against a two-component population, at n = 25: coverage, its Monte Carlo standard error, and mean length, from 1,000 runs."
first = Population("normal", [stats.norm(10, 1)])
second = Population("two clusters", [stats.norm(10, 1), stats.norm(16, 2)], [0.9, 0.1])
results = velina.TABLES.run(groups=[(first, second)], n=[25], trim=[0, 0.2], runs=1000)

headers = {"coverage": "Coverage", "coverage_se": "Standard error", "length": "Length"}
results = results.set_index(["trim", "method"])[list(headers)].rename(columns=headers)
results.rename(METHODS | {"welch": "Welch"}).rename_axis(["Trimming", "Method"]).round(3)

# %% [markdown]
# ## Corrections to the paper
#
# These are slips of the kind that any set of slides may hold, and we found them in a text
# conversion. None touches the theorem, and the third makes the method look worse than it is.
#
# **1. A sign in the second estimating function.** The slides define $\Delta = \mu_2 - \mu_1$, the
# opposite of this book's order, and print $\psi_2 = Y - \Delta + \mu_1$, in our notation. An
# estimating function must have mean zero at the true values, but this one has the mean $2\mu_1$. It
# should be $\psi_2 = Y - \Delta - \mu_1$. As printed, it would estimate the *sum* of the two
# trimmed means. Exercise 2 of [chapter 8](08_two_sample_profiling.ipynb) tries it.
#
# **2. The table of scaling constants.** Its "trimming level" is $\alpha + \beta$. Its last column
# is $\sigma^2 / \big((1 - \alpha) \tau^2\big)$, where the theorem rightly has $1 - \alpha - \beta$
# (exercise 2). The simulations appear to have used the right constants, since we reproduced their
# lengths with them.

# %% fold=true
np.testing.assert_allclose(sigma2 / ((1 - totals / 2) * tau2), printed_a, atol=0.0005)

# %% [markdown]
# **3. Table 4 gives the coverage of 0**, which is not the true difference. In the slides' order,
# that is 1 for the means, 0.0887 at 10% a tail and 0.0751 at 20%. We can derive these. Let
# $\varepsilon = 0.05$ be the contamination, and $\gamma > \varepsilon$ the trimming proportion. All
# the outliers are trimmed, so the cut points are the normal quantiles $\xi$ at
# $\gamma / (1 - \varepsilon)$ and $\xi'$ at $(1 - \gamma) / (1 - \varepsilon)$. The standard normal
# density $\phi$ has the derivative $-x \phi(x)$, and so
#
# $$
# \begin{aligned}
# \mu_2 &= \frac{1 - \varepsilon}{1 - 2\gamma} \int_\xi^{\xi'} x \, \phi(x) \, dx \\
# &= \frac{1 - \varepsilon}{1 - 2\gamma} \big( \phi(\xi) - \phi(\xi') \big).
# \end{aligned}
# $$

# %%
for trim in (0.1, 0.2):
    lower, upper = stats.norm.pdf(stats.norm.ppf(np.array([trim, 1 - trim]) / 0.95))
    formula = 0.95 / (1 - 2 * trim) * (lower - upper)
    assert np.isclose(formula, CONTAMINATED.trimmed_mean(trim))
    print(f"{trim:.0%} a tail: {formula:.4f}")

# %% [markdown]
# **4. Some entries of Tables 2 to 4 are duplicates.** The bootstrap's "10%" has the lengths of its
# "20%" in 15 of the 18 rows, and its coverages in as many. So their agreement with ours is no
# evidence. All of Table 3's "EL 10%" lengths are those of the bootstrap's "10%". Separate
# simulations would not agree to three decimals. And the first "EL 10%" length in Table 2, 1.032, is
# shorter than that for twice the data. We get 2.016, so it may be a misprint for 2.032.

# %%
for measure in ("coverage", "length"):
    values = printed[measure].unstack("column")
    print(f"{measure}: {sum(values['bootstrap 10%'] == values['bootstrap 20%'])} of 18 duplicated")
print(f"Table 3: {sum(values.loc[3, 'EL 10%'] == values.loc[3, 'bootstrap 10%'])} of 6 duplicated")
print(f"our first length in Table 2: {replicated.loc[2, 'el-known', 0.05, 10]['length']:.3f}")

# %% [markdown]
# **5. "20%" has two meanings.** It is the proportion trimmed from each tail in the self-awareness
# example and in the bootstrap column. It is the total in the table of constants and, on the
# evidence above, in the EL columns.
#
# **6. Two standard deviations are rounded down**, where the other entries of the self-awareness
# table are rounded to the nearest. The printed 594 and 146 would be 595 and 147.

# %%
scores = st.load_dataset("self_awareness")["value"]
print(*(f"{st.winsorize(scores, trim).std(ddof=1):.1f}" for trim in (0, 0.2)))

# %% [markdown]
# ## What holds
#
# | Result in the slides | Conclusion and evidence |
# |---|---|
# | The self-awareness table | **Reproduced.** See [chapter 5](05_trimmed_means.ipynb#The-method). Two entries are rounded down. |
# | The scaled statistic tends to chi-square | **Reproduced.** See [the figure](#The-figure-in-the-slides). No cut point may lie in a gap. |
# | The table of $\sigma^2$ and $\tau^2$ | **Reproduced with a qualification.** Its trimming proportions are totals. |
# | The table of $a$ | **Not reproduced.** The printed 0.459 should be 0.516, and the others are too small as well. |
# | EL is more accurate than the Wald interval under one-sided contamination (after Qin and Tsao) | **Reproduced with a qualification.** In [a design of our own](07_qin_tsao_scaling.ipynb) its non-coverage is better balanced, but not always smaller. |
# | The t-test and bootstrap "20%" columns | **Reproduced.** All 36 lengths agree, and 35 coverages. The other is borderline. |
# | The bootstrap "10%" columns | **Not reproduced.** They are mostly copies of the "20%" columns. |
# | The EL columns | **Reproduced with a qualification.** We must trim half the label from each tail, and know $a$. Then all of "EL 20%" agrees, and 16 coverages and 9 lengths of the 18 under "EL 10%". |
# | Table 4 shows coverage | **Reproduced with a qualification.** It is the coverage of 0. At $n = 200$, "EL 20%" covers 0 in 87% of runs and the true difference in 95%. |
# | EL works reasonably well without contamination | **Reproduced with a qualification.** With $a$ estimated and 20% a tail, it covers 87% at $n = 10$ and 94% at 50. |
# | Under contamination EL has marked advantages over the t-test | **Reproduced.** In Table 3 at $n = 200$, its length is 0.45 against 1.75. The two do have different estimands. |
# | Under contamination EL works like the bootstrap | **Reproduced with a qualification.** It does from about $n = 50$. At 10, with $a$ estimated and 20% a tail, it covers 86% in Table 3 against 95%. |
# | The choice of trimming proportion is important | **Reproduced.** In Table 3 at $n = 20$, `"el-chi2"` has the length 1.4 at 20% a tail and 2.5 at 10%. |
#
# The theorem stands, and so does the case for trimming. What the tables do not show is how far the
# interval undercovers in small samples, with a full 20% trimmed from each tail and its constant
# estimated. That is the fault which the package's default sets out to correct.
#
# ## Exercises
#
# **Exercise 1 (a drill).** A method's true coverage is 95%. What is the Monte Carlo standard error
# of its estimate from 200 runs? How many runs bring that down to 0.1 percentage points?
#
# **Exercise 2 (a drill).** From $\sigma^2 = 0.438$ and $\tau^2 = 1.060$, compute the scaling
# constant for 10% a tail, and recover the printed 0.459. What large-sample coverage would a nominal
# 95% interval have with the printed constant?
#
# **Exercise 3 (which t-test?).** With equal sample sizes, Welch's test and the pooled t-test have
# the same statistic. Show this, and say how their intervals differ. Which fits the printed length
# of 8.095, in the first row of Table 3? Can you be sure?
#
# **Exercise 4 (predict Table 4).** In large samples $\hat\Delta$ is normal, with the variance
# $(\tau_1^2 + \tau_2^2)/n$. Use this to predict, with no simulation, how often the interval covers
# 0 at $n = 200$ and at $n = 2000$.
#
# **Exercise 5 (mean or median length).** Under contamination, why are the mean lengths in small
# samples so much greater at 10% a tail than at 20%, and why do the bootstraps suffer most? Would
# the median length tell the same story?
#
# **Exercise 6 (a proof: the maximum bias).** A standard normal population is contaminated by a
# proportion $\varepsilon$ of values from *any* distribution, and trimmed by $\gamma > \varepsilon$
# in each tail. Prove that its trimmed mean is never further from 0 than in Table 4, where all the
# outliers lie far to one side. This bound is called the *maximum bias*.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The number of runs that cover is binomial, so the standard error is
# $\sqrt{0.95 \cdot 0.05 / 200} = 0.015$, or 1.5 percentage points. For 0.001 we need
# $0.95 \cdot 0.05 / 0.001^2 = 47{,}500$ runs.

# %% [markdown]
# ### Solution 2

# %% [markdown]
# With $c = 0.8$, the constant is $0.438 / (0.8 \cdot 1.060)$, about 0.516. Putting 0.9 for $c$
# gives 0.459. That would multiply a $\chi^2_1$ statistic by $8/9$, so the interval would be
# conservative.

# %%
print(f"coverage {stats.chi2.cdf(critical_value * 9 / 8, 1):.1%}")

# %% [markdown]
# ### Solution 3

# %% [markdown]
# The pooled variance is $(s_1^2 + s_2^2)/2$, and multiplying it by $2/n$ gives Welch's
# $s_1^2/n + s_2^2/n$. Only the degrees of freedom differ. Welch's are fewer, so his interval is
# longer.

# %%
x, y = CONTAMINATED.sample(rng, (2, 10_000, 10))
for name in ("Welch", "pooled"):
    low, high = stats.ttest_ind(x, y, axis=1, equal_var=name == "pooled").confidence_interval()
    print(f"{name:6}: {np.mean(high - low):.1f} ± {np.std(high - low) / 200**0.5:.1f} in 200 runs")

# %% [markdown]
# Welch's fits better, but 200 runs cannot rule the other out. Welch's test is also what R's
# `t.test` does by default, and the slides' software is in R.

# %% [markdown]
# ### Solution 4

# %% [markdown]
# If the true difference is $z$ standard errors from zero, the interval covers zero with the
# probability $\Phi(1.96 - z) - \Phi(-1.96 - z)$, where $\Phi$ is the standard normal distribution
# function. As $z$ grows like $\sqrt n$, this tends to 0, and the power to 1.

# %%
for trim in (0.1, 0.2):
    variance = sum(velina.variances(population, trim)[1] for population in velina.MODELS[4])
    z = CONTAMINATED.trimmed_mean(trim) / np.sqrt(variance / np.array([200, 2000]))
    at_200, at_2000 = stats.norm.cdf(1.96 - z) - stats.norm.cdf(-1.96 - z)
    simulated = replicated.loc[4, "el-known", trim, 200]["covers_zero"]
    print(f"{trim:.0%}: {at_200:.1%} at 200 (simulated {simulated:.1%}), {at_2000:.0%} at 2000")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# A sample with more outliers than trimming removes is past the breakdown point, and gives a very
# long interval. A minority of such samples drives the mean length, and leaves the median almost
# alone, as Yuen's intervals at $n = 10$ show. The bootstrap breaks down more often, because a
# resample can hold several copies of one outlier.

# %%
x, y = CONTAMINATED.sample(rng, (2, 10_000, 10))
for trim in (0.1, 0.2):
    low, high = st.trimmed_2samp(x, y, trim=trim, method="yuen", axis=1).confidence_interval()
    print(f"{trim:.0%}: mean length {np.mean(high - low):.1f}, median {np.median(high - low):.1f}")

# %% [markdown]
# ### Solution 6

# %% [markdown]
# Let $G$ be the distribution function of the outliers. The population has
# $F = (1 - \varepsilon) \Phi + \varepsilon G$, which is at least $(1 - \varepsilon) \Phi$. A larger
# distribution function has smaller quantiles, so
# $F^{-1}(u) \le \Phi^{-1}\big(u / (1 - \varepsilon)\big)$ for $u < 1 - \varepsilon$. The trimmed
# mean is the average of $F^{-1}(u)$ for $u$ from $\gamma$ to $1 - \gamma$, by equation (1) of
# [chapter 5](05_trimmed_means.ipynb), and all those $u$ qualify. Equality holds if $G$ is zero up
# to the upper cut point, as it is in Table 4. By symmetry, minus the same number is the lower
# bound.
#
# So an outlier at 20 does no more harm than one at 1.1, just beyond the cut point.

# %%
for location in (0.5, 1.1, 20):
    mixture = Population("mixture", [stats.norm(), stats.norm(location, 0.01)], [0.95, 0.05])
    print(f"outliers at {location:4}: 20% trimmed mean {mixture.trimmed_mean(0.2):.4f}")

# %% [markdown]
# ## Notes and further reading
#
# The printed values are those of [Vēliņa (2012)](../docs/bibliography.md#Velina-2012). Her
# bootstrap-t is from [Wilcox (2005)](../docs/bibliography.md#Wilcox-2005), and her one-sample
# theory from [Qin and Tsao (2002)](../docs/bibliography.md#Qin-and-Tsao-2002). The trouble under
# "EL 10%" is the case that [Stigler (1973)](../docs/bibliography.md#Stigler-1973) warned of: with a
# cut point in a gap the trimmed mean is not asymptotically normal, and no constant is right.
#
# The slides are a report of work in progress. In a later paper on several groups, [Vēliņa,
# Valeinis, Greco and Luta (2016)](../docs/bibliography.md#Velina-et-al-2016) tried skewed
# populations, and found that Yuen's test controlled the type I error rate better than the scaled
# likelihood. Our results with an estimated constant point the same way.
#
# Most of our work went into things that a few more lines would have settled: the number of runs,
# the meaning of a label, the estimand. [Morris, White and Crowther
# (2019)](../docs/bibliography.md#Morris-et-al-2019) give a plan for designing and reporting a
# simulation study, which asks for its aims, data-generating mechanisms, estimands, methods and
# performance measures. Read it before you publish one of your own.
