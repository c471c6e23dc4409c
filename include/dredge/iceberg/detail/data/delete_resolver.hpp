#pragma once

#include <dredge/codec/deletion_vector.hpp>
#include <dredge/iceberg/detail/data/equality_keys.hpp>
#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/data/positions.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Turns deletes of every kind into the positions that they remove from some data files of one partition. Each delete
/// file is read once. Whenever its keys fill their memory, the data's key columns are read against them.
class DeleteResolver {
public:
    /// The files' `deletes` are positions in `deletes`. All must outlive it.
    DeleteResolver(const AnyFs& fs, const Table& table, std::span<const ContentFile> deletes,
                   std::span<const ListedFile> files, std::uint64_t key_bytes, std::size_t threads)
        : fs_(&fs),
          table_(&table),
          deletes_(deletes),
          files_(files),
          key_bytes_(key_bytes),
          pace_(pace_of(fs.traits(), table.root(), threads)),
          deleted_(files.size()) {
        // Each reader holds a page or two of each column.
        pace_.most_threads = pace_.work == Work::waiting && threads != 1 ? 8 : pace_.most_threads;
        for (std::size_t i = 0; i < files.size(); ++i) {
            by_path_.emplace(files[i].file.recorded_path, i);
        }
    }

    /// One for each file.
    [[nodiscard]] std::vector<RowSet> run() && {
        RowSet::Builder all;
        std::ranges::for_each(files_, [&](const ListedFile& listed) { all.add(listed.deletes); });
        std::vector<std::size_t> by_position;
        std::map<std::vector<std::int32_t>, std::vector<std::size_t>> by_keys;
        std::move(all).finish().for_each([&](std::uint64_t i) {
            const ContentFile& file = deletes_[i];
            if (const std::string cause = why_unreadable(file); !cause.empty()) {
                throw Error(ErrorKind::unsupported, file.path, "this delete file " + cause);
            }
            (file.content == Content::equality_deletes ? by_keys[file.equality_ids] : by_position).push_back(i);
        });
        pace_.for_each(by_position.size(), [&](std::size_t i) { apply_positions(by_position[i]); });
        std::ranges::for_each(std::views::values(by_keys), [&](const auto& alike) { apply_keys(alike); });
        std::vector<RowSet> rows;
        std::ranges::transform(deleted_, std::back_inserter(rows),
                               [](RowSet::Builder& some) { return std::move(some).finish(); });
        return rows;
    }

private:
    template <class Add>
    void add_to_named(std::string_view path, std::size_t position, Add add) {
        const auto [first, end] = by_path_.equal_range(path);
        const std::scoped_lock lock(mutex_);
        for (const auto& [named, i] : std::ranges::subrange(first, end)) {
            if (files_[i].deletes.contains(position)) {
                add(deleted_[i]);
            }
        }
    }

    void apply_positions(std::size_t position) {
        require_not_stopped();
        const ContentFile& file = deletes_[position];
        if (file.content == Content::deletion_vector) {
            const RowSet rows = read_vector(file);
            add_to_named(file.referenced_file, position, [&](RowSet::Builder& deleted) { deleted.add(rows); });
            return;
        }
        read_positions(*fs_, file, [&](std::string_view path, std::span<const std::uint64_t> rows) {
            add_to_named(path, position, [&](RowSet::Builder& deleted) {
                std::ranges::for_each(rows, [&](std::uint64_t row) { deleted.add(row); });
            });
        });
    }

    [[nodiscard]] RowSet read_vector(const ContentFile& file) const {
        constexpr std::int64_t frame_bytes = 8;
        const std::int64_t bytes = file.content_bytes.value_or(0);
        if (file.content_offset.value_or(-1) < 0 || bytes < frame_bytes || bytes > INT32_MAX) {
            throw_bad_vector(file.path, "has an impossible size or offset");
        }
        const std::string framed =
            fs_->read(file.path, {static_cast<std::uint64_t>(*file.content_offset), static_cast<std::uint64_t>(bytes)});
        return parse_vector(unframed_vector(framed, static_cast<std::size_t>(bytes - frame_bytes), file.path),
                            file.records, file.path);
    }

    /// These deletes have the same keys.
    void apply_keys(std::span<const std::size_t> positions) {
        const rewrite::TableFiles columns = files_with(*fs_, *table_, key_fields(*table_, deletes_[positions.front()]));
        EqualityKeys keys;
        std::set<std::size_t> sources;
        const auto flush = [&] {
            pace_.for_each(files_.size(), [&](std::size_t i) { probe(i, columns, keys, sources); });
            keys.clear();
            sources.clear();
        };
        pace_.for_each(positions.size(), [&](std::size_t i) {
            const ContentFile& file = deletes_[positions[i]];
            rewrite::read_cells(columns, input_of(file), [&](const rewrite::Cells& cells) {
                const std::scoped_lock lock(mutex_);
                sources.insert(positions[i]);
                for_each_key(cells,
                             [&](std::uint64_t /*row*/, const RowKey& key) { keys.add(key, file.sequence_number); });
                if (keys.bytes() > key_bytes_) {
                    flush();
                }
            });
        });
        flush();
    }

    void probe(std::size_t i, rewrite::TableFiles columns, const EqualityKeys& keys,
               const std::set<std::size_t>& sources) {
        const ContentFile& data = files_[i].file;
        if (std::ranges::none_of(sources, [&](std::size_t position) { return files_[i].deletes.contains(position); })) {
            return;
        }
        columns.amend = [&](const rewrite::Input& /*input*/) {
            return rewrite::Amendments{.fills = fills_of(data, table_->metadata(), columns.fields)};
        };
        rewrite::read_cells(columns, input_of(data), [&](const rewrite::Cells& cells) {
            for_each_key(cells, [&](std::uint64_t row, const RowKey& key) {
                if (keys.deletes(key, data.sequence_number)) {
                    deleted_[i].add(row);
                }
            });
        });
    }

    const AnyFs* fs_;
    const Table* table_;
    std::span<const ContentFile> deletes_;
    std::span<const ListedFile> files_;
    std::uint64_t key_bytes_;
    Pace pace_;
    std::unordered_multimap<std::string_view, std::size_t> by_path_;
    std::mutex mutex_;
    std::vector<RowSet::Builder> deleted_;
};

}  // namespace dredge::iceberg::detail
