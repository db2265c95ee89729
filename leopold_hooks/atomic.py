"""The one way to replace a file. The guard loads this for snapshots, so it imports little."""

import os
from _thread import get_ident


def write_atomic(path: str, data: bytes, *, durable: bool = True) -> None:
    """Replace a file whole or not at all, keeping its mode and any symlink to it.

    Unless it is `durable`, a power cut may still lose the new content.
    """
    target = os.path.realpath(path)
    draft = f"{target}.{os.getpid()}-{get_ident()}.tmp"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        with open(draft, "wb") as file:
            if os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
