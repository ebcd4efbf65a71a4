# %% [markdown]
# # 12. Your own data
#
# What is typical of your measurements, do your groups differ, and what should the paper say? Open
# this chapter with `make lab`, fill in the settings below, and choose *Run > Run All Cells*. You
# need a text file or a workbook with named columns. The settings describe the **design**: which
# values are compared, and which of them are independent.
#
# | Your data | Set | What is estimated |
# |---|---|---|
# | One column | `GROUP = None` | Its trimmed mean, tested against `NULL` |
# | Two or more groups | `GROUP = "arm"` | Each group minus the `REFERENCE` |
# | One column for each independent group | `VALUE = ["control", "drug"]`, `GROUP = None`, `PAIRED = False` | The same |
# | One row for each subject, one column for each visit | `VALUE = ["after", "before"]`, `GROUP = None`, `PAIRED = True` | Each visit minus the `REFERENCE` visit |
# | One row for each visit | `GROUP = "visit"`, `CLUSTER = "patient"` | The same |
# | Subjects in litters, classes or households | `CLUSTER = "litter"` | As without clusters, but with valid confidence intervals |
# | Two factors | `GROUP = ["arm", "sex"]` | The arms' differences within each sex; main effects and interaction |
# | Groups measured at several visits | `GROUP = ["arm", "visit"]`, `CLUSTER = "patient"`; or `GROUP = "arm"` with a paired `VALUE` list | The arms' differences at each visit; main effects and interaction |
# | A survey | `SAMPLING_WEIGHTS = "weight"` | The trimmed means of the population that was sampled |
# | Randomised groups with a baseline | `COVARIATES = ["baseline"]` | The same differences, more precisely |
#
# The settings combine. [Chapter 17](17_dependent_data.ipynb) and
# [chapter 18](18_covariates_and_regression.ipynb) derive the methods. Until you name a file, this
# chapter compares the body mass of three species of penguin.

# %%
import re
import warnings
from importlib.resources import files

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import sharptrim as st
from sharptrim import style

style.use()
warnings.filterwarnings("ignore", "read_groups")  # The same notes are printed below.


def use_setting_names(text):
    """Rewrite the keywords in the package's advice as this chapter's settings."""
    keyword = r"\b([Pp]ass\s+)?(trim|null|reference|paired|cluster|sampling_weights|covariates)="
    return re.sub(keyword, lambda match: f"{'Set ' * bool(match[1])}{match[2].upper()} = ", text)


# %%
PATH = None  # such as "~/trial.csv"; a relative path starts from this notebook's directory
VALUE = "body_mass_g"  # the column of numbers, or a list of such columns
GROUP = "species"  # the column of labels, a list of factors, or None

PAIRED = None  # with a list for VALUE: True if each row is one subject, else False
CLUSTER = None  # the column that identifies a subject or a cluster with several rows
SAMPLING_WEIGHTS = None  # the column of a survey's weights
COVARIATES = []  # columns measured before randomisation

OPTIONS = {}  # for read_groups, if it asks for one, such as {"encoding": "cp1252"}
TRIM = 0.2  # the proportion trimmed from each tail; choose it before you see the results
REFERENCE = None  # the label that the others are compared with; else the last to appear
NULL = 0  # the null value, for one group or the difference of two

# %% [markdown]
# ## What was read
#
# Check these counts against what you expect. `st.read_groups` finds the separator and the header by
# itself. Where a file is ambiguous, as `1,234` is, or a row looks like a total or a mean of others,
# it stops and names the option to put in `OPTIONS`. An error that names a keyword, such as
# `paired`, means the setting of that name. The manual lists
# [the rules for reading files](../docs/data.md).

# %%
penguins = files("sharptrim.datasets") / "data" / "penguins.csv"
groups = st.read_groups(
    PATH or penguins,
    value=VALUE,
    group=GROUP,
    paired=PAIRED,
    cluster=CLUSTER,
    sampling_weights=SAMPLING_WEIGHTS,
    covariates=COVARIATES,
    **OPTIONS,
)
print(groups)

