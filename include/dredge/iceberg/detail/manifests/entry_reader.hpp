#pragma once

#include <dredge/iceberg/detail/manifests/entry_layout.hpp>
#include <dredge/iceberg/detail/manifests/partition_reader.hpp>
#include <dredge/iceberg/files.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// The statistics of one column, in place. A negative count is unknown.
struct StatisticsView {
    std::int64_t values = -1;
    std::int64_t nulls = -1;
    std::int64_t nans = -1;
    std::optional<std::string_view> lower{};
    std::optional<std::string_view> upper{};
};

/// The columns whose statistics a reader picks out as it passes. The rest are skipped.
class WantedColumns {
public:
    /// A column with a larger id is treated as having no statistics, which never prunes.
    static constexpr std::int32_t largest_id = 1 << 20;

    void add(std::int32_t id) {
        if (id >= 0 && id <= largest_id && slot_of(id) == 0) {
            slots_.resize(std::max(slots_.size(), static_cast<std::size_t>(id) + 1));
            slots_[static_cast<std::size_t>(id)] = ++count_;
        }
    }

    /// From 1 to `count()`, or 0 for a column that is not wanted.
    [[nodiscard]] std::size_t slot_of(std::int64_t id) const {
        return static_cast<std::uint64_t>(id) < slots_.size() ? slots_[static_cast<std::size_t>(id)] : 0;
    }

    [[nodiscard]] std::size_t count() const { return count_; }

private:
    std::vector<std::uint32_t> slots_;
    std::uint32_t count_ = 0;
};

/// The scalar fields of an entry. Its views last until the next entry is read.
struct Entry {
    static constexpr std::int64_t existing = 0;
    static constexpr std::int64_t added = 1;
    static constexpr std::int64_t deleted = 2;

    std::int64_t status = -1;
    std::int64_t content = 0;
    std::string_view path{};
    std::string_view format{};
    std::string_view referenced_file{};
    std::int64_t records = -1;
    std::int64_t bytes = 0;
    std::optional<std::int64_t> snapshot_id{};
    std::optional<std::int64_t> sequence_number{};
    std::optional<std::int64_t> file_sequence_number{};
    std::optional<std::int64_t> first_row_id{};
    std::optional<std::int64_t> content_offset{};
    std::optional<std::int64_t> content_bytes{};
    std::optional<std::int64_t> block_bytes{};
    std::optional<std::int64_t> sort_order_id{};
    std::optional<std::string_view> key_metadata{};
};

inline void count_entry(Manifest& manifest, std::int64_t status, std::int64_t records) {
    const auto member = status == Entry::added
                            ? &EntryCounts::added
                            : (status == Entry::existing ? &EntryCounts::existing : &EntryCounts::deleted);
    manifest.files.*member = (manifest.files.*member).value_or(0) + 1;
    manifest.records.*member = wrapping_add((manifest.records.*member).value_or(0), records);
}

/// Reads the entries of one manifest, without allocating for those that the caller passes over.
class EntryReader {
public:
    /// Without a `spec`, partitions are skipped. Every argument must outlive the reader.
    EntryReader(const EntryLayout& layout, const Manifest& manifest, const PartitionSpec* spec,
                const WantedColumns& wanted)
        : layout_(&layout),
          manifest_(&manifest),
          wanted_(&wanted),
          next_row_id_(manifest.holds_deletes ? std::nullopt : manifest.first_row_id),
          statistics_(wanted.count() + 1) {
        if (spec != nullptr) {
            partition_reader_.emplace(layout.partition_fields(), *spec);
        }
    }

    [[gnu::flatten]] void read(avro::Cursor& block) {
        avro::Cursor cursor = block;
        // Copying a temporary would wait for its stores.
        static constexpr Entry no_entry{};
        static constexpr StatisticsView no_statistics{};
        entry_ = no_entry;
        arrays_.clear();
        other_values_.clear();
        std::ranges::fill(statistics_, no_statistics);
        for (const auto& [id, declared] : layout_->entry_steps()) {
            const avro::Type& type = cursor.read_branch(*declared);
            if (type.kind == avro::Kind::null) {
                continue;
            }
            if (id == EntryId::file) {
                read_file(cursor);
            } else {
                read_scalar(cursor, id, type);
            }
        }
        cursor.require(entry_.status >= Entry::existing && entry_.status <= Entry::deleted, "an entry has no status");
        cursor.require(!entry_.path.empty(), "an entry has no path");
        cursor.require(manifest_->holds_deletes ? entry_.content == 1 || entry_.content == 2 : entry_.content == 0,
                       "an entry's content does not fit its manifest");
        stored_ = {block.rest().data(), cursor.rest().data()};
        block = cursor;
        inherit();
    }

