#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/delta/checkpoint_report.hpp>
#include <dredge/delta/detail/checkpoint/content.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

/// Writes a checkpoint's files in a safe order, and records them in the report.
class CheckpointPublisher {
public:
    CheckpointPublisher(const Log& log, Time now, bool replaces_classic, CheckpointReport& report)
        : log_(&log), now_(now), replaces_classic_(replaces_classic), report_(&report) {}

    void publish(const CheckpointContent& content, const CheckpointLayout& layout) {
        nlohmann::ordered_json hint{
            {"version", report_->version}, {"size", report_->actions}, {"numOfAddFiles", content.adds()}};
        if (report_->is_v2) {
            hint["v2Checkpoint"] = publish_v2(content, layout);
        } else if (!publish_classic(content, layout)) {
            return;
        }
        const StopScope finishing = StopScope::finishing();
        hint["sizeInBytes"] = report_->written_bytes;
        const std::int64_t current = log_->read_hint().version.value_or(0);
        const bool is_newer = current > report_->version && log_->fs().stat(log_->path_of(commit_name(current)));
        if (!is_newer) {
            remove_companion(hint_name);
            write_file(log_->fs(), log_->path_of(hint_name), hint.dump());
        }
    }

private:
    /// False if another writer published this checkpoint first.
    bool publish_classic(const CheckpointContent& content, const CheckpointLayout& layout) {
        const std::string name = classic_name(report_->version);
        if (replaces_classic_) {
            remove_companion(name);
        }
        try {
            write_parquet(name, replaces_classic_ ? WriteMode::replace : WriteMode::if_absent, content, layout);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::already_exists) {
                throw;
            }
            report_->notices.emplace_back("Another writer made this checkpoint first.");
            report_->needed = false;
        }
        return report_->needed;
    }

    /// Returns the hint's description of it.
    nlohmann::ordered_json publish_v2(const CheckpointContent& content, const CheckpointLayout& layout) {
        const auto describe = [&](const std::string& name, std::uint64_t bytes) {
            return nlohmann::ordered_json{
                {"path", name}, {"sizeInBytes", bytes}, {"modificationTime", now_.time_since_epoch().count()}};
        };
        const std::string sidecar = random_uuid() + ".parquet";
        write_parquet(join_path(sidecar_folder, sidecar), WriteMode::if_absent, content, layout);

        // The sidecar comes before the protocol, so that a copy cut short is seen to be incomplete.
        std::string lines =
            nlohmann::ordered_json{{"checkpointMetadata", {{"version", report_->version}}}}.dump() + '\n';
        lines += nlohmann::ordered_json{{"sidecar", describe(sidecar, report_->written_bytes)}}.dump() + '\n';
        lines += content.table_lines();
        const std::string name = version_prefix(report_->version) + ".checkpoint." + random_uuid() + ".json";
        write_file(log_->fs(), log_->path_of(name), lines, WriteMode::if_absent);
        report_->written.push_back(in_log(name));
        report_->written_bytes += lines.size();
        return describe(name, lines.size());
    }

    void write_parquet(const std::string& name, WriteMode mode, const CheckpointContent& content,
                       const CheckpointLayout& layout) {
        const std::string path = log_->path_of(name);
        CheckpointFile file(log_->fs().create(path, mode), path, layout, log_->threads());
        if (layout.table_actions) {
            content.write_table_actions(file);
        }
        content.write_file_actions(log_->fs(), file);
        report_->written_bytes += file.commit();
        report_->written.push_back(in_log(name));
    }

    /// Hadoop would check a new file against the checksum of the one that it replaced.
    void remove_companion(std::string_view name) const {
        const std::string companion = companion_name(name);
        if (log_->fs().stat(log_->path_of(companion))) {
            apply_or_throw(log_->fs(), log_->table(), {Stage{{.path = in_log(companion)}}});
        }
    }

    const Log* log_;
    Time now_;
    bool replaces_classic_;
    CheckpointReport* report_;
};

}  // namespace dredge::delta::detail
