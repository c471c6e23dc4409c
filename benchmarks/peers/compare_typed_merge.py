"""Counts the instructions and allocations of Merger and of hand-written code, under GCC and Clang."""

from pathlib import Path

from engines import BUILD
from harness import clang_build, count_instructions, report, run_benchmarks

WORKLOADS = {"strings": "200-byte strings", "nested": "nested records", "sums": "`PerField<Sum>`"}
CALLS = {"merge_rvalues": "`merge` of rvalues", "merge_into": "`merge_into`", "fold_by_key": "`fold_by_key`"}
CASES = {
    "merge/numbers": "`merge` of constants, numbers",
    "merge/string": "`merge` of constants, a string",
    "partial_merge/numbers": "`partial_merge` of constants, numbers",
    "partial_merge/string": "`partial_merge` of constants, a string",
    **{f"{call}/{workload}": f"{CALLS[call]}, {WORKLOADS[workload]}" for call in CALLS for workload in WORKLOADS},
}


def measure(case: str, way: str, build: Path) -> tuple[float, float]:
    """The instructions for each record, and the allocations in all."""
    name = f"{case}/{way}"
    run = run_benchmarks("merge", f"^{name}$", {"BENCHMARK_MIN_TIME": "1x"}, repetitions=1, build=build)[name]
    return count_instructions("merge", f"^{name}$", "*counted_*", build) / run["records"], run["allocations"]


def main() -> None:
    builds = {"GCC": BUILD, "Clang": clang_build()}
    extra_allocations = []
    for case, what in CASES.items():
        ratios, details = [], []
        for compiler, build in builds.items():
            ours, our_allocations = measure(case, "merger", build)
            hand, hand_allocations = measure(case, "hand", build)
            ratios.append(ours / hand)
            details.append(f"{compiler} {ours:.1f} against {hand:.1f}")
            extra_allocations.append(our_allocations - hand_allocations)
        report(f"Instructions / hand-written: {what}", max(ratios), "; ".join(details), at_most=1.02)
    report("Allocations beyond hand-written, in the worst of these", max(extra_allocations), at_most=0)


if __name__ == "__main__":
    main()
