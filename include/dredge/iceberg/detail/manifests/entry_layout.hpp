#pragma once

#include <dredge/iceberg/detail/manifests/layout.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>

#include <array>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// The field ids of a manifest entry and its file.
enum class EntryId : std::int32_t {
    other = -1,
    status = 0,
    snapshot_id = 1,
    file = 2,
    sequence_number = 3,
    file_sequence_number = 4,
    path = 100,
    format = 101,
    partition = 102,
    records = 103,
    bytes = 104,
    block_bytes = 105,
    column_sizes = 108,
    value_counts = 109,
    null_counts = 110,
    lower_bounds = 125,
    upper_bounds = 128,
    key_metadata = 131,
    split_offsets = 132,
    content = 134,
    equality_ids = 135,
    nan_counts = 137,
    sort_order_id = 140,
    first_row_id = 142,
    referenced_file = 143,
    content_offset = 144,
    content_bytes = 145,
};

constexpr bool holds_bounds(EntryId id) { return id == EntryId::lower_bounds || id == EntryId::upper_bounds; }

constexpr bool holds_counts(EntryId id) {
    return (id >= EntryId::column_sizes && id <= EntryId::null_counts) || id == EntryId::nan_counts;
}

/// A map from column ids, which Avro holds as an array of pairs.
struct MapLayout {
    const avro::Type* item = nullptr;
    /// The key comes first and nothing is a union, as every writer but BigQuery has it.
    bool is_plain = false;
    bool has_key_first = true;

    /// Calls `take(column id, value)` for each pair. `Item` is `std::int64_t` or `std::string_view`.
    template <class Item, class Take>
    void read(avro::Cursor& cursor, Take take) const {
        search<Item>(cursor, SIZE_MAX, [&](std::int64_t key, Item value) {
            take(key, value);
            return false;
        });
    }

    /// The same, but once `take` has returned true `wanted` times, the rest may be skipped.
    template <class Item, class Take>
    [[gnu::always_inline]] void search(avro::Cursor& cursor, std::size_t wanted, Take take) const {
        if (!is_plain) [[unlikely]] {
            cursor = after_any_pairs<Item>(cursor, take);
            return;
        }
        cursor.read_blocks([&](std::uint64_t count) __attribute__((always_inline)) {
            for (; count != 0 && wanted != 0; --count) {
                const std::int64_t key = cursor.read_long();
                wanted -= take(key, read_item<Item>(cursor)) ? 1 : 0;
            }
            std::is_same_v<Item, std::string_view> ? cursor.skip_numbered_bytes(count) : cursor.skip_longs(2 * count);
        });
    }

private:
    template <class Item>
    [[gnu::always_inline]] static Item read_item(avro::Cursor& cursor) {
        if constexpr (std::is_same_v<Item, std::string_view>) {
            return cursor.read_bytes();
        } else {
            return cursor.read_long();
        }
    }

    template <class Item, class Take>
    [[gnu::noinline]] avro::Cursor after_any_pairs(avro::Cursor cursor, Take take) const {
        cursor.read_items([&] { read_any_pair<Item>(cursor, take); });
        return cursor;
    }

    template <class Item, class Take>
    void read_any_pair(avro::Cursor& cursor, Take& take) const {
        std::optional<std::int64_t> key;
        std::optional<Item> value;
        const auto& fields = cursor.read_branch(*item).fields;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (cursor.read_branch(*fields[i].type).kind == avro::Kind::null) {
                continue;
            }
            if ((i == 0) == has_key_first) {
                key = cursor.read_long();
            } else {
                value = read_item<Item>(cursor);
            }
        }
        if (key && value) {
            take(*key, *value);
        }
    }
};

/// The steps that decode the entries of manifests that share one Avro schema.
class EntryLayout {
public:
    struct FileStep {
        EntryId id;
        const avro::Type* type;
        MapLayout map{};
        bool is_carried = false;  ///< Dredge does not know it, and a rewrite copies it.
    };

    EntryLayout(std::string_view schema, std::string_view path)
        : schema_(schema, path), entry_steps_(compile_record<EntryId>(schema_.root(), entry_fields, path)) {
        const avro::Type& file =
            std::ranges::find(entry_steps_, EntryId::file, &Step<EntryId>::id)->type->without_null();
        for (const auto& [id, declared] : compile_record<EntryId>(file, file_fields, path)) {
            FileStep& step = file_steps_.emplace_back(FileStep{id, declared});
            const avro::Type& type = declared->without_null();
            if (id == EntryId::partition) {
                partition_ = &type;
            } else if (id == EntryId::other || type.kind != avro::Kind::array) {
                continue;
            } else if (holds_bounds(id) || holds_counts(id)) {
                step.map = compile_map(*type.items, holds_bounds(id) ? avro::Kind::bytes : avro::Kind::int64, path);
            } else if (!reads_as(type.items->without_null().kind, avro::Kind::int64)) {
                throw_bad_layout(path, "a list of numbers holds something else");
            }
        }
        find_other_fields(file, schema);
    }

