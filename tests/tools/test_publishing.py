"""The tasks that write files, run in an unpacked archive in which people have been at work."""

import base64
import io
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import chapters
import jupytext
import nbformat
import publish
import pytest
from manifest import update_directory
from PIL import Image

SECRET = "patient-4711"
CHAPTER = """# %% [markdown]
# # 12. A chapter
#
# The formulas are in [`formulas.py`](../src/sharptrim/formulas.py).

# %%
PATH = None
print("pen" + "guins")

# %% [markdown]
# ## Solutions

# %%
print("the answer")
"""
INDEX = "# Front\n\n```{toctree}\n\n../notebooks/12_own\nmanual\n```\n"
SOURCE, NOTEBOOK = "notebooks/12_own.py", "notebooks/12_own.ipynb"
HANDOUT = f"build/handouts/{NOTEBOOK}"


def run_make(project, *arguments):
    command = [sys.executable, "make.py", *arguments]
    result = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def read_directory(directory):
    """Join the names and the contents of all files, and of the files inside package archives."""
    files = {str(path): path.read_bytes() for path in directory.rglob("*") if path.is_file()}
    for path in directory.rglob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            files |= {name: wheel.read(name) for name in wheel.namelist()}
    for path in directory.rglob("*.tar.gz"):
        with tarfile.open(path) as sdist:
            files |= {member.name: sdist.extractfile(member).read() for member in sdist}
    return "".join(name + content.decode(errors="ignore") for name, content in files.items())


def replace_text(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def save_pair(source, text, output):
    """Write both files of a pair, as JupyterLab does, with `output` under the first code cell."""
    notebook = jupytext.reads(text, fmt="py:percent")
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text=output)]
    nbformat.write(notebook, source.with_suffix(".ipynb"))
    source.write_text(text, encoding="utf-8")


def create_png(color):
    image = io.BytesIO()
    Image.new("RGB", (2, 2), color).save(image, "png")
    return image.getvalue()


def paste_image(path, cell_index, color):
    """Attach an image to a Markdown cell, as pasting does, and return its base64 data."""
    notebook, data = nbformat.read(path, as_version=4), base64.b64encode(create_png(color)).decode()
    notebook.cells[cell_index].source += f"\n\n![A {color} square](attachment:image.png)"
    notebook.cells[cell_index].attachments = {"image.png": {"image/png": data}}
    nbformat.write(notebook, path)
    return data


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The project's tools, without git, around one page, one module and one short chapter."""
    root = tmp_path_factory.mktemp("archive")
    shutil.copytree(chapters.DOCS, root / "docs", ignore=shutil.ignore_patterns("*.md"))
    shutil.copytree(chapters.ROOT / "tools", root / "tools")
    for name in ["make.py", "pyproject.toml", "LICENSE"]:
        shutil.copy(chapters.ROOT / name, root / name)
    files = {"docs/index.md": INDEX, "docs/manual.md": "# The manual\n", SOURCE: CHAPTER}
    files |= {"README.md": "", "src/sharptrim/formulas.py": "EULER = 2.718\n"}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    run_make(root, "notebooks", "12")
    run_make(root, "handouts")
    return root


@pytest.fixture
def project(archive, tmp_path, monkeypatch):
    """A copy of the archive, to which the imported tools are redirected too."""
    root, real_root = shutil.copytree(archive, tmp_path / "project"), chapters.ROOT
    for module in [chapters, publish]:
        for name, path in list(vars(module).items()):
            if isinstance(path, Path):
                monkeypatch.setattr(module, name, root / path.relative_to(real_root))
    return root


def write_handouts():
    publish.publish_documents(use_cache=True, with_book=False)


@pytest.mark.parametrize("task", ["handouts", "book", "pages"])
def test_nothing_of_a_reader_is_published(project, task):
    workspace = publish.update_workspace()
    edited = CHAPTER.replace("A chapter", f"On {SECRET}")
    for name in ["12_own-Copy1", "12_own_2", "15_mine", "Untitled"]:
        save_pair(project / f"notebooks/{name}.py", edited, SECRET)
    save_pair(workspace / SOURCE, edited, SECRET)
    save_pair(project / SOURCE, CHAPTER, SECRET)  # private outputs under an unchanged source
    for name in ["notebooks/a.csv", "docs/a.md", "docs/static/a.css", "docs/root/a.html", "a.md"]:
        (project / name).write_text(f"# {SECRET}\n")

    assert "15_mine.py is not published" in run_make(project, task)
    assert SECRET not in read_directory(project / "build")
    for directory in ["handouts"] if task == "handouts" else ["handouts", "book"]:
        published = read_directory(project / "build" / directory)
        assert "penguins" in published and "The manual" in published
        assert "Name: sharptrim" in published and "EULER" in published
        assert ("the answer" in published) == (directory == "book")


