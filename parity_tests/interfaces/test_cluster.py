"""`reproduce --scheduler`, on a cluster of two workers at the loopback address."""

import threading
import time

import psutil
import pytest
from sklearn.naive_bayes import GaussianNB

from transduct.cli import main
from transduct.experiments import evaluate
from transduct.experiments.results import read_results

distributed = pytest.importorskip("distributed", reason='needs `pip install ".[cluster]"`')
dask = pytest.importorskip("dask")


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSDUCT_DATA", "")
    monkeypatch.setenv("TRANSDUCT_CACHE", str(tmp_path / "none"))
    command = ["reproduce", "yang2025", "--quick", "--table", "UCI", "--jobs", "1", "--out"]
    path, killed_after = tmp_path / "cluster" / "yang2025.csv", []
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def kill_a_worker():
            deadline = time.monotonic() + 120
            while not (done := read_results(path).outcomes) and time.monotonic() < deadline:
                time.sleep(0.002)
            psutil.Process(cluster.workers[0].pid).kill()
            killed_after.append(len(done))

        killer = threading.Thread(target=kill_a_worker, daemon=True)
        killer.start()
        assert main([*command, str(path.parent), "--scheduler", cluster.scheduler_address]) == 0
        killer.join()
    assert main([*command, str(tmp_path)]) == 0

    there, here = (
        {run: outcome["score"] for run, outcome in read_results(file).outcomes.items()}
        for file in (path, tmp_path / "yang2025.csv")
    )
    assert 0 < killed_after[0] < len(here)
    assert there == here
    assert path.read_text().count("\n") == 1 + len(here)


def test_a_method_that_kills_its_worker_is_reported_and_the_rest_go_on():
    class Fatal(GaussianNB):
        def fit(self, X, y):
            psutil.Process().kill()

    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(threads_per_worker=1, **options) as cluster,
        pytest.warns(UserWarning, match="Fatal failed on .*KilledWorker"),
    ):
        scheduler = cluster.scheduler_address
        result = evaluate([GaussianNB, Fatal], "bundled_digits", scheduler=scheduler)
    assert result.table()["GaussianNB"].notna().all()
