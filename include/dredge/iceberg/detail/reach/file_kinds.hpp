#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/detail/reach/write_folders.hpp>
#include <dredge/table/detail/file_kinds.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

// Which files Iceberg's writers make, and where.
namespace dredge::iceberg::detail {

constexpr bool is_data_name(std::string_view name) {
    constexpr std::array<std::string_view, 5> endings{".parquet", ".parq", ".orc", ".avro", ".puffin"};
    return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); }) ||
           is_trino_name(name);
}

constexpr bool is_metadata_name(std::string_view name) {
    constexpr std::array<std::string_view, 4> endings{".avro", ".stats", ".puffin", "version-hint.temp"};
    return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); }) ||
           is_iceberg_metadata_name(name) || (name.starts_with("partition-stats-") && is_data_name(name));
}

/// The folders into which a table's writers put new files. Paths are spelt as in a plan.
class WriteLayout {
public:
    explicit WriteLayout(const Table& table) {
        const std::string root = normal_location(table.root());
        for (const WriteFolder& folder : write_folders(table)) {
            (folder.holds_metadata ? metadata_ : data_)
                .emplace_back(folder.is_inside ? path_from(root, folder.path) : folder.path);
        }
    }

    [[nodiscard]] bool includes(std::string_view path) const {
        return lies_in(data_, path) || lies_in(metadata_, path);
    }

    [[nodiscard]] bool could_have_made(std::string_view path) const {
        const std::string_view name = base_name(path);
        return (is_data_name(name) && lies_in(data_, path)) || (is_metadata_name(name) && lies_in(metadata_, path));
    }

private:
    static bool lies_in(const std::vector<std::string>& folders, std::string_view path) {
        return std::ranges::any_of(folders, [&](const std::string& folder) {
            return folder.empty() ? stays_inside(path) : is_under(path, folder);
        });
    }

    std::vector<std::string> data_{"data"};
    std::vector<std::string> metadata_{std::string(iceberg_mark)};
};

}  // namespace dredge::iceberg::detail
