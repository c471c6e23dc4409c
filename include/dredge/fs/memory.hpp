#pragma once

#include <dredge/core/optional_members.hpp>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// An object store in memory. Copies share their files; `clone` makes an independent one.
class MemoryFs {
public:
    class Writer;

    MemoryFs() : MemoryFs(SystemClock{}) {}

    /// Files are stamped with `clock`'s time when they are committed.
    template <Clock C>
    explicit MemoryFs(const C& clock) : store_(std::make_shared<Store>()) {
        store_->now = [clock] { return clock.now(); };
    }

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        std::string prefix(folder);
        if (!prefix.empty() && !prefix.ends_with('/')) {
            prefix += '/';
        }
        // Pages keep the lock from being held while `visit` runs.
        for (std::optional<std::string> cursor = prefix + std::string(from); cursor;) {
            for (FileInfo& entry : next_page(prefix, from, cursor)) {
                if (!visit(std::move(entry))) {
                    return;
                }
            }
        }
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const std::scoped_lock lock(store_->mutex);
        const auto found = store_->files.find(path);
        if (found == store_->files.end()) {
            return std::nullopt;
        }
        return describe(detail::base_name(path), found->second);
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        const std::scoped_lock lock(store_->mutex);
        const std::string& content = existing(path)->second.content;
        return content.substr(std::min<std::uint64_t>(range.offset, content.size()), range.length);
    }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const;

    /// The file keeps its modification time.
    void move(std::string_view root, std::string_view from, std::string_view to) const {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const std::scoped_lock lock(store_->mutex);
        const auto source = existing(join_path(root, from));
        insert(join_path(root, to), std::move(source->second), WriteMode::if_absent);
        store_->files.erase(source);
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        std::vector<Removal> results;
        results.reserve(paths.size());
        const std::scoped_lock lock(store_->mutex);
        for (const std::string_view path : paths) {
            if (auto rejection = detail::reject_if_outside(path)) {
                results.push_back(std::move(*rejection));
            } else if (store_->files.erase(join_path(root, path)) == 0) {
                results.push_back({Removal::Outcome::missing});
            } else {
                results.emplace_back();
            }
        }
        return results;
    }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const {
        const std::scoped_lock lock(store_->mutex);
        const File& file = existing(path)->second;
        return {.content = file.content, .tag = std::to_string(file.generation)};
    }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        const std::scoped_lock lock(store_->mutex);
        const auto found = store_->files.find(path);
        if (found == store_->files.end() || std::to_string(found->second.generation) != tag) {
            throw Error(ErrorKind::conflict, path, "another writer has replaced or removed the file");
        }
        insert(path, {std::string(content), store_->now()}, WriteMode::replace);
        return std::to_string(found->second.generation);
    }

    /// Stores a file with a chosen modification time.
    void put(std::string_view path, std::string content, Time modified) const {
        const std::scoped_lock lock(store_->mutex);
        insert(path, {std::move(content), modified}, WriteMode::replace);
    }

    void set_modified(std::string_view path, Time modified) const {
        const std::scoped_lock lock(store_->mutex);
        existing(path)->second.modified = modified;
    }

    /// Every file's path, in order.
    [[nodiscard]] std::vector<std::string> paths() const {
        const std::scoped_lock lock(store_->mutex);
        std::vector<std::string> result;
        result.reserve(store_->files.size());
        for (const auto& [path, file] : store_->files) {
            result.push_back(path);
        }
        return result;
    }

    [[nodiscard]] MemoryFs clone() const {
        MemoryFs copy;
        const std::scoped_lock lock(store_->mutex);
        copy.store_->now = store_->now;
        copy.store_->files = store_->files;
        copy.store_->generations = store_->generations;
        return copy;
    }

private:
    struct File {
        std::string content;
        Time modified;
        std::uint64_t generation = 0;
    };
    using Files = std::map<std::string, File, std::less<>>;

    struct Store {
        std::mutex mutex;
        std::function<Time()> now;
        Files files;
        std::uint64_t generations = 0;
    };

    static FileInfo describe(std::string_view name, const File& file) {
        return {.name = std::string(name), .bytes = file.content.size(), .modified = file.modified};
    }

    [[nodiscard]] Files::iterator existing(std::string_view path) const {
        const auto found = store_->files.find(path);
        if (found == store_->files.end()) {
            throw Error(ErrorKind::not_found, path, "there is no such file");
        }
        return found;
    }

    /// Leaves `file` untouched if it throws.
    void insert(std::string_view path, File&& file, WriteMode mode) const {
        const auto [slot, is_new] = store_->files.try_emplace(std::string(path));
        if (!is_new && mode == WriteMode::if_absent) {
            throw Error(ErrorKind::already_exists, path, "the file already exists");
        }
        slot->second = std::move(file);
        slot->second.generation = ++store_->generations;
    }

    /// Moves `cursor` to the first key of the following page, or clears it at the end.
    std::vector<FileInfo> next_page(const std::string& prefix, std::string_view from,
                                    std::optional<std::string>& cursor) const {
        constexpr std::size_t page_entries = 1000;
        std::vector<FileInfo> page;
        const std::scoped_lock lock(store_->mutex);
        auto next = store_->files.lower_bound(std::exchange(cursor, std::nullopt).value_or(""));
        while (next != store_->files.end() && next->first.starts_with(prefix)) {
            if (page.size() == page_entries) {
                cursor = next->first;
                break;
            }
            const std::string_view rest = std::string_view(next->first).substr(prefix.size());
            const auto slash = rest.find('/');
            if (slash == std::string_view::npos) {
                page.push_back(describe(rest, next->second));
                ++next;
                continue;
            }
            const std::string name(rest.substr(0, slash));
            if (rest.substr(0, slash + 1) >= from) {
                page.push_back({.name = name, .kind = FileKind::folder});
            }
            next = store_->files.lower_bound(prefix + name + static_cast<char>('/' + 1));
        }
        return page;
    }

    std::shared_ptr<Store> store_;
};

class MemoryFs::Writer {
public:
    Writer(MemoryFs fs, std::string_view path, WriteMode mode) : fs_(std::move(fs)), path_(path), mode_(mode) {}

    void write(std::string_view bytes) { content_ += bytes; }

    void commit() {
        const std::scoped_lock lock(fs_.store_->mutex);
        fs_.insert(path_, {std::move(content_), fs_.store_->now()}, mode_);
    }

private:
    MemoryFs fs_;
    std::string path_;
    WriteMode mode_;
    std::string content_;
};

inline MemoryFs::Writer MemoryFs::create(std::string_view path, WriteMode mode) const { return {*this, path, mode}; }

}  // namespace dredge
