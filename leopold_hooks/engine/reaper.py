"""Runs a client, and then ends all that it left running, whatever process group that is in.

This file is run as a script around every session, so it imports nothing of ours. On Linux the
kernel hands us each orphan. Elsewhere we know them by a variable that they inherit.
"""

import os
import signal
import sys
import time

_MARK = "LEOPOLD_REAPER"
_PR_SET_CHILD_SUBREAPER = 36
# In seconds. Together they stay within the three that a process group is given to end.
_TIME_FOR_THE_CLIENT, _TIME_FOR_STRAYS = 2.0, 0.5
_NOT_STARTED = 127


def reaping(argv: list[str]) -> list[str]:
    """The command that runs `argv` under this script."""
    return [sys.executable, "-I", "-S", __file__, *argv]


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):  # it has just ended
            continue
        if state != b"Z":
            children.setdefault(int(parent), []).append(int(name))
    found = [os.getpid()]
    for pid in found:
        found += children.get(pid, [])
    return found[1:]


def marked_processes(mark: str) -> list[int]:
    """The processes whose environment holds the mark, as far as `ps` shows it."""
    import subprocess

    listing = subprocess.run(["ps", "axeww", "-o", "pid=,command="], capture_output=True).stdout
    rows = (line.split() for line in listing.split(b"\n"))
    return [int(row[0]) for row in rows if f"{_MARK}={mark}".encode() in row and row[0].isdigit()]


def _send(number: int, pids: list[int]) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:  # it has ended, or is another user's
            continue


def _end_strays(mark: str) -> None:
    def strays() -> list[int]:
        return _descendants() if sys.platform == "linux" else marked_processes(mark)

    deadline = time.monotonic() + _TIME_FOR_STRAYS
    _send(signal.SIGTERM, left := strays())
    while left and (left := strays()) and time.monotonic() < deadline:
        time.sleep(0.02)
    for _ in range(3):  # one may start another as it goes
        _send(signal.SIGKILL, left)
        left = left and strays()


def _start(argv: list[str], mark: str) -> tuple[int, int]:
    """Return the client's id and its input. That is a pipe: Claude Code 2.1.195 reads no file."""
    out_of, into = os.pipe()
    client = os.posix_spawnp(
        argv[0],
        argv,
        os.environ | {_MARK: mark},
        file_actions=[(os.POSIX_SPAWN_DUP2, out_of, 0)],
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # which Python ignores
    )
    os.close(out_of)
    return client, into


def main(argv: list[str]) -> int:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    mark = os.urandom(8).hex()
    # The client is in our process group, so it has been asked to end too.
    signal.signal(
        signal.SIGTERM, lambda *_: signal.setitimer(signal.ITIMER_REAL, _TIME_FOR_THE_CLIENT)
    )
    signal.signal(signal.SIGALRM, lambda *_: _send(signal.SIGKILL, [client]))
    try:
        client, into = _start(argv, mark)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_STARTED
    try:
        with open(into, "wb") as pipe:
            pipe.write(sys.stdin.buffer.read())
    except BrokenPipeError:  # its status will say why
        pass
    while (ended := os.wait())[0] != client:
        pass
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    _end_strays(mark)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
