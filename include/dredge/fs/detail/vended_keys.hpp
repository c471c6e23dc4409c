#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/fs/vended_settings.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// When the first of the credentials runs out, if any says so. Each store's key for that has "expires-at" in it.
inline Time first_expiry(const Vended& vended) {
    Time first = Time::max();
    const auto look_at = [&](const StoreProperties& properties) {
        for (const auto& [key, value] : properties) {
            const auto milliseconds = parse_integer<std::int64_t>(value);
            if (milliseconds > 0 && key.find("expires-at") != std::string::npos) {
                first = std::min(first, Time{Duration{*milliseconds}});
            }
        }
    };
    look_at(vended.settings);
    for (const auto& [prefix, properties] : vended.credentials) {
        look_at(properties);
    }
    return first;
}

/// The current credentials of a `VendedFs`, and a client for each. Any thread may use it.
class VendedKeys {
public:
    VendedKeys(Stores stores, std::string root, Vended vended, std::function<Vended()> renew, AnyClock clock)
        : stores_(std::move(stores)), root_(std::move(root)), renew_(std::move(renew)), clock_(std::move(clock)) {
        adopt(std::move(vended));
    }

    [[nodiscard]] const std::string& root() const { return root_; }

    [[nodiscard]] std::string prefix_of(std::string_view path) {
        const std::scoped_lock lock(mutex_);
        return vended_.prefix_of(path);
    }

    [[nodiscard]] AnyFs store_for(std::string_view path) { return lease(path).first; }

    /// Calls `action(store)`, and once more with new credentials if the old ones were turned down, unless `is_final`.
    template <class Action>
    auto with_store(std::string_view path, Action action, const bool* is_final = nullptr) {
        const auto [fs, generation] = lease(path);
        try {
            return action(fs);
        } catch (const Error& error) {
            if ((is_final != nullptr && *is_final) || !may_have_expired(path, error) || !renew_since(generation)) {
                throw;
            }
        }
        try {
            return action(store_for(path));
        } catch (const Error& error) {
            const std::scoped_lock lock(mutex_);
            quiet_until_ = may_have_expired(path, error) ? clock_.now() + pause : quiet_until_;
            throw;
        }
    }

private:
    /// Between renewals that do not help.
    static constexpr std::chrono::minutes pause{1};

    /// S3 answers an expired token with a 400. Outside the table's folder, a denial is to be expected.
    [[nodiscard]] bool may_have_expired(std::string_view path, const Error& error) const {
        const bool says_so =
            error.kind() == ErrorKind::io && lower_case(error.message()).find("expired") != std::string::npos;
        return says_so || (error.is_denied() && is_at_or_under(path, root_));
    }

    std::pair<AnyFs, std::uint64_t> lease(std::string_view path) {
        const std::scoped_lock lock(mutex_);
        if (clock_.now() >= renew_at_) {
            std::optional<Error> error;
            contain(error, root_, [&] { adopt(renew_()); });
            if (error && clock_.now() >= first_expiry(vended_)) {
                throw Error(ErrorKind::io, root_,
                            std::string("cannot renew the table's credentials: ") + error->what());
            }
            plan_renewal();
        }
        const std::string prefix = vended_.prefix_of(path);
        if (!clients_.contains(prefix)) {
            clients_.emplace(prefix, stores_.storage_of(root_, vended_.properties_for(path)));
        }
        return {clients_.at(prefix), generation_};
    }

    /// Whether there are other credentials now than those of that generation.
    bool renew_since(std::uint64_t generation) {
        const std::scoped_lock lock(mutex_);
        if (generation == generation_ && clock_.now() >= quiet_until_) {
            attempt([&] { adopt(renew_()); });
            quiet_until_ = generation == generation_ ? clock_.now() + pause : quiet_until_;
        }
        return generation != generation_;
    }

    void adopt(Vended vended) {
        if (vended != vended_) {
            vended_ = std::move(vended);
            clients_.clear();
            ++generation_;
        }
        plan_renewal();
    }

    /// Credentials that come already expired show that a clock is wrong.
    void plan_renewal() {
        const Time now = clock_.now();
        const Time expiry = first_expiry(vended_);
        renew_at_ = expiry > now ? now + ((expiry - now) / 2) : now + pause;
    }

    Stores stores_;
    std::string root_;
    std::function<Vended()> renew_;
    AnyClock clock_;
    std::mutex mutex_;
    Vended vended_;
    std::map<std::string, AnyFs> clients_;  ///< By prefix.
    std::uint64_t generation_ = 0;
    Time renew_at_{};
    Time quiet_until_{};
};

}  // namespace dredge::detail
