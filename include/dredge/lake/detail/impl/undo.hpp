#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/detail/trash/snapshots.hpp>
#include <dredge/lake/undo.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

class Undo {
public:
    Undo(AnyFs fs, RunContents contents, const UndoOptions& options)
        : fs_(std::move(fs)), contents_(std::move(contents)), options_(&options) {
        receipt_.path = contents_.table;
        receipt_.metadata_file = contents_.metadata_file;
    }

    UndoReceipt run() && {
        try {
            restore_all();
        } catch (const Error& error) {
            receipt_.failed.push_back({"", error.what()});
        }
        std::ranges::sort(receipt_.restored, {}, &PlannedFile::path);
        return std::move(receipt_);
    }

private:
    void restore_all() {
        if (is_stopped()) {
            hold_all(contents_.files, stopped_reason());
            return;
        }
        // Data, checkpoints, commits, and the hint: nothing reappears before what it needs.
        std::array<Stage, 4> stages;
        for (const PlannedFile& file : contents_.files) {
            stages.at(stage_of(file.path)).push_back(file);
        }
        if (!stages[3].empty() && fs_.stat(join_path(contents_.table, delta::hint_path()))) {
            for (const PlannedFile& outdated : std::exchange(stages[3], {})) {
                discard(contents_.table, {{contents_.locate(outdated.path).in_trash}});
            }
        }
        const Reason objection = objection_to_log(stages[2]);
        restore(stages[0]);
        for (const Stage& stage : std::span(stages).subspan(1)) {
            if (!objection.empty()) {
                hold_all(stage, objection);
            } else if (!receipt_.failed.empty()) {
                hold_all(stage, earlier_failure_reason());
            } else {
                restore(stage);
            }
        }
        if (!contents_.metadata_file.empty() && receipt_.failed.empty()) {
            require_not_stopped();
            SnapshotUndo(fs_, contents_, *options_, receipt_).run();
        }
        if (is_stopped()) {
            return;
        }
        if (receipt_.held.empty() && receipt_.failed.empty()) {
            discard(contents_.table, contents_.journals);
        }
        prune_folders(fs_, contents_);
    }

    static std::size_t stage_of(const std::string& path) {
        switch (delta::parse_log_path(path).role) {
            case delta::LogRole::none: return 0;
            case delta::LogRole::other: return 1;
            case delta::LogRole::commit: return 2;
            default: return 3;
        }
    }

    /// Why the run's Delta log files must stay in the trash; empty if they may go back.
    [[nodiscard]] Reason objection_to_log(const Stage& commits) const {
        if (belongs_to_another_log()) {
            return {"other_table"_code, "log files of an earlier table at this path"};
        }
        if (!options_->reset_commit_times &&
            std::ranges::any_of(commits, [&](const PlannedFile& commit) { return would_lose_its_time(commit); })) {
            return {"commit_times"_code,
                    "log files whose commit times this store cannot restore, so that time travel by date would answer "
                    "wrongly; add option `reset_commit_times` to restore them anyway"};
        }
        return {};
    }

    /// A cleanup takes only files from before the latest version, and a commit is never rewritten.
    [[nodiscard]] bool belongs_to_another_log() const {
        const std::vector<FileInfo> log = list_folder(fs_, join_path(contents_.table, delta_mark));
        std::int64_t latest = 0;
        for (const FileInfo& file : log) {
            latest = std::max(latest, delta::parse_log_path(join_path(delta_mark, file.name)).version);
        }
        return std::ranges::any_of(contents_.files, [&](const PlannedFile& file) {
            const std::string_view name = base_name(file.path);
            const bool is_newer = delta::parse_log_path(file.path).version > latest;
            return is_newer ||
                   (is_delta_commit(file.path) && std::ranges::binary_search(log, name, {}, &FileInfo::name) &&
                    !is_in_place(contents_.locate(file.path)));
        });
    }

