# %% [markdown]
# # 0. Start here
#
# When a classical estimate misbehaves, the usual remedy is a cleverer formula. This book is about
# another: keep the formula, and adjust the data that go into it. There are two things to adjust.
# You can move the points, or you can change how much each one counts. Here is one example of each.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import sharptrim as st
from sharptrim import style

style.use()

# %%
eruptions = st.load_dataset("faithful")["eruptions"]
plain = st.fit_density(eruptions, method="kde", bandwidth=0.25)
sharp = st.fit_density(eruptions, bandwidth=0.25, iterations=8)
print(f"density at 2 minutes: plain {plain.pdf(2):.2f}, sharpened {sharp.pdf(2):.2f}")
print(f"density at 3 minutes: plain {plain.pdf(3):.2f}, sharpened {sharp.pdf(3):.2f}")

scores = st.load_dataset("self_awareness")["value"]
test = st.trimmed_1samp(scores, null=350, trim=0.2)
low, high = test.confidence_interval()
print(f"trimmed mean {test.estimate:.0f}, 95% confidence interval {low:.0f} to {high:.0f}")

# %% [markdown]
# Those few lines use both methods. The next two sections draw what they did.
#
# ## Moving the points
#
# How long does an eruption of the Old Faithful geyser last? A **kernel density estimate** answers
# with a curve. It centres a narrow normal density, the **kernel**, on each of the 272 recorded
# durations, and averages them. The kernel's standard deviation, here 0.25 minutes, is the
# **bandwidth**.
#
# Averaging over a window flattens whatever the window covers. So the estimate is *biased*: too low
# at the **modes**, or local maxima, and too high between them. We know that in advance, and so we
# can correct for it: move the points towards higher density first, and then apply the same formula.
# This is **data sharpening**.

# %% fold=true alt="Above, a histogram of eruption durations with two modes, which the sharpened estimate follows more closely than the plain one. Below, a line from each point to its new position shows the points gathering under the modes." caption="Sharpening moves the points towards the modes (below), and the same kernel then gives a less flattened curve (above)."
t = np.linspace(0.8, 6, 400)
_, (above, below) = plt.subplots(2, sharex=True, height_ratios=[3, 1], figsize=(7, 4.2))
above.hist(eruptions, np.arange(1.5, 5.5, 0.25), density=True, color="0.88", label="Histogram")
above.plot(t, plain.pdf(t), **style.line("kde"), label="Plain estimate")
above.plot(t, sharp.pdf(t), **style.line("em"), label="Sharpened estimate")
above.set(ylabel="Density (per minute)")
above.legend(loc="upper center", bbox_to_anchor=(0.44, 1))
below.plot([eruptions, sharp.sharpened], [1, 0], color=style.BLUE, linewidth=0.5, alpha=0.4)
below.set(xlabel="Duration of eruption (minutes)", yticks=[1, 0], yticklabels=["Recorded", "Moved"])
plt.show()

# %% [markdown]
# Each line in the lower panel follows one eruption from where it was recorded to where it was
# moved. The two curves use the same kernel, yet sharpening has raised the density at 2 minutes from
# 0.41 to 0.53, and lowered that at 3 minutes from 0.05 to 0.03. A smaller bandwidth would also
# reduce the bias, but it would increase the variance everywhere. Sharpening removes part of the
# bias and keeps the bandwidth.
#
# The points were moved by eight steps of an EM algorithm due to Kang (2016). We fixed the bandwidth
# and the number of steps ourselves; `st.fit_density(eruptions)` needs no such choices, and lets
# each kernel have its own width too.
#
# ## Reweighting the points
#
# The second data set holds 19 scores from a study of self-awareness. Two are far larger than the
# rest, and they drag the mean above most of the data.

# %%
print(scores.tolist())
print(f"mean {scores.mean():.0f}, which exceeds {(scores < scores.mean()).sum()} of the 19")