# %% [markdown]
# `st.Report` holds the analysis. It calls the tests of the earlier chapters and labels what they
# return ([`analysis.py`](../src/sharptrim/report/analysis.py)).
#
# Its first table gives four measures of location. The trimmed mean is the mean of what is left when
# the proportion `TRIM` is removed from each tail ([chapter 5](05_trimmed_means.ipynb)). If it is
# far from the mean, a few values have a large influence on the mean. The column `mode` has the most
# frequent value, if any is repeated, and beside it is the proportion of the group that equals it.
# Look at the extremes too: a height of 1780 or an age of -999 is an error to correct, not a value
# to trim.

# %% caption="The size, extremes and location of each group."
report = st.Report(groups, trim=TRIM, reference=REFERENCE, null=NULL)
report.summary().round({"proportion": 2})

# %% [markdown]
# ## The shape of the data
#
# Look before you test. Each curve is the default density estimate of
# [chapter 15](15_adaptive_density.ipynb), and the ticks under it are the data. If no value is
# negative, the curve is bounded at zero. A value that is repeated far more often than its
# neighbours, such as zero or the top of a scale, is a *point mass*: it has a probability and no
# density. If it holds a tenth of the sample or more, the panel's title reports it and the curve
# shows the rest. Data with ten distinct values or fewer get bars. This figure and the table above
# use the sampling weights, but are not adjusted for covariates.

# %% alt="One panel for each group shows its sharpened density above a tick for each value. In the example, Adelie and Chinstrap penguins centre near 3,700 grams and Gentoo penguins near 5,000." caption="The shape of each sample, on a common horizontal axis, with a tick for each distinct value."
report.plot_shapes()
plt.show()

# %% [markdown]
# Has a curve two modes, or local maxima? Then the sample may mix two populations, and no single
# number describes it; [chapter 14](14_how_sure_is_the_curve.ipynb) tests whether a mode is real. Is
# a tail long? Then trimming may shorten the confidence interval, but it also changes the parameter.
# The groups' variances may differ, for no test below assumes that they are equal. With fewer than
# about 30 values, trust the ticks more than the curve.
#
# ## Five tests side by side
#
# With one group, the table estimates its location, and with two, their difference. In both cases
# `low` and `high` are the limits of a 95% confidence interval, and the p-value tests the null
# hypothesis that the parameter equals `NULL`. With more groups, the null hypothesis is that all
# their locations are equal, and the table has only p-values. Its column `subject` names the
# parameter or hypothesis.

# %% caption="Five tests of the same data. A method that does not apply gives its reason."
tests = st.compare(report.groups, trim=TRIM, null=NULL, rng=1)
tests.assign(note=tests["note"].map(use_setting_names)).dropna(axis="columns", how="all")

# %% [markdown]
# The row to report is `el`, the empirical likelihood test of [chapter 9](09_small_samples.ipynb).
# The others are there to check it, not to offer a choice of p-values. `welch` is Welch's test of
# means, which allows unequal variances, `yuen` is its version for trimmed means, and
# [chapter 16](16_bootstrap.ipynb) explains the two bootstraps.
#
# | If | Then |
# |---|---|
# | All rows lead to the same decision | The conclusion does not depend on the method |
# | `welch` differs from the rest | It tests means, and the rest test trimmed means. Look at the tails |
# | The tests of trimmed means lead to different decisions | The sample is small, very skewed or heavily tied. Say that the evidence is borderline |
# | A bootstrap's p-value is much larger than the others | It cannot fall much below one over the number of resamples |
# | A row is empty | Its note says why that method cannot be used |
#
# The next table has the numbers for the paper. With one group or two, it repeats the `el` row.
# With more, it has each group minus the reference. Each further comparison is a further chance of a
# type I error, so these confidence intervals are *simultaneous*: they are meant to cover all $q$
# true differences at once with probability 95%. Each has the level $0.95^{1/q}$, which is Šidák's
# adjustment, and the p-values are adjusted to match. For every pair of groups, see
# [chapter 13](13_several_groups.ipynb).

