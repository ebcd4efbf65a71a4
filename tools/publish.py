"""Write the book, the handouts and the reader's workspace.

The book and the handouts hold the documents in the contents of docs/index.md, the files that they
link to, and the package. Their cell outputs come from execution, never from a saved notebook.
"""

import os
import re
import subprocess
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from mimetypes import guess_file_type
from pathlib import Path

import chapters
import nbformat
from chapters import BUILD, DOCS, NOTEBOOKS, ROOT, join_sources, read_linked_files
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from manifest import compute_digest, update_directory
from nbformat import NotebookNode

INSTALL_NOTE = """*To run this chapter, save [{wheel}](../dist/{wheel}) and install it in Python \
3.15 or newer:* `pip install "./{wheel}[notebooks]"`"""


def list_documents(suffix: str) -> list[Path]:
    """List the book's manual pages (`suffix` ".md") or chapters (".py"), in the contents' order."""
    index = (DOCS / "index.md").read_text(encoding="utf-8")
    contents = "".join(re.findall(r"```\{toctree\}(.*?)```", index, re.DOTALL))
    names = ["index", *re.findall(r"^(?:.*<)?([\w./-]+)>?$", contents, re.MULTILINE)]
    return [path for name in names if (path := (DOCS / f"{name}{suffix}").resolve()).is_file()]


def read_files(directory: Path) -> dict[str, bytes]:
    """Map the relative path of each file under `directory` to its content."""
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def run_chapter(source: Path, use_cache: bool) -> NotebookNode:
    """Execute a chapter for the book, unless `use_cache` and it is unchanged since its last run."""
    notebook = chapters.read_chapter(source)
    if chapters.READER_PATH.search(join_sources(notebook)):
        sys.exit(
            f"{source.name} sets PATH to a data file, so nothing was published. Run `make lab`, "
            "which copies the chapter to workspace/, and then undo the edits in notebooks/."
        )
    inputs = [(cell.source, cell.metadata, cell.get("attachments")) for cell in notebook.cells]
    linked_files = read_linked_files(join_sources(notebook), NOTEBOOKS)
    key = compute_digest(repr([inputs, linked_files]).encode())
    cached = BUILD / "executed" / source.stem / f"{key}.json"
    if not (use_cache and cached.is_file()):
        print(f"Executing {source.stem}", flush=True)
        notebook.metadata.clear()
        chapters.execute_chapter(notebook, source.name, figure_format="retina")
        update_directory(cached.parent, {cached.name: nbformat.writes(notebook).encode()})
    return nbformat.read(cached, as_version=4)


def collect_files(notebooks: Iterable[NotebookNode]) -> dict[str, bytes]:
    """Return the manual, the package, and the files that the manual and `notebooks` link to."""
    with tempfile.TemporaryDirectory() as directory:
        for builder in (WheelBuilder(str(ROOT)), SdistBuilder(str(ROOT))):
            next(builder.build(directory=f"{directory}/dist", versions=["standard"]))
        files = read_files(Path(directory))
    linked_files = read_linked_files("\n".join(map(join_sources, notebooks)), NOTEBOOKS)
    for page in list_documents(".md"):
        files[page.relative_to(ROOT).as_posix()] = page.read_bytes()
        linked_files |= read_linked_files(page.read_text(encoding="utf-8"), page.parent)
    return linked_files | files


def remove_solutions(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return `cells` without those from "## Solutions" up to the next heading of that level."""
    remaining, in_solutions = [], False
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            in_solutions = cell.source.startswith("## Solutions")
        if not in_solutions:
            remaining.append(cell)
    return remaining


def embed_images(notebook: NotebookNode) -> NotebookNode:
    """Return a copy of `notebook` whose pasted and linked images are data URIs."""
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        for name, bundle in cell.pop("attachments", {}).items():
            uri = "data:{};base64,{}".format(*bundle.popitem())
            cell.source = re.sub(rf"attachment:{re.escape(name)}(?=[)\s\"])", uri, cell.source)
        for start, target in re.findall(r"(!\[.*?\]\()([^)]+)", cell.source):
            for name, content in read_linked_files(start + target, NOTEBOOKS).items():
                uri = f"data:{guess_file_type(name)[0]};base64,{b64encode(content).decode()}"
                cell.source = cell.source.replace(start + target, start + uri)
    return notebook


def publish_documents(*, use_cache: bool, with_book: bool = True) -> None:
    """Write the handouts to build/handouts and, if `with_book`, the book to build/book."""
    sources = list_documents(".py")
    for source in sorted(set(chapters.list_sources()) - set(sources)):
        print(f"{source.name} is not published, because the contents in docs/index.md omit it.")
    with ThreadPoolExecutor(min(os.process_cpu_count(), 4)) as pool:
        runs = pool.map(run_chapter, sources, [use_cache] * len(sources))
        notebooks = dict(zip(sources, runs, strict=True))
    files = collect_files(notebooks.values())
    wheel = next(Path(name).name for name in files if name.endswith(".whl"))
    note = nbformat.v4.new_markdown_cell(INSTALL_NOTE.format(wheel=wheel), id="install")
    handouts, pages, downloads = {}, {}, {}
    for source, notebook in notebooks.items():
        name = f"notebooks/{source.stem}.ipynb"
        pages[name] = nbformat.writes(embed_images(notebook)).encode()
        del notebook.metadata["sliders"]
        notebook.cells.insert(0, note)
        # A page that was opened from file:// can load a script, but cannot fetch a file.
        download = nbformat.writes(embed_images(notebook))
        downloads[f"_sources/{name}"] = download.encode()
        downloads[f"_sources/{name}.js"] = f'saveNotebook("{source.stem}", {download});'.encode()
        notebook.cells = remove_solutions(notebook.cells)
        handouts[name] = nbformat.writes(notebook).encode()
    update_directory(BUILD / "handouts", files | handouts)
    print(f"The handouts are in {BUILD / 'handouts'}")
    if with_book:
        update_directory(BUILD / "book", files | run_sphinx(files | pages) | downloads)
        print(f"The book is at {BUILD / 'book' / 'index.html'}")


def run_sphinx(files: dict[str, bytes]) -> dict[str, bytes]:
    """Build the book from a temporary directory that holds only `files`, and return its files."""
    with tempfile.TemporaryDirectory() as directory:
        source, output = Path(directory, "source"), Path(directory, "book")
        update_directory(source, files)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", DOCS, "--doctree-dir", directory]
        if subprocess.run([sys.executable, "-m", "sphinx", *options, source, output]).returncode:
            sys.exit("The book was not written, because of the warnings or errors above.")
        return read_files(output)


def update_workspace() -> Path:
    """Copy to workspace/ the manual, and each file of notebooks/ that it does not have yet."""
    workspace, sources = ROOT / "workspace", chapters.list_sources()
    files = collect_files(map(chapters.read_source, sources))
    manual = {name: content for name, content in files.items() if not name.startswith("notebooks/")}
    update_directory(workspace, manual)
    for path in filter(Path.is_file, set(NOTEBOOKS.rglob("*")) - set(sources)):
        if not (copy := workspace / path.relative_to(ROOT)).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            path.copy(copy)
    print(f"Your copy is in {workspace}. To edit the published chapters, use `make edit`.")
    return workspace
