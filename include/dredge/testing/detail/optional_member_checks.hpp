#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

// The laws of `optional_members.hpp`, and those that can be checked without writing.
namespace dredge::detail {

/// Sizes and times by path.
using TreeFacts = std::multimap<std::string, std::pair<std::uint64_t, Time>>;

/// The files below `folder`, as `list` alone shows them.
template <ReadableFileSystem Fs>
TreeFacts walked_tree(const Fs& fs, std::string_view folder) {
    TreeFacts files;
    for (std::vector<std::string> waiting{""}; !waiting.empty();) {
        const std::string below = std::move(waiting.back());
        waiting.pop_back();
        for (const FileInfo& entry : list_folder(fs, join_path(folder, below))) {
            if (entry.kind == FileKind::folder) {
                waiting.push_back(join_path(below, entry.name));
            } else if (entry.kind == FileKind::file) {
                files.emplace(join_path(below, entry.name), std::pair{entry.bytes, entry.modified});
            }
        }
    }
    return files;
}

template <ReadableFileSystem Fs>
TreeFacts flat_tree(const Fs& fs, std::string_view folder) {
    TreeFacts files;
    dredge::list_tree(fs, folder, [&](FileInfo&& entry) {
        if (entry.kind == FileKind::file) {
            files.emplace(std::move(entry.name), std::pair{entry.bytes, entry.modified});
        }
    });
    return files;
}

/// `folder` has files in it.
template <ReadableFileSystem Fs>
void check_tree_listing(testing::LawChecker& laws, const Fs& fs, const std::string& folder) {
    if (!traits_of(fs).has_list_tree) {
        return;
    }
    laws.check("a flat listing has each file that `list` leads to once, with its size and time, and no other", [&] {
        const TreeFacts files = walked_tree(fs, folder);
        return flat_tree(fs, folder) == files && flat_tree(fs, folder + "/") == files;
    });
    laws.check("a flat listing of a missing folder is empty",
               [&] { return flat_tree(fs, folder + "/nowhere").empty(); });
    laws.check("what `visit` throws ends a flat listing", [&] {
        const auto give_up = [](FileInfo&& /*entry*/) { throw Error(ErrorKind::conflict, "", "enough"); };
        return testing::LawChecker::throws(ErrorKind::conflict, [&] { dredge::list_tree(fs, folder, give_up); });
    });
}

template <FileSystem Fs>
void check_conditional_replace(testing::LawChecker& laws, const Fs& fs, const std::string& path) {
    if (!traits_of(fs).has_replace_if) {
        return;
    }
    const auto loses = [&](const std::string& target, const std::string& content, const std::string& tag) {
        return testing::LawChecker::throws(ErrorKind::conflict,
                                           [&] { return dredge::replace_if(fs, target, content, tag); });
    };
    laws.check("replace_if takes the tag that was read, and gives the one that is then read", [&] {
        write_file(fs, path, "first");
        const std::string tag = dredge::replace_if(fs, path, "second", dredge::read_tagged(fs, path).tag);
        const TaggedFile file = dredge::read_tagged(fs, path);
        return file.content == "second" && file.tag == tag;
    });
    laws.check("replace_if with an old tag, an empty one or a missing file is a conflict", [&] {
        const std::string tag = dredge::read_tagged(fs, path).tag;
        write_file(fs, path, "third");
        return loses(path, "x", tag) && loses(path, "x", "") && read_file(fs, path) == "third" &&
               loses(path + "-none", "x", tag) && !fs.stat(path + "-none");
    });
    laws.check("one of several racing replace_if calls wins", [&] {
        const std::string tag = dredge::read_tagged(fs, path).tag;
        std::atomic<int> winners{0};
        parallel_for(4, 4, [&](std::size_t i) { winners += loses(path, std::to_string(i), tag) ? 0 : 1; });
        return winners == 1;
    });
}

/// Without `traits()`, or through a wrapper, "keeps the time" only means that nothing is known.
template <FileSystem Fs>
void check_traits(testing::LawChecker& laws, const Fs& fs, const std::string& folder) {
    if constexpr (requires { fs.traits(); } && !requires { fs.bring_back("", ""); }) {
        laws.check("a move keeps the time if the traits say so", [&] {
            write_file(fs, join_path(folder, "a"), "x");
            const Time before = fs.stat(join_path(folder, "a")).value().modified;
            std::this_thread::sleep_for(Duration{5});
            fs.move(folder, "a", "b");
            return !traits_of(fs).move_keeps_time || fs.stat(join_path(folder, "b")).value().modified == before;
        });
    }
}

template <ReadableFileSystem Fs>
void check_existing_tree(testing::LawChecker& laws, const Fs& fs, const std::string& folder) {
    const auto key_of = [](const FileInfo& entry) { return entry.name + (entry.kind == FileKind::folder ? "/" : ""); };
    laws.check("a listing is in byte order, and starts at `from`, inclusive", [&] {
        const std::vector<FileInfo> all = list_folder(fs, folder);
        return std::ranges::is_sorted(all, {}, key_of) &&
               list_folder(fs, folder, key_of(all.at(all.size() - 1))).size() == 1;
    });
    laws.check("each listed file has that size, and a read returns its range, cut at the end of the file", [&] {
        return std::ranges::all_of(walked_tree(fs, folder), [&](const auto& file) {
            const std::string path = join_path(folder, file.first);
            const std::string content = read_file(fs, path);
            const std::uint64_t bytes = file.second.first;
            return content.size() == bytes && fs.stat(path).value().bytes == bytes &&
                   fs.read(path, {bytes / 2, 2}) == content.substr(bytes / 2, 2) && fs.read(path, {bytes, 1}).empty();
        });
    });
    laws.check("a missing name is an empty folder, no file, and not_found", [&] {
        const std::string path = join_path(folder, "nowhere");
        return list_folder(fs, path).empty() && !fs.stat(path) &&
               testing::LawChecker::throws(ErrorKind::not_found, [&] { return fs.read(path, {}); });
    });
    check_tree_listing(laws, fs, folder);
}

}  // namespace dredge::detail
