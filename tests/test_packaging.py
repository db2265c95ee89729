"""The package as people install it: outside the checkout, with only its declared dependencies."""

import shutil
import sys

import pytest

from tests.support.box import CHECKOUT, PROGRAMS

PACKAGED = ("pyproject.toml", "README.md", ".gitignore", "leopold_hooks", "hooks", "templates")
PLAN = "- [ ] @tool `echo built > out.txt`\n- [ ] (after: 1) @tool `grep built out.txt`\n"


@pytest.fixture
def source(box):
    """A repository of the checkout as it is now, uncommitted changes included."""
    copy = box.home / "source"
    copy.mkdir()
    for name in PACKAGED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
            CHECKOUT / name, copy / name
        )
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Release"]):
        box.git(*command, cwd=copy)
    return copy


def as_wheel(box, source):
    box.run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", box.home / "dist", source)
    return next(box.home.glob("dist/*.whl"))


def as_git_url(_box, source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_install_does_init_graph_and_run(box, source, package):
    programs = box.home / "venv/bin"
    box.run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    box.run(*pip, "install", "--no-compile", package(box, source))
    shutil.rmtree(source)
    box.env["PATH"] = box.env["PATH"].replace(str(PROGRAMS), str(programs))

    box.leopold("init", "--harness", "claude")
    box.plan(PLAN)
    graph = box.leopold("graph")
    box.leopold("run")

    assert str(programs / "leopold-guard") in box.read(".claude/settings.local.json")
    assert "grep built" in graph.stdout
    assert box.read(".leopold/PLAN.md") == PLAN.replace("[ ]", "[x]")
    assert "out.txt" in box.git("diff", "--cached", "--name-only")
