#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/core/schedule.hpp>
#include <dredge/tier/index.hpp>

#include <atomic>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace dredge::tier::detail {

/// Held by the one volume-level job that is running.
inline constexpr std::int64_t job_lock = 0;
/// Held by a compaction, from before it waits for `job_lock`.
inline constexpr std::int64_t compactor_lock = 1;
/// Held while the generation is compared or advanced.
inline constexpr std::int64_t generation_lock = 2;
/// Held by a read that recalls data onto a disk with little room to spare.
inline constexpr std::int64_t room_lock = 3;

inline void check_stop(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Error(ErrorKind::cancelled, "", "the job was stopped; running it again finishes it");
    }
}

template <Index I>
Lock wait_for_lock(const I& index, std::int64_t number, const std::stop_token& stop = {}) {
    const Backoff backoff{.first = Duration{1}, .longest = Duration{100}};
    for (std::int64_t retry = 0;; ++retry) {
        if (Lock lock = index.try_lock(number)) {
            return lock;
        }
        // The holder is a real thread or process, whatever the volume's clock is.
        dredge::detail::pause(backoff.pause(retry), stop);
        check_stop(stop);
    }
}

/// For a volume-level offload or recall, which fails rather than waits.
template <Index I>
Lock lock_job(const I& index, std::string_view folder) {
    if (index.is_locked(compactor_lock)) {
        throw Error(ErrorKind::conflict, folder, "a compaction is running on this volume; try again when it ends");
    }
    Lock lock = index.try_lock(job_lock);
    if (!lock) {
        throw Error(ErrorKind::conflict, folder,
                    "another offload or recall is running on this volume; try again when it ends");
    }
    return lock;
}

/// Names the packs of one job "<token>-<number>", and holds the lock numbered by that random token.
/// A pack that the index lacks is therefore an orphan exactly when the lock in its name is free.
class PackNamer {
public:
    template <class I>
    explicit PackNamer(const I& index) {
        while (!lock_) {
            prefix_ = "1" + dredge::detail::random_hex(token_digits - 1) + "-";
            lock_ = index.try_lock(token());
        }
    }

    [[nodiscard]] std::int64_t token() const { return *token_of(prefix_ + std::string(number_digits, '0')); }
    std::string next_name() { return prefix_ + dredge::detail::zero_padded(count_++, number_digits); }

    /// Nothing if this is not the name of a pack.
    static std::optional<std::int64_t> token_of(std::string_view name) {
        if (name.size() != token_digits + 1 + number_digits || name.front() != '1' || name[token_digits] != '-' ||
            !dredge::detail::parse_integer<std::uint64_t>(name.substr(token_digits + 1))) {
            return std::nullopt;
        }
        return dredge::detail::parse_integer<std::int64_t>(name.substr(0, token_digits), 16);
    }

private:
    static constexpr std::size_t token_digits = 16;
    static constexpr std::size_t number_digits = 10;

    std::string prefix_;
    Lock lock_;
    std::atomic<std::int64_t> count_{0};
};

}  // namespace dredge::tier::detail
