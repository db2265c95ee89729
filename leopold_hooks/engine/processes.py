"""Child processes that end with their item, their time limit, or the driver."""

import os
import select
import shutil
import subprocess
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from leopold_hooks.engine.stops import Halt, Stop

TIMED_OUT = 124
_KEEPS_AWAKE = (
    ("caffeinate", "-i"),
    ("systemd-inhibit", "--what=idle:sleep", "--who=leopold", "--why=A plan is running"),
)
_KILLED = 137
_GLANCE = 0.05  # seconds between two looks at a running child

# Each command runs in a process group of its own, under this script. Its stdin is a lifeline:
# when the driver closes it or dies, even by SIGKILL, the watcher ends the group.
_SUPERVISOR = """
input=$1 output=$2 errors=$3
shift 3
trap : TERM INT PIPE
exec 3<&0
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 3; kill -KILL 0) &
"$@" <"$input" >>"$output" 2>>"$errors" 3<&-
status=$?
kill -KILL $!
wait
echo $status
kill -KILL 0
"""


class Processes:
    """`witness` is a descriptor that stays open for as long as any child lives."""

    def __init__(self, witness: int = subprocess.DEVNULL) -> None:
        self._witness = witness
        self._cancelled, self._cancel = os.pipe()
        for end in (self._cancelled, self._cancel):
            weakref.finalize(self, os.close, end)
        self.is_cancelled = False

    def cancel(self) -> None:
        """End every child, now and from now on. A signal handler may call this."""
        self.is_cancelled = True
        os.write(self._cancel, b".")

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise Halt(Stop.INTERRUPTED, "Interrupted.")

    def sleep(self, seconds: float) -> None:
        select.select([self._cancelled], [], [], seconds)
        self.raise_if_cancelled()

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        output: Path,
        errors: Path | None = None,
        stdin: Path = Path(os.devnull),
        watch: Callable[[], object] = lambda: None,
    ) -> int | None:
        """Return the exit status, or None after a timeout. Output goes to files, not through us.

        `watch` is called while it runs, and ends it by returning something true.
        """
        self.raise_if_cancelled()
        output.write_bytes(b"")
        files = map(str, (stdin, output, errors or output))
        with subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, "leopold", *files, *argv],
            cwd=cwd,
            env=os.environ | dict(env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._witness,
            start_new_session=True,
        ) as supervisor:
            assert supervisor.stdout
            watched = [supervisor.stdout.fileno(), self._cancelled]
            deadline, is_late = time.monotonic() + timeout, False
            while not (ready := select.select(watched, [], [], _GLANCE)[0]) and not watch():
                if is_late := time.monotonic() > deadline:
                    break
            status, _ = supervisor.communicate()  # which cuts the lifeline
        if watched[0] not in ready:
            self.raise_if_cancelled()
        if is_late:
            return None
        return int(status or _KILLED)


@contextmanager
def kept_awake() -> Iterator[None]:
    """Keep the machine from falling asleep, where the system has a program for that."""
    words = next((words for words in _KEEPS_AWAKE if shutil.which(words[0])), None)
    if words is None:
        yield
        return
    # `cat` ends when its input closes, and so also when we are killed.
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [*words, "cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ):
        yield