# %% [markdown]
# The **20% trimmed mean** is the ordinary mean with other weights. It gives no weight to the lowest
# fifth or the highest fifth of the values, rounded down to three at each end, and equal weights to
# the rest. That gave 283.
#
# Could the population's trimmed mean be 350 instead? **Empirical likelihood** tests that *null
# hypothesis* by changing the weights once more. Among all weights that give a mean of 350, it finds
# those with the greatest product, which are the most nearly equal. The more uneven they have to be,
# the stronger the evidence against the hypothesis. The figure shows the simplest form of the
# method, `"el-chi2"`, which reweights, or *tilts*, only the retained values.

# %% fold=true alt="Three rows of stems give the weight of each score. For the mean all 19 are equal. For the trimmed mean three at each end are zero. Tilted to a mean of 350, the weights rise towards the larger retained scores." caption="Three sets of weights on the same nineteen scores, and the mean that each gives."
is_retained = scores.between(*np.sort(scores)[[3, -4]])
weightings = {
    "equal weights": np.full(19, 1 / 19),
    "trimmed": is_retained / is_retained.sum(),
    "trimmed and tilted": st.trimmed_1samp(scores, null=350, method="el-chi2").weights,
}
_, axes = plt.subplots(3, sharex=True, sharey=True, figsize=(7, 4.4))
for ax, (name, weights) in zip(axes, weightings.items(), strict=True):
    ax.vlines(scores, 0, weights, color=style.BLUE, linewidth=1)
    ax.scatter(scores, weights, 16, np.where(weights > 0, style.BLUE, "white"), ec=style.BLUE)
    ax.axvline(weights @ scores, color="black", linestyle=":", linewidth=1)
    ax.set_title(f"{name.capitalize()}: mean {weights @ scores:.0f} (dotted)", loc="right", y=0.7)
    print(f"{name:18}  mean {weights @ scores:.0f}, largest weight {weights.max():.3f}")
axes[1].set(ylabel="Weight", ylim=(-0.03, 0.32))
axes[2].set(xscale="log", xlabel="Score (logarithmic axis)")
axes[2].set_xticks([100, 200, 500, 1000, 2000], [100, 200, 500, 1000, 2000])
plt.show()

# %% [markdown]
# To reach 350, the largest retained score must carry a weight of 0.268, in place of 0.077. The null
# values that the test does not reject make up the *confidence interval*. The package's default goes
# one step further: it tilts all nineteen scores, and lets the new weights decide which are trimmed.
# That gave the interval at the top of this page, from 196 to 451, so 350 is not rejected. The
# interval extends further above 283 than below, because the data do. No distribution was assumed.
#
# ## What joins them
#
# Both estimates are averages over the data. Write $X_1, \dots, X_n$ for the observations, and $K_h$
# for the normal density with mean 0 and standard deviation $h$. The density estimate at a point
# $t$, and the mean, are
#
# $$
# \hat f(t) = \sum_{i=1}^n p_i \, K_h(t - z_i),
# \qquad
# \hat\mu = \sum_{i=1}^n p_i \, z_i ,
# $$
#
# with positions $z_i = X_i$ and weights $p_i = 1/n$. Each method frees one of the two, and lets a
# likelihood say what to do with the freedom.
#
# | | Data sharpening | Empirical likelihood |
# |---|---|---|
# | Changes | the positions $z_i$ | the weights $p_i$ |
# | Keeps | the weights $1/n$ | the positions $X_i$ |
# | Increases the likelihood | $\prod_i \hat f(X_i)$ | $\prod_i p_i$ |
# | Is constrained by | the bandwidth, and early stopping | the null hypothesis |
# | Gives | a density with less bias | a test and a confidence interval |
#
# We can check that the formulas are unchanged. The book checks its results in this way throughout:
# an `assert` is silent when it holds, and stops the notebook when it does not.

