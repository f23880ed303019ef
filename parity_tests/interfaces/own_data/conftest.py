"""Files in a scratch folder, and the commands as a user runs them."""

import csv
from pathlib import Path

import numpy as np
import pytest

from transduct.cli import main


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save():
    """Write text, or rows of cells, to a file, and return its name."""

    def save(name, content, encoding="utf-8"):
        with Path(name).open("w", encoding=encoding, newline="") as file:
            file.write(content) if isinstance(content, str) else csv.writer(file).writerows(content)
        return name

    return save


@pytest.fixture
def load():
    def load(name, delimiter=","):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))

    return load


@pytest.fixture
def run(capsys):
    """Run a command that must succeed in silence on standard error, and return what it printed."""

    def run(command, *more):
        status = main([*command.split(), *more])
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return out

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that must fail in one line and change no file, and return that line."""

    def refused(command, *more):
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        names = set(Path().iterdir())
        status = main([*command.split(), *more])
        out, err = capsys.readouterr()
        assert (status, err.count("\n")) == (1, 1)
        assert "Wrote" not in out
        assert set(Path().iterdir()) == names
        assert all(path.read_bytes() == content for path, content in before.items())
        return err

    return refused


@pytest.fixture
def clusters():
    """Forty rows in two far clusters, their classes 1 and 2, and which twelve are labelled."""
    y = np.arange(40) % 2 + 1
    X = np.random.default_rng(0).normal(size=(40, 3)) + 8.0 * y[:, None]
    return X.round(2), y, np.arange(40) < 12
