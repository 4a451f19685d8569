"""Calls a function in a process of its own, so that what it runs can't take the caller down.

This guards against accidents: endless loops, exits, crashes, prints and prompts. It is no sandbox.
The two processes talk through files in a temporary folder, which also works under a profiler.
"""

import faulthandler
import os
import pickle
import pkgutil
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal, Self, TextIO

from fuselab.errors import FuseLabError
from fuselab.files import write_atomically

# Work that keeps a deadline of its own knows more about why it is late. It gets this long to say.
GRACE_SECONDS = 2
_POLL_SECONDS = 0.01
_OWN_SECONDS = 120  # for starting and for ending, when none of the function's work is under way
# How long past its allowance a worker may live. It ends itself on time, unless it is frozen.
_BACKSTOP_SECONDS = 5
_FRAME = re.compile(r'^\s*File "(.*)", line (\d+)', re.M)
_LOG_BYTES = 20_000


class Stopped(Exception):
    """The process ended without an answer."""

    def __init__(self, stack: str, status: int, log: str, doing: str) -> None:
        self.status, self.log, self.doing = status, log, doing
        self.kind: Literal["out_of_time", "crash", "early_exit"] = "early_exit"
        if stack.startswith("Timeout"):
            self.kind = "out_of_time"
        elif status < 0 or "Fatal Python error" in stack:
            self.kind = "crash"
        self._frames = [(file, int(line)) for file, line in _FRAME.findall(stack)]
        super().__init__(self.kind)

    def cause(self, seconds: float = _OWN_SECONDS) -> str:
        """What happened, as the end of a sentence. `seconds` is what the work was allowed."""
        if self.kind == "out_of_time":
            return f"was still {self.doing or 'running'} after {seconds:g} s"
        if self.kind == "early_exit":
            return f"exited early, with status {self.status}"
        how = signal.strsignal(-self.status) if self.status < 0 else f"status {self.status}"
        return f"crashed its process ({how})"

    def place_in(self, files: Iterable[Path]) -> tuple[Path, int] | None:
        """The innermost line that was running, among these files."""
        # faulthandler writes the innermost frame first, and escapes whatever isn't ASCII.
        own = {str(file).encode("ascii", "backslashreplace").decode(): file for file in files}
        return next(((own[file], line) for file, line in self._frames if file in own), None)


class Worker:
    """Starts calling "module:name" at once. Use it in a `with`, which ends the process."""

    def __init__(
        self,
        function: str,
        *args: Any,
        launcher: Sequence[str] = (),
        settings: Mapping[str, str] | None = None,
    ) -> None:
        """`launcher` goes before the command, and `settings` into its environment."""
        self._post = Path(tempfile.mkdtemp(prefix="fuselab-"))
        (self._post / "call").write_bytes(pickle.dumps((function, args)))
        (self._post / "scratch").mkdir()
        start = f"from {__name__} import serve; serve({os.getpid()}, {bool(launcher)})"
        with (self._post / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [*launcher, sys.executable, "-P", "-c", start, self._post],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={
                    **os.environ,
                    "PYTHONUNBUFFERED": "1",
                    "PYTHONIOENCODING": "utf-8:backslashreplace",
                    **(settings or {}),
                },
                start_new_session=True,
            )
        if launcher:
            write_atomically(self._post / "launcher", b"%d" % self._process.pid, durable=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        shutil.rmtree(self._post, ignore_errors=True)

    @property
    def log(self) -> str:
        """The end of what the process has printed."""
        with (self._post / "log").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES))
            return log.read().decode(errors="replace")

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    def wait_until_ready(self, show: Callable[[str], None]) -> None:
        """Wait until it calls `wait_for_turn`, or has died, which `finish` then reports."""
        self._wait(show, (self._post / "ready").exists)

    def finish(
        self,
        show: Callable[[str], None] = lambda _: None,
        lock: AbstractContextManager[Any] | None = None,
    ) -> Any:
        """Give it its turns, and return its answer. Raises its FuseLabError, or Stopped.

        Each turn holds `lock`, and lasts until the process steps `aside` or has ended.
        """
        while self._process.poll() is None:
            with lock or nullcontext():
                (self._post / "turn").touch()
                self._wait(show, lambda: not (self._post / "turn").exists())
            self.wait_until_ready(show)
        self.stop()
        if (self._post / "answer").exists():
            answer = pickle.loads((self._post / "answer").read_bytes())
            if isinstance(answer, FuseLabError):
                raise answer
            return answer
        if not (self._post / "stack").exists():
            raise NotStartedError(f"A worker process didn't start:\n{self.log.strip()}")
        stack = (self._post / "stack").read_text(errors="replace")
        raise Stopped(stack, self._process.returncode, self.log, self._allowance()[1])

    def stop(self) -> None:
        """End the process, and any that it started."""
        if self._process.poll() is None:
            import psutil

            # A launcher may have given its child a process group of its own.
            with suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            self._process.kill()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _allowance(self) -> tuple[float, str, float]:
        """The latest call of `allow`: its seconds, its `doing`, and when it was made."""
        try:
            return pickle.loads((self._post / "allowance").read_bytes())  # type: ignore[no-any-return]
        except OSError:
            return _OWN_SECONDS, "starting", 0

    def _wait(self, show: Callable[[str], None], done: Callable[[], bool]) -> None:
        known, since = None, time.monotonic()
        while self._process.poll() is None and not done():
            if (allowance := self._allowance()) != known:
                known, since = allowance, time.monotonic()
                show(allowance[1])
            elif time.monotonic() - since > allowance[0] + _BACKSTOP_SECONDS:
                self.stop()
                (self._post / "stack").write_text("Timeout")
            time.sleep(_POLL_SECONDS)


