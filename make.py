"""The project's tasks, on any system: ``python make.py book``. The Makefile calls these too."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

lazy import chapters
lazy import manifest
lazy import publish

ROOT = Path(__file__).resolve().parent
sys.path.append(str(ROOT / "tools"))

PYTEST = ["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadscope"]
TASKS = {
    "book": "Execute every chapter, and write the book and the handouts (the default)",
    "pages": "Write the book and the handouts, executing only the edited chapters",
    "handouts": "Write only the handouts, executing only the edited chapters",
    "lab": "Open your own copy of the chapters, in workspace/, in JupyterLab",
    "edit": "Open the published chapters, in notebooks/, in JupyterLab",
    "notebooks": "Synchronize each pair of files and save its outputs: all, or CHAPTER=05",
    "test": "Run lint, pytest and nbval",
    "lint": "Run ruff, mypy and numpydoc validation",
    "pytest": "Run the tests and the examples in the docs, but not the chapters",
    "nbval": "Run chapters as if downloaded, and compare their outputs: all, or CHAPTER=05",
    "browser": "Test the built book in Chromium, at phone and desktop widths and in print",
    "studies": "Recompute the stored studies: all, or STUDY=name",
    "bench": "Time the package beside its peers",
    "clean": "Remove the generated files in build/, except those that you edited",
}


def run_python(*arguments):
    """Run this interpreter in the project's root directory, and exit if it fails."""
    if status := subprocess.run([sys.executable, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def select_sources(prefixes):
    """Yield the sources of the chapters whose names start with `prefixes`; by default, all."""
    for prefix in prefixes or [""]:
        yield from chapters.list_sources(prefix) or sys.exit(f"No chapter starts with {prefix!r}")


def run_task(task, names=()):
    """Run one of `TASKS`, on the chapters or studies in `names` if it takes any."""
    if task not in ("lab", "edit"):  # The other tasks run parallel processes, or are timed.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    match task:
        case "book" | "pages" | "handouts":
            publish.publish_documents(use_cache=task != "book", with_book=task != "handouts")
        case "lab" | "edit":
            root = publish.update_workspace() if task == "lab" else ROOT
            settings = f"--LabApp.app_settings_dir={ROOT / 'tools' / 'lab'}"
            start = "--LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb"
            run_python(
                "-m", "jupyterlab", "--allow-root", settings, start, f"--notebook-dir={root}"
            )
        case "notebooks":
            for source in select_sources(names):
                chapters.refresh_chapter(source)
        case "test":
            for subtask in ["lint", "pytest", "nbval"]:
                run_task(subtask)
        case "lint":
            for command in [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]:
                run_python("-m", *command)
            run_python("tools/docstrings.py")
        case "pytest":
            run_python(*PYTEST)
        case "nbval":
            files = {}
            for source in select_sources(names):
                files |= chapters.read_linked_files(source.read_text("utf-8"), source.parent)
                files[f"notebooks/{source.stem}.ipynb"] = source.with_suffix(".ipynb").read_bytes()
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
                manifest.update_directory(Path(root), files)
                run_python(*PYTEST, "--nbval", "--nbval-current-env", "--rootdir", root, root)
        case "browser":
            run_python("-m", "pytest", "-q", "tests/browser")
        case "studies":
            run_python("-m", "sharptrim.studies", *names)
            run_python("tools/accuracy.py")
        case "bench":
            run_python("benchmarks/run.py")
        case "clean":
            shutil.rmtree(ROOT / "build" / "studies" / "joblib", ignore_errors=True)
            for path in list(ROOT.glob("build/**/.manifest.json")):
                manifest.update_directory(path.parent, {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    subparsers = parser.add_subparsers(title="tasks", dest="task")
    for task, description in TASKS.items():
        subparser = subparsers.add_parser(task, help=description)
        if task in ("notebooks", "nbval", "studies"):
            subparser.add_argument("names", nargs="*", help="chapters such as 05, or studies")
    run_task(**vars(parser.parse_args(sys.argv[1:] or ["book"])))
