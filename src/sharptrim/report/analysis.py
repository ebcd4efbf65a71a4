"""A complete analysis: each group against a reference, or one group against a null value."""

import contextlib
import math
import re
import textwrap
import warnings
from collections import defaultdict
from functools import partial
from importlib.metadata import version
from itertools import chain, permutations, repeat
from typing import Any

import numpy as np
from scipy.special import expm1, log1p

from sharptrim.datasets.split import to_name_list
from sharptrim.formats import WIDTH_DIGITS
from sharptrim.groups import Groups, check_design, to_groups
from sharptrim.numerics import FloatArray
from sharptrim.trimmed.anova import trimmed_factorial
from sharptrim.trimmed.batch import Trim, validate_trim
from sharptrim.trimmed.estimators import trimmed_mean
from sharptrim.trimmed.inference import trimmed_contrast
from sharptrim.trimmed.reporting import describe_estimator
from sharptrim.validation import check_choice, check_unique, to_sample, validate_number
lazy from sharptrim.report import figures
lazy from sharptrim.tables import Table

MAX_GROUP_COUNT = 60
NUMBER = re.compile(r"[-+.,\d]+")
LINE_WIDTH = 84
DESIGN_SENTENCES = {
    "clusters": " Subjects or clusters, not single values, were the independent units.",
    "sampling_weights": " Values were weighted by their sampling weights.",
    "covariates": " Differences were adjusted for the baseline covariates {}.",
}
REFERENCES = """\
Owen, A. B. (1988). Empirical likelihood ratio confidence intervals for a single
  functional. Biometrika 75, 237-249.
Vēliņa, M. (2012). Empirical likelihood-based methods for the difference of two trimmed
  means. Slides of a talk at Latvijas Universitāte.
The sharptrim developers. sharptrim: data sharpening and empirical likelihood for
  trimmed means, chapter 9."""


