"""Every later release must open these snapshots. Never write the sample again."""

from tests.stored.samples import unpack
from tests.support.layers import files_in, snap


def test_snapshots_of_the_first_format_open(box):
    # Snapshot 1 was taken before a clean-up and a `git gc`. Then came `undo 1` and `undo 2`.
    unpack(box, "v1/snapshots.tar.gz")
    assert "before: sh clean.sh" in box.leopold("undo", "--list").stdout

    box.leopold("undo", "1", "--yes")

    found = files_in(box.root)
    assert (found[".env"], found["link"]) == ((0o600, b"KEY=1\n"), "app.txt")
    assert box.read("app.txt") == "one\nstaged\nunstaged\n"
    assert box.git("show", ":app.txt", "side:side.txt") == "one\nstaged\nside"
    assert box.git("stash", "list") == "stash@{0}: On main: kept"

    box.leopold("undo", "2", "--yes")

    assert box.git("status", "-s", "--ignored") == ""
    assert box.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    snap(box, "make")
    assert "before: make" in box.leopold("undo", "--list").stdout


def test_snapshots_with_pieces_and_items_open(box):
    unpack(box, "v2/snapshots.tar.gz")
    assert "item 3  before: rm build/db large.txt" in box.leopold("undo", "--yes").stdout
    found = files_in(box.root)
    assert found["build/db"] == (0o600, b"kept\n")
    assert found["large.txt"] == (0o644, b"a line\n" * 300_000)


def test_a_snapshot_with_a_nested_repository_opens(box):
    unpack(box, "v2/nested.tar.gz")
    box.leopold("undo", "--yes")
    assert box.read("lib/draft.txt") == "draft\n"
