#pragma once

#include <dredge/tier/detail/file_io.hpp>
#include <dredge/tier/detail/transfers.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Copying whole files and folders into a volume and out of it.
namespace dredge::tier::detail {

/// Whether `path` is one of the files that make a folder a volume. Copying an index is not safe even
/// for reading: closing any descriptor of an SQLite file drops the locks that the process has on it.
template <FileSystem Fs>
bool is_volume_index(const Fs& fs, std::string_view path) {
    const std::string_view name = dredge::detail::base_name(path);
    return (name.starts_with("index.db") || name == "index.lock" || name == dredge::detail::volume_mark) &&
           fs.stat(join_path(dredge::detail::parent_path(path), dredge::detail::volume_mark));
}

/// Packs files into shared segments. Each stays hidden until its last segment is committed, and then
/// replaces the file of its name in the same commit.
template <class S>
class Importer {
public:
    Importer(const S& storage, const JobOptions& options)
        : storage_(&storage), options_(&options), namer_(storage.index) {}

    template <FileSystem Source>
    CopyReport run(const Source& source, const std::string& path, const std::string& name) {
        try {
            if (const auto file = source.stat(path)) {
                if (file->kind != FileKind::file || name.empty()) {
                    throw Error(ErrorKind::invalid_argument, path, "put needs a regular file, and a name for it");
                }
                if (is_volume_index(source, path)) {
                    throw Error(ErrorKind::refused, path, "this belongs to a volume's index, which may be in use");
                }
                add_file(source, path, name);
            } else if (source.stat(join_path(path, dredge::detail::volume_mark))) {
                throw Error(ErrorKind::refused, path, "this is a volume; copy its files out with get");
            } else if (!add_folder(source, path, name)) {
                throw Error(ErrorKind::not_found, path, "there is no such file, nor a folder with anything in it");
            }
            flush();
        } catch (const Error&) {
            discard_unfinished();
            throw;
        }
        return std::move(report_);
    }

private:
    /// The part of a file that is in the segment being filled.
    struct Piece {
        std::string name;
        std::vector<NewBlock> blocks{};
        std::optional<std::uint64_t> file_bytes{};  ///< Set if the file ends here.
    };

    /// Says whether the folder has any entry.
    template <FileSystem Source>
    bool add_folder(const Source& source, const std::string& path, const std::string& name) {
        bool has_entries = false;
        source.list(path, "", [&](FileInfo&& entry) {
            has_entries = true;
            const std::string child = join_path(path, entry.name);
            if (entry.kind == FileKind::folder && !source.stat(join_path(child, dredge::detail::volume_mark))) {
                add_folder(source, child, join_path(name, entry.name));
            } else if (entry.kind == FileKind::file) {
                add_file(source, child, clean_name(join_path(name, entry.name)));
            } else {
                report_.skipped_paths.push_back(child);
            }
            return true;
        });
        return has_entries;
    }

    template <FileSystem Source>
    void add_file(const Source& source, const std::string& path, const std::string& name) {
        const std::uint64_t block_bytes = storage_->identity.block_bytes();
        const std::uint64_t read_bytes = block_bytes * std::max<std::uint64_t>((4 << 20) / block_bytes, 1);
        if (pieces_.size() == max_pack_extents) {
            flush();
        }
        pieces_.push_back({name});
        std::uint64_t size = 0;
        for (bool has_more = true; has_more;) {
            check_stop(options_->stop);
            const std::string chunk = source.read(path, {.offset = size, .length = read_bytes});
            has_more = chunk.size() == read_bytes;
            for (std::uint64_t at = 0; at < chunk.size(); at += block_bytes) {
                add_block(name, (size + at) / block_bytes, std::string_view(chunk).substr(at, block_bytes));
            }
            size += chunk.size();
        }
        pieces_.back().file_bytes = size;
        ++report_.files;
        report_.bytes += size;
    }

    void add_block(const std::string& name, std::uint64_t number, std::string_view bytes) {
        if (content_.size() + bytes.size() > storage_->identity.object_bytes) {
            flush();
            pieces_.push_back({name});
        }
        pieces_.back().blocks.push_back({number, content_.size(), bytes.size(), checksum(bytes)});
        content_ += bytes;
    }

    void flush() {
        const Pack segment =
            content_.empty() ? Pack{} : storage_->write_pack(Place::local, namer_.next_name(), content_);
        const Time now = storage_->clock.now();
        storage_->index.write([&](Sql& sql) {
            const std::int64_t pack = content_.empty() ? 0 : insert_pack(sql, Place::local, segment, now);
            for (const Piece& piece : pieces_) {
                commit_piece(sql, piece, pack, now);
            }
        });
        pieces_.clear();
        content_.clear();
        storage_->free_segments();
    }