# %% caption="The estimates, with simultaneous 95% confidence intervals and adjusted p-values."
report.estimates if len(report.estimates) else print(use_setting_names(report.findings()))

# %% [markdown]
# With two factors, the table above compares the levels of the first within each level of the
# second, and the next cell tests the main effects and the interaction. A small p-value for the
# interaction says that the differences above are not all equal. With one factor it prints nothing.

# %%
if report.effects is not None:
    print(report.effects)

# %% [markdown]
# ## Does the trim matter?
#
# Each curve plots an estimate against the trimming proportion, in a band of 95% confidence
# intervals. No trimming gives the mean, and 50% would give the median. A flat curve says that the
# trimming proportion hardly matters. A curve that moves quickly at first, while its band narrows,
# says that a few extreme values dominated the mean. The bands are not adjusted for multiple
# comparisons, so report the simultaneous intervals above.

# %% alt="The estimate and its 95% interval against the trim, in one panel for each row of the table above. In the example the curves are nearly level, near zero for Adelie and near 1,350 grams for Gentoo." caption="How each estimate and its confidence interval depend on the trimming proportion."
report.plot_trims()
plt.show()

# %% [markdown]
# Use this to check the proportion that you chose in advance. If you move along the curve until the
# band excludes the null value, you inflate the type I error (exercise 4).
#
# ## Is one number enough?
#
# A difference of locations cannot say whether a whole group has moved or only its upper tail. The
# *shift function* subtracts quantile from quantile: the lower quartile from the lower quartile, the
# median from the median, and so on ([chapter 10](10_beyond_means.ipynb)). A flat curve is a pure
# shift, and a rising one means that the first group is more dispersed. Each band is simultaneous
# along its own curve, so the two groups differ wherever it excludes zero. The band needs two
# independent, unweighted samples, so no figure appears for one group or for the other designs.

# %% alt="The difference between quantiles, with a simultaneous 95% band, in one panel for each comparison. In the example, the band for Adelie penguins includes zero and that for Gentoo penguins stays far above it." caption="The shift function of each comparison: the first group's quantiles minus those of the reference."
if not groups.design:
    report.plot_shifts()
plt.show()

# %% [markdown]
# ## What to write
#
# Your paper must say what was estimated, in which direction, how precisely and from how many
# values. Copy what follows into your results, and put in the units.

# %%
print(use_setting_names(report.findings()))

# %% [markdown]
# If a confidence interval includes the null value, the null hypothesis is not rejected. That is no
# evidence that it is true: report the interval, which shows how large a difference is still
# plausible.
#
# Here is a sentence for your methods section, and what to cite. The default test is this package's
# own variant of the published one, so name the package and its version: the papers alone would not
# let a reader repeat your numbers.

# %%
print(report.methods())

# %% [markdown]
# ## When the data are not that simple
#
# The rest of the chapter uses examples of its own, whatever file you named.
#
# ### A wrong design
#
# No program can tell from a column of numbers which of them are dependent. Here are two data sets,
# each analysed with its design and then as independent groups. Eighteen subjects' reaction times
# were measured before and after three nights of little sleep. Rat pups were weighed after whole
# litters had been assigned to a low dose or to a control.

# %%
sleep = st.load_dataset("sleep_study").query("day in (2, 5)").sort_values("day", ascending=False)
pups = st.load_dataset("rat_pups").query("dose != 'High'")
designs = {
    "sleep, paired": st.split_groups(sleep, value="reaction", group="day", cluster="subject"),
    "sleep, independent": st.split_groups(sleep, value="reaction", group="day"),
    "pups, in litters": st.split_groups(pups, value="weight", group="dose", cluster="litter"),
    "pups, independent": st.split_groups(pups, value="weight", group="dose"),
}


def tabulate_results(results):
    rows = pd.concat(result.to_frame() for result in results.values()).set_axis(list(results))
    headers = {"estimate": "Estimate", "low": "Lower limit", "high": "Upper limit"}
    return rows[list(headers)].rename(columns=headers).map("{:.2f}".format)


