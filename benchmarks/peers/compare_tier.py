"""Offload, recall and compaction against their floors and a plain durable copy, and compaction beside restic prune.

Arguments choose among the parts: cold, warm, distant, prune, planning. The data takes about 35 GiB for a while.
DREDGE_BENCH_DATA names a folder in which the generated files are kept from one run to the next.
"""

import functools
import json
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from distant_store import at_a_distance
from engines import DREDGE, dredge, measured
from harness import report, run_benchmarks

FILES, TOTAL_BYTES, MIB = 50_000, 4 << 30, 1 << 20
REPETITIONS = int(os.environ.get("DREDGE_BENCH_REPETITIONS", "3"))


def make_files(folder: Path) -> list[str]:
    """Incompressible files of log-normal sizes, from bytes to tens of megabytes. Returns their names."""
    rng = random.Random(1)
    weights = [rng.lognormvariate(0, 1.8) for _ in range(FILES)]
    scale = TOTAL_BYTES / sum(weights)
    names = [f"{number // 500:03}/{number:05}" for number in range(FILES)]
    if not (folder / names[-1]).exists():
        for name, weight in zip(names, weights, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.urandom(round(weight * scale)))
    return names


def doomed(names: list[str]) -> list[str]:
    return random.Random(2).sample(names, FILES * 2 // 5)


def timed(*command: object) -> tuple[float, float, str]:
    """Seconds, peak MiB and output of a program that starts with nothing left to write back."""
    os.sync()
    return measured(*command)


def copy_seconds(sources: list[Path], target: Path, limit: int) -> tuple[float, float]:
    """To copy the first `limit` bytes of packed files, by one cp a core and one sync, and to delete the copy."""
    chosen, size = [], 0
    for source in sources:
        if size < limit:
            chosen.append(source)
            size += source.stat().st_size
    target.mkdir()
    copy = 'printf "%s\\0" "$@" | xargs -0 -n 16 -P "$(nproc)" cp --reflink=never -t "$target"'
    script = f'target=$1; shift; {copy} && sync -f "$target"'
    seconds = timed("sh", "-c", script, "copy", target, *chosen)[0]
    return seconds * limit / size, timed("rm", "-r", target)[0] * limit / size


def floor_seconds(job: str, **settings: object) -> float:
    """The job in benchmarks/tier/floor_bench.cpp."""
    os.sync()
    environment = {f"DREDGE_FLOOR_{name.upper()}": value for name, value in settings.items()}
    return float(run_benchmarks("tier", f"floor_of/{job}", environment, repetitions=1)[f"floor_of/{job}"]["seconds"])


class Comparison:
    """Collects the timings of one tier's jobs, each beside its floor and a copy of as many bytes."""

    def __init__(self, kind: str, work: Path) -> None:
        self.kind, self.work = kind, work
        self.runs: dict[str, list[tuple[float, ...]]] = {}

    def job(self, label: str, size: int, sources: list[Path], *arguments: object, old_bytes: int = 0) -> None:
        # Memory that was just freed is faster to fill in a virtual machine, so each side follows a deleted copy.
        copy_and_delete = functools.partial(copy_seconds, sources, self.work / "copy", size)
        copy_and_delete()
        copy, delete = copy_and_delete()
        folder, segments = self.work / "run" / "floor", self.work / "run" / "vol" / "segments"
        floor = floor_seconds(label, kind=self.kind, folder=folder, segments=segments, bytes=size, old_bytes=old_bytes)
        for recalled in folder.glob("*/recalled*"):
            recalled.unlink()
        copy_and_delete()
        seconds, peak, output = timed(DREDGE, "tier", *arguments, "--json")
        assert json.loads(output)["moved_bytes" if label == "compaction" else "bytes"] == size
        self.runs.setdefault(label, []).append((copy, delete, floor, seconds, peak))

    def show(self) -> None:
        for label, runs in self.runs.items():
            # The fastest of each side: a virtual machine's first touch of memory can triple any run.
            copy, delete, floor, seconds, _ = map(min, zip(*runs, strict=True))
            job = f"{self.kind} {label}"
            report(f"{job}, rate / floor", floor / seconds, f"{seconds:.2f} s against {floor:.2f} s", at_least=0.85)
            if label == "offload":
                detail = f"Deleting takes {delete:.2f} s"
                report(f"{job}, rate / floor and deleting the local copy", (floor + delete) / seconds, detail)
            report(f"{job}, rate / durable copy", copy / seconds, f"The copy takes {copy:.2f} s")
            report(f"{job}, peak MiB", max(run[-1] for run in runs), at_most=256)


def compare_jobs(kind: str, source: Path, names: list[str], work: Path) -> None:
    comparison = Comparison(kind, work)
    for _ in range(REPETITIONS):
        volume, sites = work / "run" / "vol", [work / "run" / f"site{n}" for n in range(6 if kind == "warm" else 1)]
        dredge("tier", "create", volume, f"--{kind}", ",".join(map(str, sites)))
        total = dredge("tier", "put", volume, source, ".")["bytes"]
        segments = sorted((volume / "segments").iterdir())
        comparison.job("offload", total, segments, "offload", volume, "--all")
        objects = sorted(path for site in sites for path in site.glob("*/1*"))
        comparison.job("recall", total, objects, "recall", volume)
        dredge("tier", "offload", volume, "--all")
        dredge("tier", "rm", volume, *doomed(names))
        dredge("tier", "config", volume, "--threshold", "0")
        moved = dredge("tier", "compact", volume)["moved_bytes"]
        comparison.job("compaction", moved, objects, "compact", volume, "--apply", old_bytes=total)
        assert dredge("tier", "verify", volume)["ok"]
        shutil.rmtree(work / "run")
    comparison.show()


def compare_distant(source: Path, work: Path) -> None:
    """A quarter of the files, to MinIO behind a proxy that adds 30 ms to each request."""
    volume, bucket = work / "vol", os.environ["DREDGE_TEST_S3"]
    runs = []
    with at_a_distance(os.environ["AWS_ENDPOINT_URL"]):
        for run in range(REPETITIONS):
            dredge("tier", "create", volume, "--cold", f"{bucket}/{work.name}/tier{run}")
            for folder in sorted(source.iterdir())[::4]:
                dredge("tier", "put", volume, folder, folder.name)
            uploads = floor_seconds("upload", folder=f"{bucket}/{work.name}/plain{run}", segments=volume / "segments")
            offload, offload_peak, output = timed(DREDGE, "tier", "offload", volume, "--all", "--json")
            recall, recall_peak, _ = timed(DREDGE, "tier", "recall", volume, "--json")
            runs.append((uploads, offload, recall, max(offload_peak, recall_peak)))
            shutil.rmtree(volume)
    uploads, offload, recall, _ = map(min, zip(*runs, strict=True))
    detail = f"{offload:.1f} s against {uploads:.1f} s for {json.loads(output)['bytes'] / MIB:,.0f} MiB"
    report("offload to MinIO at 30 ms, rate / 16 uploads at once", uploads / offload, detail)
    report("recall from MinIO at 30 ms, rate / those uploads", uploads / recall, f"{recall:.1f} s")
    report("both on MinIO, peak MiB", max(run[-1] for run in runs), at_most=256)


def restic(work: Path, *arguments: object) -> float:
    os.environ["RESTIC_PASSWORD"] = "bench"
    places = ["--repo", work / "restic", "--cache-dir", work / "cache"]
    return timed("restic", "--quiet", "--compression", "off", "--pack-size", "8", *places, *arguments)[0]


def prepare_prune(source: Path, names: list[str], work: Path) -> None:
    """Both sides store everything, and then lose the same files."""
    gone = set(doomed(names))
    (work / "kept").write_text("".join(f"{source / name}\n" for name in names if name not in gone))
    restic(work, "init")
    restic(work, "backup", source)
    restic(work, "backup", "--files-from-verbatim", work / "kept")
    restic(work, "forget", "--keep-last", "1", "--group-by", "")
    dredge("tier", "create", work / "vol", "--cold", work / "cold")
    dredge("tier", "put", work / "vol", source, ".")
    dredge("tier", "offload", work / "vol", "--all")
    dredge("tier", "rm", work / "vol", *gone)
    dredge("tier", "config", work / "vol", "--threshold", "0")


def compare_prune(work: Path) -> None:
    """Both sides reclaim all of the waste, from files that are in the page cache."""
    packs = set((work / "restic" / "data").glob("*/*"))
    for path in [*packs, *(work / "cold").glob("*/*")]:
        path.read_bytes()
    theirs = restic(work, "prune", "--max-unused", "0")
    ours, _, output = timed(DREDGE, "tier", "compact", work / "vol", "--apply", "--json")
    sizes = {pack: pack.stat().st_size for pack in (work / "restic" / "data").glob("*/*")}
    left = dredge("tier", "status", work / "vol")["tier_bytes"]
    assert abs(sum(sizes.values()) / left - 1) < 0.01
    rewritten = sum(size for pack, size in sizes.items() if pack not in packs)
    moved = json.loads(output)["moved_bytes"]
    detail = f"{ours:.1f} s for {moved / MIB:,.0f} MiB; restic {theirs:.1f} s for {rewritten / MIB:,.0f} MiB"
    report("restic prune, which also encrypts / compaction", theirs / ours, detail)


def compare_planning() -> None:
    runs = run_benchmarks("tier", "plan_compaction")
    small, large = (runs[f"plan_compaction/{extents}"]["seconds"] for extents in (100_000, 1_000_000))
    report(
        "planning time, 1,000,000 / 100,000 extents (10 is linear)", large / small, f"{large:.3f} s and {small:.3f} s"
    )


def main(parts: list[str]) -> None:
    for part in parts:
        if part == "planning":
            compare_planning()
            continue
        with tempfile.TemporaryDirectory() as folder:
            source = Path(os.environ.get("DREDGE_BENCH_DATA", Path(folder) / "source"))
            names = make_files(source)
            if part == "prune":
                prepare_prune(source, names, Path(folder))
                compare_prune(Path(folder))
            elif part == "distant":
                compare_distant(source, Path(folder))
            else:
                compare_jobs(part, source, names, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["cold", "warm", "distant", "prune", "planning"])
