#pragma once

#include <dredge/codec/detail/scratch_file.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/sorting/keys.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// A record, with the start of its key.
struct SortEntry {
    std::uint64_t high;
    std::uint64_t low;
    Record record;

    explicit SortEntry(Record of) : SortEntry(start_of(of.key()), of) {}

    bool operator<(const SortEntry& other) const {
        if (high != other.high) [[likely]] {
            return high < other.high;
        }
        return low != other.low ? low < other.low : record.key() < other.record.key();
    }

private:
    SortEntry(Unsigned128 start, Record of)
        : high(static_cast<std::uint64_t>(start >> 64U)), low(static_cast<std::uint64_t>(start)), record(of) {}
};

/// Reads sorted records back from a stretch of a scratch file.
class SpilledRun {
public:
    SpilledRun(const ScratchFile& file, std::uint64_t offset, std::uint64_t end)
        : file_(&file), offset_(offset), end_(end) {}

    /// It lasts until the next call.
    std::optional<Record> next(std::size_t window_bytes) {
        if (offset_ == end_) {
            return std::nullopt;
        }
        const auto has_record = [&] {
            return window_.view.size() >= Record::head_bytes && window_.view.size() >= size_of_first();
        };
        if (!has_record()) {
            fetch(window_bytes);
        }
        if (!has_record()) {
            fetch(size_of_first());
        }
        const Record record(window_.view.data());
        if (!has_record() || record.bytes().size() < Record::head_bytes + record.key().size()) {
            throw Error(ErrorKind::corrupt, file_->folder, "rows that were spilled here came back damaged");
        }
        offset_ += record.bytes().size();
        window_.view.remove_prefix(record.bytes().size());
        return record;
    }

private:
    [[nodiscard]] std::size_t size_of_first() const {
        return window_.view.size() < Record::head_bytes ? 0 : Record(window_.view.data()).bytes().size();
    }

    void fetch(std::size_t bytes) {
        window_ = {};
        const Room room(std::min<std::uint64_t>(bytes, end_ - offset_));
        const auto found =
            file_->input->ReadAt(static_cast<std::int64_t>(offset_), std::ssize(room.bytes.view), room.start);
        window_ = room.bytes.part(0, static_cast<std::size_t>(unwrap(found, file_->folder, ErrorKind::io)));
    }

    const ScratchFile* file_;
    std::uint64_t offset_;
    std::uint64_t end_;
    Bytes window_;
};

/// Sorts any number of records within some memory, by spilling sorted runs and merging them. Keys must all differ.
class RecordSorter {
public:
    RecordSorter(std::uint64_t memory_bytes, std::string spill_folder)
        : memory_bytes_(memory_bytes), spill_folder_(std::move(spill_folder)) {}

    /// `block` holds `count` whole records.
    void add(Bytes block, std::size_t count) {
        const std::uint64_t cost = block.view.size() + (count * sizeof(SortEntry));
        if (held_bytes_ + cost > memory_bytes_ && !blocks_.empty()) {
            spill();
        }
        held_bytes_ += cost;
        held_records_ += count;
        blocks_.push_back(std::move(block));
    }

    /// Comes after the last `add`. The last run stays in memory, if that leaves room to read the others.
    void start_reading() {
        if (held_bytes_ + (runs_.size() * most_window_bytes) > memory_bytes_ && !runs_.empty()) {
            spill();
        }
        entries_ = sorted_entries();
        if (runs_.empty()) {
            return;
        }
        window_bytes_ = std::clamp<std::uint64_t>(memory_bytes_ / 2 / runs_.size(), 4U << 10U, most_window_bytes);
        for (std::size_t run = 0; run <= runs_.size(); ++run) {
            if (const std::optional<Record> first = next_of(run)) {
                heads_.push_back({SortEntry(*first), run});
            }
        }
        std::ranges::make_heap(heads_, is_later);
    }

