"""Compiled code in a read-only installation, and a cap on memory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import transduct

COMPILE = """
import numpy as np
from transduct.blocks import distances
assert distances.squared_distances(np.eye(2))[0, 1] == 2
print(len(distances.products_to_distances.stats.cache_hits))
"""

CAPPED = """
import resource, numpy as np, psutil
from transduct import ManifoldMKL
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9,) * 2)
try:
    ManifoldMKL(n_landmarks=None).fit(np.ones((9000, 1)), np.resize([2, 3, -1], 9000))
except MemoryError as error:
    print(error)
"""


def output(program, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's cache folders")
def test_read_only_installation(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(transduct.__file__).parent, tmp_path / "transduct", ignore=ignore)
    blocked = tmp_path / "transduct" / "blocks" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root from writing there

    def cache_hits(home):
        return output(COMPILE, PYTHONPATH=str(tmp_path), XDG_CACHE_HOME=str(home)).strip()

    assert [cache_hits(tmp_path / "cache") for _ in range(2)] == ["0", "1"]
    assert cache_hits(blocked) == "0"


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
def test_refusal_under_a_memory_cap():
    assert "needs 3.9 GB and 1.0 GB is available" in output(CAPPED)
