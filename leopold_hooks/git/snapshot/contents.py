"""Reads the contents of saved files, and writes those of large ones.

A large file is in a snapshot's tree under its usual id, but git's object is absent. `large/ID`
lists its pieces instead, so that a new version costs only the pieces that have changed.
"""

from __future__ import annotations

import json
import os

from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.store import Store, lines, read_file, stamp_of, write_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import BinaryIO

    Content = Callable[[], Iterable[bytes]]

_SMALLEST_PIECE = 96 * 1024
_LARGEST_PIECE = 1024 * 1024
_CUT_EVERY = 32 * 1024  # bytes past the smallest piece, on average
_MOST_LINES_TRIED = 4096
_SAMPLE = 4096
_READ_AT_ONCE = 32 * 1024 * 1024


def save_large(store: Store, path: str) -> str:
    """Saves the file unless its content is held already, and returns git's id for that."""
    import hashlib

    with open(os.path.join(store.top, path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        start = hashlib.new(store.object_format, b"blob %d\0" % size)
        blob = hashlib.file_digest(file, start.copy).hexdigest()
        if sizes_of(store, [blob]):
            return blob
        file.seek(0)
        digest, pieces = start.copy(), []
        for piece in _cut(file, size):  # the file may be growing, so this reading is what counts
            store.check_time()
            digest.update(piece)
            pieces.append((hashlib.sha256(piece).hexdigest(), len(piece)))
            _write_piece(store, pieces[-1][0], piece)
    if sum(length for _, length in pieces) != size:
        raise GitError(f"{path} shrank while it was read")
    write_file(store.path("large", digest.hexdigest()), json.dumps(pieces).encode())
    return digest.hexdigest()


def _cut(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Ends a piece after a line whose checksum says so. An insertion thus moves few other cuts."""
    from zlib import crc32

    data = b""
    while data := data + (more := file.read(min(size, _LARGEST_PIECE - len(data)))):
        size -= len(more)
        end = data.find(b"\n", _SMALLEST_PIECE) + 1
        for _ in range(_MOST_LINES_TRIED if end else 0):
            start, end = end, data.find(b"\n", end) + 1
            if not end or crc32(data[start:end]) % _CUT_EVERY < end - start:
                break
        end = end or len(data)
        yield data[:end]
        data = data[end:]


def _write_piece(store: Store, name: str, piece: bytes) -> None:
    from zlib import compress

    path = store.path("pieces", name)
    if not any(stamp_of(path)[:1]):
        is_packed = len(compress(piece[:_SAMPLE], 1)) > 0.9 * _SAMPLE
        write_file(path, compress(piece, 0 if is_packed else 1))
        store.growth += len(piece)


def pieces_of(store: Store, blob: str) -> dict[str, int]:
    """The length of each distinct piece. Empty unless the content is held in pieces."""
    return dict(_listed(store, blob))


def _listed(store: Store, blob: str) -> list[tuple[str, int]]:
    try:
        return [(name, size) for name, size in json.loads(read_file(store.path("large", blob)))]
    except (ValueError, TypeError):
        return []


def sizes_of(store: Store, blobs: Collection[str]) -> dict[str, int]:
    """Of those objects that are held."""
    sizes: dict[str, int] = {}
    if not blobs:
        return sizes
    for answer in store.git("cat-file", "--batch-check", stdin=lines(blobs)).splitlines():
        blob, *_, size = answer.split()
        if size.isdecimal():
            sizes[blob] = int(size)
        elif (pieces := _listed(store, blob)) and all(
            any(stamp_of(store.path("pieces", name))[:1]) for name, _ in pieces
        ):
            sizes[blob] = sum(length for _, length in pieces)
    return sizes


def damaged_files(store: Store, blobs: Iterable[str], *, with_pieces: bool = True) -> list[str]:
    """The store's files that fail their own checksum. Git would not write those again."""
    paths = set()
    for blob in blobs:
        paths.add(store.path("objects", blob[:2], blob[2:]))
        if with_pieces:
            paths.update(store.path("pieces", name) for name in pieces_of(store, blob))
    return [path for path in paths if os.path.isfile(path) and not _unpacks(store, path)]


def _unpacks(store: Store, path: str) -> bool:
    import zlib

    store.check_time()
    try:
        zlib.decompress(read_file(path))
    except zlib.error:
        return False
    return True


def read_contents(store: Store, sizes: dict[str, int]) -> Iterator[tuple[str, Content]]:
    """Each blob that `sizes_of` found, with a function that gives its content in parts."""
    from functools import partial

    batches: dict[int, list[str]] = {}
    total = 0
    for blob, size in sizes.items():
        total += size
        batches.setdefault(total // _READ_AT_ONCE, []).append(blob)
    for batch in batches.values():
        try:
            output, start = store.git_bytes("cat-file", "--batch", stdin=lines(batch)), 0
        except GitError:  # one is damaged, which must not hold up the others
            yield from ((blob, partial(_alone, store, blob)) for blob in batch)
            continue
        for blob in batch:
            header = output[start : output.index(b"\n", start) + 1]
            start += len(header)
            if header.endswith(b" missing\n"):
                yield blob, partial(_joined_pieces, store, blob)
            else:
                yield blob, [output[start : start + sizes[blob]]].copy
                start += sizes[blob] + 1


def _alone(store: Store, blob: str) -> Iterable[bytes]:
    if pieces_of(store, blob):
        return _joined_pieces(store, blob)
    return [store.git_bytes("cat-file", "blob", blob)]


def _joined_pieces(store: Store, blob: str) -> Iterator[bytes]:
    import zlib

    pieces = _listed(store, blob)
    if not pieces:
        raise GitError("its saved content is damaged")
    for name, _ in pieces:
        try:
            yield zlib.decompress(read_file(store.path("pieces", name)))
        except zlib.error:
            raise GitError("its saved content is damaged") from None
