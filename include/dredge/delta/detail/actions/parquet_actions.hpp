#pragma once

#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/delta/detail/actions/leaf_reader.hpp>
#include <dredge/delta/detail/actions/parquet_details.hpp>

#include <nlohmann/json.hpp>
#include <parquet/column_scanner.h>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace dredge::delta::detail {

inline constexpr std::size_t rows_per_chunk = 1U << 16U;

/// How much of a checkpoint to read.
enum class Reading : std::uint8_t {
    table_only,  ///< No file actions, and no sidecars.
    files,
    details,     ///< As `files`, with all that each add says.
    every_page,  ///< As `files`, and every other column is decoded to prove that it can be.
};

/// The next row of a leaf as JSON. A map's keys, or its values, come as an array.
inline nlohmann::json take_json_row(LeafWalker& walker, const Leaf& leaf) {
    const auto take_value = [&] {
        nlohmann::json value;
        if (walker.has_value() && leaf.type == parquet::Type::BYTE_ARRAY) {
            value = *walker.text();
        } else if (walker.has_value()) {
            value = leaf.type == parquet::Type::BOOLEAN ? nlohmann::json(walker.number() != 0)
                                                        : nlohmann::json(*walker.number());
        }
        walker.next();
        return value;
    };
    if (!leaf.repeats() || walker.level() < leaf.field_level()) {
        return take_value();
    }
    nlohmann::json items = nlohmann::json::array();
    if (walker.level() == leaf.field_level()) {
        walker.next();
        return items;
    }
    do {
        items.push_back(take_value());
    } while (walker.in_same_row());
    return items;
}

/// Puts a leaf's row in its place in an action. A map's values are paired with the keys put there before.
inline void set_json_field(nlohmann::json& action, const Leaf& leaf, nlohmann::json value) {
    if (value.is_null()) {
        return;
    }
    nlohmann::json* field = &action;
    for (const std::string& name : leaf.path) {
        field = &(*field)[name];
    }
    if (leaf.shape == LeafShape::map_value) {
        nlohmann::json pairs = nlohmann::json::object();
        for (std::size_t i = 0; i < field->size(); ++i) {
            pairs[field->at(i).get<std::string>()] = value.at(i);
        }
        value = std::move(pairs);
    }
    *field = std::move(value);
}

/// The rows that hold one kind of action other than add and remove, as lines of JSON.
inline std::string sparse_actions_as_json(parquet::RowGroupReader& group, std::span<const Leaf> leaves) {
    const auto rows = static_cast<std::size_t>(group.metadata()->num_rows());
    std::vector<char> present;  // Up to the last such row.
    std::size_t count = 0;
    LeafReader probe(group, leaves.front());
    for (std::size_t first = 0; first < rows && probe.exists(); first += rows_per_chunk) {
        const LeafValues chunk = probe.read(std::min(rows_per_chunk, rows - first));
        const auto& levels = chunk.definition;
        for (std::size_t i = 0; i < levels.size(); ++i) {
            if (levels[i] != 0) {
                present.resize(first + i);
                present.push_back(1);
                ++count;
            }
        }
    }
    std::vector<nlohmann::json> actions(count, {{leaves.front().action(), nlohmann::json::object()}});
    for (const Leaf& leaf : leaves.first(count == 0 ? 0 : leaves.size())) {
        const LeafValues values = LeafReader(group, leaf).read(present.size(), present);
        LeafWalker walker(values, leaf.value_level());
        for (nlohmann::json& action : actions) {
            set_json_field(action, leaf, take_json_row(walker, leaf));
        }
    }
    std::string lines;
    for (const nlohmann::json& action : actions) {
        lines += action.dump() + '\n';
    }
    return lines;
}

/// Everything in a row group but its adds and removes. These rows are few, so they go the way of JSON.
inline void read_table_actions(parquet::RowGroupReader& group, ActionBatch& batch) {
    std::string lines;
    for (std::span<const Leaf> rest = checkpoint_leaves(); !rest.empty();) {
        const auto count = static_cast<std::size_t>(std::ranges::count(rest, rest.front().action(), &Leaf::action));
        if (!rest.front().is_file_action()) {
            lines += sparse_actions_as_json(group, rest.first(count));
        }
        rest = rest.subspan(count);
    }
    batch.other_rows = for_each_json_line(lines, batch.source, JsonActionReader(batch));
}

/// Reads the adds, or the removes, of a row group.
class FileActionReader {
public:
    FileActionReader(parquet::RowGroupReader& group, FileRole role) : group_(&group), role_(role) {
        const std::string action = role == FileRole::add ? "add." : "remove.";
        const char* time_field = role == FileRole::add ? "modificationTime" : "deletionTimestamp";
        for (const char* field :
             {"path", "size", time_field, "deletionVector.storageType", "deletionVector.pathOrInlineDv",
              "deletionVector.offset", "deletionVector.cardinality"}) {
            leaves_.push_back(&leaf_named(action + field));
            readers_.emplace_back(group, *leaves_.back());
        }
        const bool has_vectors =
            find_column(*group.metadata()->schema(), {.path = {leaves_[path]->action(), "deletionVector"}}).has_value();
        if (has_vectors && !(readers_[vector_type].exists() && readers_[vector_path].exists())) {
            throw parquet::ParquetException("deletion vectors lack their storageType or pathOrInlineDv");
        }
    }