    void commit_piece(Sql& sql, const Piece& piece, std::int64_t pack, Time now) const {
        const std::int64_t hidden = -namer_.token();
        // Only a segment's first piece can go on from the segment before.
        const auto started = &piece == &pieces_.front() ? find_file(sql, hidden, piece.name) : std::nullopt;
        const std::int64_t file = started ? started->id : insert_file(sql, hidden, piece.name, now);
        for (const NewBlock& block : piece.blocks) {
            insert_block(sql, file, pack, block);
        }
        if (!started || piece.file_bytes) {
            require_room_for(sql, piece.name);
        }
        if (piece.file_bytes) {
            erase_file_if_any(sql, piece.name);
            sql.run("UPDATE files SET snapshot = 0, bytes = ?, modified = ? WHERE id = ?", *piece.file_bytes, now,
                    file);
        }
    }

    /// If this fails too, the next compaction does it.
    void discard_unfinished() const {
        try {
            storage_->index.write([&](Sql& sql) { erase_hidden_files(sql, namer_.token()); });
        } catch (const Error&) {
            return;
        }
        storage_->free_segments();
    }

    const S* storage_;
    const JobOptions* options_;
    PackNamer namer_;
    std::string content_;
    std::vector<Piece> pieces_;
    CopyReport report_;
};

template <class S, FileSystem Target>
std::uint64_t export_file(const S& storage, std::string_view snapshot, const std::string& name, const Target& target,
                          const std::string& path, const JobOptions& options) {
    if (is_volume_index(target, path)) {
        throw Error(ErrorKind::refused, path, "this belongs to a volume's index; choose another destination");
    }
    constexpr std::uint64_t read_bytes = 4 << 20;
    FileContent content = read_range(storage, snapshot, name, {.offset = 0, .length = read_bytes}, Recalling::never);
    const FileRow file = content.file;
    auto writer = target.create(path, WriteMode::replace);
    writer.write(content.bytes);
    for (std::uint64_t offset = read_bytes; offset < file.bytes; offset += read_bytes) {
        check_stop(options.stop);
        content = read_range(storage, snapshot, name, {.offset = offset, .length = read_bytes}, Recalling::never);
        if (content.file != file) {
            throw Error(ErrorKind::conflict, name,
                        "the file changed while it was copied; try again, or copy a snapshot");
        }
        writer.write(content.bytes);
    }
    writer.commit();
    return file.bytes;
}

/// Recalling in bulk reads each object once, rather than once for each of its files. It takes all or nothing, and
/// leaves room for the copies, which may be bound for the same disk.
template <class S>
void recall_for_export(const S& storage, std::int64_t snapshot, const NameRange& names, const JobOptions& options) {
    const FileExtents files(names, snapshot);
    std::uint64_t recalled_bytes = 0;
    std::uint64_t copied_bytes = 0;
    storage.index.read([&](Sql& sql) {
        recalled_bytes = recalls_on_read(storage, sql) ? files.remaining_bytes(sql, "e.local_pack IS NULL") : 0;
        if (recalled_bytes != 0) {
            copied_bytes = static_cast<std::uint64_t>(
                sql.number("SELECT total(bytes) FROM files WHERE snapshot = ? AND name >= ? AND name < ?", snapshot,
                           names.first, names.end));
        }
    });
    if (recalled_bytes == 0 || !has_spare_room(storage, recalled_bytes + copied_bytes)) {
        return;
    }
    try {
        move_files(storage, Move::recall, {files}, options, Room::spare);
    } catch (const Error&) {
        // A lack of room need not stop the copy, and its reads report any other cause.
        check_stop(options.stop);
    }
}

template <class S, FileSystem Target>
CopyReport export_files(const S& storage, std::string_view snapshot, const std::string& name, const Target& target,
                        const std::string& path, const JobOptions& options) {
    const std::int64_t id = storage.query([&](Sql& sql) { return snapshot_id(sql, snapshot); });
    NameRange range = storage.query([&](Sql& sql) { return require_names(sql, id, name); });
    recall_for_export(storage, id, range, options);
    CopyReport report;
    std::atomic<std::uint64_t> bytes{0};
    while (range.first != range.end) {
        const std::vector<FileStatus> files = storage.query([&](Sql& sql) { return next_files(sql, id, range); });
        dredge::detail::parallel_for(
            files.size(), std::min<std::size_t>(storage.readers(options), 8), [&](std::size_t i) {
                check_stop(options.stop);
                const std::string& file = files[i].name;
                dredge::detail::require_inside(storage.folder, file);
                const std::string below = file == name ? "" : file.substr(name.empty() ? 0 : name.size() + 1);
                bytes += export_file(storage, snapshot, file, target, join_path(path, below), options);
            });
        report.files += files.size();
    }
    report.bytes = bytes;
    return report;
}

}  // namespace dredge::tier::detail
