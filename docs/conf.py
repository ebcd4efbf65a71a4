"""The book's configuration. publish.py collects its sources, laid out as in the repository."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tools"))

project = html_title = "sharptrim"
author = "the sharptrim developers"
copyright = "The sharptrim developers. MIT licence; data sets keep their own terms"

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "numpydoc",
    "sphinx_copybutton",
    "textbook",
    "search_index",
]
root_doc = "docs/index"
source_suffix = {".md": "myst-nb", ".py": "myst-nb"}  # textbook.py makes a page of a source file.

myst_enable_extensions = ["dollarmath", "deflist"]
myst_heading_anchors = 4
nb_execution_mode = "off"  # publish.py does it, in the way that `make notebooks` does.
nb_output_stderr = "error"
nb_render_markdown_format = "myst"
nb_ipywidgets_js = {}  # The default comes from the network, and our sliders need none.

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"

# No button on outputs; no prompts, printed results or line numbers in what is copied.
copybutton_selector = "div:not(.output, .highlight-text) > div.highlight > pre"
copybutton_exclude = ".linenos, .gp, .go"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_fullscreen_button": False,
    "navbar_persistent": [],
    "back_to_top_button": False,
}
html_context = {"default_mode": "auto"}
html_scaled_image_link = False  # book.js enlarges a figure in place.
html_sourcelink_suffix = ""
html_use_index = False

# Files are named one by one, so that nothing else in their directories is published.
html_static_path = ["static/book.css", "static/book.js", "static/searchtools.js", "static/vendor"]
html_css_files = ["book.css"]
html_js_files = [("book.js", {"defer": "defer"})]
html_extra_path = ["root/index.html"]

# Only these components are loaded. There is no menu, which would offer others.
mathjax_path = "mathjax/startup.js"
mathjax4_config = {
    "loader": {
        "load": ["input/tex", "output/chtml", "a11y/assistive-mml"],
        "paths": {"fonts": "[mathjax]"},
    },
    "output": {"font": "mathjax-tex", "displayOverflow": "linebreak"},
    "chtml": {"matchFontHeight": False, "scale": 1.1},
}
