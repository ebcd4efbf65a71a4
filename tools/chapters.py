"""Read, execute and save a chapter, which is a jupytext pair of a .py and an .ipynb file."""

import json
import os
import re
import sys
import tempfile
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from jupytext.config import load_jupytext_configuration_file
from manifest import compute_digest, update_directory
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import MarkdownExporter
from nbformat import NotebookNode
from traitlets.config import Config

ROOT = Path(__file__).resolve().parents[1]
DOCS, NOTEBOOKS, BUILD = ROOT / "docs", ROOT / "notebooks", ROOT / "build"
JUPYTEXT_CONFIG = load_jupytext_configuration_file(str(ROOT / "pyproject.toml"))
OPTIONS = JUPYTEXT_CONFIG.cell_metadata_filter.split(",")[:-1]
TAGS = {"fold": "hide-input", "fold_output": "hide-cell", "slider": "nbval-ignore-output"}
SOLUTION = re.compile(r"### Solution (\d+)")
READER_PATH = re.compile(r"^PATH\b[^=\n]*= *(?! |None\b)", re.MULTILINE)  # a setting of chapter 12
KERNELSPEC = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
LANGUAGE_INFO = {"name": "python", "pygments_lexer": "ipython3"}
PREVIEW_CONFIG = {
    "NbConvertBase": {"display_data_priority": ["image/png", "text/markdown", "text/plain"]},
    "ExtractOutputPreprocessor": {"output_filename_template": "figure-{cell_index}{extension}"},
}


def list_sources(prefix: str = "") -> list[Path]:
    """List the chapters' .py files whose names start with `prefix`."""
    paths = sorted(NOTEBOOKS.glob(f"{prefix}*.py"))
    return [path for path in paths if re.fullmatch(r"\d\d_\w+", path.stem)]


def hash_inputs(notebook: NotebookNode) -> str:
    """Return a digest of the cell sources and cell options, which both files of a pair hold."""
    inputs = [
        (cell.cell_type, cell.source.strip(), [cell.metadata.get(option) for option in OPTIONS])
        for cell in notebook.cells
    ]
    return compute_digest(json.dumps(inputs).encode())


def format_source(notebook: NotebookNode) -> str:
    """Return the text of the .py file that is paired with `notebook`."""
    return jupytext.writes(notebook, "py:percent", config=JUPYTEXT_CONFIG)


def read_source(source: Path) -> NotebookNode:
    """Read a chapter's .py file alone."""
    return jupytext.read(source, fmt="py:percent", config=JUPYTEXT_CONFIG)


def read_chapter(source: Path) -> NotebookNode:
    """Return the inputs of whichever file of a pair was edited since `refresh_chapter` saved it."""
    notebook, path = read_source(source), source.with_suffix(".ipynb")
    saved = nbformat.read(path, as_version=4) if path.is_file() else notebook
    # Jupytext would compare modification times, which cannot show that both files changed.
    common_digest = saved.metadata.get("inputs_sha256")
    if hash_inputs(notebook) == common_digest:
        notebook = jupytext.reads(format_source(saved), "py:percent", config=JUPYTEXT_CONFIG)
    elif hash_inputs(saved) not in (common_digest, hash_inputs(notebook)):
        backup = path.copy(f"{path}.{compute_digest(path.read_bytes())[:8]}.bak")
        print(f"Both files of {source.stem} changed. Using the .py; the .ipynb is in {backup}")
    saved.metadata.jupytext = notebook.metadata.jupytext  # the filter of the cell metadata
    notebook = combine_inputs_with_outputs(notebook, saved)
    notebook.metadata.pop("jupytext")
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        apply_options(cell)
        # Jupytext loses the pasted images of a cell that was both edited and moved.
        for name in re.findall(r"attachment:([^)\s\"]+)", cell.source):
            owners = {old.source: old for old in saved.cells if name in old.get("attachments", {})}
            for text in get_close_matches(cell.source, owners, n=1, cutoff=0):
                cell.setdefault("attachments", {})[name] = owners[text].attachments[name]
    return notebook


