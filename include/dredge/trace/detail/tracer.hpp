#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/table/detail/file_kinds.hpp>
#include <dredge/table/detail/leftovers.hpp>
#include <dredge/trace/detail/listing.hpp>
#include <dredge/trace/options.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace dredge::trace::detail {

/// Examines every file under a table's folder, and every other that its metadata names.
class Tracer {
public:
    /// It lists first, and then opens the table, so that no listed file is newer than the metadata.
    Tracer(AnyFs fs, std::string root, const Options& options, const std::function<std::unique_ptr<Subject>()>& open)
        : fs_(std::move(fs)), options_(&options), report_{.path = std::move(root)} {
        listing_.add(fs_, report_.path, "", options.threads);
        subject_ = open();
        search_.emplace(fs_, subject_->probe(), report_.path);
    }

    Report run() && {
        add_outside_folders();
        add_named_files();
        // The largest go first, so that the threads end together.
        std::ranges::stable_sort(listing_.files, std::greater{}, &Listed::bytes);
        results_.resize(listing_.files.size());
        for (std::size_t i = 0; i < results_.size(); ++i) {
            positions_.emplace(listing_.files[i].path, i);
        }
        // The entries come first, because they give the files of old versions their partition values.
        for_each_file([&](const Listed& file, Result& result) { result.mentions = subject_->read_entries(file); });
        std::size_t done = 0;
        std::mutex mutex;
        for_each_file([&](const Listed& file, Result& result) {
            examine(file, result);
            const std::scoped_lock lock(mutex);
            if (options_->progress) {
                options_->progress(++done, results_.size());
            }
        });
        require_not_stopped();
        for (std::size_t i = 0; i < results_.size(); ++i) {
            report_file(listing_.files[i], results_[i]);
        }
        report_places();
        report_.first_column = joined(subject_->probe().query().columns().front().path, ".");
        subject_->complete(report_);
        std::ranges::stable_sort(report_.found, {}, &Finding::path);
        std::ranges::stable_sort(report_.unexamined, {}, &Gap::path);
        return std::move(report_);
    }

private:
    struct Result {
        Role role{};
        std::optional<std::vector<Mention>> mentions{};
        Hits hits{};
        std::uint64_t live_rows = 0;
        std::optional<Error> error{};
    };

    [[nodiscard]] bool is_named_place(const std::string& path) const {
        return same_store(parse_uri(path), parse_uri(report_.path)) &&
               std::ranges::any_of(options_->places, [&](const std::string& place) {
                   return is_at_or_under(normal_location(path), normal_location(place));
               });
    }

    void add_unnamed_place(const std::string& folder) {
        const auto covers_it = [&](const Gap& gap) {
            return gap.holds.contains(Hold::unnamed_place) && is_at_or_under(folder, gap.path);
        };
        if (std::ranges::none_of(listing_.gaps, covers_it)) {
            const bool is_reachable = same_store(parse_uri(folder), parse_uri(report_.path));
            listing_.gaps.push_back({{{is_reachable ? Hold::unnamed_place : Hold::unknown}},
                                     folder,
                                     is_reachable ? "the table has files there, and it is no place that was named"
                                                  : "the table has files there, and it is another store"});
        }
    }

    void add_outside_folders() {
        for (const std::string& folder : subject_->outside_folders()) {
            if (!is_named_place(folder)) {
                add_unnamed_place(folder);
            } else if (std::ranges::none_of(
                           outside_, [&](const std::string& listed) { return is_at_or_under(folder, listed); })) {
                listing_.add(fs_, outside_.emplace_back(folder), folder, options_->threads);
            }
        }
    }

    void add_named_files() {
        std::unordered_set<std::string> known;
        std::ranges::transform(listing_.files, std::inserter(known, known.end()), &Listed::path);
        std::vector<Listed> more;
        for (const std::string& path : subject_->named_files()) {
            if (!known.insert(path).second) {
                continue;
            }
            if (stays_inside(path) || is_named_place(path)) {
                more.push_back({path, stays_inside(path) ? join_path(report_.path, path) : path, 0, path});
            } else {
                add_unnamed_place(std::string(parent_path(path)));
            }
        }
        // Most are gone. The rest lie outside, behind a link, or were committed since the listing.
        std::vector<std::optional<FileInfo>> found(more.size());
        parallel_requests(fs_, report_.path, more.size(), options_->threads,
                          [&](std::size_t i) { found[i] = fs_.stat(more[i].whole); });
        for (std::size_t i = 0; i < more.size(); ++i) {
            if (const std::optional<FileInfo>& file = found[i]) {
                more[i].bytes = file->bytes;
                listing_.files.push_back(std::move(more[i]));
            }
        }
    }

