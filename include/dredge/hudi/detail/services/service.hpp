#pragma once

#include <dredge/hudi/detail/services/pending.hpp>
#include <dredge/hudi/detail/services/table_lock.hpp>
#include <dredge/hudi/detail/services/writer_clock.hpp>
#include <dredge/hudi/writers.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// Throws `NotOurs` unless the table is Hudi's own. Returns notices.
inline std::vector<std::string> require_own_table(const AnyFs& fs, const TableState& state, std::size_t threads) {
    dredge::detail::View view{.root = state.table.path, .format = RootKind::hudi};
    if (state.table.path.ends_with(".hoodie/metadata") ||
        state.config().property({"hoodie.compaction.payload.class"}).ends_with(".HoodieMetadataPayload")) {
        view.derivation = "it is the metadata table of another Hudi table";
    } else if (state.history().is_derived || !state.history().foreign_file.empty()) {
        view.derivation = "its commits were made over files that Hudi did not write, as XTable and UniForm make them";
    } else if (const auto format = dredge::detail::lower_case(state.config().property({"hoodie.table.format"}));
               !format.empty() && format != "native") {
        view.derivation = "its hoodie.table.format is " + dredge::detail::in_quotes(format);
    }
    std::vector<std::string> notices = dredge::detail::require_original(fs, view, threads);
    dredge::detail::require_alone(view, dredge::detail::probe_sharers(fs, view, threads));
    return notices;
}

/// One run of a table service: its view of the table, its turns among the writers, and its instants.
class Service {
public:
    Service(AnyFs fs, AnyClock clock, std::string_view path, Writers writers, std::size_t threads)
        : fs_(std::move(fs)),
          clock_(std::move(clock)),
          writers_(std::move(writers)),
          threads_(threads),
          named_zone_(writers_.time_zone ? parse_zone(*writers_.time_zone) : nullptr),
          state_(load_state(fs_, path, {.threads = threads})),
          notices_(require_own_table(fs_, state_, threads)),
          has_lock_(fs_.stat(lock_path()).has_value()) {
        require_settled();
    }

    [[nodiscard]] const AnyFs& fs() const { return fs_; }
    [[nodiscard]] Time now() const { return clock_.now(); }
    [[nodiscard]] const Writers& writers() const { return writers_; }
    [[nodiscard]] std::size_t threads() const { return threads_; }
    /// References into it last until the next reload.
    [[nodiscard]] const TableState& state() const { return state_; }
    [[nodiscard]] const std::string& path() const { return state_.table.path; }
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
    [[nodiscard]] bool joins_lock() const { return has_lock_ && fs_.traits().has_replace_if; }

    [[nodiscard]] std::vector<InstantFile> list_timeline() const { return list_instants(fs_, state_.timeline_folder); }

    void reload() {
        state_ = load_state(fs_, path(), {.threads = threads_});
        require_settled();
    }

    /// Reloads if the timeline or the properties have changed, and says whether it did.
    bool catch_up() {
        const bool is_current =
            std::ranges::equal(list_timeline(), state_.instant_files, {}, &InstantFile::name, &InstantFile::name) &&
            read_config(fs_, path()) == state_.config();
        if (!is_current) {
            reload();
        }
        return !is_current;
    }

    /// Throws `refused` unless something keeps the writers and this run apart.
    void require_turns() const {
        if (!writers_.are_stopped && !joins_lock()) {
            throw Error(
                ErrorKind::refused, path(),
                std::string(has_lock_ ? "this store cannot replace a file on a condition, as the table's lock needs"
                                      : "the table has no storage lock") +
                    ", so Dredge cannot take turns with its writers; stop them, and add option `no_writers`");
        }
        if (writers_.are_stopped && has_lock_) {
            const Lease lease = Lease::parse(read_file(fs_, lock_path()), lock_path());
            if (lease.is_held_at(now()) && !lease.is_dredges()) {
                throw Error(ErrorKind::refused, lock_path(), lease.describe() + ", so a writer may still be running");
            }
        }
    }

    /// Runs `action` under the lock, if there is one to join. Only there may the timeline be changed.
    void exclusively(const std::function<void()>& action) {
        if (joins_lock()) {
            lock_.emplace(fs_, clock_, lock_path(), writers_.are_stopped);
        }
        try {
            action();
        } catch (...) {
            lock_.reset();
            throw;
        }
        lock_.reset();
    }

