#pragma once

#include <dredge/core/roots.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The files of a folder of parts.
namespace dredge::detail {

struct Partition {
    std::string name;
    std::optional<std::string> value;
};

/// What a folder named like "day=2026-01-01" stands for.
inline std::optional<Partition> partition_of(std::string_view folder_name) {
    const std::size_t sign = folder_name.find('=');
    if (sign == std::string_view::npos || sign == 0) {
        return std::nullopt;
    }
    const std::string_view value = folder_name.substr(sign + 1);
    return Partition{percent_decode(folder_name.substr(0, sign)),
                     value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(percent_decode(value))};
}

struct PartFile {
    std::string path;
    std::uint64_t bytes = 0;
    std::vector<Partition> partitions{};

    [[nodiscard]] PartFile child(const FileInfo& entry) const {
        PartFile next{join_path(path, entry.name), entry.bytes, partitions};
        if (const auto partition = entry.kind == FileKind::folder ? partition_of(entry.name) : std::nullopt) {
            next.partitions.push_back(*partition);
        }
        return next;
    }
};

/// Text that sorts as `name` does but with its numbers by value, so that "month=9" is older than "month=10".
inline std::string sorting_name(std::string_view name) {
    constexpr std::size_t widest = 32;
    std::string padded;
    while (!name.empty()) {
        const std::string_view number = take_while(name, is_digit);
        padded.append(number.empty() ? 0 : widest - std::min(widest, number.size()), '0').append(number);
        padded.append(take_while(name, [](char letter) { return !is_digit(letter); }));
    }
    return padded;
}

/// Such as "_SUCCESS", "_temporary" and ".part-0.crc".
inline bool is_beside_the_parts(const FileInfo& entry) {
    const bool is_partition = entry.kind != FileKind::file && entry.name.find('=') != std::string::npos;
    return entry.name.starts_with('.') || (entry.name.starts_with('_') && !is_partition) ||
           entry.name.ends_with("_$folder$");
}

/// A table's folder also holds files that its log has replaced, whose rows would come back.
[[noreturn]] inline void refuse_table_as_parts(std::string_view folder, std::string_view kind) {
    throw Error(ErrorKind::refused, folder,
                "this is a " + std::string(kind) +
                    " table, whose files are not all part of it; export its rows, and merge those");
}

template <ReadableFileSystem Fs>
void add_parts(const Fs& fs, const PartFile& folder, std::vector<PartFile>& parts) {
    std::vector<FileInfo> entries = list_folder(fs, folder.path);
    if (const auto kinds = root_kinds(fs, folder.path, entries); !kinds.empty()) {
        refuse_table_as_parts(folder.path, to_string(kinds.front()));
    }
    std::ranges::stable_sort(entries, {}, [](const FileInfo& entry) { return sorting_name(entry.name); });
    for (FileInfo& entry : entries) {
        if (entry.name == "_spark_metadata") {
            refuse_table_as_parts(folder.path, "Spark streaming");
        }
        if (is_beside_the_parts(entry)) {
            continue;
        }
        if (entry.kind == FileKind::folder) {
            add_parts(fs, folder.child(entry), parts);
            continue;
        }
        const auto target = entry.kind == FileKind::link ? fs.stat(join_path(folder.path, entry.name)) : entry;
        if (!target) {
            throw Error(ErrorKind::invalid_argument, join_path(folder.path, entry.name),
                        "this is a link, and not to a file; name what it stands for");
        }
        entry.bytes = target->bytes;
        parts.push_back(folder.child(entry));
    }
}

/// The file at `path`, or the files below it in order. Those lie in `partitions` besides their own.
template <ReadableFileSystem Fs>
std::vector<PartFile> find_parts(const Fs& fs, std::string_view path, const std::vector<Partition>& partitions) {
    if (const auto file = path.ends_with('/') ? std::nullopt : fs.stat(path)) {
        return {{std::string(path), file->bytes}};
    }
    std::vector<PartFile> parts;
    add_parts(fs, {.path = std::string(without_final_slashes(path)), .partitions = partitions}, parts);
    if (parts.empty()) {
        throw Error(ErrorKind::not_found, path, "there is no such file, and no folder with parts");
    }
    if (const auto root = root_above(fs, path)) {
        refuse_table_as_parts(root->first, to_string(root->second));
    }
    for (const PartFile& part : parts) {
        if (!std::ranges::equal(part.partitions, parts.front().partitions, {}, &Partition::name, &Partition::name)) {
            throw Error(ErrorKind::invalid_argument, part.path,
                        "its partition folders are not those of " + parts.front().path);
        }
    }
    return parts;
}

}  // namespace dredge::detail
