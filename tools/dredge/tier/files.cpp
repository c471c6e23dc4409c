// The commands for a volume's files and snapshots.
#include <dredge/core/time.hpp>

#include "volumes.hpp"

#include <filesystem>

namespace dredge::cli {
namespace {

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
    say(console, as_json(report),
        fmt::format("Copied {}, {}", format_count(report.files, "file"), format_bytes(report.bytes)));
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
        show_copy(console,
                  copy_in(open_volume(volume), volume_folder(volume), from, name, job_options(console, "Copying")));
    }
};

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
        show_copy(console, copy_out(opened, volume_folder(volume), name, open(destination), snapshot_name(snapshot),
                                    job_options(console, "Recalling")));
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
            Console::write(fmt::format("{}  {}", std::exchange(separator, ",\n"), format_json(as_json(file))));
        };
        // A missing name must fail before any of the document is out.
        for (const std::string& name : names) {
            opened.list(name, [](const tier::FileStatus& /*file*/) {}, snapshot_name(snapshot));
        }
        for (const std::string& name : names.empty() ? std::vector<std::string>{""} : names) {
            opened.list(name, print, snapshot_name(snapshot));
        }
        if (console.json) {
            Console::write(fmt::format("{}]}}\n", *separator == ',' ? "\n" : separator));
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
        say(console, tier::removal_json(count), "Deleted " + format_count(count, "file"));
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
        say(console, tier::truncation_json(name, bytes), name + " is now " + format_bytes(bytes));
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
        say(console, tier::snapshot_json(name), "Made the snapshot " + name);
    }
};

struct RemoveSnapshot : NamedSnapshot {
    void run(const Console& console) const {
        open_volume(volume).remove_snapshot(name);
        say(console, tier::snapshot_json(name), "Deleted the snapshot " + name);
    }
};

struct ListSnapshots {
    std::string volume;

    static void declare(Command& /*command*/) {}

    void run(const Console& console) const {
        const std::vector<tier::SnapshotStatus> snapshots = open_volume(volume).snapshots();
        Rows rows;
        for (const tier::SnapshotStatus& snapshot : snapshots) {
            rows.push_back({snapshot.name, format_time(snapshot.created), format_count(snapshot.files, "file"),
                            format_bytes(snapshot.bytes)});
        }
        console.json ? Console::print(tier::as_json(snapshots)) : Console::table(rows, "llrr");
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
