#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>

#include <map>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Shows a store as it would be after some writes, which stay in memory. It never changes the store.
class RehearsalFs {
public:
    RehearsalFs(AnyFs store, Time now) : store_(std::move(store)), written_(ManualClock(now)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        std::map<std::string, FileInfo> merged;
        for (const auto& entries : {list_folder(store_, folder, from), list_folder(written_, folder, from)}) {
            for (const FileInfo& entry : entries) {
                merged[entry.name + (entry.kind == FileKind::folder ? "/" : "")] = entry;
            }
        }
        for (auto& [key, entry] : merged) {
            if (!visit(std::move(entry))) {
                return;
            }
        }
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const auto info = written_.stat(path);
        return info ? info : store_.stat(path);
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        return written_.stat(path) ? written_.read(path, range) : store_.read(path, range);
    }

    [[nodiscard]] MemoryFs::Writer create(std::string_view path, WriteMode mode) const {
        return written_.create(path, mode);
    }

    void move(std::string_view root, std::string_view from, std::string_view to) const {
        written_.move(root, from, to);
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        return written_.remove(root, paths);
    }

private:
    AnyFs store_;
    MemoryFs written_;
};

}  // namespace dredge::lake::detail
