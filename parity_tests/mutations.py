"""Break one equation at a time, in a copy of the package, and check that a test notices."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

#: For each experiment: its paper's folder, and pieces of equations.py with a wrong replacement.
MUTATIONS = {
    ("yang2025", "manifold_mkl"): [
        ("** (1 / (p + 1))", "** (2 / (p + 1))"),
        ("+ r_I * L @ K", "+ 2 * r_I * L @ K"),
    ],
    ("singla2021", "pin_tsvm"): [
        ("p=1 + tau", "p=1 - tau"),
        ("return problem.loss.q * problem.C", "return -problem.loss.q * problem.C"),
    ],
    ("zang2023", "jtelm"): [
        ("/ C + alpha * S", "/ C + 2 * alpha * S"),
        ("gamma / (gamma + 1 / delta)", "gamma / (gamma - 1 / delta)"),
    ],
    ("he2018", "daesvm"): [
        ("may_be_positive, 1.0, 0.0", "may_be_positive, -1.0, 0.0"),
        ("return n / KM.shape[1]", "return 2 * n / KM.shape[1]"),
    ],
    ("azimifar", "space_adjustment"): [
        ("error - terms.beta", "error + terms.beta"),
        ("C[j, j] - 2 * C[i, j]", "C[j, j] - C[i, j]"),
    ],
}


def first_failure(paper, copy):
    """Run a paper's tests of equations on the copy, and name the first that fails, if any does."""
    command = [sys.executable, "-m", "pytest", "parity_tests/equations", "-xq", "--paper", paper]
    environment = {**os.environ, "PYTHONPATH": str(copy / "reference")}
    report = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return next((s.split()[1] for s in report.stdout.splitlines() if s.startswith("FAILED")), None)


def main():
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("reference", "data"):
            shutil.copytree(ROOT / part, copy / part)
        for (paper, package), changes in MUTATIONS.items():
            if failure := first_failure(paper, copy):
                sys.exit(f"{failure} fails with no equation broken.")
            path = copy / "reference" / "transduct" / "papers" / package / "equations.py"
            source = path.read_text("utf-8")
            for right, wrong in changes:
                assert source.count(right) == 1, f"{right!r} is not once in {package}"
                path.write_text(source.replace(right, wrong), "utf-8")
                failure = first_failure(paper, copy)
                print(f"{package}: {wrong}\n    {failure or 'NO TEST FAILED'}", flush=True)
                survivors += failure is None
            path.write_text(source, "utf-8")
    sys.exit(survivors)


if __name__ == "__main__":
    main()