class Report:
    """Tables, figures and sentences that compare each group's trimmed mean with a reference's.

    One group is tested against `null`. With several factors, the levels of the first are compared
    at each level of the others. Every estimate honours the design of `groups`.

    Parameters
    ----------
    groups : Groups, mapping, groupby or data frame
        Up to 60 samples by label, without missing values; a data frame has one column for each.
    value : str, optional
        The name of the measurement in sentences and on axes. By default, that of its column.
    group : str, optional
        The name of the first factor, which precedes a label that is a number. By default, that of
        its column.
    trim : float or pair of float, default: 0.2
        The proportion trimmed from each tail, or ``(lower, upper)``.
    reference : label, optional
        The level of the first factor with which the others are compared. By default, the last.
    null : float, default: 0
        The null value of one group's trimmed mean, or of the difference of two.

    Attributes
    ----------
    groups : Groups
        The samples and their design under the report's names, with the reference last.
    estimates : pandas.DataFrame
        The ``estimate``, the 95% confidence interval from ``low`` to ``high``, and the ``pvalue``
        of each comparison that could be made. Šidák's adjustment makes them simultaneous.
    effects : pandas.DataFrame or None
        With several crossed factors, the table of `trimmed_factorial`.
    notes : list of str
        Assumptions and diagnostics, including why a comparison could not be made.

    Raises
    ------
    ValueError
        If a value is missing, `reference` is not a label, there are more than 60 groups, or
        `null` is given for more than two.

    See Also
    --------
    split_groups : Build the groups and their design from a data frame.
    compare : The same data under five tests.

    Examples
    --------
    >>> import sharptrim as st
    >>> pups = st.load_dataset("rat_pups")
    >>> doses = st.split_groups(pups, value="weight", group="dose", cluster="litter")
    >>> print(st.Report(doses, reference="Control").estimates["estimate"].round(2).to_dict())
    {'Low minus Control': -0.4, 'High minus Control': -0.5}
    """

    def __init__(
        self,
        groups: Any,
        value: str | None = None,
        *,
        group: str | None = None,
        trim: Trim = 0.2,
        reference: Any = None,
        null: float = 0,
    ) -> None:
        groups = to_groups(groups)
        factors = [*groups.factor_names] or ["column"]
        factors[0] = group or factors[0]
        if len(groups) > MAX_GROUP_COUNT:
            raise ValueError(f"{factors[0]!r} has {len(groups):,} labels: is it the right column?")
        if validate_number(null, "null") and len(groups) > 2:
            raise ValueError("null applies to one group or two; more are tested for equality")
        self.value = _format_name(str(value or groups.value_name), "column")
        self.trim, self.null, self.subject = trim, null, describe_estimator(validate_trim(trim))
        self.notes = list(groups.notes)

        # Each label as a cell, or tuple of levels. The sort moves the reference level to the end.
        cells = {label: tuple(map(str, to_name_list(label))) for label in groups}
        levels = list(dict.fromkeys(cell[0] for cell in cells.values()))
        reference = levels[-1] if reference is None else str(reference)
        check_choice(reference, "reference", levels)
        names = {
            label: _format_cell(cells[label], factors)
            for label in sorted(groups, key=lambda label: cells[label][0] == reference)
        }
        check_unique(names.values(), "groups")
        self.groups = groups.select(names, rename=names)
        self.groups.value_name = self.value
        for name, values in self.groups.items():
            self.groups[name] = to_sample(values, repr(name), "raise", at_least=1)

        # The names of the groups in each comparison, and in each sample, by the title of its panel.
        pairs = [
            [names[first], names[second]]
            for first, second in permutations(cells, 2)
            if cells[second] == (reference, *cells[first][1:])
        ]
        self._unit = f"difference in {self.value}" if pairs else self.value
        self._samples = {name: [name] for name in self.groups}
        self._comparisons = {" minus ".join(pair): pair for pair in pairs} or self._samples
        self.estimates = self._estimate_comparisons()
        self.effects = None
        if max(map(len, cells.values())) > 1:
            try:
                with warnings.catch_warnings(action="ignore"):  # `notes` has the diagnostics.
                    self.effects = trimmed_factorial(groups, trim=trim)
            except ValueError as error:
                self.notes.append(f"There is no factorial test: {error}.")

    def _estimate_comparisons(self) -> Table:
        results, failures = {}, defaultdict(list)
        for title, names in self._comparisons.items():
            weights = dict(zip(names, [1, -1], strict=False))
            try:
                results[title] = trimmed_contrast(self.groups, weights, self.null, trim=self.trim)
            except ValueError as error:
                failures[str(error)].append(title)
        notes = dict.fromkeys(note for result in results.values() for note in result.notes)
        self.notes += map("Note that {}.".format, notes)
        for cause, titles in failures.items():
            self.notes.append(f"There is no result for {' or '.join(titles)}: {cause}.")
        # Šidák's adjustment, of the confidence level and of the p-values.
        count = len(results)
        rows = [
            [
                result.estimate,
                *result.confidence_interval(0.95 ** (1 / count)),
                -expm1(count * log1p(-result.pvalue)),
            ]
            for result in results.values()
        ]
        return Table(rows, list(results), ["estimate", "low", "high", "pvalue"], float)

    def summary(self) -> Table:
        """Describe each group, with its sampling weights but without covariate adjustment.

        Returns
        -------
        pandas.DataFrame
            A row for each group: its size ``n``, the number of ``clusters`` if there are any, its
            extremes, three measures of location, and its ``mode`` with the ``proportion`` of the
            group that equals it. The last two are missing if no value is repeated.

        Examples
        --------
        >>> import sharptrim as st
        >>> print(st.Report({"a": [1, 2, 2, 3, 40]}).summary()["mean"].tolist())
        [9.6]
        """
        rows: dict[str, dict[str, Any]] = {}
        for name, x in self.groups.items():
            row = rows[name] = {"n": len(x)}
            if self.groups.clusters:
                row["clusters"] = len(np.unique(self.groups.clusters[name]))
            weights = (self.groups.sampling_weights or {}).get(name)
            row["minimum"] = x.min()
            row["median"], row["trimmed mean"] = _compute_locations(x, weights, self.trim)
            row["mean"], row["maximum"] = np.average(x, weights=weights), x.max()
            proportions = figures.compute_proportions(x, weights)
            row["mode"], row["proportion"] = (
                (proportions.idxmax(), proportions.max())
                if len(proportions) < len(x)
                else (np.nan, np.nan)
            )
        return Table(rows.values(), list(rows))

    def plot_shapes(self) -> None:
        """Draw each group's density in a new figure, with its sampling weights.

        Examples
        --------
        >>> import matplotlib.pyplot as plt
        >>> import sharptrim as st
        >>> st.Report(st.load_dataset("urine").groupby("r")["calc"]).plot_shapes()
        >>> print(plt.gca().get_xlabel())
        calc
        """
        figures.draw_panels(figures.draw_shape, self.groups, self._samples)

    def plot_trims(self) -> None:
        """Draw each estimate against the trimming proportion, in a new figure.

        Examples
        --------
        >>> import matplotlib.pyplot as plt
        >>> import sharptrim as st
        >>> st.Report(st.load_dataset("urine").groupby("r")["calc"]).plot_trims()
        >>> print(plt.gca().get_title("left"))
        r 0 minus r 1
        """
        draw = partial(figures.draw_trim, null=self.null)
        figures.draw_panels(draw, self.groups, self._comparisons, self._unit)

    def plot_shifts(self) -> None:
        """Draw the shift function of each comparison, in a new figure. One group has none.

        Raises
        ------
        ValueError
            If the design has clusters, sampling weights or covariates, since the confidence band
            is for independent samples.

        Examples
        --------
        >>> import matplotlib.pyplot as plt
        >>> import sharptrim as st
        >>> st.Report(st.load_dataset("urine").groupby("r")["calc"]).plot_shifts()
        >>> print(plt.gcf().get_supylabel())
        difference in calc
        """
        check_design(self.groups, "plot_shifts")
        if self._unit != self.value:
            figures.draw_panels(figures.draw_shift, self.groups, self._comparisons, self._unit)

    def findings(self) -> str:
        """Write the estimates as sentences for the results section of a paper.

        Returns
        -------
        str
            A paragraph for each estimate, and one for each of the `notes`.

        Examples
        --------
        >>> import sharptrim as st
        >>> report = st.Report(st.load_dataset("urine").groupby("r")["calc"])
        >>> print(report.findings()[:50])
        The 20% trimmed mean of calc was 3.74 lower in r 0
        """
        sentences = []
        for title, estimate, low, high, pvalue in self.estimates.itertuples():
            # Round every number to three digits of the width of the confidence interval.
            width = high - low if 0 < high - low < math.inf else abs(estimate) or 1
            decimals = WIDTH_DIGITS - 1 - math.floor(math.log10(width))
            magnitude, estimate_text, low_text, high_text = (
                f"{round(number, decimals):z,.{max(decimals, 0)}f}"
                for number in (abs(estimate), estimate, low, high)
            )
            names = self._comparisons[title]
            sizes = " and ".join(f"{len(self.groups[name]):,}" for name in names)
            finding = f"{estimate_text} (n = {sizes}"
            if len(names) > 1:
                direction = "higher" if estimate >= 0 else "lower"
                finding = (
                    f"{magnitude} {direction} in {' than in '.join(names)} (n = {sizes}; "
                    f"difference {estimate_text}"
                )
            test = "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.3f}"
            sentences.append(
                f"The {self.subject} of {self.value} was {finding}, 95% confidence interval "
                f"{low_text} to {high_text}; {test} against a null value of {self.null:,.15g})."
            )
        return "\n\n".join(textwrap.fill(text, LINE_WIDTH) for text in sentences + self.notes)

    def methods(self) -> str:
        """Describe the analysis for the methods section of a paper.

        Returns
        -------
        str
            A paragraph, and the works to cite.

        Examples
        --------
        >>> import sharptrim as st
        >>> print(st.Report({"a": [1, 2, 2, 3, 5, 8, 40]}).methods()[:43])
        Confidence intervals and two-sided p-values
        """
        if not (count := len(self.estimates)):
            return "No test could be computed, so there is no method to report."
        adjustment = f", with Šidák's adjustment for {count} comparisons" if count > 1 else ""
        design = "".join(map(DESIGN_SENTENCES.__getitem__, self.groups.design))
        paragraph = (
            f"Confidence intervals and two-sided p-values for the {self.subject} were found by "
            "empirical likelihood (Owen 1988; Vēliņa 2012), calibrated for small samples as in "
            f'method "el" of sharptrim {version("sharptrim")}{adjustment}.'
            f"{design.format(', '.join(self.groups.covariate_names))}"
        )
        return f"{textwrap.fill(paragraph, LINE_WIDTH)}\n\n{REFERENCES}"


def _compute_locations(x: FloatArray, weights: FloatArray | None, trim: Trim) -> tuple[Any, Any]:
    """Return the median and the trimmed mean; the latter is NaN if a weighted test refuses."""
    if weights is None:
        return np.median(x), trimmed_mean(x, trim)
    sample, estimate = Groups({"x": x}), np.nan
    sample.sampling_weights = {"x": weights}
    with contextlib.suppress(ValueError):
        estimate = trimmed_contrast(sample, [1], trim=trim).estimate
    return float(np.quantile(x, 0.5, weights=weights, method="inverted_cdf")), estimate


def _format_cell(cell: tuple[str, ...], factors: list[str]) -> str:
    """Return the level of the first factor, with those of any others in parentheses."""
    first, *others = map(_format_name, cell, chain(factors, repeat("level")), strict=False)
    return f"{first} ({', '.join(others)})" if others else first


def _format_name(name: str, kind: str) -> str:
    """Prefix a name that is a bare number with its `kind`, so that a sentence can use it."""
    return f"{kind} {name}" if NUMBER.fullmatch(name) else name
