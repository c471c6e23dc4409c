#pragma once

#include <dredge/iceberg/expire/reinstatement.hpp>
#include <dredge/iceberg/table_handle.hpp>

#include <stop_token>
#include <string>
#include <string_view>

// Undoes the commit of an expiry, once its files are back.
namespace dredge::iceberg {

/// The JSON of a metadata file, which may be gzipped.
[[nodiscard]] std::string read_metadata_text(const AnyFs& fs, std::string_view path);

/// Puts snapshots and refs back as `wanted.earlier_metadata` has them, with their statistics, specs, schemas and
/// history. Every later commit stays, no existing ref moves, and no counter goes down. A snapshot that lacks a file
/// stays out; one that lacks only its statistics comes back without them. It is safe to run again.
///
/// Throws `unsupported` unless the catalog `writes_metadata`, `refused` for a guess or for another table's metadata,
/// and otherwise as `commit_with_retries` does.
Reinstatement reinstate(const TableHandle& table, const AnyClock& clock, const Reinstate& wanted,
                        std::size_t threads = 0, const std::stop_token& stop = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/reinstate.hpp>
#endif