def apply_options(cell: NotebookNode) -> None:
    """Derive from a cell's options the metadata that JupyterLab, myst-nb and nbval read."""
    metadata = cell.metadata
    tags = [tag for tag in metadata.get("tags", []) if tag not in TAGS.values()]
    tags += [tag for option, tag in TAGS.items() if metadata.get(option)]
    derived = {
        "tags": tags,
        "mystnb": "alt" in metadata and {"image": {"alt": metadata["alt"]}},
        "jupyter": {"hide-input", "hide-cell"}.intersection(tags)
        and {"outputs_hidden": "hide-cell" in tags, "source_hidden": True},
        "jp-MarkdownHeadingCollapsed": bool(SOLUTION.match(cell.source)),
    }
    authored = {key: value for key, value in metadata.items() if key not in derived}
    cell.metadata = NotebookNode(authored | {key: value for key, value in derived.items() if value})


def join_sources(notebook: NotebookNode) -> str:
    """Return the sources of all cells as one text."""
    return "\n\n".join(cell.source for cell in notebook.cells)


def read_linked_files(text: str, directory: Path) -> dict[str, bytes]:
    """Read the project's files that Markdown `text` in `directory` links to, but not its pages."""
    links = re.findall(r"\]\(<?([^#)>\"\n]+)|<img [^>]*src=\"([^\"]+)", text)
    paths = {(directory / unquote("".join(link).strip())).resolve() for link in links}
    return {
        path.relative_to(ROOT).as_posix(): path.read_bytes()
        for path in sorted(paths - set(list_sources()))
        if path.is_file() and path.is_relative_to(ROOT) and path.suffix not in (".md", ".ipynb")
    }


def execute_chapter(notebook: NotebookNode, name: str, figure_format: str = "png") -> None:
    """Execute `notebook` in place, beside only its linked files. Sliders go to its metadata."""
    text = join_sources(notebook)
    final_check = nbformat.v4.new_code_cell("import sliders; sliders.check_frames_unchanged()")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        (directory := Path(root, "notebooks")).mkdir()
        update_directory(Path(root), read_linked_files(text, NOTEBOOKS))
        client = NotebookClient(
            NotebookNode(notebook, cells=[*notebook.cells, final_check], metadata=NotebookNode()),
            resources={"metadata": {"path": NOTEBOOKS if READER_PATH.search(text) else directory}},
            extra_arguments=["--ext=sliders", f"--InlineBackend.figure_formats={figure_format}"],
            record_timing=False,
            coalesce_streams=True,
        )
        search_path = os.pathsep.join([str(ROOT / "tools"), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": search_path}
        try:
            client.execute(transport_encryption="auto", env=environment)
        except CellExecutionError as error:
            sys.exit(f"{name}: {error}")
    notebook.metadata.update(kernelspec=KERNELSPEC, language_info=LANGUAGE_INFO, sliders={})
    for cell in notebook.cells:
        if cell.get("outputs") and "slider" in cell.outputs[-1].get("metadata", {}):
            notebook.metadata.sliders[cell.id] = cell.outputs.pop().data["application/json"]


def refresh_chapter(source: Path) -> None:
    """Execute a chapter, save both files of its pair, and write its preview."""
    path = source.with_suffix(".ipynb")
    initial_contents = {file: file.read_bytes() for file in (source, path) if file.is_file()}
    notebook = read_chapter(source)
    execute_chapter(notebook, source.name)
    if any(file.read_bytes() != content for file, content in initial_contents.items()):
        sys.exit(f"{source.stem} was edited during execution, so nothing was saved. Run it again.")
    notebook.metadata.pop("sliders", None)
    notebook.metadata.inputs_sha256 = hash_inputs(notebook)
    if hash_inputs(notebook) != hash_inputs(read_source(source)):
        source.write_bytes(format_source(notebook).encode())
    # nbformat sorts the keys, and JupyterLab would then reorder the options in the .py file.
    saved = json.loads(nbformat.writes(notebook))
    for saved_cell, cell in zip(saved["cells"], notebook.cells, strict=True):
        saved_cell["metadata"] = cell.metadata
    path.write_bytes(f"{json.dumps(saved, indent=1, ensure_ascii=False)}\n".encode())

    text, resources = MarkdownExporter(Config(PREVIEW_CONFIG)).from_notebook_node(notebook)
    preview = resources["outputs"] | {"chapter.txt": text.encode()}
    update_directory(BUILD / "preview" / source.stem, preview)
    print(f"{source.stem}: saved; proofread it in build/preview/{source.stem}")
