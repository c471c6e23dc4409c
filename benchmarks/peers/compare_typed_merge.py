"""Counts the instructions and allocations of Merger, hand-written code and a virtual call."""

from harness import count_instructions, report, run_benchmarks


def main() -> None:
    runs = run_benchmarks("merge", ".", repetitions=1)
    for case in ("merge/numbers", "merge/string", "partial_merge/numbers", "partial_merge/string"):
        merges = runs[f"{case}/hand"]["merges"]
        each = {
            way: count_instructions("merge", f"^{case}/{way}$", "*merge_all*") / merges
            for way in ("hand", "merger", "virtual")
        }
        what = f"typed {case.replace('/', ' of ')}"
        detail = f"{each['merger']:.1f} against {each['hand']:.1f}; a virtual call takes {each['virtual']:.1f}"
        report(f"{what}: instructions / hand-written", each["merger"] / each["hand"], detail, at_most=1.02)
        results_own = 1 if case.endswith("string") else 0
        report(f"{what}: allocations", runs[f"{case}/merger"]["allocations"] / merges, at_most=results_own)


if __name__ == "__main__":
    main()