# %% caption="95% confidence intervals with the design and without it: day 5 minus day 2 in milliseconds, and control minus low dose in grams."
tabulate_results({name: st.trimmed_contrast(design, [1, -1]) for name, design in designs.items()})

# %% [markdown]
# The estimates do not change, but the confidence intervals do, in opposite directions. A slow
# subject is slow on both days, which cancels in the difference, so ignoring the pairs loses power.
# Pups of one litter resemble each other and share their dose, so ignoring the litters overstates
# the sample size and inflates the type I error.
#
# A paired design estimates the difference of the two visits' trimmed means. For the typical change
# within a subject, add a column of differences to your file and analyse it as one group. The two
# parameters need not be equal (exercise 6).
#
# ### Detection limits
#
# A laboratory writes `<1` for a value too small to measure, and `st.read_groups` refuses that
# entry. Such a value is *censored*. Do not drop those rows. They are the smallest values, and
# losing them pushes every estimate up.
#
# Trimming can help. If no more values lie below the limit than are trimmed from the lower
# tail, the trimmed mean does not depend on what you put in their place. Its confidence interval
# may, because empirical likelihood reweights the observations, which changes the ones that are
# trimmed and can bring censored ones in. So run the analysis twice, with the minimum and the
# maximum that those values could have. With two groups, put the minimum in one and the maximum in
# the other, and then swap. We can try it by imposing a limit of 1 on the calcium in 79 urine
# specimens.

# %%
calcium = st.load_dataset("urine")["calc"].to_numpy()
below = calcium < 1
print(f"{below.sum()} of {len(calcium)} values are below the limit; {int(0.2 * 79)} are trimmed")

# %% caption="The 20% trimmed mean of calcium and its 95% confidence interval, under four treatments of the censored values."
versions = {
    "the true values": calcium,
    "replaced by 0": np.where(below, 0, calcium),
    "replaced by the limit": np.where(below, 1, calcium),
    "dropped": calcium[~below],
}
tabulate_results({name: st.trimmed_1samp(x) for name, x in versions.items()})

# %% [markdown]
# Both replacements give the estimate of the true values, and here their interval too. Dropping
# gives neither. The same holds for values above an upper limit. The mean, the density and the low
# end of the shift function do depend on what you put in, so set those aside. If the two runs lead
# to different conclusions, you need a method for censored data.
#
# ### Many zeros
#
# Oestrogen receptor levels are zero in some breast tumours and very large in others.

# %% caption="Grade 2 minus grade 3 tumours, with 95% confidence intervals."
tumours = st.load_dataset("gbsg_er")
x, y = (tumours["er"][tumours["grade"] == grade].to_numpy() for grade in (2, 3))
comparisons = {
    "all values": st.trimmed_2samp(x, y),
    "proportion above zero": st.trimmed_2samp(x > 0, y > 0, trim=0),
    "values above zero": st.trimmed_2samp(x[x > 0], y[y > 0]),
}
tabulate_results(comparisons)

# %% [markdown]
# Zeros are data, and the first row is a valid comparison. It blends two things, though: how often
# the value is above zero, and how large it is then. The other rows take them apart, which is called
# a *two-part* analysis. A proportion is the mean of zeros and ones, so its row has `trim=0`.
#
# When most values are zero, as in the spending of a shop's visitors, do not trim the whole sample
# at all. If 6% of the visitors buy, then cutting even the top 5% removes five buyers in six, and
# what remains says little about sales. Report the two parts, or the plain mean with `TRIM = 0`.
#
# ### A trimmed mean says nothing about totals
#
# A total is the number of values times their *mean*. If the question is a budget, a harvest or an
# insurer's loss, the large values are no nuisance: they are much of the answer.

# %%
income = st.load_dataset("engel")["income"]
print(f"total income of {len(income)} households: {income.sum():,.0f}")
estimate = len(income) * st.trimmed_mean(income)
print(f"from the trimmed mean: {estimate:,.0f}, or {1 - estimate / income.sum():.0%} too little")

