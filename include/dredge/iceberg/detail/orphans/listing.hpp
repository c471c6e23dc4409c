#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/reach/file_kinds.hpp>
#include <dredge/iceberg/detail/reach/folders.hpp>
#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

struct Orphan {
    PlannedFile file;
    std::optional<PlannedFile> companion{};
};

struct ListedTree {
    std::uint64_t reached = 0;  ///< The files that a snapshot reaches.
    std::vector<Orphan> orphans{};
    std::vector<Held> held{};
    std::vector<std::string> stray_metadata{};

    void add(ListedTree more) {
        reached += more.reached;
        std::ranges::move(more.orphans, std::back_inserter(orphans));
        std::ranges::move(more.stray_metadata, std::back_inserter(stray_metadata));
        hold_each(held, more.held);
    }
};

struct OrphanRules {
    const LiveFiles* live;
    const OrphanOptions* options;
    WriteLayout layout;
    Time cutoff;
    std::string too_young;
    /// What the path of each of the table's files outside its folder contains; empty if nothing marks them.
    std::string own_mark{};
};

/// Goes through one tree. Its folders stream past the live files, so that only strangers take memory here.
class OrphanListing {
public:
    /// `listing` is of the table's folder, or else of one outside it, whose files get whole paths.
    OrphanListing(const TreeListing& listing, const OrphanRules& rules, bool is_outside)
        : listing_(&listing), rules_(&rules), base_(listing.root()), is_outside_(is_outside) {}

    /// Throws `refused` if the tree holds the root of another table.
    [[nodiscard]] ListedTree run() const {
        ListedTree tree;
        std::mutex mutex;
        walk_folders(listing_->pace(), [&](const std::string& folder) {
            std::vector<std::string> folders;
            ListedTree found = list_one(folder, folders);
            const std::scoped_lock lock(mutex);
            tree.add(std::move(found));
            return folders;
        });
        return tree;
    }

private:
    /// The entries of one folder that the table does not name, by name.
    using Strangers = std::map<std::string, FileInfo, std::less<>>;

    ListedTree list_one(const std::string& folder, std::vector<std::string>& folders) const {
        const std::string shown = is_outside_ ? join_path(base_, folder) : folder;
        const std::string prefix = shown.empty() || shown.ends_with('/') ? shown : shown + "/";
        ListedTree found;
        Strangers strangers;
        std::string path;
        const auto key_of = [&](std::string_view name) { return KeySet::key_of(path.assign(prefix).append(name)); };
        const auto visit = [&](const FileInfo& entry) {
            const bool is_hidden = is_hidden_name(entry.name);
            const std::string_view owner = is_hidden ? companion_owner(entry.name) : "";
            const KeySet::Key key = key_of(owner.empty() ? entry.name : owner);
            if (entry.kind == FileKind::folder && !is_hidden) {
                folders.push_back(entry.name);
            } else if (entry.kind == FileKind::file && !is_hidden && rules_->live->is_reached(key)) {
                ++found.reached;
            } else if (entry.kind != FileKind::file || !rules_->live->contains(key)) {
                strangers.emplace_hint(strangers.end(), entry.name, entry);
            }
        };
        const bool is_own_root = !is_outside_ && folder.empty();
        if (const auto other_root = list_table_folder(*listing_, join_path(base_, folder), is_own_root, visit)) {
            refuse_other_root(base_, folder, *other_root);
        }
        for (const auto& [name, entry] : strangers) {
            judge(prefix, entry, strangers, found);
        }
        return found;
    }

    void judge(const std::string& prefix, const FileInfo& entry, const Strangers& strangers, ListedTree& found) const {
        const std::string path = prefix + entry.name;
        Reason reason{"orphan"_code, "unreferenced"};
        if (is_hidden_name(entry.name)) {
            const std::string_view owner = companion_owner(entry.name);
            const bool is_stray = !owner.empty() && !strangers.contains(owner) && rules_->layout.includes(path);
            if (entry.kind != FileKind::file || (!is_stray && !is_own_temporary(entry.name))) {
                return;
            }
            reason = is_stray ? companion_reason() : temporary_reason();
        } else if (entry.kind == FileKind::file && is_iceberg_metadata_name(entry.name)) {
            found.stray_metadata.push_back(path);
        }
        if (const Reason kept = reason_to_hold(path, entry); !kept.empty()) {
            hold_file(found.held, kept, path, entry.kind == FileKind::file ? entry.bytes : 0);
            return;
        }
        Orphan& orphan = found.orphans.emplace_back(Orphan{planned_file(path, entry.bytes, std::move(reason))});
        const auto companion = strangers.find(companion_name(entry.name));
        if (companion != strangers.end() && companion->second.kind == FileKind::file) {
            orphan.companion = planned_file(prefix + companion->first, companion->second.bytes, companion_reason());
        }
    }

    [[nodiscard]] Reason reason_to_hold(const std::string& path, const FileInfo& entry) const {
        if (entry.kind == FileKind::link) {
            return link_reason();
        }
        if (rules_->live->may_be_alias(path)) {
            return {"possible_alias"_code, "unreferenced, but a live file elsewhere has the same name"};
        }
        if (Reason reason = rules_->options->surroundings.why_kept(path); !reason.empty()) {
            return reason;
        }
        if (is_outside_ && path.find(rules_->own_mark) == std::string::npos) {
            return {"shared_folder"_code, "in a shared data folder, under another table's name"};
        }
        if (!is_hidden_name(entry.name) && !rules_->layout.could_have_made(path) && !rules_->options->unknown_files) {
            return {"unknown_kind"_code,
                    "not Iceberg files, or not where its writers put them; see option `unknown_files`"};
        }
        return entry.modified > rules_->cutoff ? Reason{"too_young"_code, rules_->too_young} : Reason{};
    }

    const TreeListing* listing_;
    const OrphanRules* rules_;
    std::string base_;
    bool is_outside_;
};

}  // namespace dredge::iceberg::detail
