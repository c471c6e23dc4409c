#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/log_paths.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/table/detail/file_kinds.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

// <table>/_dredge_trash/<run>/ holds a journal for each job, and files/ with the files under their
// old paths. The files are the truth; a journal adds what a move cannot keep. Files from a data
// folder outside the table go to a trash in that folder, to which a journal of the table leads.
namespace dredge::lake::detail {

inline constexpr StoredFormat journal_format{"dredge-trash-journal", 1};

inline bool is_run_id(std::string_view run) {
    return !run.empty() &&
           std::ranges::all_of(run, [](char letter) { return is_letter(letter) || is_digit(letter) || letter == '-'; });
}

/// Relative to the table.
inline std::string run_folder(std::string_view run) {
    if (!is_run_id(run)) {
        throw Error(ErrorKind::invalid_argument, "",
                    in_quotes(run) + " is not the id of a run; function `list_trash` lists them");
    }
    return join_path(trash_folder, run);
}

inline std::string trashed_path(std::string_view run, std::string_view path) {
    return join_path(run_folder(run) + "/files", path);
}

inline bool is_delta_commit(std::string_view path) {
    return delta::parse_log_path(path).role == delta::LogRole::commit;
}

/// A folder outside the table in which a run has files too, and the name of its part of that trash.
struct TrashPlace {
    std::string folder;
    std::string run;

    bool operator==(const TrashPlace&) const = default;
};

/// The two names of a file, both relative to `root`.
struct TrashedFile {
    std::string root;
    std::string path;
    std::string in_trash;
};

/// One run's part of one table's trash.
struct RunContents {
    std::string table;
    std::string run;
    std::optional<Time> time{};  ///< Absent if no journal is left.
    std::optional<Duration> retention{};
    /// Of an Iceberg expiry: the state before it, and what it removed.
    std::string metadata_file{};
    std::string earlier_metadata{};
    std::vector<std::int64_t> snapshot_ids{};
    std::vector<std::string> refs{};
    std::map<std::string, Time> commit_times{};
    std::vector<TrashPlace> places{};
    Stage files{};     ///< By their old paths as a plan spells them, in order.
    Stage journals{};  ///< Relative to the table, with any that were never finished.
    /// Each with the root that it is relative to, the deepest first.
    std::vector<std::pair<std::string, std::string>> folders{};

