"""What of each document is shown to people."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from dredge._layout import Block, Grid, Heading
from dredge._loading import native

Document: TypeAlias = dict[str, Any]

_NOTHING_CHANGED = "Nothing was changed. Pass apply=True to carry this out."
_STOPPED = "Stopped before the end. Run it again to finish."

_size: Callable[[int], str] = native.format_bytes
_count: Callable[[int, str], str] = native.format_count


def _section(title: str, rows: Iterable[list[str]], alignment: str = "") -> Iterator[Block]:
    if listed := list(rows):
        yield Heading(title)
        yield Grid(listed, alignment)


def notices(texts: Iterable[str]) -> Iterator[Block]:
    return _section("Notices", ([text] for text in texts))


def _ending(job: Document, has_work: bool) -> Iterator[Block]:
    held = ([_count(each["files"], "file"), _size(each["bytes"]), each["reason"]] for each in job["held"])
    yield from _section("Kept", held, "rr")
    yield from _section("Lost, though a table now needs them", ([path] for path in job["lost"]))
    yield from _section("Failures", ([each["path"], each["error"]] for each in job["failed"]))
    if job.get("cancelled"):
        yield _STOPPED
    elif job.get("guess"):
        yield "This plan is a guess, so applying it will be refused."
    elif has_work and not job["applied"]:
        yield _NOTHING_CHANGED


def _undo_advice(run: Document) -> Iterator[Block]:
    if run.get("trashed"):
        yield f"The space is in use until the trash is emptied. Lake.undo({run['run']!r}) puts the files back."


def _cleaner(job: Document) -> Iterator[Block]:
    yield Heading(job["path"])
    yield Grid([[each["name"], each["value"], f"({each['origin']})"] for each in job["settings"]])
    verb = "Moved to the trash:" if job.get("trashed") else "Deleted" if job["applied"] else "Would delete"
    has_files = bool(job["files"])
    total = f"{verb} {_count(len(job['files']), 'file')}, {_size(job['bytes'])}"
    yield Heading(total if has_files or job["applied"] else "Nothing to delete")
    sizes = defaultdict(list)
    for file in job["files"]:
        sizes[file["reason"]].append(file["bytes"])
    yield Grid([[_count(len(each), "file"), _size(sum(each)), reason] for reason, each in sizes.items()], "rr")
    if job["versions_lost"]:
        yield f"Time travel loses {_count(len(job['versions_lost']), 'version')}."
    yield from _ending(job, has_files or bool(job["versions_lost"]))
    if has_files:
        yield from _undo_advice(job)


def _group_row(group: Document) -> list[str]:
    before = [_count(group["files_in"], "file"), _size(group["bytes_in"])]
    after = [_count(group["files_out"], "file"), _size(group["bytes_out"])]
    return [group["partition"] or "(whole table)", *before, "->", *after, group["reason"]]


def _change(job: Document) -> Iterator[Block]:
    yield Heading(job["path"])
    yield Grid([_group_row(group) for group in job.get("groups", [])], "lrrlrr")
    yield Heading(job["summary"])
    conflicts = ([each["path"], each["reason"]] for each in job.get("conflicts", []))
    yield from _section("Dropped because of other writers; run again for them", conflicts)
    yield from _ending(job, job["has_work"])


def _table_remarks(table: Document) -> Iterator[list[str]]:
    remarks = [f"{each['job']}: {each['reason']}" for each in table["setbacks"]]
    remarks += [table["error"]["message"]] if "error" in table and not remarks else []
    remarks += [table["skip_reason"]] if "skip_reason" in table else []
    remarks += [f"lost {path}" for path in table["lost"]] + table.get("cautions", [])
    return ([table["path"], remark] for remark in remarks)


def _sweep_row(table: Document) -> list[str]:
    jobs = ", ".join(job["job"] for job in table["jobs"] if job["outcome"] != "nothing_to_do")
    figures = [_count(len(table["files"]), "file"), _size(table["bytes"])]
    return [table["path"], table["format"], table["outcome"].replace("_", " "), *figures, jobs]


def _sweep(sweep: Document) -> Iterator[Block]:
    verb = "Took" if sweep["applied"] else "Would take"
    rewritten = f", and rewrote {_size(sweep['rewritten_bytes'])}" if sweep["rewritten_bytes"] else ""
    yield Heading(f"{verb} {_size(sweep['bytes'])} out of {_count(len(sweep['tables']), 'table')}{rewritten}")
    tables = sorted(sweep["tables"], key=lambda table: (table["outcome"] not in ("failed", "refused"), -table["bytes"]))
    yield Grid([_sweep_row(table) for table in tables], "lllrr")
    yield from _section("Remarks", (row for table in tables for row in _table_remarks(table)))
    yield from _section("Strict failures", ([text] for text in sweep["strict_failures"]))
    if sweep["cancelled"]:
        yield _STOPPED
    elif sweep["outcomes"]["planned"]:
        yield _NOTHING_CHANGED
    if sweep["trashed_bytes"]:
        yield from _undo_advice(sweep)


def _doctor(checkup: Document) -> Iterator[Block]:
    tables = checkup["tables"]
    yield Heading(f"A sweep would free {_size(checkup['reclaimable_bytes'])} in {_count(len(tables), 'table')}")
    rows = [["table", "format", "reclaimable", "live", "history", "small files"]]
    for table in tables:
        sizes = [_size(table[f"{part}_bytes"]) for part in ("reclaimable", "live", "history")]
        rows.append([table["name"], table["format"], *sizes, str(table["small_files"])])
    yield Grid(rows, "llrrrr")
    yield from _section("Errors", ([each["name"], each["error"]["message"]] for each in tables if "error" in each))
    yield from _section("Advice", ([each["name"], tip["finding"]] for each in tables for tip in each["advice"]))
    yield from _section("Strict failures", ([text] for text in checkup.get("strict_failures", [])))


def _trace(trace: Document) -> Iterator[Block]:
    yield Heading(trace["path"])
    yield f"Examined {_count(trace['files_examined'], 'file')}, {_size(trace['bytes_examined'])}."
    if trace["clean"]:
        yield Heading("Clean: no matching row is stored, and no value of one.")
    found = ([each["kind"], _count(each["rows"], "row"), each["path"], each["held_by"]] for each in trace["found"])
    yield from _section("Not clean: still stored in", found, "lr")
    yield from _section("Not examined", ([each["path"], each["reason"]] for each in trace["unexamined"]))
    if trace["steps"]:
        yield Heading("Stop the table's writers, and run these in order. They end time travel to before now.")
        yield from trace["steps"]


def _cell(name: str, value: Any) -> str:
    if isinstance(value, dict) and "message" in value:
        return str(value["message"])
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, dict):
        return ", ".join(f"{key}={_cell(key, item)}" for key, item in value.items())
    if isinstance(value, list):
        return _count(len(value), "item")
    return "" if value is None else _size(value) if name.endswith("bytes") and type(value) is int else str(value)


def _plain(document: Document) -> Iterator[Block]:
    """Any document: its single values, and then a table for each list of records."""
    records = {
        name: value for name, value in document.items() if isinstance(value, list) and value and type(value[0]) is dict
    }
    yield Grid([[name, _cell(name, value)] for name, value in document.items() if name not in records])
    for title, items in records.items():
        names = list(dict.fromkeys(name for item in items for name in item))
        yield from _section(title, [names, *([_cell(name, item.get(name)) for name in names] for item in items)])


VIEWS: dict[str, Callable[[Document], Iterator[Block]]] = {
    "cleaner": _cleaner,
    "change": _change,
    "sweep": _sweep,
    "doctor": _doctor,
    "trace": _trace,
    "plain": _plain,
}
