"""Times merge_runs against the faster of two hand-written loser trees, and against std::priority_queue."""

from harness import report, run_benchmarks


def main() -> None:
    runs = run_benchmarks("merge", "^sorted_runs/", repetitions=9)
    for keys in ("integer", "text"):
        for count in (2, 8, 64):
            ours, branching, branchless, queue = (
                runs[f"sorted_runs/{keys}/{way}/{count}"]["seconds"] * 1000
                for way in ("dredge", "branching_tree", "branchless_tree", "priority_queue")
            )
            what = f"{count} sorted runs, {keys} keys"
            detail = f"{ours:.1f} ms; with branches {branching:.1f} ms, without {branchless:.1f} ms"
            report(f"{what}: time / loser tree", ours / min(branching, branchless), detail, at_most=1.05)
            if count == 64:
                report(f"{what}: `std::priority_queue` / Dredge", queue / ours, f"{queue:.1f} ms", at_least=1.3)


if __name__ == "__main__":
    main()