    template <class Work>
    void for_each_file(Work work) {
        parallel_requests(fs_, report_.path, results_.size(), options_->threads, [&](std::size_t i) {
            if (!results_[i].error) {
                contain(results_[i].error, listing_.files[i].whole, [&] { work(listing_.files[i], results_[i]); });
            }
        });
    }

    [[nodiscard]] Role role_of(const Listed& file) const {
        const Probe& probe = subject_->probe();
        const std::optional<Role> own = subject_->role_of(file.origin);
        Role role = own.value_or(Role{{{Hold::nothing}, "nothing of the table; no cleaner takes such a file"},
                                      Kind::unknown_file,
                                      {.is_foreign = true}});
        const auto other = std::ranges::find_if(listing_.other_roots,
                                                [&](const std::string& root) { return is_under(file.path, root); });
        const bool is_named = own && !own->holds.contains(Hold::orphan) && !own->holds.contains(Hold::nothing);
        const auto replace = [&](Kind kind, Hold hold, std::string held_by) {
            role.kind = kind;
            static_cast<Holding&>(role) = {{hold}, std::move(held_by)};
        };
        if (Listing::trash_in(file.path) != std::string::npos) {
            replace(Kind::trash, Hold::trash, "the trash");
            role.shape = file.origin == file.path ? FileShape{.is_metadata = true} : role.shape;
        } else if (other != listing_.other_roots.end() && !is_named) {
            replace(Kind::other_table, Hold::other_table, "the other table at " + in_quotes(*other));
            role.refs = {{"table", stays_inside(*other) ? join_path(report_.path, *other) : *other}};
            role.shape = {.is_foreign = true};
            role.shape.is_metadata = std::ranges::any_of(
                root_marks, [&](const RootMark& mark) { return is_under(file.path, join_path(*other, mark.name)); });
        } else if (!leftover_root(file.path).empty() && !is_named) {
            replace(Kind::leftover, Hold::leftover, "nothing; a write that never ended staged it");
        } else if (is_under(file.path, receipts_folder)) {
            role.shape = {.is_metadata = true};
        }
        role.shape.known.resize(probe.query().columns().size());
        probe.add_values_in_path(file.origin, role.shape.known);
        return role;
    }

    void examine(const Listed& file, Result& result) const {
        result.role = role_of(file);
        if (result.mentions || result.role.is_harmless) {
            return;
        }
        std::optional<Hits> own = subject_->search(file, result.role.shape, *search_);
        result.hits = own ? std::move(*own) : search_->in_file(fs_, file.whole, file.bytes, result.role.shape);
        if (result.hits.count != 0 && result.role.holds.contains(Hold::live_rows)) {
            result.live_rows = result.hits.count;
            // If the deletes cannot be read, the rows are taken for live.
            attempt([&] { result.live_rows = subject_->count_live(file, result.hits, *search_); });
        }
    }

    /// What must happen for the file to lose what was found in it.
    [[nodiscard]] static Holding holding_of(const Result& result) {
        Holding holding = result.role;
        if (holding.holds.erase(Hold::live_rows) != 0) {
            const bool is_purged =
                result.hits.count != 0 && (result.live_rows == 0 || result.hits.is_in_dropped_column);
            holding.holds.insert(result.hits.count == 0 ? Hold::latest_pages
                                                        : (is_purged ? Hold::latest_file : Hold::live_rows));
        }
        return holding;
    }

    void add(const Listed& file, Holding holding, Kind kind, std::uint64_t rows) {
        const bool is_trash = holding.holds.contains(Hold::trash);
        report_.found.push_back({std::move(holding), file.path, is_trash ? Kind::trash : kind, rows});
    }

    void report_rows(const Listed& file, const Result& result) {
        const Hits& hits = result.hits;
        if (result.role.kind != Kind::live || hits.is_in_dropped_column) {
            add(file, holding_of(result), result.role.kind == Kind::live ? Kind::dropped_column : result.role.kind,
                hits.count);
            return;
        }
        if (result.live_rows != 0) {
            add(file, holding_of(result), Kind::live, result.live_rows);
        }
        if (hits.count > result.live_rows) {
            add(file, {{Hold::latest_file}, "the latest version, which only marks the rows as deleted"},
                Kind::deleted_row, hits.count - result.live_rows);
        }
    }

