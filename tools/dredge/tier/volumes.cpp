// The commands that make, configure and describe a volume.
#include <dredge/core/time.hpp>

#include "volumes.hpp"

namespace dredge::cli {
namespace {

std::string describe_tier(const tier::AnyTier& tier) {
    const auto [data, parity] = tier.scheme();
    return parity == 0 ? "a cold tier at " + tier.sites().front().path : fmt::format("a warm {}+{} tier", data, parity);
}

bool parse_switch(const std::string& flag, const std::string& text) {
    const std::string word = in_lower_case(text);
    if (word == "on" || word == "true" || word == "yes") {
        return true;
    }
    if (word == "off" || word == "false" || word == "no") {
        return false;
    }
    throw Error(ErrorKind::invalid_argument, "", flag + " takes on or off");
}

struct Create {
    std::string volume;
    std::optional<std::string> cold;
    std::vector<std::string> warm;
    std::optional<std::string> scheme;
    std::optional<std::uint64_t> object_bytes;

    void declare(Command& command) {
        command.option("--cold", cold, "A folder or a URL for whole objects")
            .location_list_option("--warm", warm, "One location for each shard of a Reed-Solomon stripe")
            .option("--scheme", scheme, "The data and parity shards of a warm tier; the default is 4+2")
            .size_option("--object-size", object_bytes, "From 4KiB to 32MiB; the default is 8MiB");
    }

    void run(const Console& console) const {
        if (cold.has_value() == !warm.empty() || (cold && scheme)) {
            throw Error(ErrorKind::invalid_argument, "", "give either --cold, or --warm with an optional --scheme");
        }
        const tier::VolumeLayout layout{cold ? std::vector{*cold} : warm,
                                        cold ? std::nullopt : std::optional(tier::parse_scheme(scheme.value_or("4+2"))),
                                        object_bytes.value_or(tier::default_object_bytes)};
        const std::string folder = volume_folder(volume);
        const auto made = tier::create_volume(folder, layout, open);
        say(console, tier::creation_json(folder, made.tier(), layout.object_bytes),
            fmt::format("Made the volume {} on {}", folder, describe_tier(made.tier())));
    }
};

struct Config {
    std::string volume;
    std::optional<std::string> threshold;
    std::optional<std::string> schedule;
    std::optional<Duration> recall_expiry;
    std::optional<Duration> offload_age;
    std::optional<std::uint64_t> offload_bytes;
    std::optional<std::string> recall_on_read;

    void declare(Command& command) {
        command.option("--threshold", threshold, "The percentage of the tier that must be stale before it is compacted")
            .option("--schedule", schedule, "When `tier watch` compacts: auto, or a cron schedule in UTC")
            .option("--recall-expiry", recall_expiry, "How long unchanged recalled data stays local")
            .option("--recall-on-read", recall_on_read, "Whether a read keeps a local copy: on or off")
            .option("--offload-older-than", offload_age, "The offload rule: files unchanged for at least this long")
            .size_option("--offload-min-size", offload_bytes, "The offload rule: files of at least this size");
    }

    [[nodiscard]] tier::Settings changed(tier::Settings settings) const {
        if (threshold) {
            const auto percent =
                parse_whole_number<int>(threshold->substr(0, threshold->size() - (threshold->ends_with('%') ? 1 : 0)));
            if (!percent) {
                throw Error(ErrorKind::invalid_argument, "", "--threshold takes a whole percentage, such as 30");
            }
            settings.threshold_percent = *percent;
        }
        if (recall_on_read) {
            settings.recall_on_read = parse_switch("--recall-on-read", *recall_on_read);
        }
        settings.schedule = in_lower_case(schedule.value_or(settings.schedule));
        settings.recall_expiry = recall_expiry.value_or(settings.recall_expiry);
        settings.rule = {offload_age.value_or(settings.rule.min_age), offload_bytes.value_or(settings.rule.min_bytes)};
        return settings;
    }

    void run(const Console& console) const {
        const auto opened = open_volume(volume);
        const tier::Settings before = opened.settings();
        const tier::Settings settings = changed(before);
        if (settings != before) {
            opened.configure(settings);
        }
        if (console.json) {
            Console::print(as_json(settings));
            return;
        }
        Console::table({{"threshold", fmt::format("{}%", settings.threshold_percent)},
                        {"schedule", settings.schedule},
                        {"recall expiry", format_duration(settings.recall_expiry)},
                        {"recall on read", settings.recall_on_read ? "on" : "off"},
                        {"offload age", format_duration(settings.rule.min_age)},
                        {"offload size", format_bytes(settings.rule.min_bytes)}});
    }
};

struct Status {
    std::string volume;

    static void declare(Command& /*command*/) {}

    void run(const Console& console) const {
        const auto opened = open_volume(volume);
        const tier::VolumeStatus status = opened.status();
        if (console.json) {
            Console::print(as_json(status, opened.tier()));
            return;
        }
        const std::uint64_t stale_percent =
            status.stale_bytes * 100 / std::max<std::uint64_t>(status.offloaded_bytes, 1);
        Console::heading(fmt::format("{} ({}), on {}{}", volume, status.id, describe_tier(opened.tier()),
                                     status.read_only ? ", read-only" : ""));
        Console::table(
            {{"live", format_bytes(status.live_bytes),
              format_count(status.files, "file") + ", " + format_count(status.snapshots, "snapshot")},
             {"local", format_bytes(status.local_bytes), format_bytes(status.recalled_bytes) + " of it recalled"},
             {"folder", format_bytes(status.segment_bytes + status.index_bytes),
              format_bytes(status.index_bytes) + " of it the index"},
             {"tier", format_bytes(status.tier_bytes), format_count(status.objects, "object")},
             {"record", format_bytes(status.record_bytes),
              status.recorded ? "as of " + format_time(*status.recorded) : "none until the next offload or compaction"},
             {"stale", format_bytes(status.stale_bytes),
              fmt::format("{}% of the offloaded data; the threshold is {}%", stale_percent,
                          opened.settings().threshold_percent)}},
            "lr");
    }
};

}  // namespace

void add_tier_commands(Command& root) {
    const Command group = root.group("tier", "Volumes that offload to S3 or to erasure-coded stripes");
    add_volume_command<Create>(group, "create", "Make a volume", "create ./vol --cold s3://bucket/tier");
    add_volume_command<Config>(group, "config", "Show or change a volume's settings", "config ./vol --threshold 20");
    add_volume_command<Status>(group, "status", "Show live, local, offloaded and stale bytes", "status ./vol");
    add_tier_file_commands(group);
    add_tier_job_commands(group);
    add_tier_recover_command(group);
}

}  // namespace dredge::cli
