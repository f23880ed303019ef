"""How each estimator's fit grows from 20,000 rows to 200,000, and what a second core gains.

Run ``python benchmarks/growth.py [ESTIMATOR ...]`` on a quiet machine. It records data/growth.csv.
"""

import multiprocessing
import signal
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from harness import DATA, peak_gigabytes, record

ESTIMATORS = ("JTELM", "SpaceAdjustment", "PinTSVM", "ManifoldMKL", "DAESVM", "AutoClassifier")
#: The rows and the threads of each fit.
FITS = ((20_000, 1), (200_000, 1), (200_000, 2))
LIMIT_SECONDS = 180
#: The fits take turns this many times, and each one's best time counts.
N_ROUNDS = 2


def warped_classes(n):
    """Four classes in 40 columns, with every tenth row labelled. No limit was tuned on these.

    Each class is five stretched clusters in 10 hidden dimensions, seen through a noisy tanh layer.
    A smaller set is the start of a larger one.
    """
    import numpy as np

    rng, most = np.random.default_rng(2718), max(rows for rows, _ in FITS)
    cluster = rng.integers(20, size=most)
    centres, spreads = rng.normal(size=(20, 10)), rng.uniform(0.5, 1.2, size=(20, 10))
    hidden = centres[cluster] + spreads[cluster] * rng.normal(size=(most, 10))
    X = np.tanh(hidden @ rng.normal(size=(10, 40)) / 4) + 0.2 * rng.normal(size=(most, 40))
    return X[:n].copy(), cluster[:n] % 4, np.arange(n) % 10 == 0


def fit_here(name, n, threads):
    from joblib.externals.loky import get_reusable_executor
    from threadpoolctl import threadpool_limits

    import transduct
    from transduct.datasets import hide_labels

    warnings.simplefilter("ignore")
    signal.alarm(LIMIT_SECONDS)  # ends this process
    Estimator = getattr(transduct, name)
    X, y, labeled = warped_classes(n)
    given = hide_labels(y, labeled)
    with threadpool_limits(threads):
        Estimator().fit(X[:400], given[:400])  # loads the compiled code
        start = time.perf_counter()
        model = Estimator().fit(X, given)
        seconds = time.perf_counter() - start
    get_reusable_executor().shutdown()  # or this process would wait for its idle workers
    return {
        "seconds": seconds,
        "gigabytes": peak_gigabytes(),
        "accuracy": 100 * float((model.transduction_ == y)[~labeled].mean()),
        "approximation": model.approximation_ or "",
        "stopped": "",
    }


def measure(name, n, threads):
    """Fit in a fresh process, which is ended if it passes the time limit."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(fit_here, name, n, threads).result()
        except BrokenProcessPool:
            return {"stopped": f"not finished in {LIMIT_SECONDS} seconds"}
        except MemoryError as error:
            return {"stopped": str(error)}


if __name__ == "__main__":
    for name in sys.argv[1:] or ESTIMATORS:
        rounds = [{fit: measure(name, *fit) for fit in FITS} for _ in range(N_ROUNDS)]
        for n, threads in FITS:
            tries = (one[n, threads] for one in rounds)
            figures = min(tries, key=lambda one: one.get("seconds", LIMIT_SECONDS))
            record(
                DATA / "growth.csv",
                {"method": name, "rows": str(n), "cores": str(threads)},
                figures,
            )
            print(name, n, threads, figures, flush=True)
