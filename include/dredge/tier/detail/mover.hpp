#pragma once

#include <dredge/tier/detail/storage.hpp>

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

struct MoveTotals {
    std::uint64_t bytes = 0;
    std::uint64_t stored_bytes = 0;
    std::uint64_t packs_written = 0;
};

/// Copies extents into new packs: write, verify, commit, and only then delete. Offload, recall and
/// both kinds of compaction are all this.
///
/// It works in rounds of a few packs, so that memory and scratch space stay bounded. One round is
/// committed while the next is being written.
template <class S>
class Mover {
public:
    /// `after_commit` deletes what each commit retired. It may run on another thread.
    Mover(const S& storage, Move move, const JobOptions& options, std::uint64_t total_bytes,
          std::function<void()> after_commit)
        : storage_(&storage),
          move_(move),
          options_(&options),
          total_bytes_(total_bytes),
          after_commit_(std::move(after_commit)),
          namer_(storage.index),
          buffers_(storage.workers(options)) {}

    /// What has been committed so far.
    [[nodiscard]] const MoveTotals& totals() const { return totals_; }

    /// `extents` must have been looked up since the last call.
    void add(std::vector<Extent> extents) {
        for (Extent& extent : extents) {
            if (!uncommitted_.insert(extent.id).second) {
                continue;
            }
            if (waiting_.empty() ||
                !fits_pack(last_bytes_, waiting_.back().size(), extent.live, storage_->identity.object_bytes)) {
                waiting_.emplace_back();
                last_bytes_ = 0;
            }
            last_bytes_ += extent.live;
            waiting_.back().push_back(std::move(extent));
        }
        // The last pack waits to be filled.
        while (waiting_.size() > packs_per_round) {
            run_round();
        }
    }

    void finish() {
        while (!waiting_.empty() || !written_.empty()) {
            run_round();
        }
    }

private:
    static constexpr std::size_t packs_per_round = 16;

    void run_round() {
        if (options_->stop.stop_requested()) {
            commit();
            check_stop(options_->stop);
        }
        std::vector<Repack> round(std::min(packs_per_round, waiting_.size()));
        for (Repack& repack : round) {
            repack.pack.name = namer_.next_name();
        }
        std::atomic<std::size_t> next{0};
        // The commit mostly waits for the disk, so it has a thread beyond those that copy.
        const std::size_t tasks = buffers_.size() + 1;
        dredge::detail::parallel_for(tasks, options_->threads == 1 ? 1 : tasks, [&](std::size_t task) {
            if (task == 0) {
                commit();
                return;
            }
            for (std::size_t i = next++; i < round.size(); i = next++) {
                write(waiting_[i], round[i], buffers_[task - 1]);
            }
        });
        waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(round.size()));
        std::erase_if(round, [](const Repack& repack) { return repack.entries.empty(); });
        written_ = std::move(round);
        if (options_->progress) {
            options_->progress(std::min(totals_.bytes, total_bytes_), total_bytes_);
        }
    }

    void write(std::span<const Extent> extents, Repack& repack, std::string& content) const {
        content.clear();
        content.reserve(storage_->identity.object_bytes);
        storage_->load(extents,
                       [&](std::size_t i, std::string_view bytes) { repack.add(move_, extents[i], bytes, content); });
        if (!content.empty()) {
            repack.pack = storage_->write_pack(destination(move_), repack.pack.name, content);
        }
    }

    void commit() {
        if (written_.empty()) {
            return;
        }
        const Transaction enter = [&](Sql& sql) {
            for (const Repack& repack : written_) {
                commit_repack(sql, move_, repack, storage_->clock.now());
            }
        };
        if (destination(move_) == Place::tier) {
            storage_->marks().advance(enter);
        } else {
            storage_->index.write(enter);
        }
        for (const Repack& repack : std::exchange(written_, {})) {
            totals_.bytes += repack.pack.bytes;
            totals_.stored_bytes += repack.pack.stored;
            ++totals_.packs_written;
            for (const Repack::Entry& entry : repack.entries) {
                uncommitted_.erase(entry.extent);
            }
        }
        after_commit_();
    }

    const S* storage_;
    Move move_;
    const JobOptions* options_;
    std::uint64_t total_bytes_;
    std::function<void()> after_commit_;
    PackNamer namer_;
    std::vector<std::string> buffers_;
    std::deque<std::vector<Extent>> waiting_;
    std::uint64_t last_bytes_ = 0;
    std::vector<Repack> written_;
    std::unordered_set<std::int64_t> uncommitted_;
    MoveTotals totals_;
};

}  // namespace dredge::tier::detail
