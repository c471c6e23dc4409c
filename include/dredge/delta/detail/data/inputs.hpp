#pragma once

#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/delta/detail/commit/actions_json.hpp>
#include <dredge/delta/detail/data/vectors.hpp>
#include <dredge/delta/detail/scan/interpreter.hpp>
#include <dredge/delta/scan.hpp>
#include <dredge/rewrite/table_files.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// A Delta table's files, as `rewrite` takes them. An input's record is its add action.
namespace dredge::delta::detail {

/// Delta's own tag for when a file's newest row came, in microseconds. It outlives rewrites.
inline constexpr const char* arrival_tag = "INSERTION_TIME";
inline constexpr const char* kind_tag = "dredge.kind";
inline constexpr const char* order_tag = "dredge.order";
inline constexpr const char* sorted_with_tag = "dredge.sortedWith";

/// Without its record, which costs more than the rest.
inline rewrite::Input input_of(const Scan& scan, std::size_t position, std::string_view path) {
    const DataFile& file = scan.snapshot().files[position];
    const FileDetails& details = *scan.snapshot().details[position];
    const auto tag = [&](const char* name) { return std::string(entry_of(details.tags, name).value_or("")); };
    const auto arrival = parse_integer<std::int64_t>(tag(arrival_tag));
    return {.path = std::string(path),
            .bytes = file.bytes,
            .rows = scan.interpreter().rows_of(details),
            .deleted_rows = deleted_rows_of(file),
            .arrived = arrival ? Time{Duration{*arrival / 1000}} : file.modified,
            .partition = scan.interpreter().partition_name(details.partition_values),
            .kind = tag(kind_tag),
            .order = tag(order_tag),
            .sorted_with = tag(sorted_with_tag)};
}

inline std::string record_of(const Scan& scan, std::size_t position) {
    FileDetails details = *scan.snapshot().details[position];
    details.stats = {};
    return with_log_json(scan.interpreter().table(),
                         [&] { return add_of(scan.snapshot().files[position], details).dump(); });
}

/// An input's record, read back.
class RecordedFile {
public:
    RecordedFile(const rewrite::Input& input, std::string_view table)
        : batch_(parse_json_actions(R"({"add":)" + input.record + "}", table, true)) {
        if (batch_.files.size() != 1) {
            batch_.fail("the plan's record of " + in_quotes(input.path) + " is not one file");
        }
    }

    [[nodiscard]] const DataFile& file() const { return batch_.files.front(); }
    [[nodiscard]] const FileDetails& details() const { return batch_.details_of(batch_.files.front()); }

private:
    ActionBatch batch_;
};

/// Its deleted rows, and with `fills_partition` its partition values, which come from the log whatever the file stores.
inline rewrite::Amendments amendments_of(const AnyFs& fs, const FileInterpreter& interpreter,
                                         const RecordedFile& recorded, bool fills_partition) {
    const FileDetails& details = recorded.details();
    rewrite::Amendments amendments{.deleted =
                                       read_vector(fs, interpreter.table(), recorded.file(), details.vector_bytes)};
    if (!fills_partition) {
        return amendments;
    }
    for (const std::size_t position : interpreter.schema().partition_fields) {
        const sql::Field& field = interpreter.schema().fields[position];
        amendments.fills.push_back(
            {field.stored_name, interpreter.partition_value(details.partition_values, field, recorded.file().path)});
    }
    return amendments;
}

}  // namespace dredge::delta::detail
