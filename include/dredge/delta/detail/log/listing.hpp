#pragma once

#include <dredge/delta/detail/cleanup/expiry.hpp>
#include <dredge/delta/detail/log/log_files.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta::detail {

/// One listing of a table's `_delta_log`.
class LogListing {
public:
    LogListing(std::string_view table, std::vector<FileInfo> entries) : table_(table) {
        files_.reserve(entries.size());
        for (FileInfo& entry : entries) {
            const LogFile& file = files_.emplace_back(std::move(entry));
            if (file.is(LogKind::commit)) {
                commits_.push_back(&file);
            } else if (file.is(LogKind::checksum)) {
                checksums_.push_back(&file);
            }
        }
        checkpoints_ = complete_checkpoints(files_);
        if (commits_.empty() && checkpoints_.empty()) {
            throw_not_a_table(table);
        }
    }
    LogListing(const LogListing&) = delete;
    LogListing& operator=(const LogListing&) = delete;
    ~LogListing() = default;

    [[nodiscard]] const std::string& table() const { return table_; }
    [[nodiscard]] std::string path_of(std::string_view name) const { return join_path(table_, in_log(name)); }

    /// Every entry, in name order.
    [[nodiscard]] const std::vector<LogFile>& files() const { return files_; }
    [[nodiscard]] const std::vector<const LogFile*>& commits() const { return commits_; }
    [[nodiscard]] const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }

    [[nodiscard]] std::int64_t latest_version() const {
        return std::max(commits_.empty() ? 0 : commits_.back()->parsed.version,
                        checkpoints_.empty() ? 0 : checkpoints_.back().version);
    }

    /// The commits from `first` to `last`, both included, as far as they exist.
    [[nodiscard]] std::span<const LogFile* const> commits_between(std::int64_t first, std::int64_t last) const {
        const auto begin = std::ranges::lower_bound(commits_, first, {}, version_of);
        return {begin, std::ranges::upper_bound(begin, commits_.end(), last, {}, version_of)};
    }

    [[nodiscard]] bool has_entry(std::string_view name) const {
        return std::ranges::count(files_, name, &FileInfo::name) != 0;
    }

    [[nodiscard]] const LogFile* commit(std::int64_t version) const {
        const auto found = commits_between(version, version);
        return found.empty() ? nullptr : found.front();
    }

    /// The highest version from `first` to `last` whose commit is absent.
    [[nodiscard]] std::optional<std::int64_t> last_gap(std::int64_t first, std::int64_t last) const {
        auto commits = commits_between(first, last);
        for (; !commits.empty() && commits.back()->parsed.version == last; --last) {
            commits = commits.first(commits.size() - 1);
        }
        return last >= first ? std::optional(last) : std::nullopt;
    }

    /// The newest version checksum from `first` to `last`; null if there is none.
    [[nodiscard]] const LogFile* newest_checksum(std::int64_t first, std::int64_t last) const {
        const auto after = std::ranges::upper_bound(checksums_, last, {}, version_of);
        return after == checksums_.begin() || version_of(after[-1]) < first ? nullptr : after[-1];
    }

    [[nodiscard]] std::span<const Checkpoint> checkpoints_at(std::int64_t version) const {
        return std::ranges::equal_range(checkpoints_, version, {}, &Checkpoint::version);
    }

private:
    static std::int64_t version_of(const LogFile* file) { return file->parsed.version; }

    std::string table_;
    std::vector<LogFile> files_;
    std::vector<const LogFile*> commits_;
    std::vector<const LogFile*> checksums_;
    std::vector<Checkpoint> checkpoints_;
};

}  // namespace dredge::delta::detail
