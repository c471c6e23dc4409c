#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/fs/detail/object/pages.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Lists a whole tree flat. Once it has turned out to be large, ranges of keys are listed side by side.
///
/// Nothing is known of the keys beforehand, so each page suggests where to cut what is left. After "part=105/a",
/// the prefixes "part=11" to "part=19" become ranges, and so does all from "part=1:" on. A wrong guess costs a request
/// and loses nothing: the ranges always cover what is left, exactly once.
class RangeListing {
public:
    /// `may_cut` says whether the store can start at a key, and sorts ASCII as bytes. It is asked once, if at all.
    RangeListing(std::string_view folder, Pager pager, std::function<bool()> may_cut, const TreeVisitor& visit)
        : folder_(folder), pager_(std::move(pager)), may_cut_(std::move(may_cut)), visit_(&visit) {}

    void run() && {
        waiting_.push_back({.query = {.is_flat = true}});
        while (waiting_.size() == 1) {
            list_page(take().value());
        }
        executor_.for_each(Work::waiting, waiting_.empty() ? 0 : most_ranges_, [this](std::size_t /*worker*/) {
            while (std::optional<Range> range = take()) {
                list_page(std::move(*range));
            }
        });
    }

private:
    /// Smaller trees are not worth a wasted request.
    static constexpr std::size_t pages_before_cutting = 8;

    struct Range {
        KeyQuery query;
        /// Its keys start with this. A cut makes it longer than the query's prefix, which a token does not let change.
        std::string scope{};
        std::string earlier_key{};  ///< From a page or more back; may be empty.
    };

    /// Nothing once all is listed, or a page has failed.
    std::optional<Range> take() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return has_failed_ || !waiting_.empty() || active_ == 0; });
        if (has_failed_ || waiting_.empty()) {
            return std::nullopt;
        }
        ++active_;
        Range range = std::move(waiting_.front());
        waiting_.pop_front();
        return range;
    }

    void list_page(Range range) {
        try {
            KeyPage page = pager_(range.query);
            const std::scoped_lock lock(mutex_);
            use_page(std::move(range), page);
            --active_;
            changed_.notify_all();
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            has_failed_ = true;
            changed_.notify_all();
            throw;
        }
    }

    void use_page(Range range, KeyPage& page) {
        const auto is_outside = [&](const FileInfo& entry) { return !entry.name.starts_with(range.scope); };
        const bool has_more = turn_page(range.query, page, folder_) && std::erase_if(page.entries, is_outside) == 0;
        std::erase_if(page.entries,
                      [&](const FileInfo& entry) { return is_outside(entry) || entry.name < range.query.from; });
        keys_ += page.entries.size();
        page_keys_ = std::max(page_keys_, page.entries.size());
        if (has_more && !page.entries.empty()) {
            if (range.earlier_key.empty() || !range.earlier_key.starts_with(range.scope)) {
                range.earlier_key = page.entries.front().name;
            }
            if (is_worth_cutting()) {
                cut(range, page.entries.back().name);
            }
            range.earlier_key = page.entries.back().name;
        }
        if (has_more) {
            waiting_.push_back(std::move(range));
        }
        for (FileInfo& entry : page.entries) {
            visit(std::move(entry));
        }
    }

    /// No path leads to a key with a doubled slash, so as in `list` it shows only the folders before that.
    void visit(FileInfo&& entry) {
        const std::size_t end = entry.name.starts_with('/') ? 0 : entry.name.find("//");
        if (end != std::string::npos || entry.name.ends_with('/')) {
            entry = {.name = entry.name.substr(0, std::min(end, entry.name.size() - 1)), .kind = FileKind::folder};
        }
        if (!entry.name.empty()) {
            (*visit_)(std::move(entry));
        }
    }

    /// Each page that is listed pays for two more ranges.
    bool is_worth_cutting() {
        const std::size_t pages = keys_ / page_keys_;
        if (pages < pages_before_cutting + (cuts_ / 2) || waiting_.size() + active_ >= most_ranges_) {
            return false;
        }
        if (!can_cut_) {
            can_cut_ = may_cut_();
        }
        return *can_cut_;
    }

    /// Leaves `range` with the keys that are like `last` up to the position that is chosen.
    void cut(Range& range, const std::string& last) {
        const std::size_t position = cut_position(range, last);
        const auto is_plain = [](unsigned char byte) { return byte < 0xEE; };  // UTF-16 sorts the others differently.
        if (position >= last.size() || last[position] < ' ' || last[position] >= '~' ||
            !std::ranges::all_of(std::string_view(last).substr(0, position), is_plain)) {
            return;
        }
        const std::string stem = last.substr(0, position);
        const char own = last[position];
        const char last_sibling = is_digit(own) ? '9' : (own >= 'a' && own < 'f' ? 'f' : own);
        for (char sibling = next_after(own); sibling <= last_sibling; sibling = next_after(sibling)) {
            waiting_.push_back({.query = {.prefix = stem + sibling, .is_flat = true}, .scope = stem + sibling});
        }
        waiting_.push_front({.query = {.prefix = range.scope, .from = stem + next_after(last_sibling), .is_flat = true},
                             .scope = range.scope,
                             .earlier_key = last});
        cuts_ += static_cast<std::size_t>(last_sibling - own) + 1;
        range.scope = stem + own;
    }

    static char next_after(char letter) { return static_cast<char>(letter + 1); }

    /// Where the keys vary, if each value there has about a page. Otherwise the nearest letter or digit before that.
    static std::size_t cut_position(const Range& range, std::string_view last) {
        const std::string_view earlier = range.earlier_key;
        const auto varying = static_cast<std::size_t>(std::ranges::mismatch(last, earlier).in1 - last.begin());
        if (varying < last.size() && varying < earlier.size() && last[varying] - earlier[varying] <= 1) {
            return varying;
        }
        for (std::size_t position = varying; position-- > range.scope.size();) {
            if (is_digit(last[position]) || is_letter(last[position])) {
                return position;
            }
        }
        return varying;
    }

    std::string folder_;
    Pager pager_;
    std::function<bool()> may_cut_;
    const TreeVisitor* visit_;
    Executor executor_ = Executor::current();
    /// Each holds a page in memory, and needs a core to parse it.
    std::size_t most_ranges_ =
        std::min(executor_.limit(Work::waiting), std::max<std::size_t>(16, 4 * executor_.limit(Work::computing)));

    std::mutex mutex_;  // Guards the rest, and the calls of `visit_`.
    std::condition_variable changed_;
    std::deque<Range> waiting_;
    std::size_t active_ = 0;
    std::size_t keys_ = 0;
    std::size_t page_keys_ = 1;
    std::size_t cuts_ = 0;
    std::optional<bool> can_cut_;
    bool has_failed_ = false;
};

}  // namespace dredge::detail
