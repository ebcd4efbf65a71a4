"""A Sphinx extension that applies the conventions of docs/extending.md to the book's pages."""

import base64
import json
import re
from collections import Counter
from html import escape
from pathlib import Path

import nbformat
from citations import STATEMENT, link_citations
from docutils import nodes
from nbformat import NotebookNode
from sphinx.addnodes import pending_xref

SOURCE_PAGE = "---\norphan: true\nnosearch: true\n---\n# `{0.name}`\n\nThe file `{0}`.\n\n"
SOURCE_PAGE += "```{{literalinclude}} {0.name}\n:language: python\n:linenos:\n```\n"
# A link's anchor, outside code. JupyterLab's anchors keep a heading's capitals, and MyST's do not.
ANCHOR_LINK = re.compile(r"(`[^`\n]*`)|(\]\([\w./]*)(#[^)\s]+)")


def convert_source(app, docname, source):
    """Convert a source file or a chapter to what MyST and myst-nb read."""
    path = Path(app.env.doc2path(docname, base=False))
    if path.suffix == ".py":
        source[0] = SOURCE_PAGE.format(path)
    elif path.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        convert_cells(notebook, int(path.name[:2]), app.outdir)
        source[0] = nbformat.writes(notebook)
    source[0] = ANCHOR_LINK.sub(lambda link: link[1] or link[2] + link[3].lower(), source[0])


def convert_cells(notebook, chapter, output_directory):
    """Link the citations, number and caption the figures and tables, and add the sliders."""
    sliders, counts = notebook.metadata.pop("sliders"), Counter()
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in notebook.cells:
        options, settings = cell.metadata, cell.metadata.setdefault("mystnb", {})
        folded_content = "the code and its output" if options.get("fold_output") else "the code"
        if cell.cell_type == "markdown":
            cell.source = link_citations(cell.source, chapter)
        elif "alt" in options or "caption" in options:
            kind = "Figure" if "alt" in options else "Table"
            counts[kind] += 1
            label = f"{kind} {chapter}.{counts[kind]}"
            plain_text = re.sub(r"[*_`$<&\[\\]", r"\\\g<0>", options.get("caption", ""))
            caption = f"**{label}.** {link_citations(plain_text, chapter)}"
            figure = NotebookNode(name=label, caption=caption, classes=f"numbered-{kind.lower()}")
            settings["figure"] = figure
            folded_content = label if options.get("fold_output") else folded_content
        elif cell.id in sliders:
            if not counts["Figure"] or kind != "Figure":
                raise ValueError(f"A slider in chapter {chapter} does not follow a static figure")
            url = f"_sliders/{chapter}-{cell.id}"
            figure["caption"] += render_slider(sliders[cell.id], options, output_directory, url)
            options.tags, folded_content = ["hide-input"], "the slider's code"
        elif cell is code_cells[0] and not cell.outputs and "import " in cell.source:
            options.tags, folded_content = ["hide-input"], "the set-up"
        settings["code_prompt_show"] = f"Show {folded_content}"
        settings["code_prompt_hide"] = f"Hide {folded_content}"


def render_slider(slider, options, output_directory, url):
    """Write a slider's frames to files, and return the element that book.js fills in."""
    (output_directory / url).mkdir(parents=True)
    for index, frame in enumerate(slider["frames"]):
        (output_directory / url / f"{index}.webp").write_bytes(base64.b64decode(frame.pop("image")))
    data = json.dumps(slider | {"url": f"../{url}", "label": options.get("label")})
    return f'\n\n<div class="slider" data-slider="{escape(data)}"></div>'


def label_equations_and_statements(app, doctree):
    """Give equations and theorems the labels that `link_citations` uses, and box the theorems."""
    chapter = Path(app.env.docname).name[:2].removeprefix("0")

    def add_label(node, label):
        node["ids"].append(label)
        app.env.domains.standard_domain.note_hyperlink_target(label, app.env.docname, label)

    for formula in doctree.findall(nodes.math_block):
        for tag in re.findall(r"\\tag\{(\w+)\}", formula.astext()):
            add_label(formula, f"equation-{chapter}-{tag}")
        formula["no-wrap"] = True  # Sphinx's `split` environment would forbid a tag.
        formula[:] = [nodes.Text(rf"\[{formula.astext()}\]")]
    for quote in list(doctree.findall(nodes.block_quote)):
        if match := STATEMENT.match(quote.astext()):
            add_label(quote, "-".join(match.groups()).lower())
            quote.replace_self(nodes.container("", *quote, classes=["statement", match[1].lower()]))


def fold_solutions(app, doctree):
    """Fold each solution, which keeps its section's id, and link its exercise to it."""
    for section in list(doctree.findall(nodes.section)):
        title, *body = section.children
        if re.match(r"Solution \d", title.astext()):
            start = f"<details><summary>{escape(title.astext())}</summary>"
            start, end = (nodes.raw("", html, format="html") for html in (start, "</details>"))
            section.replace_self(nodes.container("", start, *body, end, classes=["solution"]))
    for label in list(doctree.findall(nodes.strong)):
        if match := re.match(r"Exercise (\d+)", label.astext()):
            link = f'<a class="to-solution" href="#solution-{match[1]}">Solution</a>'
            label.parent.insert(0, nodes.raw("", link, format="html"))


def link_reference(app, doctree):
    """Link `st.name` to the API reference, and number the citations in its docstrings."""
    for code in list(doctree.findall(nodes.literal)):
        call = re.match(r"st\.(\w+)", code.astext())
        if call and isinstance(code.parent, nodes.paragraph):
            target = {"refdomain": "py", "reftype": "obj", "reftarget": f"sharptrim.{call[1]}"}
            code.replace_self(pending_xref("", code.deepcopy(), refdoc=app.env.docname, **target))
    # In a Markdown page, numpydoc leaves its unique prefix on them, as in [R5d8df0eecb77-1].
    for link in doctree.findall(pending_xref):
        if link["refdomain"] == "citation":
            link[0][:] = [nodes.Text(re.sub(r"R\w+-", "", link.astext()))]


def setup(app):
    app.connect("source-read", convert_source)
    for transform in [label_equations_and_statements, fold_solutions, link_reference]:
        app.connect("doctree-read", transform, priority=400)  # before the contents are collected
