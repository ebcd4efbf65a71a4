"""The built book in Chromium, opened from file:// with no network: ``make browser``."""

import io
import os
import re
import shutil
import unicodedata
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import chapters
import nbformat
import publish
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

BOOK = chapters.BUILD / "book"
PAGES = [path for path in sorted(BOOK.glob("**/*.html")) if "_static" not in path.parts]
PAGES = [path for path in PAGES if path != BOOK / "index.html"]  # which only redirects
CHAPTER_PAGES = [BOOK / f"notebooks/{path.stem}.html" for path in publish.list_documents(".py")]
CHAPTER_5 = BOOK / "notebooks" / "05_trimmed_means.html"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1366, "height": 768}
A4_PRINTABLE_AREA = {"width": 718, "height": 1000}

# List the elements that extend past the article, except in a scrollable box if `allowScrolling`.
LIST_CLIPPED_ELEMENTS = """(allowScrolling) => {
    const article = document.querySelector(".bd-article, .bd-search-container");
    const edge = article.getBoundingClientRect().right + 1;
    const scrolls = (node) => node !== article && (
        (getComputedStyle(node).overflowX === "auto" && node.getBoundingClientRect().right <= edge)
        || scrolls(node.parentElement));
    return [...article.querySelectorAll("mjx-math, table, img, code, input, a, pre > span")]
        .filter((node) => node.checkVisibility() && node.getBoundingClientRect().right > edge)
        .filter((node) => !(allowScrolling && scrolls(node)))
        .map((node) => node.outerHTML.slice(0, 80) + node.parentElement.textContent.slice(0, 80));
}"""
# Scroll each table to its last column, and list those whose innermost row label leaves the view.
LIST_TABLES_WITHOUT_ROW_LABELS = """() => [...document.querySelectorAll(".too-wide:has(table)")]
    .filter((box) => {
        box.scrollLeft = box.scrollWidth;
        const row = box.querySelector("tbody tr");
        const label = [...row.querySelectorAll("th")].at(-1) ?? row.cells[0];
        return label.getBoundingClientRect().left < box.getBoundingClientRect().left - 1;
    })
    .map((box) => box.textContent.slice(0, 80))"""
# Count the lines of each element, except a list of several parameters.
COUNT_LINES = """(nodes) => nodes.filter((node) => !node.textContent.includes(", ")).map((node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return new Set([...range.getClientRects()].map((rect) => rect.top)).size;
})"""
GET_FONT_SIZE = "(node) => parseFloat(getComputedStyle(node).fontSize)"


@pytest.fixture(scope="module")
def browser():
    assert CHAPTER_5.is_file(), "build the book first, with `make`"
    names = [os.environ.get("CHROMIUM", "chromium"), "google-chrome", "chromium-browser"]
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "install Chromium, or set the variable CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser):
    """Open pages, and fail at teardown if one raised an error or requested a missing file."""
    errors, tabs = [], []

    def open_page(path, viewport=DESKTOP, query="", **options):
        tab = browser.new_page(offline=True, viewport=viewport, has_touch=True, **options)
        tabs.append(tab)
        tab.on("pageerror", lambda error: errors.append(error.message))
        tab.on("requestfailed", record_failure)
        tab.goto(path.as_uri() + query)
        return wait_until_typeset(tab)

    def record_failure(request):
        if request.failure != "net::ERR_ABORTED":  # as when a link leaves a page that is loading
            errors.append(request.url)

    yield open_page
    for tab in tabs:
        tab.close()
    assert not errors


def wait_until_typeset(tab):
    selector = f"html[data-ready='{tab.viewport_size['width']}']"
    tab.wait_for_selector(selector, state="attached", timeout=120_000)
    return tab


@cache
def parse_page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def get_page_name(path):
    return path.relative_to(BOOK).as_posix()


def read_source_cells(page):
    return chapters.read_source(chapters.NOTEBOOKS / f"{page.stem}.py").cells


def assert_target_exists(url):
    target, fragment = Path.from_uri(url.partition("#")[0]), unquote(urlsplit(url).fragment)
    assert target.is_file(), url
    assert not fragment or parse_page(target).find(id=fragment), url