    /// Whether a copy of the file is back already. A link could lead to the trashed file itself.
    [[nodiscard]] bool is_in_place(const TrashedFile& file) const {
        bool is_file = false;
        fs_.list(join_path(file.root, parent_path(file.path)), base_name(file.path), [&](FileInfo&& entry) {
            is_file = entry.name == base_name(file.path) && entry.kind == FileKind::file;
            return false;
        });
        return is_file && has_same_bytes(join_path(file.root, file.in_trash), join_path(file.root, file.path));
    }

    [[nodiscard]] bool would_lose_its_time(const PlannedFile& commit) const {
        const std::string path = join_path(contents_.table, contents_.locate(commit.path).in_trash);
        const auto original = contents_.commit_times.find(commit.path);
        const bool keeps_time = fs_.traits().move_keeps_time && original != contents_.commit_times.end() &&
                                fs_.stat(path).value_or(FileInfo{}).modified == original->second;
        if (keeps_time) {
            return false;
        }
        // An in-commit timestamp is in a commit's first action.
        const std::string start = fs_.read(path, {.length = 16U << 20U});
        const auto action = nlohmann::json::parse(start.substr(0, start.find('\n')), nullptr, false);
        const nlohmann::json::json_pointer stamp("/commitInfo/inCommitTimestamp");
        return !action.contains(stamp) || !action[stamp].is_number();
    }

    void hold_all(const Stage& files, const Reason& reason) {
        for (const PlannedFile& file : files) {
            hold(receipt_.held, reason, file.bytes);
        }
    }

    void restore(const Stage& files) {
        std::mutex mutex;
        parallel_requests(fs_, contents_.table, files.size(), options_->threads, [&](std::size_t i) {
            const PlannedFile& file = files[i];
            try {
                require_not_stopped();
                const bool is_back = put_back(contents_.locate(file.path));
                const std::scoped_lock lock(mutex);
                if (is_back) {
                    receipt_.restored.push_back(file);
                } else {
                    hold(receipt_.held, {"name_taken"_code, "another file now has the name"}, file.bytes);
                }
            } catch (const Error& error) {
                const std::scoped_lock lock(mutex);
                if (error.kind() == ErrorKind::cancelled) {
                    hold(receipt_.held, stopped_reason(), file.bytes);
                } else {
                    receipt_.failed.push_back({file.path, error.message()});
                }
            }
        });
    }

    /// A move that was cut short leaves the file under both names.
    [[nodiscard]] bool put_back(const TrashedFile& file) const {
        try {
            fs_.move(file.root, file.in_trash, file.path);
            return true;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::already_exists) {
                throw;
            }
        }
        if (!is_in_place(file)) {
            return false;
        }
        discard(file.root, {{file.in_trash}});
        return true;
    }

    [[nodiscard]] bool has_same_bytes(const std::string& one, const std::string& other) const {
        constexpr std::uint64_t chunk_bytes = 8U << 20U;
        for (ByteRange range{.length = chunk_bytes};; range.offset += chunk_bytes) {
            const std::string chunk = fs_.read(one, range);
            if (chunk != fs_.read(other, range)) {
                return false;
            }
            if (chunk.size() < chunk_bytes) {
                return true;
            }
        }
    }

    void discard(std::string_view root, Stage files) const { apply_or_throw(fs_, root, {std::move(files)}); }

    AnyFs fs_;
    RunContents contents_;
    const UndoOptions* options_;
    UndoReceipt receipt_;
};

}  // namespace detail

DREDGE_INLINE std::vector<UndoReceipt> undo(const AnyFs& fs, std::span<const std::string> tables, std::string_view run,
                                            const UndoOptions& options) {
    static_cast<void>(detail::run_folder(run));
    const detail::StopScope heeding(options.stop);
    std::vector<UndoReceipt> receipts;
    for (detail::RunContents& contents : detail::read_trash(fs, tables, run, options.threads)) {
        receipts.push_back(detail::Undo(fs, std::move(contents), options).run());
    }
    if (receipts.empty()) {
        throw Error(ErrorKind::not_found, "",
                    "no table here has run " + detail::in_quotes(run) + " in its trash; see function `list_trash`");
    }
    return receipts;
}

}  // namespace dredge::lake
