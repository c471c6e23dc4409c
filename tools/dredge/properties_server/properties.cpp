#include <dredge/properties/client.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "properties_server/access.hpp"

namespace dredge::cli {
namespace {

using OptionalText = std::optional<std::string>;

/// A folder or a server, and how to reach it.
struct Target {
    std::string location;
    OptionalText credentials_file;
    OptionalText ca_file;

    [[nodiscard]] bool is_server() const { return properties::Client::is_url(location); }
};

properties::Client client_of(const Target& target) {
    const Credentials credentials = read_credentials(target.credentials_file);
    return {target.location,
            {.user = credentials.user, .password = credentials.password, .ca_file = target.ca_file.value_or("")}};
}

void add_target(Command& command, Target& target) {
    command.argument("store", target.location, "The store's folder, or the URL of its running server")
        .option("--credentials", target.credentials_file,
                "A file of user:password, in place of DREDGE_USER and DREDGE_PASSWORD")
        .option("--ca-file", target.ca_file, "The certificate to trust for an https:// server");
}

struct MarkersArguments {
    Target target;
    OptionalText type;
    OptionalText entity;
    std::optional<std::int64_t> limit;
};

Json fetch_markers(const MarkersArguments& arguments) {
    if (arguments.limit.value_or(0) < 0) {
        throw Error(ErrorKind::invalid_argument, "", "--limit cannot be negative");
    }
    const properties::MarkerFilter filter{arguments.type.value_or(""), arguments.entity.value_or(""),
                                          static_cast<std::size_t>(arguments.limit.value_or(0))};
    if (!arguments.target.is_server()) {
        return properties::as_json(Store(open_folder(arguments.target.location, false)).markers(filter));
    }
    return client_of(arguments.target).markers(filter);
}

void show_markers(const Json& markers) {
    Console::heading(format_count(markers.size(), "pending marker"));
    Rows rows;
    for (const Json& marker : markers) {
        std::string key;
        for (const auto& [name, value] : marker.at("key").items()) {
            key += (key.empty() ? "" : ";") + name + "=" + value.get<std::string>();
        }
        const bool of_entity = marker.at("type").is_null();
        rows.push_back({of_entity ? "(every type)" : marker.value("type", ""), marker.value("entity", ""), key,
                        of_entity ? "hides every date" : "hides up to " + marker.value("time", "")});
    }
    Console::table(rows);
}

void add_markers(Command group) {
    const auto arguments = std::make_shared<MarkersArguments>();
    Command command = group.command("markers", "List the DELETE markers that await a compaction",
                                    "dredge properties markers http://127.0.0.1:8088 --type disk");
    add_target(command, arguments->target);
    command.option("--type", arguments->type, "Only those that hide this type")
        .option("--entity", arguments->entity, "Only those of this entity")
        .option("--limit", arguments->limit, "At most this many")
        .run([arguments](Console& console) {
            const Json document = fetch_markers(*arguments);
            console.json ? Console::print(document) : show_markers(document.at("markers"));
        });
}

void compact(const Target& target, const Console& console) {
    const Json report =
        target.is_server()
            ? client_of(target).compact()
            : properties::as_json(Store(open_folder(target.location, false)).compact(Console::stop_on_signal()));
    if (console.json) {
        Console::print(report);
        return;
    }
    const auto figure = [&](const char* name) { return report.at(name).get<std::uint64_t>(); };
    Console::heading("Freed " + format_bytes(figure("freed_bytes")));
    Console::table({{"markers removed", std::to_string(figure("markers_removed"))},
                    {"tag values removed", std::to_string(figure("values_removed"))},
                    {"now on disk", format_bytes(figure("bytes_after"))}},
                   "lr");
}

void add_compact(Command group) {
    const auto target = std::make_shared<Target>();
    Command command = group.command("compact", "Remove DELETE markers and the records that they hide",
                                    "dredge properties compact ./store");
    add_target(command, *target);
    command.run([target](Console& console) { compact(*target, console); });
}

}  // namespace

void add_properties_commands(Command& root) {
    const Command group = root.group("properties", "A property store with DELETE markers and major compaction");
    add_serve(group);
    add_markers(group);
    add_compact(group);
}

}  // namespace dredge::cli
