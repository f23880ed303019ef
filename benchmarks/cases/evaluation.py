"""``evaluate``, beside the loop that a user would write for the same fits."""

import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from joblib.externals.loky import get_reusable_executor
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from harness import Case
from transduct.datasets import load_task
from transduct.datasets.domains import TASKS

FAMILY = "office_caltech_surf"
LOOP = """
from {0} import {1}
from transduct.datasets import load_task
from transduct.datasets.domains import TASKS
for task in TASKS["{2}"]:
    X, y, source = load_task("{2}", task)
    print(task, {1}().fit(X[source], y[source]).score(X[~source], y[~source]))
"""


def beside_a_loop(model):
    def ours():
        from transduct.experiments import evaluate

        def work():
            runs = evaluate({"Mine": model}, FAMILY, progress=False).frame()
            return runs.query("method == 'Mine'")["score"].mean()

        return work

    def loop():
        def score(X, y, source):
            return 100 * clone(model).fit(X[source], y[source]).score(X[~source], y[~source])

        return lambda: sum(score(*load_task(FAMILY, task)) for task in TASKS[FAMILY]) / 12

    name, against = f"evaluate, with {type(model).__name__}", "a loop over the bare fits"
    return Case(name, "the 12 SURF tasks", ours, against, loop, 2 / 3)


def process(*arguments):
    def work():
        with TemporaryDirectory() as empty:
            subprocess.run([sys.executable, *arguments], cwd=empty, check=True, capture_output=True)

    return work


def beside_a_script(module, name):
    line = f"-m transduct evaluate {module}:{name} --protocol {FAMILY} --jobs 1"
    return Case(
        f"transduct evaluate, with {name}",
        "the 12 SURF tasks",
        partial(process, *line.split()),
        "a script of the bare fits, with no table or figure",
        partial(process, "-c", LOOP.format(module, name, FAMILY)),
        2 / 3,
    )


def on_cores(n_jobs):
    from transduct import JTELM
    from transduct.baselines import JDA
    from transduct.experiments import evaluate

    def work():
        methods = [JTELM(), JDA(), SVC()]
        result = evaluate(methods, FAMILY, seeds=2, recorded=False, n_jobs=n_jobs, progress=False)
        get_reusable_executor().shutdown()  # so that each call pays for starting its processes
        return result.frame()["score"].mean()

    return work


CASES = [
    beside_a_loop(KNeighborsClassifier(1)),
    beside_a_loop(SVC()),
    beside_a_script("sklearn.neighbors", "KNeighborsClassifier"),
    beside_a_script("sklearn.ensemble", "RandomForestClassifier"),
    Case(
        "evaluate, on two cores",
        "JTELM, JDA and SVC, twice on the 12 SURF tasks",
        partial(on_cores, 2),
        "itself, on one core",
        partial(on_cores, 1),
        1.6,
    ),
]
