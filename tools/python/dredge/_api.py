"""All that the package offers."""

import os

from dredge import spark
from dredge._loading import native
from dredge._running import Progress
from dredge._settings import Catalog, Workers
from dredge.errors import (
    AlreadyExistsError,
    CancelledError,
    ConflictError,
    CorruptError,
    Error,
    IncompleteError,
    Interrupted,
    InvalidArgumentError,
    LimitExceededError,
    NotFoundError,
    RefusedError,
    StorageError,
    UnknownOutcomeError,
    UnsupportedError,
)
from dredge.lake import Lake, apply
from dredge.reports import Plan, Receipt, Report
from dredge.rows import Rows, merge
from dredge.tables import DeltaTable, HudiTable, IcebergTable, trace

__version__: str = native.version

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "Catalog",
    "ConflictError",
    "CorruptError",
    "DeltaTable",
    "Error",
    "HudiTable",
    "IcebergTable",
    "IncompleteError",
    "Interrupted",
    "InvalidArgumentError",
    "Lake",
    "LimitExceededError",
    "NotFoundError",
    "Plan",
    "Progress",
    "Receipt",
    "RefusedError",
    "Report",
    "Rows",
    "StorageError",
    "UnknownOutcomeError",
    "UnsupportedError",
    "Workers",
    "__version__",
    "apply",
    "get_include",
    "merge",
    "spark",
    "trace",
]


def get_include() -> str:
    """The folder of the C++ headers. Its parent is a prefix in which CMake finds the package."""
    return os.path.join(os.path.dirname(__file__), "include")