    /// An entry stays for as long as the file that it describes is the table's.
    void report_mentions(const Listed& file, const Result& result) {
        std::map<Kind, Holding> by_kind;
        for (const Mention& mention : result.mentions.value()) {
            const auto position = positions_.find(mention.data_path);
            const Result* data = position == positions_.end() || results_[position->second].error
                                     ? nullptr
                                     : &results_[position->second];
            if (!mention.is_certain && data != nullptr && data->hits.count == 0 && data->hits.doubt.empty()) {
                continue;
            }
            const bool is_whole_state = result.role.kind == Kind::checkpoint || result.role.kind == Kind::checksum;
            Holding& holding =
                by_kind.try_emplace(is_whole_state ? result.role.kind : mention.kind, result.role).first->second;
            if (data != nullptr && data->role.holds.contains(Hold::live_rows) && !holding.holds.contains(Hold::trash)) {
                holding.holds.merge(holding_of(*data).holds);
            }
            if (mention.kind == Kind::partition_value && holding.holds.contains(Hold::log)) {
                holding.holds.insert(Hold::tombstone);
            }
        }
        for (auto& [kind, holding] : by_kind) {
            add(file, std::move(holding), kind, 0);
        }
    }

    void report_file(const Listed& file, Result& result) {
        const Hits& hits = result.hits;
        if (result.error) {
            result.role = role_of(file);
        }
        if (result.error || !hits.doubt.empty()) {
            const bool has_gone = result.error && result.error->kind() == ErrorKind::not_found;
            const std::string cause = result.error ? result.error->message() : hits.doubt;
            const bool is_needed = has_gone || result.role.holds.contains(Hold::live_rows);
            report_.unexamined.push_back(
                {is_needed ? Holding{{Hold::unknown}, result.role.held_by} : result.role, file.path,
                 has_gone ? "it went during the trace, perhaps to another place; trace again" : cause});
        } else {
            ++report_.files_examined;
            report_.bytes_examined += file.bytes;
        }
        if (result.mentions) {
            report_mentions(file, result);
        } else if (hits.count != 0) {
            report_rows(file, result);
        } else if (hits.is_in_dictionary || hits.is_in_footer) {
            add(file, holding_of(result), hits.is_in_dictionary ? Kind::dictionary : Kind::footer, 0);
        } else if (hits.is_in_text) {
            add(file, holding_of(result),
                result.role.shape.is_metadata && result.role.kind != Kind::other_table ? Kind::metadata
                                                                                       : result.role.kind,
                0);
        } else if (is_in_name(file, result.role)) {
            add(file, result.role, Kind::partition_value, 0);
        }
    }

    /// For a file that would otherwise stay in a folder that is named after the value, or is so named itself.
    [[nodiscard]] bool is_in_name(const Listed& file, const Role& role) const {
        const Probe& probe = subject_->probe();
        if (without_companion(file.path) != file.path && positions_.contains(without_companion(file.path))) {
            return false;
        }
        return probe.is_in_path(file.origin) || (role.kind == Kind::unknown_file && probe.is_in_string(file.path));
    }

    void report_places() {
        std::ranges::move(listing_.gaps, std::back_inserter(report_.unexamined));
        for (const std::string& link : listing_.links) {
            report_.unexamined.push_back({{{Hold::nothing}}, link, "it is a link, which Dredge does not follow"});
        }
        const Probe& probe = subject_->probe();
        for (const std::string& folder :
             scheme_of(report_.path).empty() ? listing_.folders : std::vector<std::string>{}) {
            if (Listing::trash_in(folder) == std::string::npos && probe.is_in_path(folder + "/") &&
                !probe.is_in_path(folder)) {
                report_.found.push_back(
                    {{{Hold::empty_folder}, "the name of the folder"}, folder + "/", Kind::partition_value});
            }
        }
        outside_.push_back(report_.path);
        for (const std::string& folder : outside_) {
            if (std::string why = fs_.why_not_freed(folder); !why.empty()) {
                report_.unexamined.push_back(
                    {{{Hold::unknown}, "the store"}, folder, "what was deleted may still be stored. " + why});
            }
        }
    }

    AnyFs fs_;
    const Options* options_;
    Report report_;
    Listing listing_;
    std::vector<std::string> outside_;
    std::unique_ptr<Subject> subject_;
    std::optional<FileSearch> search_;
    std::vector<Result> results_;  ///< One for each listed file.
    std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace dredge::trace::detail