    /// These three give the entry as it lies, for a rewrite. The step is null if the entry has no such array.
    [[nodiscard]] std::string_view stored() const { return stored_; }
    [[nodiscard]] std::span<const std::string_view> other_values() const { return other_values_; }
    [[nodiscard]] std::pair<const EntryLayout::FileStep*, std::string_view> array(EntryId id) const {
        const auto found = std::ranges::find(arrays_, id, [](const auto& stored) { return stored.first->id; });
        return found == arrays_.end() ? decltype(arrays_)::value_type() : *found;
    }

    [[nodiscard]] const EntryLayout& layout() const { return *layout_; }
    [[nodiscard]] const Entry& entry() const { return entry_; }

    /// Empty if it is not known.
    [[nodiscard]] const std::vector<Value>& partition() const { return partition_; }

    /// It stays the same only while the partition does.
    [[nodiscard]] std::size_t partition_number() const { return partition_number_; }

    /// All unknown for a column that was not wanted.
    [[nodiscard]] const StatisticsView& statistics(std::int32_t column_id) const {
        return statistics_[wanted_->slot_of(column_id)];
    }

    /// A copy that outlives the reader. The caller fills in `path`.
    [[nodiscard]] ContentFile to_file(bool with_statistics) const {
        ContentFile file{.content = static_cast<Content>(entry_.content),
                         .recorded_path = std::string(entry_.path),
                         .format = lower_case(entry_.format),
                         .spec_id = manifest_->spec_id,
                         .partition = partition_,
                         .records = entry_.records,
                         .bytes = entry_.bytes,
                         .sequence_number = entry_.sequence_number.value_or(0),
                         .file_sequence_number = entry_.file_sequence_number,
                         .snapshot_id = entry_.snapshot_id,
                         .first_row_id = entry_.first_row_id,
                         .referenced_file = std::string(entry_.referenced_file),
                         .content_offset = entry_.content_offset,
                         .content_bytes = entry_.content_bytes,
                         .sort_order_id = std::optional<std::int32_t>(entry_.sort_order_id),
                         .key_metadata = std::optional<std::string>(entry_.key_metadata)};
        if (file.content == Content::position_deletes && file.format == "puffin") {
            file.content = Content::deletion_vector;
        }
        for (const auto& [step, start] : arrays_) {
            if (step->id == EntryId::split_offsets) {
                copy_numbers(*step, start, file.split_offsets);
            } else if (step->id == EntryId::equality_ids) {
                copy_numbers(*step, start, file.equality_ids);
            } else if (with_statistics) {
                copy_statistics(*step, start, file.columns);
            }
        }
        return file;
    }

private:
    using FileStep = EntryLayout::FileStep;

    void read_file(avro::Cursor& cursor) {
        for (const FileStep& step : layout_->file_steps()) {
            if (step.is_carried) [[unlikely]] {
                const char* const start = cursor.rest().data();
                cursor.skip(*step.type);
                other_values_.emplace_back(start, cursor.rest().data());
                continue;
            }
            const avro::Type& type = cursor.read_branch(*step.type);
            if (type.kind == avro::Kind::array && step.id != EntryId::other) {
                const char* const start = cursor.rest().data();
                read_array(cursor, step, type);
                arrays_.emplace_back(&step, std::string_view(start, cursor.rest().data()));
            } else if (step.id == EntryId::partition && partition_reader_) {
                read_partition(cursor, type);
            } else if (type.kind != avro::Kind::null) {
                read_scalar(cursor, step.id, type);
            }
        }
    }

    void read_scalar(avro::Cursor& cursor, EntryId id, const avro::Type& type) {
        switch (id) {
            case EntryId::status: entry_.status = cursor.read_long(); break;
            case EntryId::snapshot_id: entry_.snapshot_id = cursor.read_long(); break;
            case EntryId::sequence_number: entry_.sequence_number = cursor.read_long(); break;
            case EntryId::file_sequence_number: entry_.file_sequence_number = cursor.read_long(); break;
            case EntryId::content: entry_.content = cursor.read_long(); break;
            case EntryId::path: entry_.path = cursor.read_bytes(); break;
            case EntryId::format: entry_.format = cursor.read_bytes(); break;
            case EntryId::referenced_file: entry_.referenced_file = cursor.read_bytes(); break;
            case EntryId::records: entry_.records = cursor.read_long(); break;
            case EntryId::bytes: entry_.bytes = cursor.read_long(); break;
            case EntryId::first_row_id: entry_.first_row_id = cursor.read_long(); break;
            case EntryId::content_offset: entry_.content_offset = cursor.read_long(); break;
            case EntryId::content_bytes: entry_.content_bytes = cursor.read_long(); break;
            case EntryId::block_bytes: entry_.block_bytes = cursor.read_long(); break;
            case EntryId::sort_order_id: entry_.sort_order_id = cursor.read_long(); break;
            case EntryId::key_metadata: entry_.key_metadata = cursor.read_bytes(); break;
            default: cursor.skip(type);
        }
    }

