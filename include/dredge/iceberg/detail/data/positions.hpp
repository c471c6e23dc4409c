#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/iceberg/detail/data/columns.hpp>
#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/reach/key_set.hpp>
#include <dredge/iceberg/detail/scan/delete_index.hpp>
#include <dredge/rewrite/cells.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

// What position delete files say.
namespace dredge::iceberg::detail {

/// Calls `visit(path, positions)` for each run of rows that name one data file.
template <class Visit>
void read_positions(const AnyFs& fs, const ContentFile& deletes, Visit visit) {
    const auto field = [](const char* name, std::int32_t id, const char* type) {
        return Field{.name = name, .stored_name = name, .id = id, .type = parse_type(type), .aliases = {name}};
    };
    const rewrite::TableFiles files{
        .fs = fs,
        .fields = {field("file_path", file_path_column, "string"), field("pos", position_column, "long")},
        .matches_ids = true,
        .has_aliases = true};
    std::vector<std::uint64_t> positions;
    rewrite::read_cells(files, input_of(deletes), [&](const rewrite::Cells& cells) {
        const auto& paths = cells.columns[0];
        for (std::size_t row = 0; row < cells.rows; ++row) {
            if (!paths[row] || !cells.columns[1][row]) {
                throw Error(ErrorKind::corrupt, deletes.path, "a position delete has no path or no position");
            }
            positions.push_back(from_little_endian<std::uint64_t>(*cells.columns[1][row]));
            if (row + 1 == cells.rows || paths[row + 1] != paths[row]) {
                visit(*paths[row], std::span<const std::uint64_t>(positions));
                positions.clear();
            }
        }
    });
}

/// How a delete that may apply to a data file bears on it.
struct Bearing {
    bool applies = true;
    /// It names the file with another scheme or host, so some engines apply it and others do not.
    bool is_disputed = false;
    bool is_damaged = false;
    std::uint64_t rows = 0;  ///< The most that it deletes there.
};

/// A manifest cannot say which files a position delete names, unless there is just one. This reads the others, once.
class PositionTargets {
public:
    /// Comes before `bearing` for the deletes of the wanted files, and for those at the positions `more`.
    void learn(const AnyFs& fs, const LiveListing& listing, const RowSet& more, std::size_t threads) {
        RowSet::Builder wanted;
        wanted.add(more);
        for (const ListedFile* listed : listing.files()) {
            wanted.add(listed->is_wanted ? listed->deletes : RowSet());
        }
        std::vector<std::pair<const ContentFile*, Known*>> fresh;
        std::move(wanted).finish().for_each([&](std::uint64_t i) {
            const ContentFile& file = listing.deletes()[i];
            if (file.content == Content::position_deletes && file.referenced_file.empty() &&
                why_unreadable(file).empty()) {
                if (const auto [entry, is_new] = known_.try_emplace(file.path); is_new) {
                    fresh.emplace_back(&file, &entry->second);
                }
            }
        });
        parallel_requests(fs, fresh.empty() ? "" : fresh[0].first->path, fresh.size(), threads,
                          [&](std::size_t i) { *fresh[i].second = read(fs, *fresh[i].first); });
    }

    [[nodiscard]] Bearing bearing(const ContentFile& deletes, const ContentFile& data) const {
        const auto records = static_cast<std::uint64_t>(std::max<std::int64_t>(deletes.records, 0));
        if (deletes.content == Content::equality_deletes || !deletes.referenced_file.empty()) {
            const bool is_disputed =
                deletes.content != Content::equality_deletes && deletes.referenced_file != data.recorded_path;
            return {.is_disputed = is_disputed, .rows = records};
        }
        const auto known = known_.find(deletes.path);
        if (known == known_.end() || !known->second) {
            return {.is_damaged = known != known_.end(), .rows = records};
        }
        const auto named = known->second->find(KeySet::key_of(DeleteIndex::path_key(data.recorded_path)));
        if (named == known->second->end()) {
            return {.applies = false};
        }
        return {.is_disputed = named->second.spelling != KeySet::key_of(data.recorded_path),
                .rows = named->second.rows};
    }

private:
    struct Named {
        KeySet::Key spelling = 0;  ///< 0 if there are several.
        std::uint64_t rows = 0;
    };

    /// Nothing if the file cannot be read.
    using Known = std::optional<boost::unordered_flat_map<KeySet::Key, Named>>;

    static Known read(const AnyFs& fs, const ContentFile& deletes) {
        Known::value_type targets;
        try {
            read_positions(fs, deletes, [&](std::string_view path, std::span<const std::uint64_t> positions) {
                const KeySet::Key spelling = KeySet::key_of(path);
                Named& named =
                    targets.try_emplace(KeySet::key_of(DeleteIndex::path_key(path)), Named{spelling}).first->second;
                named = {named.spelling == spelling ? spelling : 0, named.rows + positions.size()};
            });
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::io || error.kind() == ErrorKind::cancelled) {
                throw;
            }
            return std::nullopt;
        }
        return targets;
    }

    std::map<std::string, Known> known_;
};

}  // namespace dredge::iceberg::detail