def normalize_text(text):
    """Keep the letters and digits, since a PDF's text has other spacing and has ligatures."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", text))


def print_to_text(tab):
    pages = PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages
    return normalize_text("".join(page.extract_text() for page in pages))


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_link_targets_exist_and_ids_are_unique(page):
    for link in parse_page(page).select("a[href]"):
        if not urlsplit(link["href"]).scheme:
            assert_target_exists(urljoin(page.as_uri(), link["href"]))
    id_counts = Counter(node["id"] for node in parse_page(page).select("article [id]"))
    assert not [name for name, count in id_counts.items() if count > 1]


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_nothing_is_clipped_on_a_phone_a_desktop_or_paper(page, open_page):
    tab = open_page(page, PHONE)
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    tab.evaluate("markOverflow()")
    assert not tab.locator("mjx-merror, mjx-mtext[style*=red]").all_inner_texts()
    assert not tab.evaluate(LIST_TABLES_WITHOUT_ROW_LABELS)
    for viewport in [PHONE, DESKTOP]:
        tab.set_viewport_size(viewport)
        assert wait_until_typeset(tab).evaluate("document.body.scrollWidth <= innerWidth")
        assert not tab.evaluate(LIST_CLIPPED_ELEMENTS, True)
    assert not tab.locator("div.math.more-right").count()
    tab.emulate_media(media="print")
    tab.set_viewport_size(A4_PRINTABLE_AREA)
    assert not tab.evaluate(LIST_CLIPPED_ELEMENTS, False)


@pytest.mark.parametrize("page", CHAPTER_PAGES, ids=get_page_name)
def test_figures_and_tables_are_numbered_and_sliders_join_their_figures(page):
    document, chapter = parse_page(page), int(page.name[:2])
    for kind in ["Figure", "Table"]:
        labels = document.select(f"figure.numbered-{kind.lower()} > figcaption strong")
        expected = [f"{kind} {chapter}.{index + 1}." for index in range(len(labels))]
        assert [label.text for label in labels] == expected
    for content in document.select(".cell_output img, .cell_output table:has(tbody th)"):
        assert content.find_parent("figure").figcaption
    sliders = [cell for cell in read_source_cells(page) if "label" in cell.metadata]
    assert len(document.select("figure.numbered-figure .slider")) == len(sliders)


@pytest.mark.parametrize("page", CHAPTER_PAGES, ids=get_page_name)
def test_sliders_are_labelled_and_work_by_keyboard_and_touch(page, open_page):
    labels = [cell.metadata.label for cell in read_source_cells(page) if "label" in cell.metadata]
    if not labels:
        pytest.skip("the chapter has no slider")
    figures = open_page(page, PHONE).locator("figure:has(.slider)").all()
    for figure, label in zip(figures, labels, strict=True):
        for control, name in zip(figure.locator("input").all(), label.split(";"), strict=True):
            expect(control).to_have_accessible_name(name.strip())
            control.press("Home")
            control.press("End")
            last_frame = figure.locator("img:visible").screenshot()
            control.tap(position={"x": 4, "y": 20})
            expect(control).to_have_value("0")
            assert figure.locator("img:visible").screenshot() != last_frame


def test_a_slider_needs_no_request_once_the_page_has_loaded(open_page):
    tab, requests = open_page(CHAPTER_5), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.locator(".slider input").first.press("Home")
    assert tab.locator(".slider img").evaluate("(image) => image.naturalWidth") > 0
    assert not requests


def test_a_folded_table_is_in_the_printed_pdf(open_page):
    selector = ".tag_hide-cell:not(.solution *) details:not([open]) table"
    pages = [page for page in CHAPTER_PAGES if parse_page(page).select(selector)]
    assert pages, "no chapter has a folded table"
    printed_text = print_to_text(open_page(pages[0]))
    for row in parse_page(pages[0]).select(f"{selector} tbody tr"):
        assert normalize_text("".join(cell.text for cell in row.select("td"))) in printed_text


def test_print_has_each_figure_once_and_only_the_open_solutions(open_page):
    tab = open_page(CHAPTER_5)
    tab.locator(".slider input").first.press("Home")
    tab.locator("a.to-solution").first.click()
    expect(tab.locator("#solution-1 details").first).to_have_attribute("open", "")
    printed_text = print_to_text(tab)
    assert "Solution1" in printed_text and "Solution2" not in printed_text
    tab.locator("button.toggle-solutions").click()
    assert "Solution2" in print_to_text(tab)
    tab.emulate_media(media="print")
    assert (
        tab.locator("figure img:visible").count() == tab.locator(".numbered-figure:visible").count()
    )


@pytest.mark.parametrize("media", ["screen", "print"])
def test_headings_shrink_with_their_level_on_a_phone_and_on_paper(media, open_page):
    tab = open_page(next(page for page in PAGES if parse_page(page).select("article h3")), PHONE)
    tab.emulate_media(media=media)
    h2, h3 = (tab.locator(f"article {tag}").first.evaluate(GET_FONT_SIZE) for tag in ["h2", "h3"])
    assert h2 > h3


@pytest.mark.parametrize(
    ("name", "selector"),
    [
        ("docs/api.html", "dl.field-list dd dt > strong"),
        ("notebooks/04_replicating_kang.html", ".numbered-table td"),
    ],
)
def test_parameter_names_and_table_values_stay_on_one_line_on_a_phone(name, selector, open_page):
    line_counts = open_page(BOOK / name, PHONE).locator(selector).evaluate_all(COUNT_LINES)
    assert max(line_counts) == 1


def test_contents_drawer_closes_after_a_choice(open_page):
    tab = open_page(CHAPTER_5, PHONE)
    tab.locator("button.secondary-toggle:visible").tap()
    tab.locator("dialog[open] a[href='#exercises']").tap()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#exercises h2")).to_be_in_viewport()


@pytest.mark.parametrize(("query", "word"), [("winsorised", "winsoriz"), ("velina", "vēliņa")])
def test_search_leads_to_the_passage(open_page, query, word):
    tab = open_page(BOOK / "search.html", query=f"?q={query}")
    results = tab.locator("ul.passages")
    assert "\\(" not in results.inner_text()
    results.locator("a[href*='notebooks/'][href*='#passage']").first.click()
    tab.wait_for_url("**/notebooks/**")
    passage = wait_until_typeset(tab).locator(":target")
    expect(passage).to_be_in_viewport()
    expect(passage).to_contain_text(word, ignore_case=True)


def test_search_ranks_a_definition_above_headings(open_page):
    tab = open_page(BOOK / "search.html", query="?q=trimmed mean")
    tab.locator("ul.passages a").first.click()
    tab.wait_for_url("**#*")
    term = wait_until_typeset(tab).locator(":target").locator("strong, td").first
    expect(term).to_contain_text("trimmed mean", ignore_case=True)


@pytest.mark.parametrize("page", CHAPTER_PAGES, ids=get_page_name)
def test_search_does_not_index_the_solutions(page):
    assert parse_page(page).select("p[id^=passage]")
    assert not parse_page(page).select(".solution [id^=passage]")


def test_citations_lead_to_equations_and_theorems(open_page):
    tab = open_page(CHAPTER_5)
    for kind, box in [("equation", "div.math"), ("theorem", "div.statement")]:
        tab.locator(f"a[href^='#{kind}-']").first.evaluate("(link) => link.click()")
        expect(tab.locator(f"{box}:target")).to_be_in_viewport()


def test_reference_cites_works_by_number():
    labels = [link.text for link in parse_page(BOOK / "docs/api.html").select("p > a[href^='#r']")]
    citations = [label for label in labels if label.startswith("[")]
    assert citations and all(re.fullmatch(r"\[\d+\]", label) for label in citations)


def test_link_examples_keep_the_capitals_of_their_anchors():
    assert "[below](#Where-it-loses)" in parse_page(BOOK / "docs/extending.html").text


def test_front_page_links_to_the_wheel_and_the_source_archive():
    page = BOOK / "docs" / "index.html"
    links = parse_page(page).select("a.download")
    wheel, sdist = (page.parent / link["href"] for link in links)
    assert sdist.name.endswith(".tar.gz") and f"./{wheel.name}" in parse_page(page).text
    with zipfile.ZipFile(wheel) as archive:
        assert "sharptrim/__init__.py" in archive.namelist()


def test_download_has_the_code_an_install_command_and_working_links(open_page):
    tab = open_page(CHAPTER_5)
    tab.locator(".dropdown-download-buttons > button").hover()
    with tab.expect_download() as download:
        tab.locator("a.btn-download-source-button").click()
    saved = nbformat.read(download.value.path(), as_version=4)
    assert download.value.suggested_filename == f"{CHAPTER_5.stem}.ipynb"
    assert re.search(r'pip install "\./sharptrim-.*\.whl', saved.cells[0].source)
    for cell, original in zip(saved.cells[1:], read_source_cells(CHAPTER_5), strict=True):
        assert cell.cell_type == "markdown" or cell.source == original.source
    prose = "\n".join(cell.source for cell in saved.cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!#|http)([^)]*\.\w[^)]*)\)", prose)
    assert len(links) > 5
    for link in links:
        assert_target_exists(link)


def test_copy_button_copies_only_code(open_page):
    tab = open_page(BOOK / "docs" / "api.html", permissions=["clipboard-read", "clipboard-write"])
    example = tab.locator("div.highlight:has(.go)").first
    example.hover()
    example.locator("button.copybtn").click()
    copied = tab.evaluate("navigator.clipboard.readText()")
    assert "st." in copied and ">>>" not in copied
    assert example.locator(".go").first.inner_text() not in copied
    assert not open_page(CHAPTER_5).locator(".cell_output button.copybtn").count()


def test_dark_device_gets_dark_pages_and_figures_but_prints_light(open_page):
    tab = open_page(CHAPTER_5, color_scheme="dark")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    expect(tab.locator("figure img").first).not_to_have_css("filter", "none")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(tab.locator("figure img").first).to_have_css("filter", "none")


def test_figures_enlarge_by_touch_and_by_keyboard(open_page):
    tab = open_page(CHAPTER_5, PHONE)
    expect(tab.locator("div.cell_input").first).to_be_hidden()
    tab.locator("figure img").first.tap()
    assert tab.locator("dialog.enlarged img").bounding_box()["width"] > 2 * PHONE["width"]
    for expected_dialog_count in [0, 1, 0]:
        tab.keyboard.press("Enter")
        expect(tab.locator("dialog.enlarged")).to_have_count(expected_dialog_count)
