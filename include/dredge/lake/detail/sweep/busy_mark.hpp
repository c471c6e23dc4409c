#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/table/surroundings.hpp>

#include <algorithm>
#include <chrono>
#include <string>

namespace dredge::lake::detail {

/// An empty file that tells other sweeps that this one is writing files into a table, and has yet to commit them.
///
/// It is no lock, so a crash blocks nothing. It only makes other sweeps keep the files that are newer than it, which
/// an age that was forced to nothing would take for orphans. It counts for a day.
class BusyMark {
public:
    static constexpr std::string_view folder = "_dredge_busy";

    BusyMark(AnyFs fs, std::string table, Time now)
        : fs_(std::move(fs)), table_(std::move(table)), names_{join_path(folder, random_hex(16))} {
        // Another sweep may remove the empty folder just as this one has made it.
        std::optional<Error> first_failure;
        contain(first_failure, table_, [&] { write_file(fs_, join_path(table_, names_.front()), ""); });
        if (first_failure) {
            write_file(fs_, join_path(table_, names_.front()), "");
        }
        attempt([&] {
            for (const FileInfo& mark : list_folder(fs_, join_path(table_, folder))) {
                if (!counts(mark, now) && mark.bytes == 0 && join_path(folder, mark.name) != names_.front()) {
                    names_.push_back(join_path(folder, mark.name));
                }
            }
        });
    }

    [[nodiscard]] std::string path() const { return join_path(table_, names_.front()); }

    BusyMark(const BusyMark&) = delete;
    BusyMark& operator=(const BusyMark&) = delete;

    ~BusyMark() {
        attempt([&] {
            const StopScope finishing = StopScope::finishing();
            const std::vector<std::string_view> paths(names_.begin(), names_.end());
            static_cast<void>(fs_.remove(table_, paths));
            remove_if_empty(fs_, table_, std::string(folder));
        });
    }

    /// Call it after the listing from which the files to delete were chosen. A writer whose file is in that listing
    /// then either has its mark here, or has committed.
    static void heed_others(const AnyFs& fs, const std::string& table, Time now, Surroundings& surroundings) {
        std::optional<Time> since;
        for (const FileInfo& mark : list_folder(fs, join_path(table, folder))) {
            since = counts(mark, now) ? std::min(since.value_or(Time::max()), mark.modified) : since;
        }
        if (!since) {
            return;
        }
        surroundings.other_reason = [fs, table, since = *since](std::string_view path) -> Reason {
            const std::optional<FileInfo> file = fs.stat(stays_inside(path) ? join_path(table, path) : path);
            if (!file || file->modified < since) {
                return {};
            }
            return {"other_sweep"_code, "written since another sweep began to write here, at " + format_time(since)};
        };
    }

private:
    static bool counts(const FileInfo& mark, Time now) {
        return mark.kind == FileKind::file && mark.modified >= time_before(now, std::chrono::days{1});
    }

    AnyFs fs_;
    std::string table_;
    std::vector<std::string> names_;  ///< Its own, and those that crashed sweeps have left.
};

}  // namespace dredge::lake::detail
