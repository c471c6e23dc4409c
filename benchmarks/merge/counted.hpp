#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <string>

// Callgrind counts the instructions inside the functions whose names begin with "counted_".

/// How often `operator new` has been called.
inline std::size_t allocations = 0;

inline auto* add_benchmark(const std::string& name, void (*run)(benchmark::State&)) {
    // NOLINTNEXTLINE(readability-redundant-string-cstr): Google Benchmark 1.7 takes no std::string.
    return benchmark::RegisterBenchmark(name.c_str(), run);
}
