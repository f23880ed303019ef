"""``evaluate``, beside the loop that a user would write for the same fits."""

from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from harness import Case
from transduct.datasets import load_task
from transduct.datasets.domains import TASKS

FAMILY = "office_caltech_surf"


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


CASES = [beside_a_loop(KNeighborsClassifier(1)), beside_a_loop(SVC())]
