#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/table.hpp>
#include <dredge/table/detail/ownership.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::delta {

DREDGE_INLINE Table::Table(const AnyFs& fs, std::string_view path, const OpenOptions& options)
    : state_(std::make_shared<detail::TableState>(fs, path, options.threads)) {}

DREDGE_INLINE const std::string& Table::path() const { return state_->log().table(); }

DREDGE_INLINE std::int64_t Table::version() const { return state_->log().latest_version(); }

DREDGE_INLINE const Protocol& Table::protocol() const { return state_->latest(detail::Reading::table_only).protocol(); }

DREDGE_INLINE const Metadata& Table::metadata() const { return state_->latest(detail::Reading::table_only).metadata(); }

DREDGE_INLINE OwnRetention Table::file_retention() const {
    const detail::Retention own = detail::Properties(path(), metadata()).file_retention();
    return {own.length, own.setting.origin};
}

DREDGE_INLINE OwnRetention Table::log_retention() const {
    const detail::Retention own = detail::Properties(path(), metadata()).log_retention();
    return {own.length, own.setting.origin};
}

DREDGE_INLINE bool Table::is_checkpointed() const {
    const detail::Replay& latest = state_->latest_for_history();
    return latest.version == 0 || (latest.checkpoint != nullptr && latest.checkpoint->version == latest.version);
}

DREDGE_INLINE std::string Table::derivation() const { return detail::xtable_evidence(metadata().properties); }

DREDGE_INLINE std::string Table::fingerprint() const {
    const detail::Log& log = state_->log();
    if (log.has_entry(detail::pending_folder)) {
        return {};  // A pending commit is not in the listing.
    }
    const detail::LogFile* last = log.commit(version());
    return std::to_string(version()) + " " +
           std::to_string(last == nullptr ? 0 : last->modified.time_since_epoch().count());
}

}  // namespace dredge::delta
