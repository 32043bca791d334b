"""The manual's code runs, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from trainlets.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "docs/your-data.md",
        "docs/library.md",
        "docs/ksvd.md",
        "docs/colour.md",
        "docs/restoration.md",
    ],
)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    assert "import trainlets" in code
    Path("page.py").write_text(code, encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], check=True)
    for line in "".join(blocks(page, "sh")).splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_architecture_page_names_every_folder_and_no_other():
    page, package = (ROOT / "docs/architecture.md").read_text(), ROOT / "src/trainlets"
    paths = [p.relative_to(package).as_posix() for p in package.rglob("*.py")]
    folders = {path.split("/")[-2] for path in paths if "/" in path}
    assert set(re.findall(r"`(\w+)/`", page)) == folders
    assert set(re.findall(r"`(?!tests)(\w+/[\w/]+\.py)`", page)) <= set(paths)
