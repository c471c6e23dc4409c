#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/testing/clock_laws.hpp>
#include <dredge/testing/detail/optional_member_checks.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace dredge::detail {

template <FileSystem Fs>
class FileSystemLaws {
public:
    /// `now` is the store's clock, or empty if that is not known.
    FileSystemLaws(Fs fs, std::string_view root, std::function<Time()> now = {})
        : fs_(std::move(fs)), root_(root), now_(std::move(now)) {}

    testing::Violations run() && {
        check_reading();
        check_writing();
        check_listing();
        check_tree_listing(laws_, fs_, at("list"));
        check_sizes_and_times();
        check_moving();
        check_removing();
        check_large_folder();
        check_conditional_replace(laws_, fs_, at("replace/a"));
        check_traits(laws_, fs_, at("traits"));
        // Last, because it can leave the store locked.
        check_use_from_visit();
        return std::move(laws_).violations();
    }

private:
    using Laws = testing::LawChecker;
    using Names = std::vector<std::string>;

    [[nodiscard]] std::string at(std::string_view path) const { return join_path(root_, path); }
    [[nodiscard]] std::string content(std::string_view path) const { return read_file(fs_, at(path)); }
    void put(std::string_view path, std::string_view bytes = "x") const { write_file(fs_, at(path), bytes); }

    [[nodiscard]] Names names(std::string_view folder, std::string_view from = {}) const {
        Names result;
        for (const FileInfo& entry : list_folder(fs_, at(folder), from)) {
            result.push_back(entry.name + (entry.kind == FileKind::folder ? "/" : ""));
        }
        return result;
    }

    void check_reading() {
        laws_.check("a read returns its range, cut at the end of the file", [&] {
            put("read/a", "abcdef");
            const std::string path = at("read/a");
            return fs_.read(path, {}) == "abcdef" && fs_.read(path, {1, 2}) == "bc" && fs_.read(path, {4, 9}) == "ef" &&
                   fs_.read(path, {6, 1}).empty() && fs_.read(path, {9, 1}).empty() && fs_.read(path, {2, 0}).empty();
        });
        laws_.check("an empty file exists and reads as empty", [&] {
            put("read/empty", "");
            return fs_.stat(at("read/empty")) && content("read/empty").empty();
        });
        laws_.check("reading a missing file is not_found",
                    [&] { return Laws::throws(ErrorKind::not_found, [&] { return content("read/none"); }); });
        laws_.check("stat describes files only", [&] {
            const FileInfo info = fs_.stat(at("read/a")).value_or(FileInfo{});
            return info.name == "a" && info.bytes == 6 && !fs_.stat(at("read")) && !fs_.stat(at("read/none"));
        });
        laws_.check("a copy reaches the same files", [&] { return Fs(fs_).stat(at("read/a")).has_value(); });
    }

    void check_writing() {
        laws_.check("a file appears only at commit, and whole", [&] {
            auto writer = fs_.create(at("write/a"), WriteMode::replace);
            writer.write("ab");
            writer.write(std::string_view("\0c", 2));
            const bool hidden = !fs_.stat(at("write/a"));
            writer.commit();
            return hidden && content("write/a") == std::string_view("ab\0c", 4);
        });
        laws_.check("an abandoned writer leaves nothing", [&] {
            fs_.create(at("write/b"), WriteMode::replace).write("x");
            return names("write") == Names{"a"};
        });
        laws_.check("replace overwrites, and if_absent does not", [&] {
            put("write/a", "new");
            const auto overwrite = [&] { write_file(fs_, at("write/a"), "newer", WriteMode::if_absent); };
            return Laws::throws(ErrorKind::already_exists, overwrite) && content("write/a") == "new";
        });
        laws_.check("one of several racing if_absent writers wins", [&] {
            std::atomic<int> winners{0};
            parallel_for(4, 4, [&](std::size_t i) {
                const auto claim = [&] { write_file(fs_, at("write/race"), std::to_string(i), WriteMode::if_absent); };
                winners += Laws::throws(ErrorKind::already_exists, claim) ? 0 : 1;
            });
            return winners == 1;
        });
    }

