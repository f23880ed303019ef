"""Choose the BLAS threads of a fit.

The wheels of NumPy and SciPy each bring a BLAS, and the idle threads of one spin against the other.
A fit alternates between the two, and with both pools can be over ten times slower than with none.
So only NumPy's, which has the large matrix products, gets threads, and only on a large input.
"""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import scipy.linalg  # threadpoolctl can limit only a BLAS that is loaded
from threadpoolctl import ThreadpoolController

#: A row of more columns than this counts as several.
_COLUMNS_IN_A_ROW = 500


@cache
def _pools(only_scipys: bool) -> ThreadpoolController:
    pools = ThreadpoolController().select(user_api="blas")
    prefix = str(Path(scipy.__file__).resolve().parent) if only_scipys else ""  # also scipy.libs
    paths = (pool["filepath"] for pool in pools.info())
    return pools.select(filepath=[path for path in paths if path.startswith(prefix)])


def useful_threads(X: Any, pay_from: float) -> AbstractContextManager[Any]:
    """Return a context with one thread on fewer than ``pay_from`` rows, else NumPy's threads."""
    shape: Any = (len(X),) if isinstance(X, list) else getattr(X, "shape", ())
    n, d = shape[0] if len(shape) else 0, shape[1] if len(shape) > 1 else 1
    large = n * max(d / _COLUMNS_IN_A_ROW, 1) >= pay_from
    return _pools(only_scipys=large).limit(limits=1)
