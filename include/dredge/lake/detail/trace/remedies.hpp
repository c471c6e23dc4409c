#pragma once

#include <dredge/lake/requests.hpp>
#include <dredge/lake/shell.hpp>
#include <dredge/trace/report.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Turns what holds a file into commands, and for what Dredge cannot do into statements of Spark's SQL.
class Remedies {
public:
    /// `name` is the table's in its catalog, or empty. All must outlive it.
    Remedies(const trace::Report& report, std::string name, const TraceRequest& request)
        : report_(&report), name_(std::move(name)), request_(&request) {}

    /// `holding` is all that holds any of `files`.
    [[nodiscard]] std::vector<std::string> for_all(
        const trace::Holding& holding, const std::vector<std::pair<std::string, trace::Holding>>& files) const {
        using enum trace::Hold;
        std::vector<std::string> lines;
        const auto add = [&](std::initializer_list<trace::Hold> causes, const std::string& line) {
            if (std::ranges::any_of(causes, [&](trace::Hold cause) { return holding.holds.contains(cause); })) {
                lines.push_back(line);
            }
        };
        add({live_rows}, "DELETE FROM " + sql_name() + " WHERE " + request_->where);
        for (const trace::Ref& ref : holding.refs) {
            lines.push_back(to_drop(ref));
        }
        switch (report_->format) {
            case RootKind::delta: add_for_delta(add); break;
            case RootKind::iceberg: add_for_iceberg(add); break;
            default: add_for_hudi(add);
        }
        add({leftover}, cleaner("leftovers", {"--older-than", "0s", "--force"}));
        add({trash},
            shell_line(with_places({"dredge", "trash", "empty", request_->lake.value_or(report_->path), "--apply"})));
        std::vector<std::string> look_again = with_catalog({"dredge", "trace", target(), "--where", request_->where});
        for (const auto& [path, own] : files) {
            if (own.holds.contains(nothing)) {
                lines.push_back(shell_line(is_local(whole(path))
                                               ? Words{"rm", "--", whole(path)}
                                               : Words{"hadoop", "fs", "-rm", "-skipTrash", whole(path)}));
            } else if (own.holds.contains(unnamed_place)) {
                look_again.insert(look_again.end(), {"--data-location", path});
            }
        }
        for (const auto& [path, own] : files) {
            if (own.holds.contains(empty_folder)) {
                lines.push_back(shell_line(Words{"find", whole(path), "-type", "d", "-empty", "-delete"}));
            }
        }
        add({unnamed_place}, shell_line(with_lake(with_places(std::move(look_again)))));
        return lines;
    }

private:
    using Words = std::vector<std::string>;

    [[nodiscard]] std::string target() const { return name_.empty() ? report_->path : name_; }
    [[nodiscard]] std::string whole(const std::string& path) const {
        return path.starts_with('/') || !is_local(path) ? path : join_path(report_->path, path);
    }

    static std::string quoted(const std::string& text, const std::string& mark) {
        return mark +
               replaced(mark == "'" ? replaced(text, "\\", "\\\\") : text, mark, mark == "'" ? "\\'" : mark + mark) +
               mark;
    }

    /// Spark has no name for a path table of Iceberg or Hudi but the one that its own catalog gives it.
    [[nodiscard]] std::string sql_name() const {
        if (report_->format == RootKind::delta) {
            return "delta." + quoted(report_->path, "`");
        }
        const std::string plain =
            name_.empty() ? join_path(base_name(parent_path(report_->path)), base_name(report_->path)) : name_;
        Words parts;
        for (const std::string_view part : split(plain, name_.empty() ? '/' : '.')) {
            parts.push_back(quoted(std::string(part), "`"));
        }
        return report_->format == RootKind::hudi ? parts.back() : joined(parts, ".");
    }

    [[nodiscard]] Words with_catalog(Words words) const {
        words.insert(words.end(), request_->catalog_arguments.begin(),
                     name_.empty() ? request_->catalog_arguments.begin() : request_->catalog_arguments.end());
        return words;
    }

    [[nodiscard]] Words with_places(Words words) const {
        for (const std::string& place : request_->data_locations) {
            words.insert(words.end(), {"--data-location", place});
        }
        return words;
    }

    [[nodiscard]] Words with_lake(Words words) const {
        if (request_->lake) {
            words.insert(words.end(), {"--lake", *request_->lake});
        }
        return words;
    }

