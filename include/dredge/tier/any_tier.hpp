#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/tier/cold.hpp>
#include <dredge/tier/warm.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace dredge::tier {

/// A cold or a warm `Tier`, chosen at run time.
class AnyTier {
public:
    explicit AnyTier(ColdTier<AnyFs> tier) : tier_(std::move(tier)) {}
    explicit AnyTier(WarmTier<AnyFs> tier) : tier_(std::move(tier)) {}

    [[nodiscard]] const std::vector<Site<AnyFs>>& sites() const {
        return *std::visit([](const auto& tier) { return &tier.sites(); }, tier_);
    }

    [[nodiscard]] Scheme scheme() const {
        return std::visit([](const auto& tier) { return tier.scheme(); }, tier_);
    }

    [[nodiscard]] bool recalls_on_read() const {
        return std::visit([](const auto& tier) { return tier.recalls_on_read(); }, tier_);
    }

    [[nodiscard]] std::uint64_t file_bytes(std::uint64_t bytes) const {
        return std::visit([&](const auto& tier) { return tier.file_bytes(bytes); }, tier_);
    }

    void put(std::string_view path, std::string_view content) const {
        std::visit([&](const auto& tier) { tier.put(path, content); }, tier_);
    }

    [[nodiscard]] std::string read(std::string_view path, std::uint64_t bytes, ByteRange range) const {
        return std::visit([&](const auto& tier) { return tier.read(path, bytes, range); }, tier_);
    }

    [[nodiscard]] std::vector<Damage> check(std::string_view path, std::uint64_t bytes, bool repair) const {
        return std::visit([&](const auto& tier) { return tier.check(path, bytes, repair); }, tier_);
    }

private:
    std::variant<ColdTier<AnyFs>, WarmTier<AnyFs>> tier_;
};

}  // namespace dredge::tier
