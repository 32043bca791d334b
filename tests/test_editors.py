"""What a user's editor and type checker make of the library."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import trainlets as tl

ROOT = Path(__file__).parents[1]


def list_callables():
    """The public names, and the public methods that trainlets gives its classes, by expression."""
    found = {}
    for name in tl.__all__:
        found[f"tl.{name}"] = public = getattr(tl, name)
        if inspect.isclass(public):
            for key, method in inspect.getmembers(public, inspect.isroutine):
                home = getattr(method, "__module__", None) or ""
                if callable(method) and not key.startswith("_") and home.startswith("trainlets."):
                    found[f"tl.{name}().{key}"] = method
    return found


CALLABLES = list_callables()


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """Jedi's cache is not safe for two workers: one reads a file that the other is writing."""
    jedi.settings.cache_directory = str(tmp_path_factory.mktemp("jedi"))


def parameters(expression):
    every = inspect.signature(CALLABLES[expression]).parameters
    return [parameter for name, parameter in every.items() if name != "self"]


def complete(line):
    script = jedi.Script(
        f"import trainlets as tl\n{line}", environment=jedi.InterpreterEnvironment()
    )
    return {completion.name for completion in script.complete()}


def test_importing_the_package_loads_no_numerical_library():
    program = "import sys, trainlets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "numpy", "scipy", "sklearn"} & set(loaded)


def test_an_editor_completes_every_public_name():
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    shown = set(re.findall(r"\btl\.(\w+)", manual))
    assert {"OSDL", "sparse_encode"} <= shown <= set(tl.__all__) <= complete("tl.")


@pytest.mark.parametrize("expression", CALLABLES)
def test_an_editor_completes_every_option(expression):
    # This fails for `**options` too, which no editor can see into.
    options = {f"{each.name}=" for each in parameters(expression)}
    assert options - complete(f"{expression}(") == set()


@pytest.mark.parametrize("expression", CALLABLES)
def test_a_docstring_names_every_parameter(expression):
    text = inspect.getdoc(CALLABLES[expression])
    assert text
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: :.*)?$", text, re.MULTILINE)
    named = {*", ".join(entries).split(", "), *re.findall(r"`(\w+)`", text)}
    assert {each.name for each in parameters(expression)} - named == set()


SCRIPT = """
import numpy as np
import trainlets as tl
from trainlets.learning.steps import PublishedStep

image = np.zeros((64, 64))
signals, atoms = np.ones((5, 64)), np.eye(64)
patches = tl.RandomPatches([image], 8, 1000, random_state=0)
model = tl.OSDL(n_components=64, random_state=0).fit(patches)
tl.OSDL(pursuit="sp", update=PublishedStep()).fit(tl.load_faces("faces"))
tl.RandomPatches(tl.load_faces("faces"), (8, 4), 1000)
tl.KSVD(update="ksvd").fit(signals).transform(signals)
tl.sparse_encode(signals, atoms, 3, method="omp").toarray()
tl.SparseCoder(model, n_nonzero_coefs=3, method="ormp").transform(signals)
tl.denoise(image, model, sigma=25).clip(0, 255)
tl.inpaint(image, image > 0, model)
tl.reconstruct(image, model, n_nonzero_coefs=3)
tl.save(model, "model.npz")
tl.denoise(image, tl.load("model.npz"))
"""
# Each with the word that mypy's complaint must hold.
MISTAKES = {
    "tl.sparse_encoder(signals, atoms, 3)": "sparse_encoder",
    'tl.sparse_encode(signals, atoms, 3, metod="omp")': "metod",
    'tl.sparse_encode(signals, atoms, 3, method="opm")': "opm",
    'tl.sparse_encode_path(signals, atoms, [1, 2], method="opm")': "opm",
    'tl.SparseCoder(atoms, method="opm")': "opm",
    'tl.KSVD(update="ksdv")': "ksdv",
    'tl.OSDL(pursuit="opm")': "opm",
    'tl.OSDL(update="adaptiv")': "adaptiv",
    "tl.OSDL(n_component=64)": "n_component",
    "tl.denoise(image, model, sigam=25)": "sigam",
}


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    """mypy's errors by script and line, from one run with none of the project's settings."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "right.py").write_text(SCRIPT)
    (folder / "wrong.py").write_text(SCRIPT + "\n".join(MISTAKES))
    command = [sys.executable, "-m", "mypy", "--config-file=", "right.py", "wrong.py"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "checked 2 source files" in result.stdout, result.stdout + result.stderr
    return [
        (name, (folder / name).read_text().splitlines()[int(line) - 1], message)
        for name, line, message in re.findall(r"^(\w+\.py):(\d+): error: (.*)", result.stdout, re.M)
    ]


def test_mypy_accepts_a_correct_script(complaints):
    assert [each for each in complaints if each[0] == "right.py"] == []


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mypy_catches_a_misspelling(complaints, mistake):
    assert any(line == mistake and MISTAKES[mistake] in message for _, line, message in complaints)
