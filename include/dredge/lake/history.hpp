#pragma once

// The receipts of past sweeps.
#include <dredge/fs/any.hpp>
#include <dredge/lake/history/types.hpp>
#include <dredge/lake/requests.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace dredge::lake {

/// Stores the sweep's JSON, without its lists of files, as `<run>.json`. Then it deletes the receipts in `folder` that
/// are older than `history_retention`, and nothing else there.
void store_receipt(const AnyFs& fs, const std::string& folder, const SweepOutcome& outcome);

[[nodiscard]] RunHistory read_history(const AnyFs& fs, const std::string& folder, Time now, std::size_t threads = 0);

/// One run's whole receipt. Throws `not_found`, `corrupt`, or `unsupported` for a newer format version.
[[nodiscard]] JsonValue read_receipt(const AnyFs& fs, const std::string& folder, std::string_view run);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/history.hpp>
#endif
