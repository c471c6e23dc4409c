"""Loads the compiled module so that its copy of Arrow and pyarrow's never meet."""

import ctypes
import importlib
import os
import sys
from typing import Any

_ARROW_SYMBOL = "_ZN5arrow19default_memory_poolEv"


def _load() -> Any:
    flags = os.RTLD_NOW | os.RTLD_LOCAL
    # Only where it is needed, because it conflicts with preloaded allocators.
    if hasattr(ctypes.CDLL(None), _ARROW_SYMBOL):
        flags |= os.RTLD_DEEPBIND
    usual = sys.getdlopenflags()
    sys.setdlopenflags(flags)
    try:
        return importlib.import_module("dredge._native")
    finally:
        sys.setdlopenflags(usual)


native = _load()
