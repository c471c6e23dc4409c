#pragma once

#include <dredge/rewrite/detail/reading/row_cursor.hpp>
#include <dredge/rewrite/detail/sorting/record_sorter.hpp>
#include <dredge/rewrite/detail/sorting/row_order.hpp>
#include <dredge/rewrite/detail/writing/row_group.hpp>
#include <dredge/rewrite/detail/writing/transfer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace dredge::rewrite::detail {

/// Writes rows in a new order, into files of equal rows.
///
/// The rows that leave the sort must hash as those that entered it, and each output is then verified against them.
class Sorter {
public:
    explicit Sorter(Pass& pass)
        : pass_(&pass),
          leaves_(pass.layout().leaves()),
          order_(pass),
          records_(memory_for_records(pass.task().options.memory_bytes), pass.task().options.spill_folder),
          batch_(leaves_) {
        if (std::ranges::any_of(leaves_, [](const Leaf& leaf) { return leaf.form.top_definition > UINT8_MAX; })) {
            throw Error(ErrorKind::limit_exceeded, "", "columns that are nested over 255 deep cannot be sorted");
        }
    }

    void run() && {
        read_inputs();
        records_.start_reading();
        std::uint64_t live_bytes = 0;
        for (const Input& input : pass_->inputs()) {
            live_bytes += input.live_bytes();
        }
        const std::uint64_t target = pass_->task().recipe.target_bytes;
        const std::uint64_t files = std::min(rows_, std::max<std::uint64_t>((live_bytes + target - 1) / target, 1));
        for (std::uint64_t left = files; left != 0; --left) {
            const std::uint64_t rows = rows_ / left;
            for (const std::uint64_t end = rows_ - rows; rows_ != end;) {
                rows_ -=
                    encode_row_group(*pass_, settings_, std::min(rows_ - end, Pass::most_group_rows),
                                     [&](std::uint64_t most) -> const RowBatch& { return take_sorted_rows(most); });
            }
            pass_->end_file();
            pass_->report_progress(read_bytes_ / 2 / files);
        }
        if (digest_ != 0) {
            throw Error(ErrorKind::corrupt, pass_->task().table.root, "the sorted rows are not those that were read");
        }
    }

private:
    /// The rest is for the program, the inputs or the row group in hand, and what allocators keep.
    static std::uint64_t memory_for_records(std::uint64_t bytes) {
        constexpr std::uint64_t fixed_bytes = std::uint64_t{144} << 20U;
        return std::max(bytes / 8, (bytes - std::min(bytes, fixed_bytes)) / 2);
    }

    void read_inputs() {
        for (Sources sources = pass_->next_sources(); !sources.empty(); sources = pass_->next_sources()) {
            for (const auto& source : std::exchange(sources, {})) {
                for (const Part& part : parts_of(source)) {
                    read_part(part);
                }
                read_bytes_ += source->file().bytes();
                pass_->report_progress(source->file().bytes() / 2);
            }
        }
    }

    void read_part(const Part& part) {
        constexpr std::size_t block_bytes = std::size_t{256} << 10U;
        while (settings_.size() < leaves_.size()) {
            settings_.push_back(pass_->settings(settings_.size()));
        }
        std::deque<RowCursor> cursors;
        for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
            cursors.emplace_back(part, leaf, pass_->group_bytes() / leaves_.size());
            settings_[leaf] = settings_for({&part, 1}, leaf, settings_[leaf]);
        }
        for (std::uint64_t left = part.live_rows; left != 0; left -= batch_.rows) {
            require_not_stopped();
            batch_.restart(std::min<std::uint64_t>(left, rows_in_block_));
            for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
                cursors[leaf].take(batch_.rows, batch_.leaves[leaf]);
            }
            digest_ += digest_of_batch();
            Bytes block = RecordWriter(batch_, order_.keys_of(batch_), leaves_).write();
            rows_in_block_ = std::max<std::size_t>(block_bytes * batch_.rows / block.view.size(), 1);
            records_.add(std::move(block), batch_.rows);
        }
        rows_ += part.live_rows;
    }

    [[nodiscard]] std::uint64_t digest_of_batch() const {
        return pass_->task().options.verify ? digest_of_rows(batch_, leaves_) : 0;
    }

    const RowBatch& take_sorted_rows(std::uint64_t most_rows) {
        batch_.restart(0);
        for (std::uint64_t bytes = 0; batch_.rows < most_rows && bytes <= pass_->encoded_group_bytes() / 8;) {
            const std::span<const Record> records = records_.next(most_rows - batch_.rows);
            if (records.empty()) {
                throw Error(ErrorKind::corrupt, pass_->task().table.root, "the sort has lost rows");
            }
            for (const Record& record : records) {
                bytes += record.bytes().size();
            }
            read_records(records, leaves_, batch_);
        }
        digest_ -= digest_of_batch();
        return batch_;
    }

    Pass* pass_;
    std::span<const Leaf> leaves_;
    RowOrder order_;
    RecordSorter records_;
    RowBatch batch_;
    std::vector<ChunkSettings> settings_;
    std::size_t rows_in_block_ = 16;
    std::uint64_t rows_ = 0;  ///< That are in the sort.
    std::uint64_t read_bytes_ = 0;
    std::uint64_t digest_ = 0;  ///< Of those rows.
};

}  // namespace dredge::rewrite::detail
