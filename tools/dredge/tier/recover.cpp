// The command that rebuilds a lost volume from its tier.
#include <dredge/core/time.hpp>

#include "volumes.hpp"

#include <chrono>

namespace dredge::cli {
namespace {

std::string with_age(Time time) {
    const auto age = std::chrono::floor<std::chrono::seconds>(SystemClock::now() - time);
    const Duration shown = age < std::chrono::hours{1} ? age : std::chrono::floor<std::chrono::minutes>(age);
    return format_time(time) + (age.count() < 0 ? "" : ", " + format_duration(shown) + " ago");
}

void add_names(Rows& rows, const Console& console, const std::string& label, const std::vector<std::string>& names) {
    constexpr std::size_t most_shown = 20;
    const std::size_t shown = console.verbose ? names.size() : std::min(names.size(), most_shown);
    for (std::size_t i = 0; i < shown; ++i) {
        rows.push_back({label, names[i]});
    }
    if (shown < names.size()) {
        rows.push_back({label, fmt::format("and {} more, which --verbose or --json lists", names.size() - shown)});
    }
}

void show_recovery(const Console& console, const std::string& folder, const tier::RecoveryReport& report) {
    Console::heading(fmt::format("{} the volume {} into {}{}", report.applied ? "Recovered" : "Would recover",
                                 report.volume, folder, report.read_only ? ", read-only" : ""));
    Rows rows{{"as of", with_age(report.as_of) + "; later changes are not on the tier"},
              {"files", fmt::format("{}, {}, and {}", format_count(report.files, "file"), format_bytes(report.bytes),
                                    format_count(report.snapshots, "snapshot"))}};
    add_names(rows, console, "never offloaded", report.not_offloaded);
    add_names(rows, console, "what is left is in snapshot", report.rescue_snapshots);
    add_names(rows, console, "lost with an object", report.lost_files);
    add_names(rows, console, "missing location", report.missing_locations);
    if (report.unrecorded_objects != 0) {
        rows.push_back({"not in the record",
                        format_count(report.unrecorded_objects, "object") + ", which a compaction will delete"});
    }
    if (!report.damage.empty()) {
        rows.push_back({"the record breaks off at", report.damage});
    }
    for (const tier::FoundVolume& volume : report.volumes) {
        rows.push_back({"on this tier", volume.id + (volume.folder.empty() ? "" : ", from " + volume.folder)});
    }
    Console::table(rows);
    if (!report.damage.empty() && !report.read_only) {
        Console::line("Nothing has changed. A damaged record is recovered only with --read-only --apply.");
    } else if (!report.applied) {
        Console::line(report.read_only
                          ? "Nothing has changed. Add --apply to make the volume."
                          : "Nothing has changed. With --apply, the new volume takes the tier from the old one.");
    } else if (!report.read_only && !report.missing_locations.empty()) {
        Console::line("Replace the missing locations, and run `dredge tier verify --repair` to fill them.");
    }
}

struct Recover {
    std::string volume;
    std::optional<std::string> cold;
    std::vector<std::string> warm;
    std::optional<std::string> id;
    bool read_only = false;
    bool applies = false;

    void declare(Command& command) {
        command.argument("folder", volume, "A missing or empty folder for the volume")
            .option("--cold", cold, "The location of a cold tier")
            .location_list_option("--warm", warm, "The locations of a warm tier, in any order")
            .option("--volume", id, "The volume's id, if the tier holds several")
            .flag("--read-only", read_only, "Leave the tier to the old volume, as in a drill")
            .flag("--apply", applies, "Make the volume");
    }

    void run(Console& console) const {
        if (cold.has_value() == !warm.empty()) {
            throw Error(ErrorKind::invalid_argument, "", "give either --cold or --warm");
        }
        if (id && id->empty()) {
            throw Error(ErrorKind::invalid_argument, "", "--volume needs an id");
        }
        const std::string folder = volume_folder(volume);
        const std::vector<std::string> locations = cold ? std::vector{*cold} : warm;
        const tier::RecoveryOptions options{
            .volume = id.value_or(""), .read_only = read_only, .stop = Console::stop_on_signal()};
        const tier::RecoveryReport report = applies ? tier::recover_volume(folder, locations, open, options)
                                                    : tier::plan_volume_recovery(folder, locations, open, options);
        console.exit_status = report.ok() ? 0 : 1;
        console.json ? Console::print(as_json(report)) : show_recovery(console, folder, report);
    }
};

}  // namespace

void add_tier_recover_command(Command group) {
    const auto action = std::make_shared<Recover>();
    Command command = group.command("recover", "Rebuild a lost volume from its tier",
                                    "dredge tier recover ./vol --cold s3://bucket/tier --apply");
    action->declare(command);
    command.run([action](Console& console) { action->run(console); });
}

}  // namespace dredge::cli
