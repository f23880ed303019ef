"""Run MATLAB code under Octave, and record what it gives.

``python parity_tests/octave.py`` writes data/oracles/toolkit.json and twins.json afresh.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from transduct._paths import DATA
from transduct.matlab import MATLAB_FILES
from twins import CALLS, twin_call

SCRIPTS = Path(__file__).resolve().parent / "matlab"
SVM_OPTIONS = {
    "c_svc": "-s 0 -t 1 -d 2 -r 1 -w2 3 -e 1e-8",
    "nu_svc": "-s 1 -n 0.3 -e 1e-8",
    "one_class": "-s 2 -n 0.2 -e 1e-8",
    "epsilon_svr": "-s 3 -p 0.2 -c 2 -e 1e-8",
    "nu_svr": "-s 4 -n 0.4 -e 1e-8",
    "probabilities": "-s 0 -t 3 -g 0.02 -b 1 -e 1e-8",
    "svr_noise": "-s 3 -b 1 -e 1e-8",
}

needs_octave = pytest.mark.skipif(
    not shutil.which("octave"),
    reason="needs Octave: apt-get install octave octave-statistics octave-optim sdpam",
)


def run(code, **variables):
    """Run ``code`` among the given variables, and return the struct ``out`` that it leaves."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "in.mat"), Path(folder, "out.mat")
        savemat(given, {"scratch": f"{folder}/scratch", **variables}, oned_as="column")
        program = (
            f"addpath('{MATLAB_FILES}', '{SCRIPTS}'); setup_octave; load('{given}'); {code}; "
            f"out.octave = version; save('-v7', '{found}', 'out');"
        )
        done = subprocess.run(
            ["octave", "--no-gui", "--norc", "--quiet", "--no-history", "--eval", program],
            cwd=MATLAB_FILES / "examples",
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert found.exists(), done.stdout[-2000:] + done.stderr
        out = loadmat(found, simplify_cells=True)["out"]
    text = json.dumps(out, default=lambda array: np.asarray(array).tolist())
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.10g}"))


def run_toolkit():
    return run("toolkit", svm_options=SVM_OPTIONS)


def run_twin(method):
    code, variables = twin_call(method)
    return run(code, **variables)


def record(name, provenance, outputs):
    entries = {"provenance": provenance, **outputs}.items()
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries)
    (DATA / "oracles" / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    record(
        "toolkit",
        "parity_tests/matlab/toolkit.m under GNU Octave, with Debian's octave-statistics (LIBSVM), "
        "octave-optim (quadprog) and sdpam. Recorded by parity_tests/octave.py.",
        run_toolkit(),
    )
    record(
        "twins",
        "The functions in reference/matlab under GNU Octave, on the problems in "
        "parity_tests/twins.py. Recorded by parity_tests/octave.py.",
        {method: run_twin(method) for method in CALLS},
    )
