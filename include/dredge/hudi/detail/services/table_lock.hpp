#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/hudi/detail/metadata.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Hudi's StorageBasedLockProvider: a lease in one file, which is only ever replaced on a condition.
namespace dredge::hudi::detail {

inline constexpr std::string_view lock_file = ".hoodie/.locks/table_lock.json";

struct Lease {
    static constexpr std::string_view own_prefix = "dredge-";

    std::string owner;
    Time valid_until;
    bool is_released = false;

    [[nodiscard]] static Lease parse(std::string_view text, std::string_view path) {
        const Json json = dredge::detail::parse_json_document(text, path, "the lock");
        if (!member(json, "validUntil").is_number_integer() || !member(json, "expired").is_boolean()) {
            throw Error(ErrorKind::corrupt, path, "the lock lacks its 'validUntil' or its 'expired'");
        }
        return {text_of(member(json, "owner")), Time{Duration{json["validUntil"].get<std::int64_t>()}},
                json["expired"].get<bool>()};
    }

    [[nodiscard]] std::string format() const {
        return Json{{"expired", is_released}, {"validUntil", valid_until.time_since_epoch().count()}, {"owner", owner}}
            .dump();
    }

    [[nodiscard]] bool is_held_at(Time now) const {
        constexpr Duration clock_drift{500};
        return !is_released && now - clock_drift <= valid_until;
    }

    [[nodiscard]] bool is_dredges() const { return owner.starts_with(own_prefix); }

    [[nodiscard]] std::string describe() const {
        return dredge::detail::in_quotes(owner) + " holds the table's lock until " + format_time(valid_until);
    }
};

/// Holds the lock while it lives. Nothing renews it meanwhile, so call `renew` just before each change.
class TableLock {
public:
    /// Waits half a minute, and then throws `conflict`. With `is_alone`, a lease of Dredge's is a killed run's.
    TableLock(AnyFs fs, AnyClock clock, std::string path, bool is_alone)
        : fs_(std::move(fs)), clock_(std::move(clock)), path_(std::move(path)) {
        constexpr Backoff backoff{.first = Duration{100}, .longest = std::chrono::seconds{2}};
        Duration waited{};
        for (std::int64_t retry = 0;; ++retry) {
            TaggedFile file = fs_.read_tagged(path_);
            const Lease found = Lease::parse(file.content, path_);
            tag_ = std::move(file.tag);
            if ((!found.is_held_at(clock_.now()) || (is_alone && found.is_dredges())) && store(false)) {
                return;
            }
            if (waited >= std::chrono::seconds{30}) {
                throw Error(ErrorKind::conflict, path_, found.describe() + "; run again later");
            }
            const Duration pause = backoff.pause(retry);
            dredge::detail::sleep_unless_stopped(clock_, pause);
            dredge::detail::require_not_stopped();
            waited += pause;
        }
    }

    TableLock(const TableLock&) = delete;
    TableLock& operator=(const TableLock&) = delete;

    /// A lease that cannot be released lapses.
    ~TableLock() {
        const auto finishing = dredge::detail::StopScope::finishing();
        dredge::detail::attempt([&] { store(true); });
    }

    /// Throws `conflict` if the lease has lapsed and been taken.
    void renew() {
        if (!store(false)) {
            throw Error(ErrorKind::conflict, path_, "another writer has taken the table's lock; run again");
        }
    }

private:
    /// False if another owner has written the file since it was last seen.
    bool store(bool is_released) {
        const std::string lease = Lease{owner_, clock_.now() + std::chrono::minutes{5}, is_released}.format();
        try {
            tag_ = fs_.replace_if(path_, lease, tag_);
            return true;
        } catch (const Error& error) {
            // The reply may have been lost, and a retry then have met our own write.
            TaggedFile file = fs_.read_tagged(path_);
            if (file.content != lease) {
                return error.kind() == ErrorKind::conflict ? false : throw;
            }
            tag_ = std::move(file.tag);
            return true;
        }
    }

    AnyFs fs_;
    AnyClock clock_;
    std::string path_;
    std::string owner_ = std::string(Lease::own_prefix) + dredge::detail::random_uuid();
    std::string tag_;
};

}  // namespace dredge::hudi::detail