# %% [markdown]
# No amount of data would remove that bias. Two groups can even be in one order by their trimmed
# means and in the opposite order by their totals (exercise 3). For a question about totals, set
# `TRIM = 0`.
#
# ## Summary
#
# - State the design, check the counts, look at the shapes, and only then read the tests.
# - Choose the trimming proportion and the reference beforehand. Report the estimate, its direction
#   and its confidence interval, and call it a trimmed mean.
# - Keep censored values in, report a point mass as a proportion, and do not trim when the question
#   is a total.
#
# ## Exercises
#
# **Exercise 1.** Twelve classes were randomised to two teaching methods. A file has one row for
# each pupil, with the columns `class`, `method`, `pretest` and `score`. Write the settings. How
# many independent units are there?
#
# **Exercise 2.** Three doses are compared with a control. At what confidence level is each of the
# simultaneous intervals computed? What is the adjusted value of an unadjusted p-value of 0.02?
#
# **Exercise 3.** Invent two groups of equal size, of which the first has the higher trimmed mean
# and the second the higher total. What does `st.compare` say about them?
#
# **Exercise 4 (an experiment).** Draw two groups of 20 from one lognormal population, test them
# with trimming proportions of 0, 10%, 20% and 30%, and keep the smallest p-value. What is the type
# I error rate at the 5% level?
#
# **Exercise 5 (a proof).** Of $n$ values that cannot be negative, $n_0$ lie below a detection limit
# $\ell$, and $g$ are trimmed from each tail, where $n_0 \le n - g$. Prove that replacing the
# censored values by 0 and by $\ell$ gives two trimmed means that enclose the true one, and find the
# distance between them. Check it on the calcium values with $\ell = 2$.
#
# **Exercise 6 (a proof).** Suppose that a treatment does nothing, in the sense that the pair
# $(X, Y)$ of a subject's measurements has the same distribution as $(Y, X)$. Prove that the
# population's 20% trimmed mean of $Y - X$ is zero. Then show by an example that it is not enough
# for $X$ and $Y$ to have the same distribution.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# Set `VALUE = "score"`, `GROUP = "method"`, `CLUSTER = "class"` and `COVARIATES = ["pretest"]`. The
# classes were randomised, not the pupils, so there are twelve independent units however many rows
# the file has. The pretest is a valid covariate only if it was taken before the teaching began.

# %% [markdown]
# ### Solution 2

# %% [markdown]
# There are $q = 3$ comparisons, so each interval has the level $0.95^{1/3}$. The adjusted p-value
# is the probability that the smallest of three independent p-values is 0.02 or less, which is
# $1 - 0.98^3$. It exceeds 0.05, so this comparison is no longer significant.

# %%
print(f"confidence level {0.95 ** (1 / 3):.2%}, adjusted p-value {1 - 0.98**3:.3f}")

# %% [markdown]
# ### Solution 3

# %% [markdown]
# Let one shop sell steadily, and the other sell less on most days but land a large order on one day
# in ten. Welch's test and the tests of trimmed means then point in opposite directions. Both are
# right, since they answer different questions.

# %%
rng = np.random.default_rng(2)
steady = rng.normal(100, 10, 300)
erratic = rng.normal(80, 10, 300) + 600 * (np.arange(300) % 10 == 0)
print(f"totals: steady {steady.sum():,.0f}, erratic {erratic.sum():,.0f}")

# %% caption="The steady shop minus the erratic one, with 95% confidence intervals."
shops = st.compare({"steady": steady, "erratic": erratic}, rng=1)
shops[["subject", "estimate", "low", "high"]].round(1)

# %% [markdown]
# ### Solution 4

# %% [markdown]
# The tests work along an axis, so 2,000 experiments take one call for each proportion.

# %%
x, y = np.random.default_rng(3).lognormal(size=(2, 20, 2000))
pvalues = {trim: st.trimmed_2samp(x, y, trim=trim).pvalue for trim in (0, 0.1, 0.2, 0.3)}
choices = {
    "20%, fixed in advance": pvalues[0.2],
    "the best of four": np.min([*pvalues.values()], 0),
}
for name, p in choices.items():
    print(f"{name:22} {np.mean(p < 0.05):.3f} ± {np.std(p < 0.05) / np.sqrt(p.size):.3f}")

