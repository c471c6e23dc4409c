#pragma once

#include <dredge/core/file_system.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

// Listing an object store, whichever it is.
namespace dredge::detail {

/// One request of a listing. Keys are given from the listed folder on.
struct KeyQuery {
    std::string prefix{};
    /// A hint: the store may start earlier.
    std::string from{};
    bool is_flat = false;  ///< Otherwise keys are cut after their first slash.
    std::string token{};   ///< From the page before.
};

struct KeyPage {
    /// Each is named by its key, and a folder's ends in "/". Files are in the store's order.
    std::vector<FileInfo> entries{};
    std::string token{};  ///< Empty on the last page. Any other may be short, or empty.
};

using Pager = std::function<KeyPage(const KeyQuery&)>;

/// What every key below a folder starts with.
inline std::string key_prefix(std::string_view key) {
    return std::string(key) + (key.empty() || key.ends_with('/') ? "" : "/");
}

/// `key` without the `prefix` that the listing of `folder` asked for.
inline std::string key_below(std::string_view prefix, std::string_view key, std::string_view folder) {
    if (!take_prefix(key, prefix)) {
        throw Error(ErrorKind::io, folder, "cannot list: the store returned a key from another folder");
    }
    return std::string(key);
}

/// A file without a date would pass for older than every retention.
inline FileInfo listed_object(std::string_view folder, std::string key, std::uint64_t bytes,
                              std::optional<Time> modified) {
    if (key.empty() || key.ends_with('/')) {
        return {.name = std::move(key), .kind = FileKind::folder};
    }
    if (!modified) {
        throw Error(ErrorKind::io, join_path(folder, key), "cannot list: the store gave no readable date");
    }
    return {.name = std::move(key), .bytes = bytes, .modified = *modified};
}

[[noreturn]] inline void throw_cut_short(std::string_view folder) {
    throw Error(ErrorKind::io, folder, "cannot list: the store cut the listing short and gave no way to go on");
}

/// Moves `query` on to the page after `page`, and says whether there is one.
inline bool turn_page(KeyQuery& query, const KeyPage& page, std::string_view folder) {
    if (!page.token.empty() && page.token == query.token) {
        throw_cut_short(folder);
    }
    query.token = page.token;
    return !query.token.empty();
}

/// Puts the pages of one folder into bytewise order.
///
/// Some stores sort "/" first or compare UTF-16, and some put folders on too early a page. So an entry waits until
/// no later page can come before it in any of those orders.
class ChildListing {
public:
    ChildListing(std::string_view folder, std::string_view from) : folder_(folder), query_{.from = std::string(from)} {}

    void run(const Pager& pager, const std::function<bool(FileInfo&&)>& visit) && {
        for (bool has_more = true; has_more;) {
            KeyPage page = pager(query_);
            has_more = turn_page(query_, page, folder_);
            const std::string settled = settled_before(page);
            for (FileInfo& entry : page.entries) {
                admit(std::move(entry));
            }
            while (!waiting_.empty() && (!has_more || waiting_.begin()->first < settled)) {
                if (!visit(take_first())) {
                    return;
                }
            }
        }
    }

private:
    static std::string settled_before(const KeyPage& page) {
        const auto last_file =
            std::ranges::find(page.entries.rbegin(), page.entries.rend(), FileKind::file, &FileInfo::kind);
        const auto last = last_file == page.entries.rend() ? page.entries.rbegin() : last_file;
        std::string_view key = last == page.entries.rend() ? std::string_view() : last->name;
        return std::string(
            take_while(key, [](char byte) { return byte != '/' && static_cast<unsigned char>(byte) < 0xF0; }));
    }

    void admit(FileInfo entry) {
        const std::string key = entry.name;
        if (key.empty() || key == "/" || key < query_.from || visited_folders_.contains(key)) {
            return;
        }
        if (key <= last_visited_) {
            throw Error(ErrorKind::io, folder_, "cannot list: the store gave " + in_quotes(key) + " out of order");
        }
        waiting_.insert_or_assign(key, std::move(entry));
    }

    FileInfo take_first() {
        FileInfo entry = std::move(waiting_.extract(waiting_.begin()).mapped());
        last_visited_ = entry.name;
        if (entry.name.ends_with('/')) {
            visited_folders_.insert(entry.name);
            entry = {.name = entry.name.substr(0, entry.name.size() - 1), .kind = FileKind::folder};
        }
        return entry;
    }

    std::string folder_;
    KeyQuery query_;
    std::map<std::string, FileInfo> waiting_;
    std::unordered_set<std::string> visited_folders_;
    std::string last_visited_;
};

}  // namespace dredge::detail
