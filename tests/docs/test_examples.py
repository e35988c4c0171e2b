"""The code in the docs runs, and the reference misses nothing."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import arb
from arb.api.bench import Options
from arb.registry.plugins import Catalogue

DOCS = Path(arb.__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["plugins.md", "api.md", "certified-rank.md"])
def test_a_pages_code_runs(page):
    """Blocks that start with a file's name are saved; the rest form one script, with no guard."""
    script, commands = [], []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
        if name := re.match(r"# (\w+\.(?:py|toml))\n", code):
            Path(name[1]).write_text(code)
        elif language == "python":
            script.append(code)
        elif language == "sh":
            commands += [["-m", *shlex.split(line)] for line in code.splitlines()]
    Path("script.py").write_text("\n".join(script))
    assert script
    for command in [["script.py"], *commands]:
        done = subprocess.run(
            [sys.executable, "-W", "error::UserWarning", *command], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_reference_names_everything_public():
    reference = (DOCS / "api.md").read_text("utf-8")
    members = [name for name in dir(arb.Results) if name[0] != "_"]
    for name in [*arb.__all__, *Options.__annotations__, *members]:
        assert re.search(rf"[`.]{name}\b", reference), name


def test_the_docs_describe_every_built_in():
    text = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    for kind in ("policy", "problem", "metric", "suite"):
        for name in Catalogue().names(kind):
            assert f"`{name}`" in text