@pytest.mark.parametrize("name", [SOURCE, NOTEBOOK])
def test_a_chapter_that_names_a_data_file_is_not_published(project, name):
    replace_text(project / name, "PATH = None", f"PATH = '{SECRET}.csv'")
    with pytest.raises(SystemExit, match="sets PATH"):
        write_handouts()
    assert SECRET not in read_directory(project / "build")


def test_chapter_12_names_the_data_file_as_the_guard_expects():
    (source,) = chapters.list_sources("12")
    text = source.read_text(encoding="utf-8")
    assert not chapters.READER_PATH.search(text)
    assert chapters.READER_PATH.search(text.replace("PATH = None", 'PATH = "trial.csv"'))


def test_workspace_takes_existing_edits_and_never_overwrites_them(project):
    replace_text(project / NOTEBOOK, "A chapter", "My notes")
    (project / "notebooks/trial.csv").write_text("1\n")
    workspace = publish.update_workspace()
    replace_text(project / NOTEBOOK, "My notes", "A later edition")
    (project / "notebooks/trial.csv").unlink()
    publish.update_workspace()
    run_make(project, "clean")
    assert "My notes" in (workspace / NOTEBOOK).read_text("utf-8")
    assert (workspace / "notebooks/trial.csv").is_file()
    assert (workspace / "src/sharptrim/formulas.py").is_file()


def test_one_command_takes_edits_and_images_to_the_book_and_the_handouts(project):
    pasted = paste_image(project / NOTEBOOK, 0, "red")
    linked_image = "[![The board](board.png)](board.png)"
    replace_text(project / NOTEBOOK, "The formulas", f"{linked_image} Our formulas")
    (project / "notebooks/board.png").write_bytes(create_png("green"))
    linked = base64.b64encode(create_png("green")).decode()
    run_make(project, "pages")
    for name in ["notebooks/12_own.html", f"_sources/{NOTEBOOK}"]:
        text = (project / "build/book" / name).read_text("utf-8")
        assert "Our formulas" in text and pasted in text and linked in text
    handout = nbformat.read(project / HANDOUT, as_version=4)
    assert "pip install" in handout.cells[0].source and "Our formulas" in handout.cells[1].source
    assert handout.cells[1].attachments["image.png"]["image/png"] == pasted
    assert (project / "build/handouts/notebooks/board.png").is_file()


@pytest.mark.parametrize("name", [SOURCE, NOTEBOOK])
def test_an_edit_to_either_file_of_a_pair_reaches_both(project, name):
    replace_text(project / name, "A chapter", "An edit")
    chapters.refresh_chapter(project / SOURCE)
    assert (project / SOURCE).read_text("utf-8") == CHAPTER.replace("A chapter", "An edit")
    assert "An edit" in (project / NOTEBOOK).read_text("utf-8")
    assert not list(project.glob("notebooks/*.bak"))


def test_preview_has_the_outputs_as_text_and_the_figures_as_files(project):
    figure = "import matplotlib.pyplot as plt\nplt.plot()\nplt.show()"
    replace_text(project / SOURCE, 'print("the answer")', figure)
    chapters.refresh_chapter(project / SOURCE)
    (image,) = project.glob("build/preview/12_own/figure-*.png")
    text = image.with_name("chapter.txt").read_text("utf-8")
    assert Image.open(io.BytesIO(image.read_bytes())).width > 100
    assert "A chapter" in text and "penguins" in text and image.name in text


def test_different_edits_to_both_files_are_both_kept(project, capsys):
    replace_text(project / SOURCE, "A chapter", "One edit")
    replace_text(project / NOTEBOOK, "A chapter", "Another edit")
    chapters.refresh_chapter(project / SOURCE)
    (backup,) = project.glob("notebooks/*.bak")
    assert "One edit" in (project / NOTEBOOK).read_text("utf-8")
    assert "Another edit" in backup.read_text("utf-8") and backup.name in capsys.readouterr().out


def test_an_edit_during_execution_is_kept(project, monkeypatch):
    def edit_notebook(*_):
        replace_text(project / NOTEBOOK, "A chapter", "My chapter")

    monkeypatch.setattr(chapters, "execute_chapter", edit_notebook)
    with pytest.raises(SystemExit, match="edited during execution"):
        chapters.refresh_chapter(project / SOURCE)
    assert "My chapter" in (project / NOTEBOOK).read_text("utf-8")


