"""Keeps Delta, Iceberg and Hudi tables small and fast, and loses nothing that is still wanted.

Every job only plans until it is given `apply=True`:

    table = dredge.DeltaTable("s3://lake/orders")
    print(table.compact())
    table.compact(apply=True)
"""

# The library is loaded at its first use, because schedulers import a job's file far more often than they run it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dredge._api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if not name.startswith("_") or name in ("__all__", "__version__"):
            import dredge._api as api

            if name in getattr(api, "__all__", ()) or name == "__all__":
                return globals().setdefault(name, getattr(api, name))
        raise AttributeError(f"module 'dredge' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
