// The commands for a volume's files and snapshots.
#include <dredge/core/time.hpp>

#include "volumes.hpp"

#include <filesystem>

namespace dredge::cli {
namespace {

bool is_within(const std::string& path, const std::string& folder) {
    return path == folder || detail::is_under(path, folder);
}

/// An empty name, as from an unset variable, must not pass for the current files.
std::string snapshot_name(const std::optional<std::string>& flag) {
    if (flag && flag->empty()) {
        throw Error(ErrorKind::invalid_argument, "", "--snapshot needs a name");
    }
    return flag.value_or("");
}

void show_copy(const Console& console, const tier::CopyReport& report) {
    for (const std::string& path : report.skipped_paths) {
        Console::notice("Left out " + path + ", which is a link, a device or a volume.");
    }
    say(console, {{"files", report.files}, {"bytes", report.bytes}, {"skipped_paths", report.skipped_paths}},
        fmt::format("Copied {}, {}", detail::counted(report.files, "file"), format_bytes(report.bytes)));
}

struct Put {
    std::string volume;
    std::string source;
    std::string name;

    void declare(Command& command) {
        command.argument("source", source, "A file or folder, local or on S3")
            .argument("name", name, "Its name in the volume; '.' is the root");
    }

    void run(const Console& console) const {
        const Location from = open(source);
        const std::string folder = volume_folder(volume);
        if (is_within(folder, from.path) || is_within(from.path, folder)) {
            throw Error(ErrorKind::refused, source, "a volume cannot be copied into itself");
        }
        show_copy(console, open_volume(volume).put(from.fs, from.path, name, job_options(console, "Copying")));
    }
};

bool is_local_folder(const std::string& path) {
    if (!detail::scheme_of(path).empty()) {
        return false;
    }
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (!std::filesystem::status_known(status)) {
        detail::throw_system_error("look up", path, error.value());
    }
    return std::filesystem::is_directory(status);
}

struct Get {
    std::string volume;
    std::string name;
    std::string destination;
    std::optional<std::string> snapshot;

    void declare(Command& command) {
        command.argument("name", name, "A file or folder in the volume; '.' is the root")
            .argument("destination", destination, "Where the copy goes, local or on S3")
            .option("--snapshot", snapshot, "Copy from this snapshot");
    }

    void run(const Console& console) const {
        const auto opened = open_volume(volume);
        Location to = open(destination);
        if (is_within(to.path, volume_folder(volume))) {
            throw Error(ErrorKind::refused, destination, "this is inside the volume's own folder");
        }
        // As with cp, a single file goes inside a folder that exists.
        if (is_local_folder(to.path)) {
            const std::string cleaned = tier::detail::clean_name(name, true);
            const auto if_single = [&](const tier::FileStatus& file) {
                to.path = file.name == cleaned ? join_path(to.path, detail::base_name(cleaned)) : to.path;
            };
            opened.list(name, if_single, snapshot_name(snapshot));
        }
        show_copy(console,
                  opened.get(name, to.fs, to.path, snapshot_name(snapshot), job_options(console, "Recalling")));
    }
};

struct List {
    std::string volume;
    std::vector<std::string> names;
    std::optional<std::string> snapshot;

    void declare(Command& command) {
        command.arguments("names", names, "Only these files or folders", false)
            .option("--snapshot", snapshot, "List this snapshot");
    }

    static const char* state_of(const tier::FileStatus& file) {
        if (file.offloaded_bytes == 0) {
            return "local";
        }
        if (file.local_bytes == 0) {
            return "offloaded";
        }
        return file.local_bytes >= file.bytes && file.offloaded_bytes >= file.bytes ? "recalled" : "mixed";
    }

