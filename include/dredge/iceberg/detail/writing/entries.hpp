#pragma once

#include <dredge/codec/avro/encoder.hpp>
#include <dredge/iceberg/detail/manifests/entry_reader.hpp>
#include <dredge/iceberg/detail/writing/schemas.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// A file on its way into a manifest, with all that it inherited spelt out.
struct EncodedEntry {
    std::int64_t status = Entry::existing;
    std::optional<std::int64_t> snapshot_id{};
    std::int64_t sequence_number = 0;
    std::optional<std::int64_t> file_sequence_number{};
    std::int64_t records = 0;
    std::vector<Value> partition{};
    std::string file{};  ///< Its `data_file`, as `manifest_schema` has it.
};

inline void add_optional(avro::Encoder& out, std::optional<std::int64_t> number) {
    number ? out.add_long(1).add_long(*number) : out.add_long(0);
}

inline void add_optional(avro::Encoder& out, std::optional<std::string_view> bytes) {
    bytes ? out.add_long(1).add_bytes(*bytes) : out.add_long(0);
}

/// Encodes the files of one spec, for one format version.
class EntryEncoder {
public:
    /// `spec` must outlive it.
    EntryEncoder(int version, const PartitionSpec& spec) : version_(version), spec_(&spec) {}

    /// Statistics, and fields that Dredge does not know, are copied as they lie.
    [[nodiscard]] EncodedEntry carry(const EntryReader& reader) const {
        const Entry& entry = reader.entry();
        EncodedEntry result{
            Entry::existing, entry.snapshot_id, entry.sequence_number.value_or(0), entry.file_sequence_number,
            entry.records,   reader.partition()};
        avro::Encoder out;
        out.bytes.reserve(reader.stored().size() + 32);
        add_file(out, entry, result.partition, [&](EntryId id) { carry_array(out, reader, id); });
        std::ranges::for_each(reader.other_values(), [&](std::string_view bytes) { out.add_fixed(bytes); });
        result.file = std::move(out.bytes);
        return result;
    }

    /// Its file sequence number and its first row id are left to be inherited.
    [[nodiscard]] EncodedEntry add(const ContentFile& file) const {
        const bool is_vector = file.content == Content::deletion_vector;
        const Entry entry{.content = is_vector ? 1 : static_cast<std::int64_t>(file.content),
                          .path = file.recorded_path,
                          .format = is_vector ? "PUFFIN" : "PARQUET",
                          .referenced_file = file.referenced_file,
                          .records = file.records,
                          .bytes = file.bytes,
                          .content_offset = file.content_offset,
                          .content_bytes = file.content_bytes,
                          .sort_order_id = file.sort_order_id};
        EncodedEntry result{.status = Entry::added,
                            .sequence_number = file.sequence_number,
                            .records = file.records,
                            .partition = file.partition};
        avro::Encoder out;
        add_file(out, entry, result.partition, [&](EntryId id) { add_array(out, file, id); });
        result.file = std::move(out.bytes);
        return result;
    }

private:
    template <class AddArray>
    void add_file(avro::Encoder& out, const Entry& entry, std::vector<Value>& values, AddArray add_array) const {
        constexpr std::int64_t usual_block_bytes = 64 << 20;
        if ((version_ == 1 && entry.content != 0) || (version_ < 3 && entry.content_offset)) {
            throw Error(ErrorKind::corrupt, entry.path, "the table's format version has no such delete file");
        }
        if (values.empty() && spec_->is_partitioned()) {
            throw Error(ErrorKind::unsupported, entry.path, "its manifest gives no partition that Dredge can read");
        }
        values.resize(spec_->fields.size());
        if (version_ >= 2) {
            out.add_long(entry.content);
        }
        out.add_bytes(entry.path).add_bytes(entry.format);
        for (std::size_t i = 0; i < values.size(); ++i) {
            add_partition_value(out, spec_->fields[i].type, values[i]);
        }
        out.add_long(entry.records).add_long(entry.bytes);
        if (version_ == 1) {
            out.add_long(entry.block_bytes.value_or(usual_block_bytes));
        }
        using enum EntryId;
        for (const EntryId id : {column_sizes, value_counts, null_counts, nan_counts, lower_bounds, upper_bounds}) {
            add_array(id);
        }
        add_optional(out, entry.key_metadata);
        add_array(split_offsets);
        if (version_ >= 2) {
            add_array(equality_ids);
        }
        add_optional(out, entry.sort_order_id);
        add_later_fields(out, entry);
    }