    void check_listing() {
        laws_.check("a listing has the direct children in byte order", [&] {
            for (const char* name : {"b", "a/x/y", "a.txt", "a0", "B", "é +%2F&=.z"}) {
                put(join_path("list", name));
            }
            put("list2/other");
            return names("list") == Names{"B", "a.txt", "a/", "a0", "b", "é +%2F&=.z"};
        });
        laws_.check("a final slash changes nothing", [&] { return names("list/") == names("list"); });
        laws_.check("a listing starts at `from`, inclusive", [&] {
            return names("list", "a0") == Names{"a0", "b", "é +%2F&=.z"} && names("list", "c").size() == 1;
        });
        laws_.check("a listing stops when told to", [&] {
            int visits = 0;
            fs_.list(at("list"), "", [&](FileInfo&& /*entry*/) { return ++visits < 2; });
            return visits == 2;
        });
        laws_.check("a missing folder is empty", [&] { return names("nowhere").empty(); });
    }

    /// Cleaners take sizes and ages from listings alone.
    void check_sizes_and_times() {
        const auto listed = [&] { return list_folder(fs_, at("dated")).at(0); };
        const auto time_of_new_file = [&] {
            put("dated/a");
            return listed().modified;
        };
        laws_.check("a listing gives each file's size", [&] {
            put("dated/a", "abc");
            put("dated/b", "abcde");
            return std::ranges::equal(list_folder(fs_, at("dated")), std::array{3U, 5U}, {}, &FileInfo::bytes);
        });
        laws_.check("a listing gives the time that stat gives", [&] {
            // HTTP dates have whole seconds.
            constexpr std::chrono::seconds leeway{2};
            const Time time = fs_.stat(at("dated/a")).value().modified;
            return time_before(time, leeway) <= listed().modified && time_before(listed().modified, leeway) <= time;
        });
        laws_.check("a file's time is when it was written, in milliseconds since 1970 UTC",
                    [&] { return now_ ? is_about(time_of_new_file(), now_()) : is_real_or_still(time_of_new_file); });
        laws_.check("a file keeps its time", [&] {
            const Time first = listed().modified;
            std::this_thread::sleep_for(Duration{5});
            return listed().modified == first;
        });
        if constexpr (requires { fs_.set_modified(root_, Time{}); }) {
            laws_.check("a listing gives the time that was set", [&] {
                const Time time{std::chrono::days{10'000}};
                fs_.set_modified(at("dated/a"), time);
                return listed().modified == time;
            });
        }
    }

    void check_moving() {
        laws_.check("a moved file has only its new name", [&] {
            put("move/a b+%", "one");
            fs_.move(root_, "move/a b+%", "move/deep/b");
            return !fs_.stat(at("move/a b+%")) && content("move/deep/b") == "one";
        });
        laws_.check("a move never overwrites", [&] {
            put("move/c", "two");
            return Laws::throws(ErrorKind::already_exists, [&] { fs_.move(root_, "move/c", "move/deep/b"); }) &&
                   content("move/c") == "two" && content("move/deep/b") == "one";
        });
        laws_.check("moving a missing file is not_found", [&] {
            return Laws::throws(ErrorKind::not_found, [&] { fs_.move(root_, "move/none", "move/d"); });
        });
        laws_.check("a move cannot leave its root",
                    [&] { return Laws::throws(ErrorKind::refused, [&] { fs_.move(at("move"), "c", "../c"); }); });
    }

    void check_removing() {
        laws_.check("a batch delete answers for each file, and a missing one is no failure", [&] {
            put("remove/a <&>");
            put("remove/kept/b");
            const std::array<std::string_view, 3> paths{"a <&>", "none", "kept/"};
            const auto results = fs_.remove(at("remove"), paths);
            return results.size() == 3 && results[0].outcome == Removal::Outcome::removed &&
                   results[1].outcome != Removal::Outcome::failed && results[2].outcome != Removal::Outcome::failed &&
                   names("remove") == Names{"kept/"};
        });
        laws_.check("a delete cannot leave its root", [&] {
            const std::array<std::string_view, 3> paths{"../read/a", "/read/a", "kept/../../read/a"};
            const auto results = fs_.remove(at("remove"), paths);
            return results.size() == 3 &&
                   std::ranges::count(results, Removal::Outcome::failed, &Removal::outcome) == 3 &&
                   fs_.stat(at("read/a"));
        });
        laws_.check("a batch delete answers in the order of its paths, even for one that is there twice", [&] {
            put("remove/a");
            const std::array<std::string_view, 3> paths{"a", "a", "../read/a"};
            const auto results = fs_.remove(at("remove"), paths);
            const auto failure = std::ranges::find(results, Removal::Outcome::failed, &Removal::outcome);
            return results.size() == 3 && failure == results.begin() + 2;
        });
        laws_.check("an empty batch is fine", [&] { return fs_.remove(root_, {}).empty(); });
    }

    /// Object stores list and delete 1,000 keys to a request.
    void check_large_folder() {
        Names all;
        for (std::int64_t number = 0; number < 1010; ++number) {
            all.push_back(zero_padded(number, 4));
        }
        laws_.check("a listing goes on past 1,000 files", [&] {
            parallel_for(all.size(), 8, [&](std::size_t i) { put("large/" + all[i]); });
            return names("large") == all && names("large", all[5]) == Names(all.begin() + 5, all.end());
        });
        if (traits_of(fs_).has_list_tree) {
            laws_.check("a flat listing goes on past 1,000 files",
                        [&] { return flat_tree(fs_, at("large")).size() == all.size(); });
        }
        laws_.check("a batch delete answers for more than 1,000 files", [&] {
            const std::vector<std::string_view> paths(all.begin(), all.end());
            const auto results = fs_.remove(at("large"), paths);
            const auto is_removed = [](const Removal& result) { return result.outcome == Removal::Outcome::removed; };
            return results.size() == all.size() && std::ranges::all_of(results, is_removed) && names("large").empty();
        });
    }

    /// Each kind of operation, on files other than those of "visit".
    [[nodiscard]] bool is_usable() const {
        const std::string_view moved = "used/b";
        put("used/a", "abc");
        fs_.move(root_, "used/a", moved);
        const bool reads = fs_.stat(at(moved)) && content(moved) == "abc" && names("used") == Names{"b"};
        return fs_.remove(root_, {&moved, 1}).at(0).outcome == Removal::Outcome::removed && reads;
    }

    [[nodiscard]] bool is_usable_from_visit() const {
        Names seen;
        fs_.list(at("visit"), "", [&](FileInfo&& entry) {
            seen.push_back(std::move(entry.name));
            return seen.size() <= 2 && is_usable();
        });
        return seen == Names{"a", "b"};
    }

    /// A store that holds a lock during `visit` never returns, so this runs on a thread that can be left behind.
    void check_use_from_visit() {
        laws_.check("`visit` may use the file system", [&] {
            const Time start = SystemClock::now();
            put("visit/a");
            put("visit/b");
            const Duration patience = std::chrono::seconds{5} + (100 * std::chrono::abs(SystemClock::now() - start));
            std::packaged_task<bool()> task(
                [copy = FileSystemLaws(fs_, root_)] { return copy.is_usable_from_visit(); });
            std::future<bool> result = task.get_future();
            std::thread thread(std::move(task));
            const bool has_ended = result.wait_for(patience) == std::future_status::ready;
            has_ended ? thread.join() : thread.detach();
            return has_ended && result.get();
        });
    }

    Fs fs_;
    std::string root_;
    std::function<Time()> now_;
    Laws laws_;
};

}  // namespace dredge::detail