# %%
kernels = stats.norm.pdf(2, loc=sharp.sharpened, scale=0.25)
assert np.isclose(kernels.mean(), sharp.pdf(2))
assert np.isclose(weightings["trimmed"] @ scores, test.estimate)

# %% [markdown]
# Each method has a cost. At the bandwidth that suits a plain estimate, sharpening increases the
# error. In small samples, the `"el-chi2"` confidence interval covers the true value less often than
# its nominal 95%. Chapters [3](03_choosing_the_bandwidth.ipynb), [15](15_adaptive_density.ipynb)
# and [9](09_small_samples.ipynb) find the causes, build the package's defaults, and show where
# other methods still win.
#
# ## Where they lead
#
# Reweighting is most useful for comparing groups. Vēliņa (2012) did it for two, and the same idea
# serves for any number, and for pairs, clusters and covariates. It also gives a confidence band for
# a density, since a kernel estimate at one point is a mean. That band is built on a debiased kernel
# estimate, in which no point is moved, so it is not centred on the sharpened curve. Each result
# takes one call.

# %% alt="Left: the default density of the eruptions, with two modes inside a shaded band. Right: confidence intervals for the three differences in body mass between penguin species. That for Adelie minus Chinstrap includes zero, and the two that involve Gentoo lie far below it." caption="Where the book ends: a density with its 95% confidence band (left), and simultaneous 95% confidence intervals for the differences between three penguin species' trimmed means (right)."
penguins = st.load_dataset("penguins").dropna()
pairs = st.trimmed_pairs(penguins.groupby("species")["body_mass_g"])

_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.8))
st.fit_density(eruptions).plot(left, band=True).set(xlabel="Duration of eruption (minutes)")
st.plot_pairs(pairs, right).set(xlabel="Difference in mass (g)", xticks=[-1500, -750, 0])
plt.show()

