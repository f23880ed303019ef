"""The loaders, and downloading from a server on the loopback address."""

import hashlib
import threading
import time
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from support import need
from transduct.cli import main
from transduct.datasets import DataUnavailable, load_sslbook, load_table, locate
from transduct.datasets.catalogue import DataSet, File, catalogue
from transduct.datasets.tables import TABLES

FEATURES = {"german": 24, "vote": 16, "heart_statlog": 13, "saheart": 9, "musk2": 166}


@pytest.mark.parametrize("name", TABLES)
def test_table(name):
    need(name)
    X, y = load_table(name)
    assert X.shape == (catalogue()[name].rows, FEATURES.get(name, X.shape[1]))
    assert np.isfinite(X).all() and 2 <= len(set(y)) <= 7


def test_german_rows_that_have_spaces_for_commas():
    need("german")
    X, y = load_table("german")
    assert X[18, :4].tolist() == [2, 24, 2, 126]
    assert np.bincount(y).tolist() == [0, 700, 300]


@pytest.mark.parametrize("name", ["digit1", "usps", "coil2", "bci", "g241c", "g241n"])
def test_benchmark_splits_hold_every_row_once(name):
    X, y, labeled = load_sslbook(name, split=11)
    assert len(np.unique(X, axis=0)) == catalogue()[f"sslbook_{name}"].rows
    assert set(y) == {-1, 1} and labeled.sum() == 100


class Host(SimpleHTTPRequestHandler):
    """Serves files, but refuses the first requests if a file called "busy" gives their number."""

    def do_GET(self):
        busy = Path(self.directory, "busy")
        if not (busy.exists() and (refusals := int(busy.read_text()))):
            return super().do_GET()
        busy.write_text(str(refusals - 1))
        self.send_response(429)
        self.send_header("Retry-After", "7")
        self.end_headers()


@pytest.fixture
def pauses(monkeypatch):
    """Record the pauses between attempts, in place of waiting."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def served(tmp_path, monkeypatch, pauses):
    """A data set whose first address is dead and whose second is the returned file."""
    source = tmp_path / "table.csv"
    source.write_bytes(b"1,2\n")
    server = HTTPServer(("127.0.0.1", 0), partial(Host, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    urls = [f"http://127.0.0.1:{server.server_port}/{name}" for name in ("gone", source.name)]
    file = File("toy/table.csv", 4, hashlib.sha256(b"1,2\n").hexdigest(), urls)
    monkeypatch.setitem(catalogue(), "toy", DataSet("toy", 1, "", "", (file,)))
    monkeypatch.setenv("TRANSDUCT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield source
    server.shutdown()
    server.server_close()


def test_download(served):
    with pytest.raises(DataUnavailable, match="transduct datasets --download toy"):
        locate("toy")
    assert main(["datasets", "--download", "toy"]) == 0
    (path,) = locate("toy")
    assert path.read_bytes() == b"1,2\n"
    assert path.stat().st_mode == served.stat().st_mode
    path.write_bytes(b"1,3\n")
    with pytest.raises(ValueError, match="differs"):
        locate("toy")


def test_a_changed_download_is_rejected(served, capsys):
    served.write_bytes(b"1,3\n")
    assert main(["datasets", "--download", "toy"]) == 1
    assert "checksum is wrong" in capsys.readouterr().err
    assert not list(served.parent.glob("cache/toy/*"))


def test_a_busy_host_is_asked_again_when_it_says(served, pauses):
    served.with_name("busy").write_text("4")
    assert main(["datasets", "--download", "toy"]) == 0
    assert pauses.count(7) == 4


def test_one_failure_does_not_stop_the_other_data_sets(served, monkeypatch, capsys):
    (file,) = catalogue()["toy"].files
    lost = replace(file, path="lost/table.csv", urls=file.urls[:1])
    monkeypatch.setitem(catalogue(), "lost", DataSet("lost", 1, "", "", (lost,)))
    assert main(["datasets", "--download", "lost", "toy"]) == 1
    assert "again to resume" in capsys.readouterr().err
    assert locate("toy")


def test_a_file_is_recognised_by_its_git_blob_id():
    need("office_caltech_decaf6")
    files = catalogue()["office_caltech_decaf6"].files
    for file, path in zip(files, locate("office_caltech_decaf6"), strict=True):
        by_blob_alone = replace(file, sha256=None)
        assert by_blob_alone.matches(path.read_bytes())
        assert not by_blob_alone.matches(path.read_bytes() + b" ")