    /// Throws `refused` if it is not known, or if the table belies the one that was named.
    const Zone& zone() {
        if (!zone_) {
            zone_ = find_zone();
        }
        return zone_;
    }

    /// The time on the writers' clock. Throws `refused` unless that is after all that the timeline has.
    std::string new_instant() {
        // As in Hudi, whoever has the lock next then gets a later time, even on a clock that is this far behind.
        constexpr Duration expected_skew{200};
        const std::string newest = newest_time();
        for (Duration ahead{}; ahead <= std::chrono::seconds{2}; ahead += Duration{1}) {
            if (std::string time = instant_at(now() + ahead, zone()); time > newest) {
                clock_.sleep(ahead + (lock_ ? expected_skew : Duration{}));
                return time;
            }
        }
        throw Error(ErrorKind::refused, path(),
                    "the timeline has reached " + newest + ", but the writers' clock should read " +
                        instant_at(now(), zone()) + "; check this machine's clock and option `time_zone`");
    }

    /// Throws if the lock is no longer ours.
    void confirm_turn() {
        if (lock_) {
            lock_->renew();
        }
    }

    /// Adds a file to the timeline. Throws `conflict` if another is there, and `unknown_outcome` if it may yet appear.
    void publish(const std::string& name, const std::string& content) {
        const std::string file = join_path(state_.timeline_folder, name);
        confirm_turn();
        dredge::detail::require_not_stopped();
        const auto finishing = dredge::detail::StopScope::finishing();
        try {
            write_file(fs_, file, content, WriteMode::if_absent);
        } catch (const Error& error) {
            std::optional<std::string> stored;
            dredge::detail::attempt([&] { stored = read_file(fs_, file); });
            if (stored == content) {
                return;
            }
            throw error.is_denied() ? error
                                    : Error(stored ? ErrorKind::conflict : ErrorKind::unknown_outcome, file,
                                            error.message() + "; running again is safe");
        }
    }

    /// `action` is the name that it has once it is complete.
    void complete(const std::string& time, const std::string& action, const std::string& content) {
        publish(time + (state_.config().version == 6 ? "" : "_" + new_instant()) + "." + action, content);
    }

    /// For a preview: why `check` would stop a run.
    static void note_refusal(std::vector<std::string>& notices, const std::function<void()>& check) {
        try {
            check();
        } catch (const Error& error) {
            notices.push_back(error.kind() == ErrorKind::refused
                                  ? "Applying this would be refused: " + error.message() + "."
                                  : throw);
        }
    }

private:
    [[nodiscard]] std::string lock_path() const { return join_path(path(), lock_file); }

    /// Each of these changes which files count.
    void require_settled() const {
        for (const Instant& instant : pending_instants(state_)) {
            if (instant.action == "savepoint" || instant.action == "restore" || instant.action == "rollback") {
                throw Error(ErrorKind::refused, path(), describe(instant) + " is pending; let Hudi finish it first");
            }
        }
    }

    [[nodiscard]] Zone find_zone() const {
        const bool is_utc = state_.config().property({"hoodie.table.timeline.timezone"}) == "UTC";
        const auto reading = is_utc ? ClockReading{Offset{0}, now(), true} : read_writers_clock(state_.instant_files);
        if (named_zone_ && reading && reading->is_certain && named_zone_(reading->taken) != reading->offset) {
            throw Error(ErrorKind::refused, path(),
                        "the table's writers are not in the zone of option `time_zone`: at " +
                            format_time(reading->taken) + " their clock read " +
                            instant_at(reading->taken, fixed_zone(reading->offset)));
        }
        if (named_zone_) {
            return is_utc ? fixed_zone(Offset{0}) : named_zone_;
        }
        if (!reading || !reading->still_holds_at(now())) {
            throw Error(ErrorKind::refused, path(),
                        "the table does not record its writers' time zone, and the times of its timeline's files "
                        "do not show what their clock reads now; name it with option `time_zone`");
        }
        return fixed_zone(reading->offset);
    }

    [[nodiscard]] std::string newest_time() const {
        std::string newest;
        for (const InstantFile& file : list_timeline()) {
            newest = std::max({newest, file.instant.time, file.instant.completion_time});
        }
        return newest;
    }

    AnyFs fs_;
    AnyClock clock_;
    Writers writers_;
    std::size_t threads_;
    Zone named_zone_;
    Zone zone_;
    TableState state_;
    std::vector<std::string> notices_;
    bool has_lock_;
    std::optional<TableLock> lock_;
};

}  // namespace dredge::hudi::detail
