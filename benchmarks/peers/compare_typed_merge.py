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
        detail = f"{each['merger']:.1f} against {each['hand']:.1f} a merge"
        report(f"{case}: instructions, Merger / hand-written", each["merger"] / each["hand"], detail, at_most=1.02)
        report(f"{case}: instructions, virtual / hand-written", each["virtual"] / each["hand"])
        results_own = 1 if case.endswith("string") else 0
        report(f"{case}: allocations a merge", runs[f"{case}/merger"]["allocations"] / merges, at_most=results_own)


if __name__ == "__main__":
    main()
