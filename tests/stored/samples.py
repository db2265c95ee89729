from pathlib import Path

from tests.support.layers import sh


def unpack(box, name):
    """Put a stored repository in the place of the box's own."""
    sh(box, "rm -rf .git README.md")
    box.run("tar", "-xzf", Path(__file__).parent / name, cwd="..")