    void read_into(ActionBatch& batch) {
        const auto rows = static_cast<std::size_t>(group_->metadata()->num_rows());
        for (std::size_t first = 0; first < rows && readers_[path].exists(); first += rows_per_chunk) {
            const std::size_t count = std::min(rows_per_chunk, rows - first);
            std::vector<LeafValues> chunk;
            chunk.reserve(readers_.size());
            for (LeafReader& reader : readers_) {
                chunk.push_back(reader.read(count));
            }
            add_chunk(chunk, first, batch);
        }
    }

private:
    enum Field : std::size_t { path, size, time, vector_type, vector_path, vector_offset, vector_rows };

    void add_chunk(std::vector<LeafValues>& chunk, std::size_t first_row, ActionBatch& batch) const {
        const auto walk = [&](Field field) { return LeafWalker(chunk[field], leaves_[field]->value_level()); };
        const auto nulls = static_cast<std::size_t>(std::ranges::count(chunk[path].definition, 0));
        if (chunk[path].texts.size() + nulls != chunk[path].definition.size()) {
            batch.fail("a file action has no path");
        }
        if (chunk[path].texts.empty()) {
            return;
        }
        const bool has_vectors = !chunk[vector_type].texts.empty();
        std::array plain{walk(path), walk(size), walk(time)};
        std::array vector{walk(vector_type), walk(vector_path), walk(vector_offset), walk(vector_rows)};
        for (auto row = static_cast<std::uint32_t>(first_row); !plain[path].at_end(); ++row) {
            if (plain[path].has_value()) {
                FileAction& file = batch.files.emplace_back();
                file.path = *plain[path].text();
                file.bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(0, plain[size].number().value_or(0)));
                file.modified = Time{Duration{plain[time].number().value_or(0)}};
                file.deletion_vector = has_vectors ? vector_at(vector, batch) : nullptr;
                file.row = row;
                file.role = role_;
            }
            std::ranges::for_each(plain, &LeafWalker::next);
            if (has_vectors) {
                std::ranges::for_each(vector, &LeafWalker::next);
            }
        }
        batch.text.adopt(std::move(chunk[path].arena));
    }

    static const DeletionVector* vector_at(const std::array<LeafWalker, 4>& fields, ActionBatch& batch) {
        const auto& [type, location, offset, rows] = fields;
        // Some writers fill a missing vector's required fields with empty values.
        if (type.text().value_or("").empty()) {
            return nullptr;
        }
        return batch.keep_vector(*type.text(), location.text().value_or(""), offset.number(),
                                 rows.number().value_or(0));
    }

    parquet::RowGroupReader* group_;
    FileRole role_;
    std::vector<const Leaf*> leaves_;
    std::vector<LeafReader> readers_;
};

inline void decode_every_page(parquet::RowGroupReader& group) {
    for (const Leaf& leaf : checkpoint_leaves()) {
        static_cast<void>(LeafReader(group, leaf));  // It checks the column's type.
    }
    const auto batch_slots = static_cast<int>(std::clamp<std::int64_t>(group.metadata()->num_rows(), 64, 4096));
    std::vector<std::int16_t> definition(static_cast<std::size_t>(batch_slots));
    std::vector<std::int16_t> repetition(definition.size());
    std::vector<parquet::ByteArray> values(definition.size());  // No Parquet value is wider.
    for (int i = 0; i < group.metadata()->num_columns(); ++i) {
        const auto reader = group.Column(i);
        std::int64_t slots = 0;
        std::int64_t values_read = 0;
        for (std::int64_t more = 1; more != 0 && reader->HasNext(); slots += more) {
            more = parquet::ScanAllValues(batch_slots, definition.data(), repetition.data(),
                                          reinterpret_cast<std::uint8_t*>(values.data()), &values_read, reader.get());
        }
        if (slots != group.metadata()->ColumnChunk(i)->num_values()) {
            throw parquet::ParquetException("a column has fewer values than the footer says");
        }
    }
}

/// The part of a row group that one task reads. Splitting it lets a lone row group use several cores.
enum class RowGroupPart : std::uint8_t { adds, details, removes, table, every_page };

inline ActionBatch read_parquet_actions(const ParquetFile& file, int row_group, RowGroupPart part) {
    ActionBatch batch;
    batch.source = file.path();
    batch.row_group = row_group;
    file.guarded([&] {
        const auto reader = file.open_columns();
        const auto group = reader->RowGroup(row_group);
        if (std::cmp_greater(group->metadata()->num_rows(), UINT32_MAX) || group->metadata()->num_rows() < 0) {
            batch.fail("a row group claims an impossible number of rows");
        }
        switch (part) {
            case RowGroupPart::adds:
                batch.files.reserve(
                    std::min<std::size_t>(static_cast<std::size_t>(group->metadata()->num_rows()), 1U << 22U));
                FileActionReader(*group, FileRole::add).read_into(batch);
                break;
            case RowGroupPart::details: DetailsReader(*group, batch).read(); break;
            case RowGroupPart::removes: FileActionReader(*group, FileRole::remove).read_into(batch); break;
            case RowGroupPart::table: read_table_actions(*group, batch); break;
            case RowGroupPart::every_page: decode_every_page(*group); break;
        }
    });
    return batch;
}

}  // namespace dredge::delta::detail
