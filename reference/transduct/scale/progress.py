"""A line that says what a long job is doing, and for how long it has run."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from tqdm import tqdm

#: Work that takes no longer than this shows nothing.
SILENT_SECONDS = 5.0
_REFRESH_SECONDS = 0.5
#: A log cannot take a line back, so each of its waits is longer than the last by this factor.
_SLOWING = 1.2
#: A fit within another one leaves the line to that one.
_line_in_use = Lock()
_step = ""


def report(step: str) -> None:
    """Say what is being done now."""
    global _step
    _step = step


def _is_watched() -> bool:
    """Say whether standard error is a terminal or a notebook, where a line can be redrawn."""
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")


def _redraw(name: str, finished: Event) -> None:
    layout = "{desc}: {elapsed}{postfix}"
    with tqdm(desc=name, bar_format=layout, delay=SILENT_SECONDS, leave=False) as line:
        while not finished.wait(_REFRESH_SECONDS):
            line.set_postfix_str(_step, refresh=False)
            line.update(0)


def _log(name: str, finished: Event) -> None:
    start, wait = time.monotonic(), SILENT_SECONDS
    while not finished.wait(wait):
        elapsed = tqdm.format_interval(time.monotonic() - start)
        print(f"{name}: {elapsed}, {_step}".removesuffix(", "), file=sys.stderr, flush=True)
        wait *= _SLOWING


@contextmanager
def progress(name: str, logged: bool = False) -> Iterator[None]:
    """Show the time and the last :func:`report` on a terminal or in a notebook.

    Work that is ``logged``, as a command's is, writes plain lines to any other standard error.
    The environment variable ``TRANSDUCT_PROGRESS=0`` turns both off.
    """
    wanted = sys.stderr and os.environ.get("TRANSDUCT_PROGRESS") != "0"
    if not (wanted and (logged or _is_watched()) and _line_in_use.acquire(blocking=False)):
        yield
        return
    report("")
    finished = Event()
    clock = Thread(target=_redraw if _is_watched() else _log, args=(name, finished), daemon=True)
    clock.start()
    try:
        yield
    finally:
        finished.set()
        clock.join()
        _line_in_use.release()