# %% [markdown]
# The null hypothesis is true, so both figures are type I error rates. The first is near 5%, as
# it should be. The four tests are strongly correlated, but choosing among them afterwards still
# gives more than one chance to reject.

# %% [markdown]
# ### Solution 5

# %% [markdown]
# Whatever numbers from 0 to $\ell$ replace the censored values, they are the first $n_0$ order
# statistics, and the others do not change. The trimmed mean averages $X_{(g+1)}$ to $X_{(n-g)}$, of
# which $m_0 = \max(n_0 - g, 0)$ are censored. So it is $(S + A)/(n - 2g)$, where $S$ is the sum of
# the retained values that were measured, and $A$ is the sum of $m_0$ numbers from 0 to $\ell$. The
# two replacements give $A = 0$ and $A = m_0 \ell$, and the true values give something in between.
# The distance is $m_0 \ell/(n - 2g)$, which is zero as long as $n_0 \le g$.

# %%
n, g, censored_count = len(calcium), int(0.2 * len(calcium)), np.sum(calcium < 2)
low, high = (st.trimmed_mean(np.where(calcium < 2, value, calcium)) for value in (0, 2))
assert np.isclose(high - low, (censored_count - g) * 2 / (n - 2 * g))
print(f"{censored_count} censored: {low:.2f} <= {st.trimmed_mean(calcium):.2f} <= {high:.2f}")

# %% [markdown]
# ### Solution 6

# %% [markdown]
# Exchanging $X$ and $Y$ turns $D = Y - X$ into $-D$, so the two have the same distribution. Let $Q$
# be its quantile function. The quantile function of $-D$ is $-Q(1 - u)$, except at the countably
# many jumps of $Q$, which do not affect an integral. Hence
#
# $$
# \int_{0.2}^{0.8} Q(u)\,du = -\int_{0.2}^{0.8} Q(1 - u)\,du = -\int_{0.2}^{0.8} Q(u)\,du .
# $$
#
# The integral is finite, since $Q$ is bounded between these limits, and so it is zero. The trimmed
# mean is that integral divided by 0.6.
#
# For the example, let $X$ be equally likely to be 1, 2, 3, 4 or 5, and let $Y = X + 1$, except that
# 5 goes to 1. Then $Y$ has the distribution of $X$. But four subjects in five gain 1, and trimming
# cuts the one who loses 4.

# %%
first = np.arange(1, 6)
second = first % 5 + 1
print(f"difference of trimmed means: {st.trimmed_mean(second) - st.trimmed_mean(first):g}")
print(f"trimmed mean of differences: {st.trimmed_mean(second - first):g}")

# %% [markdown]
# ## Notes and further reading
#
# The likelihood is that of [Owen (2001)](../docs/bibliography.md#Owen-2001).
# [Vēliņa (2012)](../docs/bibliography.md#Velina-2012) applied it to the difference of two trimmed
# means, with the cut points fixed as in
# [Qin and Tsao (2002)](../docs/bibliography.md#Qin-and-Tsao-2002). If a referee asks for a test
# that is in print exactly as you ran it, use `method="yuen"` and cite
# [Yuen (1974)](../docs/bibliography.md#Yuen-1974). For a density, cite
# [Kang (2016)](../docs/bibliography.md#Kang-2016) and the package, whose default extends his
# method.
#
# Exercise 4 is one case of a general danger.
# [Simmons, Nelson and Simonsohn (2011)](../docs/bibliography.md#Simmons-et-al-2011) show how far
# freedom in the analysis can raise the type I error, and propose that authors disclose
# their choices. [Helsel (2006)](../docs/bibliography.md#Helsel-2006) warns against replacing
# censored values by a fraction of the limit, and surveys the alternatives. We replace them only to
# show that the answer does not depend on it.
#
# The penguins were measured by Gorman, Williams and Fraser (2014). The
# [data sets' page](../docs/data.md) has the full credits for them and for the other examples.