    void add_later_fields(avro::Encoder& out, const Entry& entry) const {
        if (version_ >= 3) {
            add_optional(out, entry.first_row_id);
        }
        if (version_ >= 2) {
            add_optional(out, entry.referenced_file.empty() ? std::nullopt : std::optional(entry.referenced_file));
        }
        if (version_ >= 3) {
            add_optional(out, entry.content_offset);
            add_optional(out, entry.content_bytes);
        }
    }

    static void add_partition_value(avro::Encoder& out, const Type& type, const Value& value) {
        if (is_null(value) || type.kind == TypeKind::other) {
            out.add_long(0);
            return;
        }
        out.add_long(1);
        if (const auto* number = std::get_if<std::int64_t>(&value)) {
            if ((type.kind == TypeKind::int32 || type.kind == TypeKind::date) &&
                !std::in_range<std::int32_t>(*number)) {
                throw Error(ErrorKind::corrupt, "",
                            "the partition value " + std::to_string(*number) + " is no " + type.name);
            }
            type.kind == TypeKind::boolean ? out.add_boolean(*number != 0) : out.add_long(*number);
            return;
        }
        std::string bytes = encode_value(type, value);
        if (type.kind == TypeKind::decimal) {
            const std::size_t size = std::max(decimal_bytes(precision_of(type)), bytes.size());
            bytes.insert(0, size - bytes.size(), std::get<Decimal>(value).unscaled < 0 ? '\xff' : '\0');
        }
        type.kind == TypeKind::string || type.kind == TypeKind::binary ? out.add_bytes(bytes) : out.add_fixed(bytes);
    }

    static void carry_array(avro::Encoder& out, const EntryReader& reader, EntryId id) {
        const auto [step, stored] = reader.array(id);
        out.add_long(step == nullptr ? 0 : 1);
        if (step == nullptr) {
            return;
        }
        const bool is_map = holds_bounds(id) || holds_counts(id);
        const avro::Type& item = *step->type->without_null().items;
        if (is_map ? step->map.is_plain : item.branches.empty()) {
            out.add_fixed(stored);
            return;
        }
        avro::Cursor cursor(stored);
        if (holds_bounds(id)) {
            step->map.read<std::string_view>(cursor, [&](std::int64_t column, std::string_view bound) {
                out.add_long(1).add_long(column).add_bytes(bound);
            });
        } else if (is_map) {
            step->map.read<std::int64_t>(cursor, [&](std::int64_t column, std::int64_t count) {
                out.add_long(1).add_long(column).add_long(count);
            });
        } else {
            cursor.read_items([&] {
                if (cursor.read_branch(item).kind != avro::Kind::null) {
                    out.add_long(1).add_long(cursor.read_long());
                }
            });
        }
        out.add_long(0);
    }

    static void add_array(avro::Encoder& out, const ContentFile& file, EntryId id) {
        avro::Encoder items;
        std::int64_t count = 0;
        const auto add_map = [&](auto member, auto add_item) {
            for (const ColumnStatistics& column : file.columns) {
                if (column.*member) {
                    (items.add_long(column.column_id).*add_item)(*(column.*member));
                    ++count;
                }
            }
        };
        const auto add_numbers = [&](const auto& numbers) {
            std::ranges::for_each(numbers, [&](std::int64_t number) { items.add_long(number); });
            count = std::ssize(numbers);
        };
        switch (id) {
            case EntryId::column_sizes: add_map(&ColumnStatistics::bytes, &avro::Encoder::add_long); break;
            case EntryId::value_counts: add_map(&ColumnStatistics::values, &avro::Encoder::add_long); break;
            case EntryId::null_counts: add_map(&ColumnStatistics::nulls, &avro::Encoder::add_long); break;
            case EntryId::nan_counts: add_map(&ColumnStatistics::nans, &avro::Encoder::add_long); break;
            case EntryId::lower_bounds: add_map(&ColumnStatistics::lower, &avro::Encoder::add_bytes); break;
            case EntryId::upper_bounds: add_map(&ColumnStatistics::upper, &avro::Encoder::add_bytes); break;
            case EntryId::split_offsets: add_numbers(file.split_offsets); break;
            default: add_numbers(file.equality_ids);
        }
        count == 0 ? out.add_long(0) : out.add_long(1).add_long(count).add_fixed(items.bytes).add_long(0);
    }

    int version_;
    const PartitionSpec* spec_;
};

}  // namespace dredge::iceberg::detail
