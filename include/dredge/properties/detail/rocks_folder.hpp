#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/properties/detail/layout.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/properties/rocks_options.hpp>

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::properties::detail {

inline void check_status(const rocksdb::Status& status, std::string_view path) {
    if (status.ok()) {
        return;
    }
    if (status.IsManualCompactionPaused()) {
        throw Error(ErrorKind::cancelled, path, "the compaction was stopped; running it again finishes the job");
    }
    const std::string text = status.ToString();
    if (status.IsIOError() && text.find("/LOCK:") != std::string::npos && text.find("lock ") != std::string::npos) {
        throw Error(ErrorKind::conflict, path, "the store is already open; if a server has it, use the server's URL");
    }
    // RocksDB also calls it corruption when it cannot open a table file. That is damage only if the file is gone.
    const bool is_unread = text.find("IO error") != std::string::npos && text.find("No such file") == std::string::npos;
    throw Error(status.IsCorruption() && !is_unread ? ErrorKind::corrupt : ErrorKind::io, path, text);
}

inline rocksdb::Options rocksdb_options(const RocksOptions& given, bool is_new = true) {
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = rocksdb::NewLRUCache(given.cache_bytes, 2);
    // Keeps memory bounded however large the store grows.
    table.cache_index_and_filter_blocks = true;

    rocksdb::Options options;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    // RocksDB takes a CURRENT file that it may not look up for a missing one.
    options.create_if_missing = is_new;
    options.max_open_files = 512;
    options.keep_log_file_num = 2;
    options.max_log_file_size = 4 << 20;
    // A torn last write is expected after a crash. Damage before it must not drop later writes silently.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
    if (std::ranges::count(rocksdb::GetSupportedCompressions(), rocksdb::kLZ4Compression) != 0) {
        options.compression = rocksdb::kLZ4Compression;
    }
    return options;
}

/// Whether it is a table file or a write-ahead log.
inline bool holds_entries(const FileInfo& file) { return file.name.ends_with(".sst") || file.name.ends_with(".log"); }

/// Checks the mark of a store's folder, or writes it in an empty one.
inline void claim_folder(const std::string& folder, bool create) {
    constexpr std::string_view heading = "format ";
    const std::string mark = join_path(folder, dredge::detail::property_store_mark);
    if (PosixFs::stat(mark)) {
        const std::string content = read_file(PosixFs{}, mark, 4096);
        std::string_view version = content;
        take_prefix(version, heading);
        require_known_format(version.substr(0, version.find('\n')), mark);
        return;
    }
    if (!create) {
        throw Error(ErrorKind::not_found, folder, "there is no property store here");
    }
    for (const FileInfo& entry : list_folder(PosixFs{}, folder)) {
        if (entry.name != "lost+found") {
            throw Error(ErrorKind::refused, folder, "the folder holds other files; a new store needs an empty one");
        }
    }
    write_file(PosixFs{}, mark, std::string(heading) + std::to_string(format_version) + "\n");
}

/// Whether `data` holds no database yet. Throws `corrupt` if one has lost its CURRENT file, because RocksDB
/// would start a new database, and delete the old one's files as unused.
inline bool is_new_database(const std::string& data) {
    const auto files = list_folder(PosixFs{}, data);
    const bool is_new = std::ranges::count(files, "CURRENT", &FileInfo::name) == 0;
    if (is_new && std::ranges::any_of(files, holds_entries)) {
        throw Error(
            ErrorKind::corrupt, data,
            "the file CURRENT is missing; restore it, with the name of the newest MANIFEST file as its one line");
    }
    return is_new;
}

}  // namespace dredge::properties::detail
