#pragma once

#include <dredge/delta/detail/checkpoint/file.hpp>
#include <dredge/delta/detail/checkpoint/struct_stats.hpp>
#include <dredge/delta/detail/log/replay.hpp>
#include <dredge/fs/any.hpp>

#include <map>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// The actions that belong in a checkpoint of a replayed version. File actions are kept as flags
/// on the rows that they came from, and are copied from there with all their fields.
class CheckpointContent {
public:
    CheckpointContent(std::string_view table, const Replay& replay, Time now)
        : columns_(table_columns(table, replay.metadata())) {
        const Properties properties(table, replay.metadata());
        choose_table_actions(replay.table, properties, now);
        const Time tombstone_cutoff = time_before(now, properties.file_retention().length);
        for (const ActionBatch& batch : replay.batches) {
            for (const FileAction& file : batch.files) {
                if (!file.superseded && (file.role == FileRole::add || file.modified > tombstone_cutoff)) {
                    keep(batch, file);
                }
            }
        }
    }

    [[nodiscard]] const std::vector<TableColumn>& columns() const { return columns_; }
    [[nodiscard]] const std::string& table_lines() const { return table_lines_; }
    [[nodiscard]] std::uint64_t adds() const { return adds_; }
    [[nodiscard]] std::uint64_t actions() const { return actions_; }

    template <class File>
    void write_table_actions(File& file) const {
        Shredder shredder;
        for_each_json_line(table_lines_, "",
                           [&](std::uint32_t /*row*/, std::string_view /*line*/, simdjson::dom::element action) {
                               shredder.add(action);
                           });
        std::vector<CheckpointRows> pieces;
        pieces.push_back(std::move(shredder).finish());
        file.add_row_group(pieces, {});
    }

    template <class File>
    void write_file_actions(const AnyFs& fs, File& file) const {
        std::vector<const Source*> json;
        std::size_t json_rows = 0;
        std::size_t copied = 0;
        for (const Source& source : sources_) {
            if (source.row_group) {
                copied += copy_row_group(fs, source, file);
                continue;
            }
            json.push_back(&source);
            json_rows += source.keep.size();
            if (json_rows >= rows_per_chunk) {
                copied += copy_json(fs, std::exchange(json, {}), file);
                json_rows = 0;
            }
        }
        copied += copy_json(fs, json, file);
        // Another writer may replace a checkpoint with one that has the same rows in another order.
        if (copied != fingerprint_) {
            throw Error(ErrorKind::conflict, sources_.front().path,
                        "the log changed while the checkpoint was being written; run again");
        }
    }

private:
    struct Source {
        std::string path;
        std::optional<int> row_group;
        std::vector<char> keep{};
        bool has_adds = false;
        bool has_removes = false;
    };

    void choose_table_actions(const TableActions& table, const Properties& properties, Time now) {
        const auto add_line = [&](const std::string& line) {
            table_lines_ += line + '\n';
            ++actions_;
        };
        add_line(table.protocol->json);
        add_line(table.metadata->json);
        const auto retention = properties.interval("delta.setTransactionRetentionDuration");
        for (const auto& [application, transaction] : table.transactions) {
            if (!retention || !transaction.value || *transaction.value > time_before(now, *retention)) {
                add_line(transaction.json);
            }
        }
        for (const auto& [name, domain] : table.domains) {
            if (!domain.value) {
                add_line(domain.json);
            }
        }
    }

    /// A row group's adds and removes are adjacent batches, and share one source.
    void keep(const ActionBatch& batch, const FileAction& file) {
        if (sources_.empty() || sources_.back().row_group != batch.row_group || sources_.back().path != batch.source) {
            sources_.push_back({batch.source, batch.row_group});
        }
        Source& source = sources_.back();
        source.keep.resize(std::max<std::size_t>(source.keep.size(), file.row + 1));
        source.keep[file.row] = 1;
        (file.role == FileRole::add ? source.has_adds : source.has_removes) = true;
        adds_ += file.role == FileRole::add ? 1 : 0;
        fingerprint_ += fingerprint(file.role, file.path);
        fingerprint_ +=
            file.deletion_vector == nullptr ? 0 : fingerprint(file.role, file.deletion_vector->path_or_inline);
        ++actions_;
    }

    static std::size_t fingerprint(FileRole role, std::string_view text) {
        return text.empty() ? 0 : std::hash<std::string_view>{}(text) * (role == FileRole::add ? 1 : 3);
    }

    /// A sum over the files that the rows name, which does not depend on their order.
    static std::size_t fingerprint(const CheckpointRows& rows) {
        std::size_t sum = 0;
        for (const FileRole role : {FileRole::add, FileRole::remove}) {
            const std::string action = role == FileRole::add ? "add" : "remove";
            for (const char* field : {".path", ".deletionVector.pathOrInlineDv"}) {
                for (const std::string_view text : rows.columns[leaf_index(action + field)].texts) {
                    sum += fingerprint(role, text);
                }
            }
        }
        return sum;
    }

