"""Turn a chapter's mentions of its equations and theorems into Markdown links."""

import re

STATEMENT = re.compile(r"(Theorem|Proposition|Lemma|Corollary|Definition)[\s>]+(\d+)\.(\d+)")
EQUATIONS = r"[Ee]quations?[\s>]+\(\d+\)(?:(?:,|,?[\s>]+(?:and|or|to))[\s>]+\(\d+\))*"
# Formulas, code, links, summaries, headings and the statements' own labels take no link.
SKIPPED = r"\$\$.*?\$\$|`.*?`|\[[^][]*\]\(|<summary>[^\n]*|^#[^\n]*|^> \*\*\w+"
CITATION = re.compile(f"{SKIPPED}|(?P<cited>{STATEMENT.pattern}|{EQUATIONS})", re.S | re.M)
# The words before and after a citation can name its chapter, or another author's work.
CHAPTER_BEFORE = re.compile(r"[Cc]hapter\s(\d+)(?:\]\(\S+\))?['’]s\s$")
CHAPTER_AFTER = re.compile(r"[\s>]+(?:of|in|from)[\s>]+\[?[Cc]hapter[\s>]+(\d+)")
EXTERNAL_BEFORE = re.compile(r"(['’]s|s['’]|\b([Hh]is|[Hh]er|[Tt]heir))\s$")
EXTERNAL_AFTER = re.compile(r"\sof\s\[?([A-Z][\w-]+\s(\(|and|et)|the\s(paper|slides))")


def link_citations(text: str, chapter: int) -> str:
    """Link "equation (3)" and "Theorem 6.1" in `text`, unless they are another work's."""

    def link_citation(match: re.Match) -> str:
        if not match["cited"]:
            return match[0]
        before, after = text[: match.start()], text[match.end() :]
        named = CHAPTER_BEFORE.search(before) or CHAPTER_AFTER.match(after)
        if not named and (EXTERNAL_BEFORE.search(before) or EXTERNAL_AFTER.match(after)):
            return match[0]
        if statement := STATEMENT.match(match[0]):
            return f"[{match[0]}](#{'-'.join(statement.groups()).lower()})"
        cited_chapter = named[1] if named else chapter
        return re.sub(r"\((\d+)\)", rf"[(\1)](#equation-{cited_chapter}-\1)", match[0])

    return CITATION.sub(link_citation, text)
