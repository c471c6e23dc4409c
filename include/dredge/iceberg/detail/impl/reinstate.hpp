#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/expiry/reinstating.hpp>
#include <dredge/iceberg/expire/reinstate.hpp>

#include <string>
#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE std::string read_metadata_text(const AnyFs& fs, std::string_view path) {
    return detail::read_metadata_json(fs, path).dump();
}

DREDGE_INLINE Reinstatement reinstate(const TableHandle& table, const AnyClock& clock, const Reinstate& wanted,
                                      std::size_t threads, const std::stop_token& stop) {
    if (!table.catalog().writes_metadata()) {
        throw Error(ErrorKind::unsupported, table.name(),
                    "its catalog builds the metadata itself, and could lower the table's counters for an old snapshot");
    }
    detail::ReinstateTransaction transaction(table, clock, wanted, threads);
    commit_with_retries(transaction, table, {.table = table.state().root(), .clock = clock, .stop = stop});
    return std::move(transaction).finish();
}

}  // namespace dredge::iceberg