    /// Prints as it goes, so that a listing of any length takes little memory.
    void run(const Console& console) const {
        const auto opened = open_volume(volume);
        const char* separator = "{\"files\": [\n";
        const auto print = [&](const tier::FileStatus& file) {
            if (!console.json) {
                Console::line(fmt::format("{:>10}  {}  {:<9}  {}", format_bytes(file.bytes), format_time(file.modified),
                                          state_of(file), file.name));
                return;
            }
            const Json entry{{"name", file.name},
                             {"bytes", file.bytes},
                             {"modified", format_time(file.modified)},
                             {"local_bytes", file.local_bytes},
                             {"offloaded_bytes", file.offloaded_bytes}};
            fmt::print("{}  {}", std::exchange(separator, ",\n"),
                       entry.dump(-1, ' ', false, Json::error_handler_t::replace));
        };
        // A missing name must fail before any of the document is out.
        for (const std::string& name : names) {
            opened.list(name, [](const tier::FileStatus& /*file*/) {}, snapshot_name(snapshot));
        }
        for (const std::string& name : names.empty() ? std::vector<std::string>{""} : names) {
            opened.list(name, print, snapshot_name(snapshot));
        }
        if (console.json) {
            fmt::print("{}]}}\n", *separator == ',' ? "\n" : separator);
        }
    }
};

struct Remove {
    std::string volume;
    std::vector<std::string> names;
    bool recursive = false;

    void declare(Command& command) {
        command.arguments("names", names, "Files in the volume")
            .flag("-r,--recursive", recursive, "Delete folders too");
    }

    void run(const Console& console) const {
        const std::uint64_t count = open_volume(volume).remove(names, recursive);
        say(console, {{"files", count}}, "Deleted " + detail::counted(count, "file"));
    }
};

struct Truncate {
    std::string volume;
    std::string name;
    std::string size;

    void declare(Command& command) {
        command.argument("name", name, "A file in the volume")
            .argument("size", size, "Its new size, such as 4096 or 8MiB");
    }

    void run(const Console& console) const {
        const std::uint64_t bytes = parse_size(size);
        open_volume(volume).truncate(name, bytes);
        say(console, {{"name", name}, {"bytes", bytes}}, name + " is now " + format_bytes(bytes));
    }
};

struct NamedSnapshot {
    std::string volume;
    std::string name;

    void declare(Command& command) { command.argument("name", name, "The snapshot's name"); }
};

struct CreateSnapshot : NamedSnapshot {
    void run(const Console& console) const {
        open_volume(volume).create_snapshot(name);
        say(console, {{"name", name}}, "Made the snapshot " + name);
    }
};

struct RemoveSnapshot : NamedSnapshot {
    void run(const Console& console) const {
        open_volume(volume).remove_snapshot(name);
        say(console, {{"name", name}}, "Deleted the snapshot " + name);
    }
};

struct ListSnapshots {
    std::string volume;

    static void declare(Command& /*command*/) {}

    void run(const Console& console) const {
        Json list = Json::array();
        Rows rows;
        for (const tier::SnapshotStatus& snapshot : open_volume(volume).snapshots()) {
            const std::string created = format_time(snapshot.created);
            list.push_back(
                {{"name", snapshot.name}, {"created", created}, {"files", snapshot.files}, {"bytes", snapshot.bytes}});
            rows.push_back(
                {snapshot.name, created, detail::counted(snapshot.files, "file"), format_bytes(snapshot.bytes)});
        }
        console.json ? Console::print({{"snapshots", list}}) : Console::table(rows, "llrr");
    }
};

}  // namespace

void add_tier_file_commands(Command group) {
    add_volume_command<Put>(group, "put", "Copy a file or folder into a volume", "put ./vol ./photos photos");
    add_volume_command<Get>(group, "get", "Copy a file or folder out of a volume", "get ./vol photos ./restored");
    add_volume_command<List>(group, "ls", "List files, and where their data is", "ls ./vol photos");
    add_volume_command<Remove>(group, "rm", "Delete files", "rm ./vol photos/blurred.jpg");
    add_volume_command<Truncate>(group, "truncate", "Shorten a file, or extend it with zeros",
                                 "truncate ./vol app.log 1MiB");
    const Command snapshots = group.group("snapshot", "Snapshots, which keep their data alive until deleted");
    add_volume_command<CreateSnapshot>(snapshots, "create", "Make a snapshot", "snapshot create ./vol monday");
    add_volume_command<RemoveSnapshot>(snapshots, "rm", "Delete a snapshot", "snapshot rm ./vol monday");
    add_volume_command<ListSnapshots>(snapshots, "ls", "List the snapshots", "snapshot ls ./vol");
}

}  // namespace dredge::cli
