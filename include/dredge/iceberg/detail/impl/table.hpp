#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/metadata/discovery.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/metadata/newest.hpp>
#include <dredge/iceberg/table.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

namespace detail {

inline Table open_metadata_file(const AnyFs& fs, std::string_view path) {
    Metadata metadata = read_metadata(fs, path);
    const std::string_view folder = parent_path(path);
    const Uri location = parse_uri(metadata.location);
    std::string root(folder);
    if (base_name(folder) == iceberg_mark) {
        root = parent_path(folder);
    } else if (same_store(location, parse_uri(path))) {
        root = spelled(location);
    }
    return {std::move(metadata), std::move(root), std::string(path),
            "a file that was named need not be the newest; name the table's folder, or NAMESPACE.TABLE with "
            "option `catalog`"};
}

inline Table open_folder(const AnyFs& fs, std::string_view root) {
    const std::string folder = join_path(root, iceberg_mark);
    const MetadataNames names = list_metadata_names(fs, folder);
    Candidates candidates = current_candidates(names);
    if (candidates.names.empty()) {
        throw Error(ErrorKind::not_found, root, "this is not an Iceberg table: it has no metadata/*.metadata.json");
    }
    for (std::string& name : candidates.hint_trail) {
        name = join_path(folder, name);
    }
    NamedMetadata newest = NewestMetadata(fs, folder, names).choose(candidates);
    return {std::move(newest.metadata), std::string(root), join_path(folder, newest.name), std::move(candidates.doubt),
            std::move(candidates.hint_trail)};
}

}  // namespace detail

DREDGE_INLINE Table open_table(const AnyFs& fs, std::string_view path) {
    path = detail::without_final_slashes(path);
    return names_a_file(path) ? detail::open_metadata_file(fs, path) : detail::open_folder(fs, path);
}

DREDGE_INLINE bool seems_current(const AnyFs& fs, const Table& table) {
    const std::string_view name = detail::base_name(table.metadata_file());
    const std::optional<std::uint64_t> serial = detail::catalog_serial(name);
    if (!serial || !detail::is_digit(name.front()) || *serial >= INT32_MAX) {
        return false;
    }
    const std::string next = detail::zero_padded(static_cast<std::int64_t>(*serial + 1), name.find('-')) + "-";
    std::vector<std::string> found;
    std::optional<Error> error;
    detail::contain(error, "", [&] {
        fs.list(detail::parent_path(table.metadata_file()), name, [&](FileInfo&& entry) {
            const bool is_near = entry.name < next || entry.name.starts_with(next);
            if (is_near && detail::is_iceberg_metadata_name(entry.name)) {
                found.push_back(std::move(entry.name));
            }
            return is_near;
        });
    });
    return !error && name < next && found.size() == 1 && found.front() == name;
}

DREDGE_INLINE Metadata parse_metadata(std::string_view json, std::string_view path) {
    return detail::parse_metadata(detail::parse_json_document(json, path, "the table metadata"), path);
}

}  // namespace dredge::iceberg