# %% [markdown]
# ## Three ways through the book
#
# **If you are a student,** read in the order below, which is not that of the chapter numbers. Parts
# 1 and 2 can be read separately, except that chapter 14 uses chapter 6. Part 3 builds on part 2.
# You need a first course in mathematical statistics and a little NumPy. Proofs are folded under
# their theorems, and can wait for a second reading. Do the exercises before you unfold their
# solutions.
#
# | Part 1: density estimation | The question |
# |---|---|
# | [1. Kernel bias](01_kernel_bias.ipynb) | Why is the estimate too flat, and which move corrects it? |
# | [2. The EM fixed point](02_em_fixed_point.ipynb) | How does a likelihood find the moves, and why do they work? |
# | [3. Choosing the bandwidth](03_choosing_the_bandwidth.ipynb) | How should the data choose the bandwidth? |
# | [15. An adaptive estimate](15_adaptive_density.ipynb) | What if one bandwidth is not enough, or the values are rounded? |
# | [14. How sure is the curve?](14_how_sure_is_the_curve.ipynb) | How precise is a density estimate, and which modes are real? |
# | [4. Replicating Kang](04_replicating_kang.ipynb) | Which of the paper's conclusions hold? |
#
# | Part 2: trimmed means | The question |
# |---|---|
# | [5. Trimmed means](05_trimmed_means.ipynb) | What does trimming estimate, and how precisely? |
# | [16. The bootstrap](16_bootstrap.ipynb) | How does resampling give a confidence interval, and when does it fail? |
# | [6. Empirical likelihood](06_empirical_likelihood.ipynb) | How do weights make a test? |
# | [7. Qin-Tsao scaling](07_qin_tsao_scaling.ipynb) | Why does trimming break that test, and what corrects it? |
# | [8. Two-sample profiling](08_two_sample_profiling.ipynb) | How are two groups compared? |
# | [9. Small samples](09_small_samples.ipynb) | How can a test hold its level with ten values, or with ratings? |
# | [11. Replicating Vēliņa](11_replicating_velina.ipynb) | Which of the slides' conclusions hold? |
#
# | Part 3: designs and other parameters | The question |
# |---|---|
# | [13. Several groups](13_several_groups.ipynb) | Which of many groups differ, and by how much? |
# | [17. Dependent data](17_dependent_data.ipynb) | What changes with pairs, clusters or sampling weights? |
# | [18. Covariates and regression](18_covariates_and_regression.ipynb) | How does a baseline make a comparison more precise? |
# | [10. Beyond means](10_beyond_means.ipynb) | What about quantiles, ROC curves or a parameter of your own? |
# | [19. The area under the ROC curve](19_auc.ipynb) | How good is a marker, and is another better? |
# | [12. Your own data](12_your_own_data.ipynb) | What goes into the report? |
#
# **If you are a lecturer,** start from the [course plan](../docs/lecturers.md), which has
# prerequisites, timings and handouts without solutions.
#
# **If you are an analyst,** open [chapter 12](12_your_own_data.ipynb), name your file and its
# columns, and run all cells. Then read [chapter 5](05_trimmed_means.ipynb), so that you can say
# what a trimmed mean is, and the page on [choosing a method](../docs/choosing.md).
#
# Every chapter is a notebook. `make lab` opens your own copy in JupyterLab, where you can change
# any cell. The [glossary](../docs/glossary.md) defines the terms, and the page of
# [notation](../docs/notation.md) lists the symbols.
#
# ## Exercises
#
# **Exercise 1 (a drill).** Find the mean and the 20% trimmed mean of 2, 3, 5, 7 and 83. What
# weights does each use?
#
# **Exercise 2 (a drill).** The sample is 0 and 2, and the bandwidth is 1. Find the kernel density
# estimate at 1, given $\phi(1) = 0.242$. What is it after each point has moved halfway to 1, given
# $\phi(0.5) = 0.352$?
#
# **Exercise 3 (outliers).** Replace the largest score by a million. Predict what happens to the
# mean, the trimmed mean and its confidence interval, and then compute them. How many scores can you
# replace in this way before the trimmed mean follows?
#
# **Exercise 4 (an experiment).** Draw the first figure at other bandwidths. When does sharpening
# help most, and when does it do harm?
#
# **Exercise 5 (a proof).** Prove that a kernel density estimate has the same mean as the points
# under it, and that its variance is theirs (with divisor $n$) plus $h^2$. What must sharpening do
# to the spread of the points? Check it on the eruptions.

# %% [markdown]
# ## Solutions

# %% [markdown]
# ### Solution 1

# %% [markdown]
# The mean gives each value the weight 1/5, and is 100 / 5 = 20. A fifth of five values is one, so
# the trimmed mean has the weights 0, 1/3, 1/3, 1/3 and 0. It is (3 + 5 + 7) / 3 = 5.

# %%
assert st.trimmed_mean([2, 3, 5, 7, 83]) == 5

# %% [markdown]
# ### Solution 2

# %% [markdown]
# Both points are one bandwidth from 1, so the estimate is the average of $\phi(1)$ and $\phi(1)$,
# or 0.242. After the move both are half a bandwidth away, and it is 0.352.

# %%
for points in [0, 2], [0.5, 1.5]:
    print(points, f"{st.fit_density(points, method='kde', bandwidth=1).pdf(1):.3f}")

# %% [markdown]
# ### Solution 3

# %% [markdown]
# The mean follows the very first outlier. Three scores are trimmed from each end, so the trimmed
# mean ignores up to three, and breaks down at the fourth. The confidence interval ignores the first
# two as well. The third makes it enormous: with an outlier next to the cut point, more than 3/19 of
# the population may well be outliers, and then its trimmed mean includes some. The lower limit
# even turns negative, since the test does not know that scores are positive, and on a scale of a
# million the other scores are nearly tied. [Chapter 9](09_small_samples.ipynb) explains where the
# default draws that line.

