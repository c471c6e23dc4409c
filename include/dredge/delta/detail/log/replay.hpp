#pragma once

#include <dredge/delta/detail/log/log.hpp>
#include <dredge/delta/features.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

#include <exception>
#include <ranges>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// The table at one version. Of its file actions, those not `superseded` are in force.
struct Replay {
    std::int64_t version = 0;
    const Checkpoint* checkpoint = nullptr;  ///< Null if it began at version 0.
    TableActions table;
    std::vector<ActionBatch> batches;  ///< The checkpoint's, and then the commits in order.
    std::vector<std::string> notices{};

    [[nodiscard]] const Protocol& protocol() const { return table.protocol->value; }
    [[nodiscard]] const Metadata& metadata() const { return table.metadata->value; }

    template <class Visit>
    void for_each_in_force(Visit visit) const {
        for (const ActionBatch& batch : batches) {
            for (const FileAction& file : batch.files) {
                if (!file.superseded) {
                    visit(file);
                }
            }
        }
    }
};

/// Marks each action that a later one overrides. Only the commits' keys are held in a table; the
/// checkpoint, which is usually far larger, is only looked up in it.
inline void mark_superseded(std::span<ActionBatch> checkpoint, std::span<ActionBatch> commits, std::size_t threads) {
    std::size_t actions = 0;
    for (const ActionBatch& commit : commits) {
        actions += commit.files.size();
    }
    boost::unordered_flat_set<FileKey, FileKey::Hash> seen(actions);
    for (ActionBatch& commit : commits | std::views::reverse) {
        // Order within a commit means nothing. Should one add and remove a key, the file stays.
        for (const FileRole role : {FileRole::add, FileRole::remove, FileRole::change_data}) {
            for (FileAction& file : commit.files) {
                if (file.role == role) {
                    file.superseded = role == FileRole::change_data || !seen.insert(FileKey(file)).second;
                }
            }
        }
    }
    std::vector<std::span<FileAction>> slices;
    for (ActionBatch& batch : checkpoint) {
        for (std::span<FileAction> rest = batch.files; !rest.empty() && !seen.empty();) {
            slices.push_back(rest.first(std::min(rest.size(), rows_per_chunk)));
            rest = rest.subspan(slices.back().size());
        }
    }
    parallel_for(slices.size(), threads, [&](std::size_t i) {
        for (FileAction& file : slices[i]) {
            file.superseded = seen.contains(FileKey(file));
        }
    });
}

/// Rebuilds one version from the newest sound checkpoint, falling back to older history.
/// Where it reads the files, it checks them against the newest version checksum on its way.
class Replayer {
public:
    Replayer(const Log& log, std::int64_t version, Reading reading)
        : log_(&log), version_(version), reading_(reading) {}

    /// Passes over a checkpoint that the caller has found to be damaged.
    Replayer& avoiding(std::vector<const Checkpoint*> damaged) {
        avoided_ = std::move(damaged);
        return *this;
    }

