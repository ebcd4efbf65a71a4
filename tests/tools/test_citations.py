"""Which words of a chapter's prose become links."""

import re

import citations
import pytest


@pytest.mark.parametrize(
    "expected",
    [
        "By equation [(3)](#equation-5-3), it is (4).",
        "Equations [(1)](#equation-5-1) and\n[(2)](#equation-5-2) agree",
        "as in equation [(2)](#equation-1-2) of [chapter 1](01_kernel_bias.ipynb)",
        "chapter 6's equation [(2)](#equation-6-2)",
        "> **Lemma 6.2.** By [Lemma\n> 6.1](#lemma-6-1) it is small",
        "Kang's equation (7), or equation (3) of [Owen (2001)](bibliography.md)",
        "Owen's Theorem 2.2, or Theorem 3.4 of Owen (2001)",
        "## Lemma 6.1\n<summary>Proof of Lemma 6.1</summary>\n[By Lemma 6.1](a.md), `Lemma 6.1`",
    ],
)
def test_only_our_own_equations_and_theorems_are_linked(expected):
    text = re.sub(r"\[([^]]*)\]\(#[^)]*\)", r"\1", expected)
    assert citations.link_citations(text, chapter=5) == expected