# %% caption="The estimates, and the 95% confidence interval for the trimmed mean, when the largest scores are replaced by a million."
rows = []
for outlier_count in range(5):
    contaminated = np.sort(scores).astype(float)
    contaminated[19 - outlier_count :] = 1e6
    result = st.trimmed_1samp(contaminated)
    rows.append([contaminated.mean(), result.estimate, *result.confidence_interval()])
table = pd.DataFrame(rows, columns=["Mean", "Trimmed mean", "Lower limit", "Upper limit"])
table.round().astype(int).rename(index="{} replaced".format)

# %% [markdown]
# ### Solution 4

# %% [markdown]
# Three bandwidths show the range.

# %% alt="Plain and sharpened estimates at three bandwidths. At 0.05 both are ragged and the sharpened one more so. At 0.2 both show two modes. At 0.8 both have almost merged the modes." caption="Sharpening harms at a small bandwidth, helps at a moderate one, and can do little at a very large one."
_, axes = plt.subplots(1, 3, sharey=True, figsize=(7, 2.6))
for ax, h in zip(axes, [0.05, 0.2, 0.8], strict=True):
    fits = {"kde": st.fit_density(eruptions, method="kde", bandwidth=h)}
    fits["em"] = st.fit_density(eruptions, bandwidth=h, iterations=8)
    for method, fit in fits.items():
        ax.plot(t, fit.pdf(t), **style.line(method), linewidth=1.2)
    ax.set(title=f"Bandwidth {h}", xlabel="Duration (minutes)")
axes[0].set(ylabel="Density (per minute)")
axes[2].legend(["Plain", "Sharpened"])
plt.show()

# %% [markdown]
# At a small bandwidth there is little bias to remove, and sharpening only exaggerates the noise. At
# a very large one it can do little, since no moving of points makes a mode narrower than one
# kernel. It helps in between, at bandwidths somewhat larger than the one that suits a plain
# estimate:

# %%
print(f"{st.fit_density(eruptions, method='kde').bandwidth:.2f} minutes")

# %% [markdown]
# ### Solution 5

# %% [markdown]
# To draw from the estimate, pick one of the points at random and add independent normal noise with
# mean 0 and variance $h^2$. Means add, and so do variances. A plain estimate is therefore more
# spread out than the data, and sharpening has to reduce the points' variance by about $h^2$.

# %%
for name, points in {"plain": eruptions, "sharpened": sharp.sharpened}.items():
    print(f"variance of the {name} estimate: {np.var(points) + 0.25**2:.2f}")
print(f"variance of the data: {np.var(eruptions):.2f}")

# %% [markdown]
# ## Notes and further reading
#
# The book grew from two short works, which chapters 4 and 11 replicate: the paper of [Kang
# (2016)](../docs/bibliography.md#Kang-2016) and the slides of [Vēliņa
# (2012)](../docs/bibliography.md#Velina-2012). Moving the data before estimating a density goes
# back to [Samiuddin and El-Sayyad (1990)](../docs/bibliography.md#Samiuddin-and-El-Sayyad-1990),
# and [Choi and Hall (1999)](../docs/bibliography.md#Choi-and-Hall-1999) named it data sharpening.
# Empirical likelihood is due to [Owen (1988)](../docs/bibliography.md#Owen-1988), and [Qin and Tsao
# (2002)](../docs/bibliography.md#Qin-and-Tsao-2002) brought it to the trimmed mean.
#
# For more than this book holds, read [Wand and Jones
# (1995)](../docs/bibliography.md#Wand-and-Jones-1995) on kernel estimates, [Owen
# (2001)](../docs/bibliography.md#Owen-2001) on empirical likelihood, and [Wilcox
# (2005)](../docs/bibliography.md#Wilcox-2005) on trimmed means in practice. Each chapter ends with
# notes like these, and the [bibliography](../docs/bibliography.md) says how much of each work we
# were able to read. The [data sets' page](../docs/data.md) credits the eruptions, the scores and
# the penguins.
