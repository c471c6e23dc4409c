#pragma once

#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>

#include <libdeflate.h>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace dredge::iceberg {
namespace detail {

/// Edits the document in place, so keys that Dredge does not know survive.
inline void apply_expiry(Json& document, const Expiry& expiry) {
    const std::unordered_set<std::int64_t> expired(expiry.snapshot_ids.begin(), expiry.snapshot_ids.end());
    const auto id_of = [](const Json& entry) { return entry.at("snapshot-id").get<std::int64_t>(); };
    Json::array_t absent;
    const auto list = [&](const char* key) -> Json::array_t& {
        return document.contains(key) && document[key].is_array() ? document[key].get_ref<Json::array_t&>() : absent;
    };
    for (const char* key : {"snapshots", "statistics", "partition-statistics"}) {
        std::erase_if(list(key), [&](const Json& entry) { return expired.contains(id_of(entry)); });
    }
    for (const std::string& ref : expiry.refs) {
        document["refs"].erase(ref);
    }
    // Time travel would silently bridge a gap in the history, so all before the last gap goes.
    std::unordered_set<std::int64_t> kept;
    for (const Json& snapshot : list("snapshots")) {
        kept.insert(id_of(snapshot));
    }
    Json::array_t& history = list("snapshot-log");
    const auto gap =
        std::find_if(history.rbegin(), history.rend(), [&](const Json& entry) { return !kept.contains(id_of(entry)); });
    history.erase(history.begin(), gap.base());
}

inline void log_previous_file(Json& document, const Table& base, Time now) {
    const Metadata& metadata = base.metadata();
    Json& log = document["metadata-log"];
    log.push_back(
        {{"timestamp-ms", metadata.last_updated.time_since_epoch().count()},
         {"metadata-file", join_path(join_path(metadata.location, iceberg_mark), base_name(base.metadata_file()))}});
    log.erase(log.begin(), log.begin() + static_cast<std::ptrdiff_t>(log_entries_dropped(base)));
    // Java rejects logs that step back in time, as they would if this machine's clock were behind.
    now = std::max({now, metadata.last_updated, metadata.history.empty() ? now : metadata.history.back().timestamp});
    document["last-updated-ms"] = now.time_since_epoch().count();
}

inline std::string gzip(std::string_view text) {
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state(libdeflate_alloc_compressor(6),
                                                                                         libdeflate_free_compressor);
    if (!state) {
        throw std::bad_alloc();
    }
    std::string bytes(libdeflate_gzip_compress_bound(state.get(), text.size()), '\0');
    bytes.resize(libdeflate_gzip_compress(state.get(), text.data(), text.size(), bytes.data(), bytes.size()));
    return bytes;
}

/// The ".crc" file that Hadoop's local file system keeps beside a file of at most 512 bytes.
inline std::string hadoop_checksum(std::string_view content) {
    const auto big_endian = [](std::uint32_t number) { return to_little_endian(__builtin_bswap32(number)); };
    return std::string("crc\0", 4) + big_endian(512) + big_endian(libdeflate_crc32(0, content.data(), content.size()));
}

template <FileSystem Fs>
void write_hint(const Fs& fs, std::string_view folder, const std::string& version) {
    try {
        write_file(fs, join_path(folder, hint_name), version);
        const std::string checksum_path = join_path(folder, "." + std::string(hint_name) + ".crc");
        if (fs.stat(checksum_path)) {
            write_file(fs, checksum_path, hadoop_checksum(version));
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and readers look past a stale hint.
    }
}

/// Publishes `document`, an edited copy of `base`'s, as the next version of a path table.
template <FileSystem Fs>
void commit_next_version(const Fs& fs, const Table& base, Json document, Time now) {
    require_certain(base);
    const auto base_version = path_version(base_name(base.metadata_file()));
    if (!base_version) {
        throw Error(ErrorKind::invalid_argument, base.metadata_file(), "this is not a version of a path table");
    }
    log_previous_file(document, base, now);
    const std::string_view folder = parent_path(base.metadata_file());
    const std::string version = std::to_string(*base_version + 1);
    const std::string stem = join_path(folder, "v" + version);
    const auto conflict = [&] {
        return Error(ErrorKind::conflict, base.root(), "another writer committed version " + version);
    };
    for (const char* ending : {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}) {
        if (fs.stat(stem + ending)) {
            throw conflict();
        }
    }
    // Taking the name that other writers would take is what makes create-if-absent decide a race.
    const bool is_gzipped = property(base, "write.metadata.compression-codec") == "gzip";
    try {
        write_file(fs, stem + (is_gzipped ? ".gz.metadata.json" : ".metadata.json"),
                   is_gzipped ? gzip(document.dump()) : document.dump(), WriteMode::if_absent);
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::already_exists ? conflict() : error;
    }
    write_hint(fs, folder, version);
}

}  // namespace detail

/// Tables that keep their own pointer, as `metadata/vN.metadata.json` and a version hint. A table's
/// name is its folder.
///
/// A commit creates version N+1 only if that name is free. This is unsafe beside a writer that
/// checks and then renames, as Hadoop's does on local disks and object stores: it can overwrite
/// the commit after files were deleted.
template <FileSystem Fs>
class PathCatalog {
public:
    explicit PathCatalog(Fs fs) : fs_(std::move(fs)) {}

    /// A metadata file, or the folder of a table that another catalog owns, loads as a guess.
    [[nodiscard]] Table load(std::string_view name) const { return open_table(fs_, name); }

    /// Throws `refused` if `base` is a guess.
    void commit(std::string_view /*name*/, const Table& base, const Expiry& expiry) const {
        detail::Json document = reread(base);
        detail::apply_expiry(document, expiry);
        detail::commit_next_version(fs_, base, std::move(document), expiry.time);
    }

private:
    [[nodiscard]] detail::Json reread(const Table& base) const {
        try {
            detail::Json document = detail::read_metadata_json(fs_, base.metadata_file());
            const Metadata now = detail::parse_metadata(document, base.metadata_file());
            if (now.uuid == base.metadata().uuid && now.last_updated == base.metadata().last_updated &&
                now.previous_files == base.metadata().previous_files) {
                return document;
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
        }
        throw Error(ErrorKind::conflict, base.metadata_file(), "another writer replaced or removed this file");
    }

    Fs fs_;
};

}  // namespace dredge::iceberg
