"""Time each method beside its peer, on one thread."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from harness import DATA, measure, one_thread, record

HERE = Path(__file__).resolve().parent
RECORD = DATA / "benchmarks.csv"
GROUPS = [module.name for module in pkgutil.iter_modules([str(HERE / "cases")])]


def compare(group: str, index: int) -> dict:
    case = import_module(f"cases.{group}").CASES[index]
    row = {}
    ours, *others = measure(f"cases.{group}", index, ["ours", "other"] if case.other else ["ours"])
    row["seconds"], row["accuracy"], row["gigabytes"] = ours
    for seconds, accuracy, gigabytes in others:
        seconds *= case.other_scale
        row |= {"other_seconds": seconds, "other_accuracy": accuracy, "other_gigabytes": gigabytes}
        row["ratio"] = seconds / row["seconds"]
    return row | {"goal": case.goal, "memory_goal": case.memory_goal}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--match", default="", help="only cases whose method or data contain this")
    parser.add_argument("--record", action="store_true", help=f"update {RECORD.name}")
    arguments = parser.parse_args()
    one_thread()

    for group in arguments.groups or GROUPS:
        for index, case in enumerate(import_module(f"cases.{group}").CASES):
            name = f"{case.method} on {case.data}"
            if arguments.match not in name:
                continue
            try:
                row = compare(group, index)
            except (ImportError, FileNotFoundError) as error:
                print(f"{name}: not measured: {error}", flush=True)
                continue
            figures = (f"{k}={v:.4g}" for k, v in row.items() if isinstance(v, int | float))
            print(f"{name}, against {case.against or 'nothing'}:", *figures, flush=True)
            if arguments.record:
                key = {"group": group, "method": case.method, "data": case.data}
                record(RECORD, key | {"against": case.against}, row)


if __name__ == "__main__":
    main()
