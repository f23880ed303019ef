"""Long work says what it is doing, wherever somebody may be watching."""

import io
import time

import pytest

from transduct.scale import progress
from transduct.scale.threads import in_threads


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def shown(monkeypatch, stream, silent=0.01, logged=False, switch="1"):
    monkeypatch.setattr("sys.stderr", screen := stream())
    monkeypatch.setenv("TRANSDUCT_PROGRESS", switch)
    monkeypatch.setattr(progress, "SILENT_SECONDS", silent)
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0.01)
    with progress.progress("outer", logged), progress.progress("inner", logged):
        in_threads(time.sleep, [0, 0.6], "waiting")
    return screen.getvalue()


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_one_line_is_redrawn_for_a_watcher(monkeypatch, stream):
    text = shown(monkeypatch, stream)
    assert "waiting (50%)" in text and "inner" not in text and "\n" not in text


def test_a_command_writes_whole_lines_to_a_log(monkeypatch):
    text = shown(monkeypatch, io.StringIO, logged=True)
    assert "outer: 00:00, waiting (50%)\n" in text and "\r" not in text


@pytest.mark.parametrize(
    ("stream", "options"),
    [
        (io.StringIO, {}),
        (io.StringIO, {"logged": True, "silent": 60}),
        (Terminal, {"silent": 60}),
        (Terminal, {"switch": "0"}),
    ],
)
def test_quick_unwatched_or_unwanted_progress_is_not_shown(monkeypatch, stream, options):
    assert not shown(monkeypatch, stream, **options).strip()
