#pragma once

#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/codec/row_report.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/table/outputs.hpp>

#include <cstddef>
#include <stop_token>
#include <string_view>

namespace dredge::lake {

/// A ".parquet" or ".jsonl" file that is to be given rows.
class RowOutput {
public:
    /// Checks the name, so make it before any work is done. Throws `refused` for a place in a table.
    RowOutput(const Stores& stores, std::string_view name)
        : is_text_(name.ends_with(".jsonl")), place_(open(stores, name)) {}

    [[nodiscard]] const Location& place() const { return place_; }
    [[nodiscard]] bool is_text() const { return is_text_; }

    /// The file appears whole or not at all.
    [[nodiscard]] RowReport write(const BatchStream& rows, std::size_t threads = 0,
                                  const std::stop_token& stop = {}) const {
        const BatchStream stoppable(rows.name(), rows.schema(), [&] {
            if (stop.stop_requested()) {
                throw Error(ErrorKind::cancelled, place_.path, "stopped; nothing was written");
            }
            return rows.next();
        });
        return {.rows = is_text_ ? write_json_lines(place_.fs, place_.path, stoppable, threads)
                                 : write_parquet(place_.fs, place_.path, stoppable, threads),
                .columns = rows.schema()->field_names(),
                .output = place_.path};
    }

private:
    static Location open(const Stores& stores, std::string_view name) {
        if (!name.ends_with(".parquet") && !name.ends_with(".jsonl")) {
            throw Error(ErrorKind::invalid_argument, name, "the output's name must end in .parquet or .jsonl");
        }
        Location place = stores.open(name);
        require_outside_tables(place.fs, place.path);
        return place;
    }

    bool is_text_;
    Location place_;
};

}  // namespace dredge::lake