    Replay run() {
        if (version_ < 0 || version_ > log_->latest_version()) {
            throw Error(ErrorKind::not_found, log_->table(),
                        "there is no version " + std::to_string(version_) + "; the latest is " +
                            std::to_string(log_->latest_version()));
        }
        const std::optional<std::int64_t> gap = log_->last_gap(0, version_);
        std::vector<Error> damage;
        for (const Checkpoint& checkpoint : log_->checkpoints() | std::views::reverse) {
            if (checkpoint.version > version_ || checkpoint.version < gap ||
                std::ranges::count(avoided_, &checkpoint) != 0) {
                continue;
            }
            if (auto replay = replay_from(&checkpoint, damage)) {
                return std::move(*replay);
            }
        }
        if (!gap) {
            return replay_from(nullptr, damage).value();
        }
        if (!damage.empty()) {
            throw Error(ErrorKind::corrupt, damage.front().path(),
                        damage.front().message() + "; there is no older history to fall back on");
        }
        throw Error(version_ == log_->latest_version() ? ErrorKind::corrupt : ErrorKind::not_found,
                    log_->path_of(commit_name(*gap)),
                    "version " + std::to_string(version_) +
                        " cannot be read: this commit is gone, and no sound checkpoint replaces it");
    }

private:
    /// Nothing if the checkpoint is damaged. A damaged commit is thrown, as no fallback avoids it.
    std::optional<Replay> replay_from(const Checkpoint* checkpoint, std::vector<Error>& damage) {
        const std::int64_t start = checkpoint == nullptr ? -1 : checkpoint->version;
        const auto files = log_->commits_between(start + 1, version_);
        const LogFile* checksum = reading_ == Reading::table_only ? nullptr : log_->newest_checksum(start, version_);
        std::vector<ActionBatch> commits(files.size());
        Evidence evidence;
        std::vector<std::exception_ptr> failures(files.size() + 1);
        std::vector<std::function<void()>> reads;
        reads.reserve(failures.size());
        for (std::size_t i = 0; i < files.size(); ++i) {
            reads.emplace_back([&, i] { failures[i] = failure_of([&] { commits[i] = read_commit(*files[i]); }); });
        }
        if (checksum != nullptr) {
            reads.emplace_back(
                [&] { failures.back() = failure_of([&] { evidence = log_->read_checksum(*checksum); }); });
        }

        CheckpointActions base;
        if (checkpoint == nullptr) {
            log_->pace_for(files).for_each(reads.size(), [&](std::size_t i) { reads[i](); });
        } else {
            try {
                base = log_->read_checkpoint(*checkpoint, reading_, reads);
            } catch (const Error& error) {
                if (!is_damage(error)) {
                    throw;
                }
                damage.push_back(error);
                return std::nullopt;
            }
        }
        for (const std::exception_ptr& failure : failures) {
            if (failure) {
                std::rethrow_exception(failure);
            }
        }
        const auto counted_commits = checksum == nullptr ? std::ssize(commits) : checksum->parsed.version - start;
        const std::span<ActionBatch> up_to_checksum =
            std::span(commits).first(static_cast<std::size_t>(counted_commits));
        mark_superseded(base.batches, up_to_checksum, log_->threads());
        if (const auto error = checksum == nullptr ? std::nullopt : contradiction(evidence, base, up_to_checksum)) {
            // Only if other history agrees with the checksum was the checkpoint at fault.
            if (checkpoint == nullptr || std::exchange(has_met_contradiction_, true)) {
                throw Error(*error);
            }
            damage.push_back(*error);
            return std::nullopt;
        }
        if (up_to_checksum.size() != commits.size()) {
            mark_superseded(base.batches, commits, log_->threads());
        }
        Replay replay = combine(std::move(base), std::move(commits));
        replay.checkpoint = checkpoint;
        for (const Error& error : damage) {
            replay.notices.push_back(std::string("Passed over a damaged checkpoint: ") + error.what());
        }
        return replay;
    }

    template <class Read>
    static std::exception_ptr failure_of(Read read) {
        try {
            read();
            return nullptr;
        } catch (const Error&) {
            return std::current_exception();
        }
    }

    [[nodiscard]] ActionBatch read_commit(const LogFile& file) const {
        ActionBatch batch = log_->read_json(file, reading_);
        if (reading_ == Reading::table_only) {
            batch.files = std::vector<FileAction>();
            batch.text = {};
        }
        return batch;
    }

    static std::optional<Error> contradiction(const Evidence& checksum, const CheckpointActions& base,
                                              std::span<const ActionBatch> commits) {
        Totals totals = base.totals();
        totals.add(commits);
        return checksum.contradiction(totals);
    }

    [[nodiscard]] Replay combine(CheckpointActions base, std::vector<ActionBatch> commits) const {
        Replay replay{.version = version_, .table = std::move(base.table), .batches = std::move(base.batches)};
        for (ActionBatch& commit : commits) {
            replay.table.apply(commit.table);
            replay.batches.push_back(std::move(commit));
        }
        if (!replay.table.protocol || !replay.table.metadata) {
            throw Error(ErrorKind::corrupt, log_->path_of(""), "the log has no protocol or no metadata action");
        }
        require_capability(log_->table(), replay.protocol(), Capability::read);
        return replay;
    }

    const Log* log_;
    std::int64_t version_;
    Reading reading_;
    std::vector<const Checkpoint*> avoided_;
    bool has_met_contradiction_ = false;
};

inline Replay replay_latest(const Log& log, Reading reading) {
    return Replayer(log, log.latest_version(), reading).run();
}

}  // namespace dredge::delta::detail
