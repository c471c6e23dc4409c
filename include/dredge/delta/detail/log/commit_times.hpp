#pragma once

#include <dredge/delta/detail/log/log.hpp>
#include <dredge/delta/detail/log/properties.hpp>

#include <optional>
#include <vector>

namespace dredge::delta::detail {

/// The time of each commit as Delta's readers see it: its in-commit timestamp where the table has
/// them, and otherwise its file's time, pushed forward if need be so that times rise.
class CommitTimes {
public:
    CommitTimes(const LogListing& log, const Metadata& latest)
        : log_(&log), first_stamped_(Properties(log.table(), latest).first_stamped_version()) {
        for (const LogFile* commit : log.commits()) {
            const Time earliest = file_times_.empty() ? Time::min() : file_times_.back() + Duration{1};
            file_times_.push_back(std::max(commit->modified, earliest));
        }
    }

    [[nodiscard]] bool is_stamped(std::int64_t version) const { return first_stamped_ && version >= *first_stamped_; }

    /// Nothing if the version has no commit file, or lacks the stamp that it should have.
    [[nodiscard]] std::optional<Time> of(std::int64_t version, std::optional<Time> stamp) const {
        const auto found = log_->commits_between(version, version);
        if (found.empty() || is_stamped(version)) {
            return stamp;
        }
        return file_times_[static_cast<std::size_t>(found.data() - log_->commits().data())];
    }

    /// Reads the commit if its time is inside it.
    [[nodiscard]] Time read(const Log& log, const LogFile& commit) const {
        const std::int64_t version = commit.parsed.version;
        const auto time = of(version, is_stamped(version) ? log.read_json(commit).in_commit_timestamp : std::nullopt);
        if (!time) {
            throw Error(ErrorKind::corrupt, log.path_of(commit.name),
                        "the table uses in-commit timestamps, and this commit has none");
        }
        return *time;
    }

private:
    const LogListing* log_;
    std::optional<std::int64_t> first_stamped_;
    std::vector<Time> file_times_;
};

}  // namespace dredge::delta::detail
