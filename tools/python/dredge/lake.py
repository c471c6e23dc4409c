"""All the tables under a folder or in a catalog."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from dredge import _values
from dredge._loading import native
from dredge._running import OnProgress, ask, report
from dredge._settings import Catalog, Settings, Workers
from dredge._values import Duration, Names, Place, Places
from dredge.errors import InvalidArgumentError
from dredge.reports import Report


def _policy_choice(policy: Place | None, jobs: Names | None, strict: bool) -> Any:
    names = None if jobs is None else [name.replace("_", "-") for name in _values.some(jobs, "jobs")]
    return native.PolicyChoice(_values.optional_place(policy), names, _values.flag(strict, "strict"))


def _sweep_choice(intent: Any, max_delete: int | str | None, history: Place | None, metrics: Place | None) -> Any:
    limit = None if max_delete is None else str(max_delete)
    return native.SweepChoice(intent, limit, _values.optional_place(history), _values.optional_place(metrics))


class Lake:
    """The Delta, Iceberg and Hudi tables under a root, in a catalog, or both. Each call searches anew.

    Args:
        root: A folder or a URL. It may be left out with a catalog.
        catalog: The catalog that owns the Iceberg tables.
        include: Only tables that match one of these patterns, such as `sales/*`.
        exclude: Leave out tables that match one of these. What they need is still kept.
        namespace: Only this namespace of the catalog.
        data_locations: More places for data under write.data.path, and for other tables that the catalog lists.
        storage_options: The store's settings, under deltalake's or PyIceberg's keys. The rest are the standard ones.
        threads: The default is one for each core.
        workers: Where sweeps write and delete files, such as `dredge.spark.Executors`.
    """

    def __init__(
        self,
        root: Place | None = None,
        *,
        catalog: Catalog | str | None = None,
        include: Names | None = None,
        exclude: Names | None = None,
        namespace: str | None = None,
        data_locations: Places | None = None,
        storage_options: Mapping[str, object] | None = None,
        threads: int | None = None,
        workers: Workers | None = None,
    ) -> None:
        if include is not None and not _values.listed(include):
            raise InvalidArgumentError("`include` is empty; leave it out to take every table")
        self.root = _values.optional_place(root)
        self._patterns = (_values.places(include), _values.places(exclude), namespace)
        self._data_locations = _values.places(data_locations)
        self._settings = Settings.of(storage_options, catalog, threads, workers)

    def __repr__(self) -> str:
        return f"Lake({_values.shown(self.root)!r})" if self.root else f"Lake(catalog={self._settings.catalog})"

    def _scope(self) -> Any:
        return native.Scope(self.root, *self._patterns, self._data_locations)

    def _whole_root(self) -> str:
        """For the trash, which knows no patterns, and so must not seem to heed them."""
        if self.root is None or any(self._patterns):
            raise InvalidArgumentError("this works on every table under a root; make a Lake with only that")
        return self.root

    def tables(self) -> Report:
        """Finds the tables."""
        return report("plain", self._settings, native.tables, self._scope())

    def doctor(
        self,
        *,
        policy: Place | None = None,
        jobs: Names | None = None,
        price: float | None = None,
        html: Place | None = None,
        strict: bool = False,
        progress: OnProgress | None = None,
    ) -> Report:
        """Ranks the tables by what a sweep would free, and says what would help. It changes nothing.

        Args:
            policy: Describe a sweep under this policy file.
            jobs: Describe a sweep of only these.
            price: What storing a GiB for a month costs.
            html: Also write the report to this file, as one web page.
            strict: Raise IncompleteError if a pattern matches nothing, or a table is skipped or cannot be read.
        """
        if price is not None and not 0 <= price < math.inf:
            raise InvalidArgumentError("`price` is an amount such as 0.023")
        wanted = (self._scope(), _policy_choice(policy, jobs, strict), price, _values.optional_place(html))
        return report("doctor", self._settings, native.doctor, *wanted, progress=progress, check=strict)

    def sweep(
        self,
        *,
        apply: bool = False,
        policy: Place | None = None,
        jobs: Names | None = None,
        trash: bool = False,
        max_delete: int | str | None = None,
        strict: bool = False,
        save_plan: Place | None = None,
        history: Place | None = None,
        metrics: Place | None = None,
        progress: OnProgress | None = None,
        check: bool = True,
    ) -> Report:
        """Runs every table's cleaners under its own retention, or the jobs of a policy.

        Args:
            apply: Carry the plan out, instead of only returning it.
            policy: A TOML file of jobs, settings and budgets.
            jobs: Only these, such as ["compact", "vacuum"]. They run in a safe order.
            trash: Move files to each table's trash, from which `undo` restores them.
            max_delete: Change nothing if the plan is larger: a number of files, or a size such as "50GiB".
            strict: Fail if a pattern matches nothing, or a table is skipped or cannot be read.
            save_plan: Write the plan to this file, for `dredge.apply`.
            history: Store the receipt in this folder. With a policy the default is _dredge_history under the root.
            metrics: Write Prometheus text metrics to this file, even if the sweep fails.
            check: Raise IncompleteError if a run or a strict plan fails in part. Without it, look at `ok`.
        """
        intent = native.Intent(
            _values.flag(apply, "apply"), _values.flag(trash, "trash"), _values.optional_place(save_plan)
        )
        choices = (_policy_choice(policy, jobs, strict), _sweep_choice(intent, max_delete, history, metrics))
        must_pass = (apply or strict) and check
        return report(
            "sweep", self._settings, native.sweep, self._scope(), *choices, progress=progress, check=must_pass
        )

    def draft_policy(self) -> str:
        """A commented policy to start from, which keeps as much as the tables do."""
        return str(ask(self._settings, native.draft_policy, self._scope()))

    def check_policy(self, policy: Place) -> Report:
        """Each table's settings under a policy file, and where they come from. It is not `ok` if one is refused."""
        return report("plain", self._settings, native.check_policy, self._scope(), _values.place(policy))

    def history(self, folder: Place | None = None) -> Report:
        """The past runs and their trend, from the receipts in `folder` or in the usual place."""
        return report("plain", self._settings, native.history, self.root, _values.optional_place(folder))

    def trash(self) -> Report:
        """The runs in the trash."""
        return report("plain", self._settings, native.trash, self._whole_root())

    def undo(self, run: str, *, reset_commit_times: bool = False, check: bool = True) -> Report:
        """Puts back the files that a run moved to the trash, and the snapshots that it expired. It acts at once.

        Args:
            run: The `run` of its receipt.
            reset_commit_times: Also restore Delta commits whose times the store cannot keep.
            check: Raise IncompleteError if anything stays in the trash.
        """
        resets = _values.flag(reset_commit_times, "reset_commit_times")
        return report("plain", self._settings, native.undo, self._whole_root(), str(run), resets, check=check)

    def empty_trash(
        self,
        *,
        apply: bool = False,
        older_than: Duration = "7d",
        progress: OnProgress | None = None,
        check: bool = True,
    ) -> Report:
        """Deletes trashed files for good, from the runs that are at least as old as `older_than`.

        Unlike the command, it takes the latest runs too only if told so, with "0s".
        """
        wanted = (_values.duration(older_than, "older_than"), self._data_locations, _values.flag(apply, "apply"))
        root = self._whole_root()
        return report(
            "cleaner", self._settings, native.empty_trash, root, *wanted, progress=progress, check=apply and check
        )


def apply(
    plan_file: Place,
    *,
    trash: bool = False,
    max_delete: int | str | None = None,
    metrics: Place | None = None,
    catalog: Catalog | str | None = None,
    storage_options: Mapping[str, object] | None = None,
    threads: int | None = None,
    workers: Workers | None = None,
    progress: OnProgress | None = None,
    check: bool = True,
) -> Report:
    """Plans again, and does what is also in a file from `save_plan`. The keywords are as for `Lake.sweep`."""
    choice = _sweep_choice(native.Intent(True, _values.flag(trash, "trash"), None), max_delete, None, metrics)
    settings = Settings.of(storage_options, catalog, threads, workers)
    return report("sweep", settings, native.apply, _values.place(plan_file), choice, progress=progress, check=check)