    /// The JSON of the file's fields that are carried, or empty. Throws `unsupported` if some field could not be.
    [[nodiscard]] const std::string& other_fields(std::string_view path) const {
        if (!other_fields_) {
            throw Error(ErrorKind::unsupported, path,
                        "its entries have a field that Dredge neither knows nor can copy");
        }
        return *other_fields_;
    }

    [[nodiscard]] const std::vector<Step<EntryId>>& entry_steps() const { return entry_steps_; }
    [[nodiscard]] const std::vector<FileStep>& file_steps() const { return file_steps_; }

    [[nodiscard]] std::span<const avro::Field> partition_fields() const {
        return partition_ != nullptr ? partition_->fields : std::span<const avro::Field>{};
    }

private:
    static constexpr std::array<KnownField<EntryId>, 5> entry_fields{{
        {EntryId::status, "status", avro::Kind::int64, true},
        {EntryId::snapshot_id, "snapshot_id", avro::Kind::int64},
        {EntryId::file, "data_file", avro::Kind::record, true},
        {EntryId::sequence_number, "sequence_number", avro::Kind::int64},
        {EntryId::file_sequence_number, "file_sequence_number", avro::Kind::int64},
    }};

    static constexpr std::array<KnownField<EntryId>, 21> file_fields{{
        {EntryId::path, "file_path", avro::Kind::string, true},
        {EntryId::format, "file_format", avro::Kind::string, true},
        {EntryId::partition, "partition", avro::Kind::record},
        {EntryId::records, "record_count", avro::Kind::int64, true},
        {EntryId::bytes, "file_size_in_bytes", avro::Kind::int64, true},
        {EntryId::column_sizes, "column_sizes", avro::Kind::array},
        {EntryId::value_counts, "value_counts", avro::Kind::array},
        {EntryId::null_counts, "null_value_counts", avro::Kind::array},
        {EntryId::nan_counts, "nan_value_counts", avro::Kind::array},
        {EntryId::lower_bounds, "lower_bounds", avro::Kind::array},
        {EntryId::upper_bounds, "upper_bounds", avro::Kind::array},
        {EntryId::split_offsets, "split_offsets", avro::Kind::array},
        {EntryId::content, "content", avro::Kind::int64},
        {EntryId::equality_ids, "equality_ids", avro::Kind::array},
        {EntryId::first_row_id, "first_row_id", avro::Kind::int64},
        {EntryId::referenced_file, "referenced_data_file", avro::Kind::string},
        {EntryId::content_offset, "content_offset", avro::Kind::int64},
        {EntryId::content_bytes, "content_size_in_bytes", avro::Kind::int64},
        {EntryId::block_bytes, "block_size_in_bytes", avro::Kind::int64},
        {EntryId::key_metadata, "key_metadata", avro::Kind::bytes},
        {EntryId::sort_order_id, "sort_order_id", avro::Kind::int64},
    }};

    void find_other_fields(const avro::Type& file, std::string_view schema) {
        const auto position = std::ranges::find(entry_steps_, EntryId::file, &Step<EntryId>::id) - entry_steps_.begin();
        Json document;
        Json others = Json::array();
        bool can_carry = std::ranges::count(entry_steps_, EntryId::other, &Step<EntryId>::id) == 0;
        for (std::size_t i = 0; i < file_steps_.size(); ++i) {
            const avro::Field& field = file.fields[i];
            const bool is_retired = field.name == "file_ordinal" || field.name == "sort_columns";
            if (file_steps_[i].id != EntryId::other || is_retired) {
                continue;
            }
            file_steps_[i].is_carried = true;
            if (document.is_null()) {
                document = Json::parse(schema);
            }
            const Json::json_pointer place("/fields/" + std::to_string(position) + "/type/fields/" + std::to_string(i));
            can_carry = can_carry && field.id && document.contains(place);
            others.push_back(can_carry ? document.at(place) : Json());
        }
        if (can_carry) {
            other_fields_ = others.empty() ? "" : others.dump();
        }
    }

    static MapLayout compile_map(const avro::Type& item, avro::Kind value_kind, std::string_view path) {
        const avro::Type& pair = item.without_null();
        const avro::Field* key = pair.field("key");
        const avro::Field* value = pair.field("value");
        if (pair.fields.size() != 2 || key == nullptr || value == nullptr ||
            !reads_as(key->type->without_null().kind, avro::Kind::int64) ||
            !reads_as(value->type->without_null().kind, value_kind)) {
            throw_bad_layout(path, "its column statistics are not pairs of a column id and a value");
        }
        const bool has_key_first = key == pair.fields.data();
        const bool has_unions = &pair != &item || !key->type->branches.empty() || !value->type->branches.empty();
        return {.item = &item, .is_plain = has_key_first && !has_unions, .has_key_first = has_key_first};
    }

    avro::Schema schema_;
    std::vector<Step<EntryId>> entry_steps_;
    std::vector<FileStep> file_steps_;
    const avro::Type* partition_ = nullptr;
    std::optional<std::string> other_fields_;
};

}  // namespace dredge::iceberg::detail
