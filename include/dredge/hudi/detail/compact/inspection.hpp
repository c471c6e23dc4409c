#pragma once

#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/hudi/detail/compact/merging.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

// What can be told of a slice before it is rewritten.
namespace dredge::hudi::detail {

/// Throws unless each part of `found` has a place in `wanted`, and null is right for each part that it lacks.
/// Parquet leaves the names of a list's and a map's parts to the writer, so only those of a record count.
inline void require_same_parts(const arrow::DataType& found, const arrow::DataType& wanted, const std::string& path,
                               bool by_name = true, bool may_lack = false) {
    const arrow::FieldVector& places = wanted.fields();
    for (std::size_t i = 0; i < found.fields().size() && !places.empty(); ++i) {
        const arrow::Field& part = *found.fields()[i];
        const auto place = by_name ? std::ranges::find(places, part.name(), &arrow::Field::name)
                                   : std::ranges::next(places.begin(), static_cast<std::ptrdiff_t>(i), places.end());
        if (place == places.end()) {
            throw Error(ErrorKind::unsupported, path,
                        "it has the column " + dredge::detail::in_quotes(part.name()) +
                            ", which the table's schema lacks and a new base file would lose");
        }
        const bool is_record = part.type()->id() == arrow::Type::STRUCT && found.id() != arrow::Type::MAP;
        require_same_parts(*part.type(), *(*place)->type(), path, is_record);
    }
    for (const auto& place : by_name && !may_lack ? places : arrow::FieldVector{}) {
        if (StoredColumns::needs_value(*place) &&
            std::ranges::count(found.fields(), place->name(), &arrow::Field::name) == 0) {
            throw Error(ErrorKind::unsupported, path,
                        "it lacks the column " + dredge::detail::in_quotes(place->name()) +
                            ", which is required or has a default that Dredge does not fill in");
        }
    }
}

inline void require_same_meaning(const Merging& merging, const arrow::FieldVector& fields, bool is_partial,
                                 const std::string& path) {
    require_same_parts(*arrow::struct_(fields), *arrow::struct_(merging.stored().schema()->fields()), path, true,
                       is_partial);
    for (const auto& field : fields) {
        const Promotion promote(Widening::by_value, path, field->name());
        std::ignore = promote(unwrap(arrow::MakeEmptyArray(field->type()), path)->data(),
                              merging.held()->GetFieldByName(field->name())->type());
    }
}

inline void inspect_base(const Merging& merging, const DataFile& base) {
    const auto file = merging.open(base);
    require_same_meaning(merging, dredge::detail::read_parquet_columns(file, nullptr, 1).schema()->fields(), false,
                         file->path());
    // A new base has no mark of Spark's older calendar.
    const auto& footer = file->metadata().key_value_metadata();
    const auto is_marked = [&](std::string_view key) { return footer && footer->Contains(std::string(key)); };
    if (is_marked(dredge::detail::spark_legacy_key) || is_marked(dredge::detail::spark_legacy_int96_key)) {
        const BatchStream rows =
            dredge::detail::in_gregorian_calendar(dredge::detail::read_parquet_file(file, {.threads = 1}));
        while (rows.next()) {
        }
    }
}

inline void inspect_block(const Merging& merging, const LogBlock& block, const std::string& path) {
    if (block.type == BlockType::deletes) {
        delete_list_of(block, path);
        return;
    }
    require_data_block(block, path);
    if (const std::string_view text = block.header(Header::schema); !text.empty()) {
        const avro::Schema schema(text, path);
        ArrowTypes types(path);
        arrow::FieldVector fields;
        for (const avro::Field& field : schema.root().without_null().fields) {
            fields.push_back(types.of(field));
        }
        require_same_meaning(merging, fields, block.header(Header::is_partial) == "true", path);
    }
}

/// Throws if a file is damaged in its structure, or holds what a new base would not. Returns whether any log has
/// something to merge.
[[nodiscard]] inline bool inspect_slice(const Merging& merging, const FileSlice& slice) {
    if (slice.base) {
        inspect_base(merging, *slice.base);
    }
    const std::vector<SliceBlock> blocks =
        blocks_to_apply(merging.fs(), merging.table(), slice, [](const std::string& /*skipped*/) {});
    for (const auto& [file, block] : blocks) {
        inspect_block(merging, block, file->path);
    }
    return !blocks.empty();
}

}  // namespace dredge::hudi::detail
