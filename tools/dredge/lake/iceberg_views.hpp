#pragma once

#include <dredge/iceberg/json.hpp>

#include "console.hpp"

#include <cstddef>

namespace dredge::cli {

/// Without --verbose, a list for people stops after this many rows.
inline constexpr std::size_t most_iceberg_rows = 20;

// Each shows one of the library's documents to people.
void show_inspection(const Console& console, const Json& document);
void show_manifests(const Console& console, const Json& document);
void show_iceberg_files(const iceberg::FilesDocument& document);
void show_scan(const iceberg::ScanDocument& document);

}  // namespace dredge::cli