    /// The next records: at most `most`, and no more than stay in cache. They last until the next call.
    std::span<const Record> next(std::size_t most) {
        taken_.clear();
        scratch_ ? take_merged(most) : take_held(most);
        return taken_;
    }

private:
    static constexpr std::size_t cached_bytes = std::size_t{128} << 10U;
    static constexpr std::size_t most_window_bytes = std::size_t{512} << 10U;
    static constexpr std::size_t prefetched_records = 16;

    struct Head {
        SortEntry entry;
        std::size_t run;
    };

    static bool is_later(const Head& left, const Head& right) { return right.entry < left.entry; }

    static void prefetch(std::span<const SortEntry> entries, std::size_t i) {
        if (i + prefetched_records < entries.size()) {
            const char* const start = entries[i + prefetched_records].record.start();
            __builtin_prefetch(start);
            __builtin_prefetch(start + 64);
            __builtin_prefetch(start + 128);
        }
    }

    [[nodiscard]] std::vector<SortEntry> sorted_entries() const {
        std::vector<SortEntry> entries;
        entries.reserve(held_records_);
        for (const Bytes& block : blocks_) {
            for (std::string_view rest = block.view; !rest.empty();) {
                __builtin_prefetch(rest.data() + std::min<std::size_t>(rest.size(), 2048));
                rest.remove_prefix(entries.emplace_back(Record(rest.data())).record.bytes().size());
            }
        }
        std::sort(entries.begin(), entries.end());
        return entries;
    }

    void spill() {
        const ScratchFile& file = scratch_ ? *scratch_ : scratch_.emplace(spill_folder_);
        const std::vector<SortEntry> entries = sorted_entries();
        const std::uint64_t start = spilled_bytes_;
        std::string pending;
        for (std::size_t i = 0; i < entries.size(); ++i) {
            prefetch(entries, i);
            pending += entries[i].record.bytes();
            if (pending.size() >= 4 * cached_bytes || i + 1 == entries.size()) {
                require_not_stopped();
                check(file.output->Write(pending.data(), std::ssize(pending)), file.folder, ErrorKind::io);
                spilled_bytes_ += pending.size();
                pending.clear();
            }
        }
        runs_.emplace_back(file, start, spilled_bytes_);
        blocks_.clear();
        held_bytes_ = held_records_ = 0;
    }

    /// The run after those that were spilled is the one in memory.
    std::optional<Record> next_of(std::size_t run) {
        if (run < runs_.size()) {
            return runs_[run].next(window_bytes_);
        }
        prefetch(entries_, next_entry_);
        return next_entry_ < entries_.size() ? std::optional(entries_[next_entry_++].record) : std::nullopt;
    }

    void take_held(std::size_t most) {
        for (std::size_t bytes = 0; taken_.size() < most && bytes < cached_bytes && next_entry_ < entries_.size();) {
            bytes += taken_.emplace_back(next_of(0).value()).bytes().size();
        }
    }

    void take_merged(std::size_t most) {
        merged_.clear();
        for (std::size_t count = 0; count < most && merged_.size() < cached_bytes && !heads_.empty(); ++count) {
            std::ranges::pop_heap(heads_, is_later);
            Head& head = heads_.back();
            merged_ += head.entry.record.bytes();
            if (const std::optional<Record> record = next_of(head.run)) {
                head.entry = SortEntry(*record);
                std::ranges::push_heap(heads_, is_later);
            } else {
                heads_.pop_back();
            }
        }
        for (std::string_view rest = merged_; !rest.empty();) {
            rest.remove_prefix(taken_.emplace_back(rest.data()).bytes().size());
        }
    }

    std::uint64_t memory_bytes_;
    std::string spill_folder_;
    std::vector<Bytes> blocks_;
    std::uint64_t held_bytes_ = 0;
    std::size_t held_records_ = 0;
    std::vector<SortEntry> entries_;
    std::size_t next_entry_ = 0;

    std::optional<ScratchFile> scratch_;
    std::uint64_t spilled_bytes_ = 0;
    std::vector<SpilledRun> runs_;
    std::size_t window_bytes_ = 0;
    std::vector<Head> heads_;
    std::string merged_;
    std::vector<Record> taken_;
};

}  // namespace dredge::rewrite::detail