    /// This and `copy_row_group` return the fingerprint of what they copied.
    template <class File>
    static std::size_t copy_json(const AnyFs& fs, const std::vector<const Source*>& sources, File& file) {
        std::vector<CheckpointRows> pieces(sources.size());
        Tasks tasks;
        for (std::size_t i = 0; i < sources.size(); ++i) {
            tasks.emplace_back([&fs, &source = *sources[i], &piece = pieces[i]] {
                Shredder shredder;
                const auto add_if_kept = [&](std::uint32_t row, std::string_view /*line*/,
                                             simdjson::dom::element action) {
                    if (row < source.keep.size() && source.keep[row] != 0) {
                        shredder.add(action);
                    }
                };
                for_each_json_line(read_file(fs, source.path), source.path, add_if_kept);
                piece = std::move(shredder).finish();
            });
        }
        std::size_t copied = 0;
        file.add_row_group(pieces, tasks, [&] {
            for (const CheckpointRows& piece : pieces) {
                copied += fingerprint(piece);
            }
        });
        return copied;
    }

    template <class File>
    std::size_t copy_row_group(const AnyFs& fs, const Source& source, File& file) const {
        const ParquetFile input(fs, source.path, fs.stat(source.path).value_or(FileInfo{}).bytes);
        const auto reader = input.guarded([&] { return input.open_columns(); });
        const auto group = input.guarded([&] { return reader->RowGroup(*source.row_group); });
        const std::vector<Leaf>& leaves = checkpoint_leaves();
        std::map<std::size_t, LeafReader> readers;
        for (std::size_t i = 0; i < leaves.size(); ++i) {
            if ((leaves[i].action() == "add" && source.has_adds) ||
                (leaves[i].action() == "remove" && source.has_removes)) {
                input.guarded([&] { readers.try_emplace(i, *group, leaves[i]); });
            }
        }
        std::vector<char> keep = source.keep;
        keep.resize(std::max(keep.size(), static_cast<std::size_t>(group->metadata()->num_rows())));
        std::size_t copied = 0;
        StructStats struct_stats(input, *source.row_group, columns_);
        for (std::size_t first = 0; first < source.keep.size(); first += rows_per_chunk) {
            const auto flags = std::span(keep).subspan(first, std::min(rows_per_chunk, keep.size() - first));
            std::vector<CheckpointRows> pieces(1);
            CheckpointRows& piece = pieces.front();
            piece.count = static_cast<std::size_t>(std::ranges::count(flags, 1));
            piece.columns.resize(leaves.size());
            Tasks tasks;
            for (auto& [index, column] : readers) {
                const auto read = [&input, flags, &from = column, &to = piece.columns[index]] {
                    input.guarded([&] { to = from.read(flags.size(), flags); });
                };
                tasks.insert(index == leaf_index("add.stats") ? tasks.begin() : tasks.end(), read);
            }
            file.add_row_group(pieces, tasks, [&] {
                fill_absent_columns(readers, piece);
                require_whole_maps(piece, source.path);
                copied += fingerprint(piece);
                input.guarded([&] {
                    struct_stats.fill(piece.columns[leaf_index("add.stats")], piece.columns[leaf_index("add.path")],
                                      first, flags);
                });
            });
        }
        return copied;
    }

    static void require_whole_maps(const CheckpointRows& piece, std::string_view path) {
        for (std::size_t i = 0; i < piece.columns.size(); ++i) {
            if (checkpoint_leaves()[i].shape == LeafShape::map_key &&
                piece.columns[i].repetition != piece.columns[i + 1].repetition) {
                throw Error(ErrorKind::corrupt, path, "a map's keys do not match its values");
            }
        }
    }

    /// A column that the source lacks must still agree with its neighbours on which structs are there.
    static void fill_absent_columns(const std::map<std::size_t, LeafReader>& readers, CheckpointRows& piece) {
        const std::vector<Leaf>& leaves = checkpoint_leaves();
        for (const auto& [index, reader] : readers) {
            if (reader.exists()) {
                continue;
            }
            const Leaf& leaf = leaves[index];
            const std::size_t vector_type = leaf_index(leaf.action() + ".deletionVector.storageType");
            const bool is_in_vector = leaf.path.size() == 3 && readers.at(vector_type).exists();
            const LeafValues& neighbour =
                piece.columns[is_in_vector ? vector_type : leaf_index(leaf.action() + ".path")];
            const std::int16_t highest = is_in_vector ? 2 : 1;
            std::ranges::transform(neighbour.definition, piece.columns[index].definition.begin(),
                                   [&](std::int16_t level) { return std::min(level, highest); });
        }
    }

    std::vector<TableColumn> columns_;
    std::string table_lines_;
    std::vector<Source> sources_;
    std::uint64_t adds_ = 0;
    std::uint64_t actions_ = 0;
    std::size_t fingerprint_ = 0;
};

}  // namespace dredge::delta::detail