def test_pasted_images_and_slide_metadata_survive_later_edits(project):
    images = [paste_image(project / NOTEBOOK, 0, "red"), paste_image(project / NOTEBOOK, 2, "blue")]
    notebook = nbformat.read(project / NOTEBOOK, as_version=4)
    notebook.cells[1].metadata.slideshow = {"slide_type": "slide"}
    nbformat.write(notebook, project / NOTEBOOK)
    chapters.refresh_chapter(project / SOURCE)
    replace_text(project / SOURCE, "# # 12. A", "# A new cell\n\n# %% [markdown]\n# # 12. Our")
    chapters.refresh_chapter(project / SOURCE)
    cells = nbformat.read(project / NOTEBOOK, as_version=4).cells
    assert [cells[index].attachments["image.png"]["image/png"] for index in (1, 3)] == images
    assert cells[2].metadata.slideshow == {"slide_type": "slide"}


def test_files_and_edits_in_build_survive_publishing_and_cleaning(project, capsys):
    own_files = [project / f"build/{name}" for name in ["a.txt", "handouts/a.txt", "book/CNAME"]]
    for path in own_files:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    replace_text(project / HANDOUT, "A chapter", "For my class")
    write_handouts()
    assert "Kept your version" in capsys.readouterr().out
    run_make(project, "clean")
    remaining = {path for path in (project / "build").rglob("*") if path.is_file()}
    assert remaining == {*own_files, project / HANDOUT}
    assert "For my class" in (project / HANDOUT).read_text("utf-8")


def test_generated_files_are_replaced_and_removed(tmp_path):
    update_directory(tmp_path, {"a": b"1", "withdrawn/b": b"1"})
    update_directory(tmp_path, {"a": b"2"})
    assert (tmp_path / "a").read_bytes() == b"2" and not (tmp_path / "withdrawn").exists()


def test_a_chapter_reads_the_files_that_it_links_to(project):
    (project / "notebooks/class data.csv").write_text("42")
    text = "# %% [markdown]\n# [Data](class%20data.csv)\n\n# %%\nopen('class data.csv').read()"
    assert execute_text(text).cells[1].outputs[0].data["text/plain"] == "'42'"


def execute_text(text):
    notebook = jupytext.reads(text, fmt="py:percent")
    chapters.execute_chapter(notebook, "01_test.py")
    return notebook


SLIDER = """# %%
import matplotlib.pyplot as plt
from ipywidgets import SelectionSlider, interact

top = 6


def draw(k, colour):
    print(top // k)
    plt.figure(figsize=(1, 1), facecolor=colour)
    plt.show()


# %% slider=true
slider = interact(draw, k=SelectionSlider(options=[1, 2, 3], value=2), colour=["red", "blue"])

# %%
1 + 1
"""


def test_frames_come_from_the_function_of_the_slider():
    notebook = execute_text(SLIDER)
    _, slider_cell, last = notebook.cells
    controls, frames = notebook.metadata.sliders[slider_cell.id].values()
    assert not slider_cell.outputs
    assert controls[0] == {"name": "k", "labels": ["1", "2", "3"], "start": 1}
    assert [frame["text"].strip() for frame in frames] == ["6", "6", "3", "3", "2", "2"]
    assert len({frame["image"] for frame in frames}) == 2
    assert last.execution_count == last.outputs[0].execution_count == 3


def test_a_long_range_is_subsampled_and_keeps_its_ends_and_initial_value():
    text = SLIDER.replace("SelectionSlider(options=[1, 2, 3], value=2)", "(0.1, 10.0, 0.1)")
    (slider,) = execute_text(text).metadata.sliders.values()
    control, _ = slider["controls"]
    labels = control["labels"]
    assert (len(labels), labels[0], labels[control["start"]], labels[-1]) == (20, "0.1", "5", "10")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SLIDER.replace("[1, 2, 3]", "[0, 2, 3]"), "ZeroDivisionError"),
        (SLIDER.replace("1 + 1", "top = 60"), "once every cell has run"),
        ("import sklearn", "ModuleNotFoundError"),
        ("open('pyproject.toml')", "FileNotFoundError"),
    ],
    ids=["broken slider", "slider broken later", "package outside the extra", "unlinked file"],
)
def test_what_would_fail_for_a_reader_fails_here(text, message):
    with pytest.raises(SystemExit, match=f"(?s)01_test.py.*{message}"):
        execute_text(text)
