"""The compiler of kernels: functions of arrays and scalars that run as machine code, off the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first call, and keep the result on disk for later processes."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
