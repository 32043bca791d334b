from functools import partial

import pytest

from trainlets.kernels.cpu import compiler
from trainlets.runtime.code_hashes import code_fingerprint, fingerprint_imports, source_file

SOURCES = {
    "main.py": "import numpy\nfrom kit import step\ndef f(x):\n    if x:\n        g('a')\n    h()",
    "kit/__init__.py": "",
    "kit/step.py": "def move():\n    from .rates import RATE",
    "kit/rates.py": "RATE = 1",
    "kit/unused.py": "RATE = 1",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "matters"),
    [
        ("main.py", "def f(x):", '# Note.\n\ndef f(\n    x,\n):\n    """Text."""', False),
        ("main.py", "'a'", '("a")', False),
        ("kit/__init__.py", "", '"""Text."""', False),
        ("kit/unused.py", "1", "2", False),
        ("main.py", "'a'", "'b'", True),
        ("main.py", "    h()", "        h()", True),
        ("kit/rates.py", "1", "1.0", True),
    ],
)
def test_only_code_that_is_reached_counts(file, old, new, matters, tmp_path):
    (tmp_path / "kit").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    locate = partial(source_file, root=tmp_path)
    before = fingerprint_imports(["main"], locate)
    (tmp_path / file).write_text(SOURCES[file].replace(old, new))
    assert (fingerprint_imports(["main"], locate) != before) == matters


def test_a_misspelt_module_is_refused():
    with pytest.raises(ValueError, match="not a module of trainlets"):
        code_fingerprint("trainlets.storge")


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_kernels_run_from_a_read_only_installation(home_is_writable, tmp_path, monkeypatch):
    # Nobody can make a folder inside a file, whereas root ignores permissions.
    (tmp_path / "file").touch()
    home = tmp_path / ("home" if home_is_writable else "file/home")
    monkeypatch.setattr(compiler, "__file__", str(tmp_path / "file/compiler.py"))
    monkeypatch.setattr(compiler, "user_cache_dir", lambda name: home)
    monkeypatch.setattr(compiler, "_VERSION", tmp_path.name)
    monkeypatch.setattr(compiler.numba.config, "CACHE_DIR", "")
    assert compiler.kernel(lambda x: x + 1)(1) == 2
    assert any(tmp_path.glob(f"home/{tmp_path.name}/*/*.nbi")) == home_is_writable
