#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/core/plan.hpp>

#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Puts right, as far as it can, the deletion of files that turn out to be needed.
template <FileSystem Fs>
class Recovery {
public:
    Recovery(const Fs& fs, Receipt& receipt) : fs_(&fs), receipt_(&receipt) {}

    /// `is_needed(path)` is asked of each file that the receipt removed or failed to.
    template <class IsNeeded>
    void run(IsNeeded is_needed) && {
        std::erase_if(receipt_->removed, [&](const PlannedFile& file) {
            const bool is_saved = is_needed(file.path) && save(file.path);
            if (is_saved) {
                hold(receipt_->held,
                     {"brought_back"_code, "brought back from the trash: a commit made during the run needs them"},
                     file.bytes);
            }
            return is_saved;
        });
        // Even a failed delete may have taken effect.
        for (const Failure& failure : receipt_->failed) {
            if (!failure.path.empty() && is_needed(failure.path)) {
                save(failure.path);
            }
        }
        for (Failure& loss : losses_) {
            receipt_->lost.push_back(loss.path);
            receipt_->failed.push_back(std::move(loss));
        }
        if (brought_back_ != 0) {
            receipt_->notices.push_back("A commit made during the run needs " + counted(brought_back_, "file") +
                                        " that had gone to the trash. Dredge has put each back.");
        }
    }

private:
    /// True if it brought the file back. One that is neither back nor in place is lost.
    bool save(const std::string& path) {
        if (known_lost_.contains(path)) {
            return false;
        }
        const RootedPath file = rooted_path(receipt_->root, receipt_->places, path);
        std::string outlook = "restore it from a backup, or take the table back to before that commit";
        try {
            if (dredge::bring_back(*fs_, file.root, file.path)) {
                ++brought_back_;
                return true;
            }
            if (fs_->stat(file.whole())) {
                return false;
            }
        } catch (const Error& error) {
            // A move can take effect and still fail.
            if (is_seen_in_place(file)) {
                return true;
            }
            outlook = "bringing it back failed (" + error.message() + "); if it is in the trash, undo this run";
        }
        losses_.push_back({path, "it was deleted, and a commit made during the run needs it; " + outlook});
        return false;
    }

    [[nodiscard]] bool is_seen_in_place(const RootedPath& file) const {
        try {
            return fs_->stat(file.whole()).has_value();
        } catch (const Error&) {
            return false;
        }
    }

    const Fs* fs_;
    Receipt* receipt_;
    std::unordered_set<std::string> known_lost_{receipt_->lost.begin(), receipt_->lost.end()};
    std::vector<Failure> losses_;
    std::size_t brought_back_ = 0;
};

}  // namespace dredge::detail
