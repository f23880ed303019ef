"""A line on the terminal that says what a long fit is doing, and for how long it has run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from tqdm import tqdm

#: Work that takes no longer than this shows nothing.
SILENT_SECONDS = 5.0
_REFRESH_SECONDS = 0.5
#: A fit within another one leaves the line to that one.
_line_in_use = Lock()
_step = ""


def report(step: str) -> None:
    """Say what is being done now."""
    global _step
    _step = step


@contextmanager
def progress(name: str) -> Iterator[None]:
    """Show the time and the last :func:`report`, if standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty() and _line_in_use.acquire(blocking=False)):
        yield
        return
    finished = Event()

    def show() -> None:
        layout = "{desc}: {elapsed}{postfix}"
        with tqdm(desc=name, bar_format=layout, delay=SILENT_SECONDS, leave=False) as line:
            while not finished.wait(_REFRESH_SECONDS):
                line.set_postfix_str(_step, refresh=False)
                line.update(0)

    report("")
    clock = Thread(target=show, daemon=True)
    clock.start()
    try:
        yield
    finally:
        finished.set()
        clock.join()
        _line_in_use.release()
