#pragma once

#include <dredge/core/detail/walk.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/log_name.hpp>
#include <dredge/lake/detail/stored_json.hpp>

#include <map>
#include <mutex>
#include <string>
#include <vector>

// <table>/_dredge_trash/<run>/ holds a journal for each job, and files/ with the files under their
// old paths. The files are the truth; a journal adds what a move cannot keep.
namespace dredge::lake::detail {

inline constexpr std::string_view trash_folder = "_dredge_trash";
inline constexpr StoredFormat journal_format{"dredge-trash-journal", 1};

inline bool is_run_id(std::string_view run) {
    return !run.empty() &&
           std::ranges::all_of(run, [](char letter) { return is_letter(letter) || is_digit(letter) || letter == '-'; });
}

/// Relative to the table.
inline std::string run_folder(std::string_view run) {
    if (!is_run_id(run)) {
        throw Error(ErrorKind::invalid_argument, "",
                    in_quotes(run) + " is not the id of a run; 'dredge trash ls' lists them");
    }
    return join_path(trash_folder, run);
}

inline std::string trashed_path(std::string_view run, std::string_view path) {
    return join_path(run_folder(run) + "/files", path);
}

inline bool is_delta_commit(std::string_view path) {
    return parent_path(path) == delta_mark &&
           delta::detail::parse_log_name(base_name(path)).kind == delta::detail::LogKind::commit;
}

/// One run's part of one table's trash.
struct RunContents {
    std::string table;
    std::string run;
    std::optional<Time> time{};  ///< Absent if no journal is left.
    std::string metadata_file{};
    std::map<std::string, Time> commit_times{};
    Stage files{};                       ///< By their old paths, in order.
    Stage journals{};                    ///< Relative to the table.
    std::vector<std::string> folders{};  ///< Relative to the table, the deepest first.
};

template <FileSystem Fs>
void read_journal(const Fs& fs, const std::string& path, RunContents& contents) {
    journal_format.parse(read_file(fs, path), path, [&](const Json& journal) {
        const auto time_of = [](const Json& milliseconds) { return Time{Duration{milliseconds.get<std::int64_t>()}}; };
        contents.time = std::max(contents.time.value_or(Time::min()), time_of(journal.at("time_ms")));
        contents.metadata_file = journal.value("metadata_file", contents.metadata_file);
        for (const Json& file : journal.at("files")) {
            if (file.contains("modified_ms")) {
                contents.commit_times[file.at("path").get<std::string>()] = time_of(file["modified_ms"]);
            }
        }
    });
}

template <FileSystem Fs>
RunContents read_run(const Fs& fs, std::string_view table, std::string_view run, std::size_t threads) {
    RunContents contents{std::string(table), std::string(run)};
    const std::string base = run_folder(run);
    std::mutex mutex;
    walk(fs, join_path(table, base), threads, [&](const std::string& folder, const std::vector<FileInfo>& entries) {
        const std::scoped_lock lock(mutex);
        contents.folders.push_back(join_path(base, folder));
        for (const FileInfo& entry : entries) {
            const std::string path = join_path(folder, entry.name);
            if (std::string_view old_path = path; entry.kind == FileKind::file && take_prefix(old_path, "files/")) {
                contents.files.push_back({std::string(old_path), entry.bytes});
            } else if (entry.kind == FileKind::file && path.starts_with("journal-")) {
                contents.journals.push_back({join_path(base, path), entry.bytes});
            }
        }
    });
    std::ranges::sort(contents.files, {}, &PlannedFile::path);
    std::ranges::reverse(contents.folders);
    for (const PlannedFile& journal : contents.journals) {
        try {
            read_journal(fs, join_path(table, journal.path), contents);
        } catch (const Error& error) {
            // The files come back without it; only the run's age and its commits' times are unknown.
            if (error.kind() != ErrorKind::corrupt) {
                throw;
            }
        }
    }
    return contents;
}

/// The runs in a table's trash. A trash that is a symbolic link is not the table's.
template <FileSystem Fs>
std::vector<std::string> runs_in(const Fs& fs, std::string_view table) {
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

/// Removes those of a run's folders that are empty. What is left does no harm.
template <FileSystem Fs>
void prune_folders(const Fs& fs, const RunContents& contents) {
    std::vector<std::string> folders = contents.folders;
    folders.emplace_back(trash_folder);
    for (const std::string& folder : folders) {
        const std::string path = folder + "/";
        const std::string_view view = path;
        static_cast<void>(fs.remove(contents.table, {&view, 1}));
    }
}

}  // namespace dredge::lake::detail
