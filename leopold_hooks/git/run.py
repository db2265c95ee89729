"""Runs git. Importing `subprocess` would cost the hooks more than running git does."""

from __future__ import annotations

import os
import select
import time

from leopold_hooks.errors import InputError, LeopoldError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_SIGKILL = 9
_SIGPIPE = 13
_CHUNK = 1 << 16


class GitError(LeopoldError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class GitTimeoutError(GitError):
    pass


def _exchange(pending: bytes, into: int, outputs: list[int], deadline: float | None) -> list[bytes]:
    """Feed one pipe while draining the others, until they end. Closes `into`."""
    chunks: dict[int, list[bytes]] = {descriptor: [] for descriptor in outputs}
    reading, writing, unsent = list(outputs), [into], memoryview(pending)
    os.set_blocking(into, False)
    try:
        while reading:
            if writing and not unsent:
                os.close(writing.pop())
            wait = None if deadline is None else max(0, deadline - time.monotonic())
            readable, writable, _ = select.select(reading, writing, [], wait)
            if wait == 0 or not (readable or writable):
                raise GitTimeoutError("git took too long")
            if writable:
                try:
                    unsent = unsent[os.write(into, unsent[:_CHUNK]) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
            for descriptor in readable:
                chunks[descriptor].append(os.read(descriptor, _CHUNK))
                if not chunks[descriptor][-1]:
                    reading.remove(descriptor)
    finally:
        if writing:
            os.close(into)
    return [b"".join(chunks[descriptor]) for descriptor in outputs]


def git_bytes(
    cwd: str,
    *args: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    deadline: float | None = None,
) -> bytes:
    """What git printed. `env` is added to ours; `deadline` is a `time.monotonic()` value."""
    (child_in, into), (out, child_out), (err, child_err) = os.pipe(), os.pipe(), os.pipe()
    childs_ends = (child_in, child_out, child_err)
    try:
        pid = os.posix_spawnp(
            "git",
            ["git", "-C", cwd, *args],
            {**os.environ, **(env or {})},
            file_actions=[(os.POSIX_SPAWN_DUP2, end, n) for n, end in enumerate(childs_ends)],
            setsigdef=[_SIGPIPE],
            setpgroup=0,  # a signal to our group must not kill git while it holds a lock file
        )
    except FileNotFoundError:
        raise InputError("git is not on the PATH. Install it.") from None
    finally:
        for end in childs_ends:
            os.close(end)
    try:
        output, complaint = _exchange(stdin, into, [out, err], deadline)
    except GitTimeoutError:
        os.kill(pid, _SIGKILL)
        raise
    finally:
        os.close(out)
        os.close(err)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status:
        raise GitError(f"git failed: {os.fsdecode(complaint).strip() or args}", status)
    return output


def git(
    cwd: str,
    *args: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    deadline: float | None = None,
) -> str:
    """Like `git_bytes`, as text without the final newline."""
    output = git_bytes(cwd, *args, env=env, stdin=stdin, deadline=deadline)
    return os.fsdecode(output).removesuffix("\n")