    [[nodiscard]] TrashedFile locate(std::string_view path) const {
        for (const TrashPlace& place : places) {
            if (is_under(path, place.folder)) {
                const std::string_view below = path_from(place.folder, path);
                return {place.folder, std::string(below), trashed_path(place.run, below)};
            }
        }
        return {table, std::string(path), trashed_path(run, path)};
    }
};

/// A journal never leads Dredge to another kind of store, nor to another run's files.
inline void add_place(const Json& recorded, std::string_view journal, RunContents& contents) {
    const TrashPlace place{recorded.at("folder").get<std::string>(), recorded.at("run").get<std::string>()};
    if (stays_inside(place.folder) || place.folder != normal_location(place.folder) ||
        scheme_of(place.folder) != parse_uri(contents.table).scheme || !is_run_id(place.run) ||
        !place.run.starts_with(contents.run + "-")) {
        throw Error(ErrorKind::corrupt, journal, "it names a place that this run cannot have used");
    }
    if (std::ranges::count(contents.places, place) == 0) {
        contents.places.push_back(place);
    }
}

inline void read_journal(const AnyFs& fs, const std::string& path, RunContents& contents) {
    journal_format.parse(read_file(fs, path), path, [&](const Json& journal) {
        const auto length_of = [](const Json& milliseconds) { return Duration{milliseconds.get<std::int64_t>()}; };
        contents.time = std::max(contents.time.value_or(Time::min()), Time{length_of(journal.at("time_ms"))});
        contents.metadata_file = journal.value("metadata_file", contents.metadata_file);
        contents.earlier_metadata = journal.value("earlier_metadata", contents.earlier_metadata);
        contents.refs = journal.value("refs", contents.refs);
        for (const Json& id : journal.value("snapshot_ids", Json::array())) {
            contents.snapshot_ids.push_back(parse_integer<std::int64_t>(id.get<std::string>()).value_or(-1));
        }
        if (journal.contains("retention_ms")) {
            contents.retention = std::max(contents.retention.value_or(Duration{}), length_of(journal["retention_ms"]));
        }
        if (journal.contains("place")) {
            add_place(journal["place"], path, contents);
        }
        for (const Json& file : journal.at("files")) {
            if (file.contains("modified_ms")) {
                contents.commit_times[file.at("path").get<std::string>()] = Time{length_of(file["modified_ms"])};
            }
        }
    });
}

/// The runs in a table's trash. A trash that is a symbolic link is not the table's.
inline std::vector<std::string> runs_in(const AnyFs& fs, std::string_view table) {
    bool is_folder = false;
    fs.list(table, trash_folder, [&](FileInfo&& entry) {
        is_folder = entry.name == trash_folder && entry.kind == FileKind::folder;
        return !is_folder && entry.name.starts_with(trash_folder);
    });
    std::vector<std::string> runs;
    for (const FileInfo& entry :
         is_folder ? list_folder(fs, join_path(table, trash_folder)) : std::vector<FileInfo>{}) {
        if (entry.kind == FileKind::folder && is_run_id(entry.name)) {
            runs.push_back(entry.name);
        }
    }
    return runs;
}

inline void list_run_at(const AnyFs& fs, const TrashPlace& place, std::size_t threads, RunContents& contents) {
    const bool is_tables = place.run == contents.run;
    const std::string base = run_folder(place.run);
    contents.folders.emplace_back(place.folder, trash_folder);
    std::mutex mutex;
    TreeListing(fs, join_path(place.folder, base), threads)
        .walk([&](const std::string& folder, std::span<const FileInfo> entries) {
            const std::scoped_lock lock(mutex);
            contents.folders.emplace_back(place.folder, join_path(base, folder));
            for (const FileInfo& entry : entries) {
                const std::string path = join_path(folder, entry.name);
                if (std::string_view old_path = path; entry.kind == FileKind::file && take_prefix(old_path, "files/")) {
                    contents.files.push_back({join_path(is_tables ? "" : place.folder, old_path), entry.bytes});
                } else if (is_tables && entry.kind == FileKind::file &&
                           (path.starts_with("journal-") || is_own_temporary(path))) {
                    contents.journals.push_back({join_path(base, path), entry.bytes});
                }
            }
        });
}

inline RunContents read_run(const AnyFs& fs, const std::string& table, const std::string& run, std::size_t threads) {
    RunContents contents{table, run};
    list_run_at(fs, {table, run}, threads, contents);
    for (const PlannedFile& journal : contents.journals) {
        try {
            read_journal(fs, join_path(table, journal.path), contents);
        } catch (const Error& error) {
            // The table's files come back without it; only what it recorded is unknown.
            if (error.kind() != ErrorKind::corrupt) {
                throw;
            }
        }
    }
    for (const TrashPlace& place : contents.places) {
        if (std::ranges::count(runs_in(fs, place.folder), place.run) != 0) {
            list_run_at(fs, place, threads, contents);
        }
    }
    std::ranges::sort(contents.files, {}, &PlannedFile::path);
    std::ranges::reverse(contents.folders);
    return contents;
}

/// The runs in the trash of each table; all of them, or just `only_run`.
inline std::vector<RunContents> read_trash(const AnyFs& fs, std::span<const std::string> tables,
                                           std::string_view only_run, std::size_t threads) {
    std::vector<std::vector<RunContents>> by_table(tables.size());
    parallel_requests(fs, tables.empty() ? "" : tables.front(), tables.size(), threads, [&](std::size_t i) {
        for (const std::string& run : runs_in(fs, tables[i])) {
            if (only_run.empty() || run == only_run) {
                by_table[i].push_back(read_run(fs, tables[i], run, threads));
            }
        }
    });
    std::vector<RunContents> runs;
    for (std::vector<RunContents>& some : by_table) {
        std::ranges::move(some, std::back_inserter(runs));
    }
    return runs;
}

inline void remove_if_empty(const AnyFs& fs, std::string_view root, const std::string& folder) {
    const std::string path = folder + "/";
    const std::string_view view = path;
    static_cast<void>(fs.remove(root, {&view, 1}));
}

/// Removes those of a run's folders that are empty. What is left does no harm.
inline void prune_folders(const AnyFs& fs, const RunContents& contents) {
    for (const auto& [root, folder] : contents.folders) {
        remove_if_empty(fs, root, folder);
    }
}

}  // namespace dredge::lake::detail