    void read_array(avro::Cursor& cursor, const FileStep& step, const avro::Type& type) {
        switch (step.id) {
            case EntryId::column_sizes:
                step.map.search<std::int64_t>(cursor, 0, [](std::int64_t, std::int64_t) { return false; });
                break;
            case EntryId::value_counts: pick<std::int64_t>(cursor, step.map, &StatisticsView::values); break;
            case EntryId::null_counts: pick<std::int64_t>(cursor, step.map, &StatisticsView::nulls); break;
            case EntryId::nan_counts: pick<std::int64_t>(cursor, step.map, &StatisticsView::nans); break;
            case EntryId::lower_bounds: pick<std::string_view>(cursor, step.map, &StatisticsView::lower); break;
            case EntryId::upper_bounds: pick<std::string_view>(cursor, step.map, &StatisticsView::upper); break;
            default: cursor.skip(type);
        }
    }

    template <class Item, class Member>
    void pick(avro::Cursor& cursor, const MapLayout& map, Member StatisticsView::* member) {
        map.search<Item>(cursor, wanted_->count(), [&](std::int64_t column_id, Item item) {
            const std::size_t slot = wanted_->slot_of(column_id);
            if (slot != 0) {
                statistics_[slot].*member = item;
            }
            return slot != 0;
        });
    }

    void read_partition(avro::Cursor& cursor, const avro::Type& type) {
        if (type.kind == avro::Kind::null) {
            partition_.clear();
            stored_partition_.reset();
        } else if (stored_partition_ && cursor.rest().starts_with(*stored_partition_)) {
            cursor.read_fixed(stored_partition_->size());
            return;
        } else {
            cursor.read_fixed(decode_partition(cursor));
        }
        ++partition_number_;
    }

    /// Returns its size.
    [[gnu::noinline]] std::size_t decode_partition(avro::Cursor cursor) {
        const std::string_view start = cursor.rest();
        partition_reader_->read(cursor, partition_);
        return stored_partition_.emplace(start.substr(0, start.size() - cursor.remaining())).size();
    }

    void inherit() {
        if (!entry_.snapshot_id) {
            entry_.snapshot_id = manifest_->added_snapshot_id;
        }
        if (!entry_.sequence_number) {
            entry_.sequence_number = manifest_->sequence_number;
        }
        if (!entry_.file_sequence_number && (entry_.status == Entry::added || manifest_->sequence_number == 0)) {
            entry_.file_sequence_number = manifest_->sequence_number;
        }
        if (!entry_.first_row_id && next_row_id_ && entry_.status != Entry::deleted) {
            entry_.first_row_id = next_row_id_;
            next_row_id_ = wrapping_add(*next_row_id_, entry_.records);
        }
    }

    template <class Number>
    static void copy_numbers(const FileStep& step, std::string_view start, std::vector<Number>& numbers) {
        avro::Cursor cursor(start);
        cursor.read_items([&] {
            if (cursor.read_branch(*step.type->without_null().items).kind != avro::Kind::null) {
                numbers.push_back(static_cast<Number>(cursor.read_long()));
            }
        });
    }

    static void copy_statistics(const FileStep& step, std::string_view start, std::vector<ColumnStatistics>& columns) {
        const auto column = [&](std::int64_t id) -> ColumnStatistics& {
            const auto at = std::ranges::lower_bound(columns, id, {}, &ColumnStatistics::column_id);
            const bool exists = at != columns.end() && at->column_id == id;
            return exists ? *at : *columns.insert(at, {.column_id = static_cast<std::int32_t>(id)});
        };
        avro::Cursor cursor(start);
        if (holds_bounds(step.id)) {
            step.map.read<std::string_view>(cursor, [&](std::int64_t id, std::string_view bound) {
                (step.id == EntryId::lower_bounds ? column(id).lower : column(id).upper) = bound;
            });
            return;
        }
        step.map.read<std::int64_t>(cursor, [&](std::int64_t id, std::int64_t count) {
            switch (step.id) {
                case EntryId::column_sizes: column(id).bytes = count; break;
                case EntryId::value_counts: column(id).values = count; break;
                case EntryId::null_counts: column(id).nulls = count; break;
                default: column(id).nans = count;
            }
        });
    }

    const EntryLayout* layout_;
    const Manifest* manifest_;
    const WantedColumns* wanted_;
    std::optional<PartitionReader> partition_reader_;
    std::optional<std::int64_t> next_row_id_;

    Entry entry_;
    std::vector<Value> partition_;
    std::optional<std::string> stored_partition_;
    std::size_t partition_number_ = 0;
    std::vector<StatisticsView> statistics_;
    std::vector<std::pair<const FileStep*, std::string_view>> arrays_;
    std::vector<std::string_view> other_values_;
    std::string_view stored_;
};

}  // namespace dredge::iceberg::detail
