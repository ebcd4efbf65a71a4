"""The rules for chapters that nbval does not check. docs/extending.md explains them."""

import itertools
import re
from urllib.parse import unquote

import chapters
import citations
import nbformat
import publish
import pytest

LINK = re.compile(r"\]\(([^)\s]+)\)")
TAG = re.compile(r"\\tag\{(\w+)\}")
MACHINE_PATH = re.compile(r"(?<![\w.])/(home|Users|root|tmp|work|usr|opt|var)/|\b[A-Z]:\\Users")
BOOK_ONLY = re.compile(r"```\{|^:::|\{\w+\}`|\\(newcommand|def|label|ref|eqref)\b", re.MULTILINE)


@pytest.fixture(params=chapters.list_sources(), ids=lambda path: path.stem)
def source(request):
    return request.param


@pytest.fixture
def cells(source):
    return nbformat.read(source.with_suffix(".ipynb"), as_version=4).cells


def join_prose(cells):
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def list_code_cells(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def count_figures(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


def join_html(cell):
    return "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)


def count_tables(cell):
    """Count the DataFrames, whose rows have labels, unlike those of a test result's summary."""
    return len(re.findall(r"<tbody>\s*<tr>\s*<th", join_html(cell)))


def list_heading_anchors(path):
    if path.suffix == ".ipynb":
        text = join_prose(nbformat.read(path, as_version=4).cells)
    else:
        text = path.read_text(encoding="utf-8")
    return [title.replace(" ", "-") for title in re.findall(r"^#+ (.+)$", text, re.MULTILINE)]


def list_citation_anchors(chapter):
    (source,) = chapters.list_sources(f"{chapter:02}")
    prose = join_prose(chapters.read_source(source).cells)
    statements = re.findall(rf"^> \*\*{citations.STATEMENT.pattern}", prose, re.MULTILINE)
    equations = [("equation", str(chapter), tag) for tag in TAG.findall(prose)]
    return {"-".join(parts).lower() for parts in statements + equations}


def test_contents_list_every_chapter():
    assert sorted(publish.list_documents(".py")) == chapters.list_sources()


def test_every_notebook_has_a_source():
    notebooks = sorted(chapters.NOTEBOOKS.glob("*.ipynb"))
    assert [path.with_suffix(".py") for path in notebooks] == chapters.list_sources()


def test_pair_agrees(source):
    saved = nbformat.read(source.with_suffix(".ipynb"), as_version=4)
    expected = chapters.hash_inputs(chapters.read_source(source))
    assert chapters.hash_inputs(saved) == expected, "run `make notebooks`"
    assert saved.metadata.get("inputs_sha256") == expected, "run `make notebooks`"


def test_cells_were_executed_in_order(cells):
    counts = [cell.execution_count for cell in list_code_cells(cells)]
    assert counts == list(range(1, len(counts) + 1)), "run `make notebooks`"


def test_title_has_the_number(source, cells):
    assert cells[0].source.startswith(f"# {int(source.name[:2])}. ")


def test_cells_use_only_the_known_options(source):
    markers = re.findall(r"^# %%(.*)$", source.read_text(encoding="utf-8"), re.MULTILINE)
    for marker in markers:
        assert set(re.findall(r"(\w+)=", re.sub(r'"[^"]*"', "", marker))) <= {*chapters.OPTIONS}, (
            marker
        )


def test_each_figure_and_table_has_its_own_caption(cells):
    for cell in list_code_cells(cells):
        alt, caption = cell.metadata.get("alt"), cell.metadata.get("caption", "")
        assert count_figures(cell) == bool(alt), cell.source
        assert count_figures(cell) + count_tables(cell) <= bool(caption), cell.source
        assert not caption or alt or "<table" in join_html(cell), cell.source
        assert "\\" not in caption, "a caption is plain text"


def test_equations_are_numbered_in_order(cells):
    numbers = [int(tag) for tag in TAG.findall(join_prose(cells))]
    assert all(second == first + 1 for first, second in itertools.pairwise(numbers)), numbers


def test_cited_equations_and_statements_exist(source, cells):
    text = citations.link_citations(join_prose(cells), int(source.name[:2]))
    for anchor, chapter in set(re.findall(r"\]\(#([a-z]+-(\d+)-\d+)\)", text)):
        assert anchor in list_citation_anchors(int(chapter))


def test_statements_have_the_chapters_number(source, cells):
    numbers = re.findall(rf"^> \*\*{citations.STATEMENT.pattern}", join_prose(cells), re.MULTILINE)
    assert all(int(chapter) == int(source.name[:2]) for _, chapter, _ in numbers)
    assert len(set(numbers)) == len(numbers)


def test_folds_close_in_their_cell_and_leave_room_for_markdown(cells):
    fold = re.compile(r"<details><summary>[^<\n]+</summary>\n\n.+?\n\n</details>", re.DOTALL)
    for cell in cells:
        if cell.cell_type == "markdown":
            assert not re.search("</?details", fold.sub("", cell.source)), cell.source


def test_chapter_ends_with_exercises_solutions_and_notes(cells):
    headings = re.findall(r"^## (.*)", join_prose(cells), re.MULTILINE)
    assert headings[-3:] == ["Exercises", "Solutions", "Notes and further reading"]


def test_sliders_have_labels_and_directly_follow_a_static_figure(cells):
    cells = [cell for cell in cells if cell.cell_type == "code" or not cell.metadata.get("slider")]
    for previous, cell in itertools.pairwise(cells):
        if cell.cell_type == "code" and re.search(r"\binteract(ive)?\(|@interact", cell.source):
            assert cell.metadata.get("slider") and cell.metadata.get("label"), cell.source
            assert count_figures(previous), cell.source


def test_tables_have_row_labels(cells):
    for cell in filter(count_tables, list_code_cells(cells)):
        table = join_html(cell).partition("<tbody>")[2]
        labels = re.findall(r"<th[^>]*>(.*?)</th>", table)
        has_index_name = re.search(r"<th>[^<]+</th>\s*<th></th>", join_html(cell))
        assert has_index_name or labels != [str(index) for index in range(len(labels))], cell.source


def test_four_to_six_exercises_have_solutions(cells):
    exercises = re.findall(r"^\*\*Exercise (\d+)", join_prose(cells), re.MULTILINE)
    folded = [cell for cell in cells if cell.metadata.get("jp-MarkdownHeadingCollapsed")]
    assert 4 <= len(exercises) <= 6
    assert exercises == [str(number + 1) for number in range(len(exercises))]
    assert [chapters.SOLUTION.match(cell.source)[1] for cell in folded] == exercises


def test_solution_headings_are_cells_of_their_own(cells):
    headings = [cell.source for cell in cells if chapters.SOLUTION.match(cell.source)]
    assert not [text for text in headings if "\n" in text], "JupyterLab folds only later cells"


def test_handout_drops_the_solutions_and_nothing_else(cells):
    remaining = publish.remove_solutions(cells)
    dropped = [cell for cell in cells if cell not in remaining]
    assert "### Solution" not in join_prose(remaining)
    assert "## Exercises" in join_prose(remaining)
    assert re.findall(r"^## .*", join_prose(dropped), re.MULTILINE) == ["## Solutions"]
    assert list_code_cells(dropped), "no solution is executed"


def test_link_targets_exist(source, cells):
    text = re.sub(r"\$\$.*?\$\$|\$.*?\$|`.*?`", "", join_prose(cells), flags=re.DOTALL)
    for link in LINK.findall(text):
        if "://" not in link:
            file, _, heading = unquote(link).partition("#")
            target = source.parent / file if file else source.with_suffix(".ipynb")
            assert target.is_file(), link
            assert not heading or heading in list_heading_anchors(target), link


def test_prose_reads_in_jupyterlab(cells):
    assert not BOOK_ONLY.findall(join_prose(cells))


def test_no_wrapped_line_starts_a_numbered_list(cells):
    assert not re.findall(r"^[^#\n].*[\w,]\n1\. .*", join_prose(cells), re.MULTILINE)


def test_outputs_are_clean(cells):
    for cell in list_code_cells(cells):
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr", cell.source
            text = output.get("text") or output["data"].get("text/plain", "")
            assert not MACHINE_PATH.search(text), text
