"""cleanup_expired_logs against Delta Kernel's own MetadataCleanup, on seeded random logs."""

import os
import random
import subprocess
import uuid

from engines import BUILD

NOW_MS, RETENTION_MS = 1_700_000_000_000, 30 * 86_400_000
CUTOFF_MS = NOW_MS - RETENTION_MS
PARQUET = b"PAR1footer\x06\0\0\0PAR1"
JSON = b'{"checkpointMetadata":{}}\n{"protocol":{}}\n{"metaData":{}}\n'


def checkpoint_suffixes(rng):
    parts = rng.randint(1, 3)
    multi_part = [f"checkpoint.{part:010}.{parts:010}.parquet" for part in range(1, parts + 1)]
    named = f"checkpoint.{uuid.UUID(int=rng.getrandbits(128))}.{rng.choice(['json', 'parquet'])}"
    unfinished = [f"checkpoint.{part:010}.{4:010}.parquet" for part in rng.sample(range(1, 5), rng.randint(1, 3))]
    return rng.choice([["checkpoint.parquet"], multi_part, [named], unfinished])


def random_log(seed, twins=False, damage=False):
    """File name -> (content, time)."""
    rng = random.Random(seed)
    first = rng.choice([0, 0, 7])
    versions = range(first, first + rng.randint(1, 25))
    first_young = rng.randint(first, versions.stop + 5)
    shuffle = rng.choice([0, 0, 0.03])
    files = {}
    for version in versions:
        suffixes = ["json"] * (rng.random() > 0.03) + ["crc"] * (rng.random() < 0.3)
        suffixes += [rng.choice([f"{version + 2:020}.compacted.json", "stray", "staged.json"])] * (rng.random() < 0.1)
        if rng.random() < 0.3:
            suffixes += checkpoint_suffixes(rng) + (checkpoint_suffixes(rng) if twins else [])
        for suffix in suffixes:
            young = (version >= first_young) != (rng.random() < shuffle)
            content = PARQUET if suffix.endswith("parquet") else JSON
            if damage and "checkpoint" in suffix and rng.random() < 0.3:
                content = content[: rng.randrange(len(content) - 1)]
            files[f"{version:020}.{suffix}"] = (
                content,
                CUTOFF_MS + (rng.choice([1, 5000]) if young else rng.choice([0, -5000])),
            )
    if rng.random() < 0.5 or not files:
        files["_last_checkpoint"] = (b"{}", NOW_MS)
    return files


def deleted_by_both(kernel, folder, logs):
    """For each log, the files that Kernel deletes and the files that Dredge does."""
    for side in ("kernel", "dredge"):
        for number, files in enumerate(logs):
            log = folder / side / str(number) / "_delta_log"
            log.mkdir(parents=True)
            for name, (content, time_ms) in files.items():
                (log / name).write_bytes(content)
                os.utime(log / name, ns=(time_ms * 10**6, time_ms * 10**6))
    ours = [folder / "dredge" / str(number) for number in range(len(logs))]
    driver = [BUILD / "tests" / "driver_cleanup_logs", str(NOW_MS), str(RETENTION_MS), *ours]
    counts = subprocess.check_output(driver, text=True).split()
    for number, files in enumerate(logs):
        theirs = folder / "kernel" / str(number)
        kernel.ask("cleanup", theirs, NOW_MS, RETENTION_MS)
        gone = [set(files) - set(os.listdir(table / "_delta_log")) for table in (theirs, ours[number])]
        assert int(counts[number]) == len(gone[1])
        yield gone


def test_the_same_files_go(kernel, tmp_path):
    results = list(deleted_by_both(kernel, tmp_path, [random_log(seed) for seed in range(600)]))
    for seed, (theirs, ours) in enumerate(results):
        assert ours == theirs, f"seed {seed}"
    assert sum(1 for _, ours in results if ours) > 250


def test_twins_of_the_checkpoint_relied_on_are_all_that_we_keep_more_of(kernel, tmp_path):
    results = list(deleted_by_both(kernel, tmp_path, [random_log(seed, twins=True) for seed in range(200)]))
    for seed, (theirs, ours) in enumerate(results):
        extra = theirs - ours
        assert ours <= theirs, f"seed {seed}"
        assert all(".checkpoint." in name and name[:20] == max(theirs)[:20] for name in extra), f"seed {seed}"
    assert any(theirs != ours for theirs, ours in results)


def test_damage_only_makes_us_keep_more(kernel, tmp_path):
    results = list(deleted_by_both(kernel, tmp_path, [random_log(seed, damage=True) for seed in range(200)]))
    assert all(ours <= theirs for theirs, ours in results)
    assert any(ours and theirs != ours for theirs, ours in results)
