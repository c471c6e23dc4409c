#pragma once

#include <dredge/tier/detail/storage.hpp>

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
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

/// How much of the local disk a job may take.
enum class Room { all, spare };

/// Copies extents into new packs: write, verify, commit, and only then delete. Offload, recall and
/// both kinds of compaction are all this.
///
/// Each worker writes one pack at a time, and one more thread commits them in batches, so that memory and
/// scratch space stay bounded. After a failure or a stop, it commits the packs that were written.
template <class S>
class Mover {
public:
    /// `after_commit` deletes what each commit retired. It may run on another thread.
    Mover(const S& storage, Move move, const JobOptions& options, std::uint64_t total_bytes,
          std::function<void()> after_commit, Room room = Room::all)
        : storage_(&storage),
          move_(move),
          room_(room),
          options_(&options),
          total_bytes_(total_bytes),
          after_commit_(std::move(after_commit)),
          namer_(storage.index),
          team_(Executor::current(options.threads).team(Work::waiting, workers(storage, move, options) + 1)) {}

    /// Bounds the scratch space: one batch is being committed, one is waiting, and each worker has a pack.
    static std::size_t most_uncommitted_packs(const S& storage, Move move, const JobOptions& options) {
        return (2 * most_batch) + workers(storage, move, options);
    }

    /// What has been committed. Read it in `after_commit`, or after `finish`.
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
        saving_work([&] { start_all_but(1); });
    }

    /// More may be added afterwards.
    void finish() {
        saving_work([&] {
            start_all_but(0);
            while (!writing_.empty()) {
                collect();
            }
            start_commit();
            finish_commit();
        });
    }

private:
    /// A batch has at least this many packs. It grows while the one before is still being committed.
    static constexpr std::size_t least_batch = 16;
    static constexpr std::size_t most_batch = 64;

    struct Written {
        Repack repack;
        std::string buffer;
    };

    /// A worker mostly waits for a sync or a reply, and a disk serves many syncs almost as fast as one.
    static std::size_t workers(const S& storage, Move move, const JobOptions& options) {
        const std::size_t enough = std::max<std::size_t>(32, dredge::detail::thread_count(0));
        return storage.fitting_threads(options.threads != 0 ? options.threads : enough,
                                       destination(move) == Place::tier ? storage.identity.object_bytes : 0);
    }

    void start_all_but(std::size_t kept) {
        while (waiting_.size() > kept) {
            if (writing_.size() >= std::max<std::size_t>(team_.size() - 1, 1)) {
                collect();
            }
            check_stop(options_->stop);
            writing_.push_back(team_.start([this, extents = std::move(waiting_.front()), name = namer_.next_name(),
                                            buffer = std::move(spare_buffer_)]() mutable {
                return destination(move_) == Place::tier ? write_object(extents, name, std::move(buffer))
                                                         : Written{write_segment(extents, name), {}};
            }));
            waiting_.pop_front();
        }
    }

    [[nodiscard]] Written write_object(std::span<const Extent> extents, const std::string& name,
                                       std::string content) const {
        content.clear();
        content.reserve(storage_->identity.object_bytes);
        Repack repack;
        storage_->load(extents,
                       [&](std::size_t i, std::string_view bytes) { content += repack.add(move_, extents[i], bytes); });
        if (!content.empty()) {
            repack.pack = storage_->write_pack(Place::tier, name, content);
        }
        return {std::move(repack), std::move(content)};
    }

    /// Unlike an object, it is written as it is read.
    [[nodiscard]] Repack write_segment(std::span<const Extent> extents, const std::string& name) const {
        const Lock claimed = room_ == Room::spare ? claim_spare_room(*storage_, live_bytes(extents)) : nullptr;
        auto writer = storage_->fs.create(storage_->full_path(Place::local, name), WriteMode::replace);
        Repack repack{.pack = {.name = name}, .entries = {}};
        storage_->load(extents, [&](std::size_t i, std::string_view bytes) {
            writer.write(repack.add(move_, extents[i], bytes));
        });
        repack.pack.stored = repack.pack.bytes;
        if (!repack.entries.empty()) {
            writer.commit();
        }
        return repack;
    }

    void take_oldest() {
        std::future<Written> oldest = std::move(writing_.front());
        writing_.pop_front();
        Written done = oldest.get();
        spare_buffer_ = std::move(done.buffer);
        written_bytes_ += done.repack.pack.bytes;
        if (!done.repack.entries.empty()) {
            written_.push_back(std::move(done.repack));
        }
    }

    void collect() {
        take_oldest();
        const bool is_busy = commit_.valid() && commit_.wait_for(Duration{0}) == std::future_status::timeout;
        if (written_.size() >= (is_busy ? most_batch : least_batch)) {
            start_commit();
        }
        if (options_->progress) {
            options_->progress(std::min(written_bytes_, total_bytes_), total_bytes_);
        }
    }

    void start_commit() {
        finish_commit();
        if (written_.empty()) {
            return;
        }
        committing_ = std::exchange(written_, {});
        commit_ = team_.start([this] { commit(); });
        if (team_.size() == 1) {
            finish_commit();
        }
    }

    void finish_commit() {
        if (!commit_.valid()) {
            return;
        }
        commit_.get();
        for (const Repack& repack : std::exchange(committing_, {})) {
            for (const Repack::Entry& entry : repack.entries) {
                uncommitted_.erase(entry.extent);
            }
        }
    }

    void commit() {
        const Transaction enter = [&](Sql& sql) {
            for (const Repack& repack : committing_) {
                commit_repack(sql, move_, repack, storage_->clock.now());
            }
        };
        if (destination(move_) == Place::tier) {
            Recorder(*storage_).commit(enter);
        } else {
            storage_->index.write(enter);
        }
        for (const Repack& repack : committing_) {
            totals_.bytes += repack.pack.bytes;
            totals_.stored_bytes += repack.pack.stored;
            ++totals_.packs_written;
        }
        after_commit_();
    }

    template <class Step>
    void saving_work(Step step) {
        try {
            step();
        } catch (const Error&) {
            while (!writing_.empty()) {
                despite_failure([&] { take_oldest(); });
            }
            despite_failure([&] { finish_commit(); });
            despite_failure([&] {
                start_commit();
                finish_commit();
            });
            throw;
        }
    }

    /// The first failure is the one to report, and the next compaction deletes what a second one leaves.
    template <class Step>
    static void despite_failure(Step step) {
        try {
            step();
        } catch (const Error&) {
            return;
        }
    }

    const S* storage_;
    Move move_;
    Room room_;
    const JobOptions* options_;
    std::uint64_t total_bytes_;
    std::function<void()> after_commit_;
    PackNamer namer_;
    Executor::Team team_;
    std::deque<std::vector<Extent>> waiting_;
    std::uint64_t last_bytes_ = 0;
    std::string spare_buffer_;
    std::uint64_t written_bytes_ = 0;
    std::vector<Repack> written_;
    std::vector<Repack> committing_;
    std::unordered_set<std::int64_t> uncommitted_;
    MoveTotals totals_;
    // Last, because destroying them waits for tasks that use the rest.
    std::deque<std::future<Written>> writing_;
    std::future<void> commit_;
};

}  // namespace dredge::tier::detail
