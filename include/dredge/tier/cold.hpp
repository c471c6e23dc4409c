#pragma once

#include <dredge/tier/tier.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::tier {

/// The `Tier` that keeps each object whole, in a folder of any file system.
template <FileSystem Fs>
class ColdTier {
public:
    ColdTier(Fs fs, std::string path) : sites_{{std::move(fs), std::move(path)}} {}

    [[nodiscard]] const std::vector<Site<Fs>>& sites() const { return sites_; }
    [[nodiscard]] static Scheme scheme() { return {.data = 1, .parity = 0}; }
    [[nodiscard]] static bool recalls_on_read() { return true; }
    [[nodiscard]] static std::uint64_t file_bytes(std::uint64_t bytes) { return bytes; }

    void put(std::string_view path, std::string_view content) const {
        detail::write_and_verify(sites_[0].fs, join_path(sites_[0].path, path), content);
    }

    [[nodiscard]] std::string read(std::string_view path, std::uint64_t /*bytes*/, ByteRange range) const {
        return detail::read_exactly(sites_[0].fs, join_path(sites_[0].path, path), range);
    }

    /// With one copy there is no damage that a read could work around.
    static std::vector<Damage> check(std::string_view /*path*/, std::uint64_t /*bytes*/, bool /*repair*/) { return {}; }

private:
    std::vector<Site<Fs>> sites_;
};

}  // namespace dredge::tier
