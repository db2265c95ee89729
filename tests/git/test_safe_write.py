import pytest

from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.safe_write import write_files
from leopold_hooks.git.trees import ABSENT, Change


def entry(box, content, mode="100644"):
    if content is None:
        return ABSENT
    return f"{mode} {box.git('hash-object', '-w', '--stdin', stdin=content)}"


def write(box, *edits, **options):
    changes = [Change(path, entry(box, old), entry(box, new)) for path, old, new in edits]
    return write_files(require_repository(str(box.root)), changes, "a test", **options)


def mode(box, name):
    return (box.root / name).stat().st_mode & 0o777


def use_filter(box, clean):
    box.write(".gitattributes", "*.ini filter=f\n")
    box.git("config", "filter.f.clean", clean)


def test_a_file_keeps_its_mode_and_undo_brings_back_what_was_there(box):
    box.write("key", "old\n").chmod(0o600)
    box.write("dir/gone", "gone\n")
    write(box, ("key", "old\n", "new\n"), ("dir/gone", "gone\n", None))
    assert (box.read("key"), mode(box, "key")) == ("new\n", 0o600)
    assert not (box.root / "dir").exists()
    box.leopold("undo", "--yes")
    assert (box.read("key"), box.read("dir/gone")) == ("old\n", "gone\n")


def test_a_private_file_that_becomes_executable_stays_private(box):
    box.write("run", "x\n").chmod(0o600)
    change = Change("run", entry(box, "x\n"), entry(box, "x\n", "100755"))
    write_files(require_repository(str(box.root)), [change], "a test")
    assert mode(box, "run") == 0o700


@pytest.mark.parametrize(
    ("clean", "raw", "old", "new", "expected"),
    [
        ("sed /pw/d", "a\npw=1\nb\n", "a\nb\n", "a\n", "a\npw=1\n"),
        ("sed /pw/d", "pw=1\na\npw=2\n", "a\n", "b\nc\n", "pw=1\nb\nc\npw=2\n"),
        ("sed s/=.*/=/", "a\npw=1\nb\n", "a\npw=\nb\n", "pw=\nc\n", "pw=1\nc\n"),
        ("tr -d '\\r'", "a\r\nb\r\n", "a\nb\n", "a\nc\n", "a\r\nc\r\n"),
    ],
)
def test_what_a_filter_hides_from_git_stays_in_the_file(box, clean, raw, old, new, expected):
    use_filter(box, clean)
    box.write("a.ini", raw)
    assert write(box, ("a.ini", old, new)).stripped == []
    assert box.read("a.ini") == expected


def test_hidden_content_that_cannot_be_kept_is_named(box):
    use_filter(box, "sed '/^cut$/,$d'")
    box.write("a.ini", "a\ncut\nmine\n")
    assert write(box, ("a.ini", "a\n", "a\nb\n")).stripped == ["a.ini"]
    assert box.read("a.ini") == "a\nb\n"


def test_a_file_comes_back_as_the_original_that_git_would_store_so(box):
    use_filter(box, "sed /pw/d")
    versions = [(b"other\n", 0o644), (b"a\npw=1\n", 0o600)]
    write(box, ("a.ini", None, "a\n"), originals=lambda _: versions)
    assert (box.read("a.ini"), mode(box, "a.ini")) == ("a\npw=1\n", 0o600)


def test_nothing_that_git_does_not_show_is_written_over(box):
    box.write(".gitignore", ".env\n*.log\n")
    box.commit()
    box.git("update-index", "--assume-unchanged", "README.md")
    mine = {".env": "real\n", "README.md": "mine\n", "out/a.log": "log\n", "b.log": "log\n"}
    for name, content in mine.items():
        box.write(name, content)
    (box.root / "link").symlink_to(box.home)
    new = [(name, None, "new\n") for name in (".env", "out", "b.log/x", "link/x")]

    written = write(box, ("README.md", "An app.\n", "Theirs.\n"), *new)

    assert sorted(written.left_alone) == [".env", "README.md", "b.log/x", "link/x", "out"]
    assert {name: box.read(name) for name in mine} == mine


def test_a_file_and_a_folder_change_places(box):
    box.write("a", "1\n")
    box.write("b/c", "2\n")
    write(box, ("a", "1\n", None), ("a/c", None, "1\n"), ("b/c", "2\n", None), ("b", None, "2\n"))
    assert (box.read("a/c"), box.read("b")) == ("1\n", "2\n")


def test_files_outside_a_sparse_cone_are_written(box):
    box.write("out/a", "1\n")
    box.commit()
    box.git("sparse-checkout", "set", "in")
    write(box, ("out/a", "1\n", "2\n"), ("new/b", None, "3\n"))
    assert (box.read("out/a"), box.read("new/b")) == ("2\n", "3\n")


def test_a_file_keeps_line_ends_that_a_checkout_would_convert(box):
    box.git("config", "core.autocrlf", "true")
    box.write("run.sh", "a\nb\n")
    write(box, ("run.sh", "a\nb\n", "a\n"))
    assert (box.root / "run.sh").read_bytes() == b"a\n"


def test_a_private_folder_stays_private_when_its_only_file_is_renamed(box):
    box.write("keys/a", "1\n").parent.chmod(0o700)
    write(box, ("keys/a", "1\n", None), ("keys/b", None, "1\n"))
    assert mode(box, "keys") == 0o700