    [[nodiscard]] std::string command(const std::string& verb, const Words& flags) const {
        Words words = with_catalog({"dredge", std::string(to_string(report_->format)), verb, target()});
        words.insert(words.end(), flags.begin(), flags.end());
        words.emplace_back("--apply");
        return shell_line(words);
    }

    [[nodiscard]] std::string cleaner(const std::string& verb, const Words& flags) const {
        return command(verb, with_lake(report_->format == RootKind::iceberg ? with_places(flags) : flags));
    }

    [[nodiscard]] std::string to_drop(const trace::Ref& ref) const {
        if (ref.kind == "table") {
            return shell_line(with_lake({"dredge", "trace", ref.name, "--where", request_->where}));
        }
        if (ref.kind == "savepoint") {
            return "CALL delete_savepoint(path => " + quoted(report_->path, "'") + ", instant_time => '" + ref.name +
                   "')";
        }
        return "ALTER TABLE " + sql_name() + (ref.kind == "tag" ? " DROP TAG " : " DROP BRANCH ") +
               quoted(ref.name, "`");
    }

    /// A DELETE logs its predicate, and a rewrite leaves the old entries in the log, so both lead on to a cleanup.
    template <class Add>
    void add_for_delta(const Add& add) const {
        using enum trace::Hold;
        add({latest_pages}, command("compact", {"--sort-by", report_->first_column}));
        add({live_rows, latest_file}, command("compact", {"--purge"}));
        add({tombstone}, "ALTER TABLE " + sql_name() +
                             " SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 seconds')");
        add({live_rows, latest_commit}, command("touch", {}));
        add({live_rows, latest_file, latest_pages, history, orphan},
            cleaner("vacuum", {"--retention", "0s", "--force"}));
        add({live_rows, log}, command("checkpoint", {}));
        add({live_rows, log}, cleaner("cleanup", {"--retention", "0s", "--force"}));
    }

    template <class Add>
    void add_for_iceberg(const Add& add) const {
        using enum trace::Hold;
        Words expiry{"--older-than", "0s", "--keep-last", "1"};
        for (const std::int64_t id : report_->protected_snapshots) {
            expiry.push_back("--expire-snapshot=" + std::to_string(id));
        }
        add({latest_pages}, command("compact", {"--sort-by", report_->first_column}));
        add({live_rows, latest_file}, command("compact", {"--purge"}));
        add({live_rows, latest_file, latest_pages, latest_manifest}, command("compact-manifests", {"--purge"}));
        add({live_rows, latest_file, latest_pages, latest_manifest, history}, cleaner("expire", expiry));
        add({earlier_metadata},
            "ALTER TABLE " + sql_name() + " SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1')");
        add({orphan, earlier_metadata}, cleaner("orphans", {"--older-than", "0s", "--force"}));
    }

    template <class Add>
    void add_for_hudi(const Add& add) const {
        using enum trace::Hold;
        add({metadata_table},
            "CALL delete_metadata_table(table => " + quoted(std::string(base_name(report_->path)), "'") + ")");
        add({latest_pages}, "CALL run_clustering(path => " + quoted(report_->path, "'") + ")");
        add({live_rows, latest_file}, command("compact", {"--no-writers"}));
        add({live_rows, latest_file, latest_pages, history},
            cleaner("clean", {"--keep-versions", "1", "--no-writers"}));
    }

    const trace::Report* report_;
    std::string name_;
    const TraceRequest* request_;
};

/// Fills in each remedy, and the steps.
inline void add_remedies(trace::Report& report, const std::string& name, const TraceRequest& request) {
    const Remedies remedies(report, name, request);
    trace::Holding all;
    std::vector<std::pair<std::string, trace::Holding>> files;
    const auto add = [&](auto& place) {
        files.emplace_back(place.path, place);
        place.remedy = remedies.for_all(place, {files.back()});
        all.holds.insert(place.holds.begin(), place.holds.end());
        all.refs.insert(place.refs.begin(), place.refs.end());
    };
    std::ranges::for_each(report.found, add);
    std::ranges::for_each(report.unexamined, add);
    std::set<std::string> given;
    std::ranges::copy_if(remedies.for_all(all, files), std::back_inserter(report.steps),
                         [&](const std::string& line) { return given.insert(line).second; });
}

}  // namespace dredge::lake::detail
