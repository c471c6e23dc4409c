#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/catalogs/pointer_catalog.hpp>
#include <dredge/iceberg/detail/commit/metadata_file.hpp>
#include <dredge/iceberg/detail/writing/places.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {
namespace detail {

/// In an object store a doubled slash is part of the key.
inline std::string path_of_pointer(std::string_view location) {
    const std::string path = is_local(location) ? spelled(parse_uri(location)) : respelled(location);
    if (is_local(path) && !path.starts_with('/')) {
        throw Error(ErrorKind::unsupported, location,
                    "the catalog names the table's metadata by a relative path, and does not say from where");
    }
    return path;
}

/// One try at moving an entry on from `base`.
class PointerCommit {
public:
    PointerCommit(const PointerEntry& entry, const Table& base)
        : entry_(&entry), base_(&base), fs_(entry.storage_of(base.metadata_file())), expected_(entry.get()) {}

    void run(const Commit& commit) && {
        if (path_of_pointer(expected_) != base_->metadata_file()) {
            throw Error(ErrorKind::conflict, base_->root(), "another writer has committed");
        }
        if (base_->metadata().is_encrypted) {
            throw Error(ErrorKind::refused, base_->root(),
                        "the table is encrypted, and its catalog may keep a hash of its metadata");
        }
        const JsonDocument document = MetadataEdit(reread(fs_, *base_), *base_, expected_).apply(commit);
        next_ = metadata_folder(fs_, *base_) / (next_stem() + metadata_ending(*base_));
        const Metadata metadata = parse_metadata(document, next_.path);
        write(metadata_bytes(*base_, document));
        try {
            entry_->compare_and_swap({expected_, next_.recorded, metadata});
        } catch (const Error& error) {
            const bool is_unanswered = error.kind() == ErrorKind::io || error.kind() == ErrorKind::unknown_outcome;
            if (is_unanswered || !has_landed_after_all(error)) {
                throw;
            }
        }
    }

private:
    /// A table that was registered from a path goes on from its version.
    [[nodiscard]] std::string next_stem() const {
        const std::string_view name = base_name(expected_);
        const std::uint64_t serial = catalog_serial(name).value_or(path_version(name).value_or(0));
        return zero_padded(static_cast<std::int64_t>(serial % INT64_MAX) + 1, 5) + "-" + random_uuid();
    }

    /// The name is new, so the condition only gives a local file the owner and the mode of its neighbours.
    void write(const std::string& bytes) const {
        try {
            write_file(fs_, next_.path, bytes, is_local(next_.path) ? WriteMode::if_absent : WriteMode::replace);
            require_reads_back(fs_, next_, bytes);
        } catch (const Error&) {
            discard();
            throw;
        }
    }

    /// A proxy that sends a swap twice turns a success into a conflict, so only the table's history shows who won.
    /// While the pointer has not moved, the first of the two may still be under way.
    [[nodiscard]] bool has_landed_after_all(const Error& answer) const {
        std::vector<std::string> files;
        attempt([&] {
            const std::string now = entry_->get();
            if (now != expected_ && now != next_.recorded) {
                const std::string path = path_of_pointer(now);
                files = read_metadata(entry_->storage_of(path), path).previous_files;
            }
            files.push_back(now);
        });
        const auto is_named = [](std::string_view wanted) {
            return [wanted](const std::string& file) { return base_name(file) == base_name(wanted); };
        };
        if (std::ranges::any_of(files, is_named(next_.recorded))) {
            return true;
        }
        const bool is_conflict = answer.kind() == ErrorKind::conflict || answer.kind() == ErrorKind::not_found;
        const bool follows_base = std::ranges::any_of(files, is_named(expected_));
        if (!follows_base && !is_conflict) {
            throw Error(ErrorKind::unknown_outcome, answer.path(), answer.message());
        }
        if (follows_base && (files.back() != expected_ || !is_conflict)) {
            discard();
        }
        return false;
    }

    void discard() const {
        const std::string_view name = base_name(next_.path);
        if (base_->bans().deletes.empty()) {
            attempt([&] { static_cast<void>(fs_.remove(parent_path(next_.path), {&name, 1})); });
        }
    }

    const PointerEntry* entry_;
    const Table* base_;
    AnyFs fs_;
    std::string expected_;
    NewPlace next_;
};

}  // namespace detail

DREDGE_INLINE Table load_entry(const PointerEntry& entry, const Properties& settings) {
    for (std::string location = entry.get();;) {
        try {
            std::string file = detail::path_of_pointer(location);
            Metadata metadata = detail::read_metadata(entry.storage_of(file), file);
            std::string root = detail::normal_location(metadata.location);
            StoreBans bans = bans_on(root, settings);
            return Table(std::move(metadata), std::move(root), std::move(file)).with_bans(std::move(bans));
        } catch (const Error& error) {
            // Writers may have moved on, and deleted the file.
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
            if (const std::string before = std::exchange(location, entry.get()); before == location) {
                throw;
            }
        }
    }
}

DREDGE_INLINE void commit_to_entry(const PointerEntry& entry, const Table& base, const Commit& commit) {
    detail::PointerCommit(entry, base).run(commit);
}

}  // namespace dredge::iceberg