class NotStartedError(FuseLabError):
    pass


# The rest runs in the worker's process. Elsewhere, `allow` does nothing.
_post: Path
_parent: int
_own: int  # a fork of the worker has no part in its clock or its answer
_stack: TextIO | None = None
_allowed = float(_OWN_SECONDS), "starting"
_has_turn = False


def allow(seconds: float, doing: str = "") -> None:
    """End the process, noting where it was, unless this is called again in time."""
    global _allowed
    if _stack is not None and os.getpid() == _own:
        _allowed = seconds, doing
        faulthandler.dump_traceback_later(seconds, exit=True, file=_stack)
        allowance = pickle.dumps((seconds, doing, time.time()))
        write_atomically(_post / "allowance", allowance, durable=False)


def scratch_folder() -> Path:
    """A folder that is removed with the worker, however it ends."""
    return _post / "scratch"


def wait_for_turn() -> None:
    """Say that the preparations are done, and wait until the caller asks for the answer."""
    import psutil

    global _has_turn
    before = _allowed
    allow(_OWN_SECONDS, "waiting")
    faulthandler.cancel_dump_traceback_later()
    (_post / "ready").touch()
    with _launcher_paused():
        while not (_post / "turn").exists():
            if not psutil.pid_exists(_parent):
                sys.exit(1)
            time.sleep(2 * _POLL_SECONDS)
    _has_turn = True
    allow(*before)


@contextmanager
def _launcher_paused() -> Iterator[None]:
    """Nsight Compute keeps a core busy even while its program sleeps."""
    import psutil

    note, me = _post / "launcher", psutil.Process()
    paused: set[psutil.Process] = set()
    with suppress(FileNotFoundError, psutil.Error):
        launcher = psutil.Process(int(note.read_bytes()))
        # It may be a script, which leaves the work to a child.
        paused = {launcher, *launcher.children(True)} - {me, *me.children(True)}
    try:
        for process in paused:
            with suppress(psutil.Error):
                process.suspend()
        yield
    finally:
        for process in paused:
            with suppress(psutil.Error):
                process.resume()


@contextmanager
def aside() -> Iterator[None]:
    """Let other workers have the turn during this work. With no turn, it does nothing."""
    global _has_turn
    if not _has_turn or threading.current_thread() is not threading.main_thread():
        yield
        return
    _has_turn = False
    (_post / "ready").unlink(missing_ok=True)
    (_post / "turn").unlink()
    try:
        yield
    finally:
        wait_for_turn()


def serve(parent: int, launched: bool) -> None:
    global _post, _parent, _stack, _own
    _post, _parent, _own, leave = Path(sys.argv.pop()), parent, os.getpid(), os._exit
    function, args = pickle.loads((_post / "call").read_bytes())
    target = pkgutil.resolve_name(function)
    stack = _stack = (_post / "stack").open("w")
    faulthandler.enable(stack)
    allow(_OWN_SECONDS, "starting")

    def leave_a_trace(status: int) -> Any:
        if os.getpid() == _own:
            faulthandler.dump_traceback(stack, all_threads=False)
        leave(status)

    os._exit = leave_a_trace
    try:
        answer = target(*args)
    except FuseLabError as error:
        answer = FuseLabError(str(error))
    except Exception:
        answer = FuseLabError(f"Fuse Lab itself failed:\n{traceback.format_exc()}")
    if os.getpid() != _own:
        leave(0)
    write_atomically(_post / "answer", pickle.dumps(answer), durable=False)
    allow(_OWN_SECONDS, "ending")
    # Stray threads and exit handlers mustn't hold this up, but a profiler needs an orderly exit.
    if not launched:
        leave(0)
