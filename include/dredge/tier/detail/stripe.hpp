#pragma once

#include <dredge/tier/tier.hpp>

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::tier::detail {

/// The Reed-Solomon code of one object.
///
/// The object is cut into `data` equal pieces, the last padded with zeros, so that a ranged read
/// mostly touches one site. Each shard is stored as frames: 16 KiB and then 8 bytes of checksum,
/// seeded so that a frame from another object, site or position does not pass.
class Stripe {
public:
    static constexpr std::uint64_t payload_bytes = 16 << 10;
    static constexpr std::uint64_t checksum_bytes = 8;
    static constexpr std::uint64_t frame_bytes = payload_bytes + checksum_bytes;

    /// The same frames of every shard. One that is missing is empty.
    using Shards = std::vector<std::string>;

    Stripe(Scheme scheme, std::string_view path, std::uint64_t object_bytes)
        : scheme_(scheme), seed_(checksum(path)), shard_bytes_((object_bytes + scheme.data - 1) / scheme.data) {}

    [[nodiscard]] std::uint64_t shard_bytes() const { return shard_bytes_; }
    [[nodiscard]] std::uint64_t frames() const { return (shard_bytes_ + payload_bytes - 1) / payload_bytes; }
    [[nodiscard]] std::uint64_t file_bytes() const { return shard_bytes_ + (frames() * checksum_bytes); }

    /// Where the frames from `first` to before `end` lie in a shard's file.
    [[nodiscard]] ByteRange file_range(std::uint64_t first, std::uint64_t end) const {
        return {first * frame_bytes, std::min(end * frame_bytes, file_bytes()) - (first * frame_bytes)};
    }

    /// Fills `shards`, whose memory it reuses, with the frames from `first` to before `end` of the object.
    void encode(std::string_view content, std::uint64_t first, std::uint64_t end, Shards& shards) const {
        shards.resize(scheme_.data + scheme_.parity);
        for (std::size_t shard = 0; shard < scheme_.data; ++shard) {
            std::string& file = shards[shard];
            file.clear();
            for (std::uint64_t frame = first; frame < end; ++frame) {
                const std::uint64_t length = std::min(payload_bytes, shard_bytes_ - (frame * payload_bytes));
                const std::uint64_t start = (shard * shard_bytes_) + (frame * payload_bytes);
                const std::string_view piece = content.substr(std::min<std::uint64_t>(start, content.size()), length);
                file.append(piece).append(length - piece.size() + checksum_bytes, '\0');
            }
            seal(file, shard, first);
        }
        std::vector<std::size_t> parity(scheme_.parity);
        std::iota(parity.begin(), parity.end(), scheme_.data);
        rebuild(shards, parity, first);
    }

    /// Whether `file`, which starts at frame `first` of its shard, has the right checksums.
    [[nodiscard]] bool is_intact(std::string_view file, std::size_t shard, std::uint64_t first) const {
        for (std::uint64_t at = 0; at < file.size(); at += frame_bytes) {
            const std::string_view frame = file.substr(at, frame_bytes);
            if (!frame.ends_with(trailer(frame, shard, first + (at / frame_bytes)))) {
                return false;
            }
        }
        return true;
    }

    /// Computes the `wanted` shards. At least `data` others must be present.
    void rebuild(Shards& shards, std::span<const std::size_t> wanted, std::uint64_t first) const {
        std::vector<std::size_t> present;
        std::vector<unsigned char*> sources;
        for (std::size_t shard = 0; present.size() < scheme_.data; ++shard) {
            if (!shards.at(shard).empty()) {
                present.push_back(shard);
                sources.push_back(reinterpret_cast<unsigned char*>(shards[shard].data()));
            }
        }
        const std::size_t length = shards[present.front()].size();
        std::vector<unsigned char*> targets;
        for (const std::size_t shard : wanted) {
            shards[shard].resize(length);
            targets.push_back(reinterpret_cast<unsigned char*>(shards[shard].data()));
        }
        const int data = static_cast<int>(scheme_.data);
        const int rows = static_cast<int>(wanted.size());
        std::vector<unsigned char> factors = coefficients(present, wanted);
        std::vector<unsigned char> tables(32 * factors.size());
        ::ec_init_tables(data, rows, factors.data(), tables.data());
        // The code works byte by byte, so it can run over the checksums too, which are then replaced.
        ::ec_encode_data(static_cast<int>(length), data, rows, tables.data(), sources.data(), targets.data());
        for (const std::size_t shard : wanted) {
            seal(shards[shard], shard, first);
        }
    }

private:
    /// The checksum that belongs at the end of `frame`, least significant byte first.
    [[nodiscard]] std::string trailer(std::string_view frame, std::size_t shard, std::uint64_t number) const {
        const std::uint64_t sum =
            checksum(frame.substr(0, frame.size() - checksum_bytes), seed_ + (number << 8U) + shard);
        std::string bytes;
        for (std::size_t i = 0; i < checksum_bytes; ++i) {
            bytes += static_cast<char>(sum >> (8 * i));
        }
        return bytes;
    }

    void seal(std::string& file, std::size_t shard, std::uint64_t first) const {
        for (std::uint64_t at = 0; at < file.size(); at += frame_bytes) {
            const std::string_view frame = std::string_view(file).substr(at, frame_bytes);
            trailer(frame, shard, first + (at / frame_bytes))
                .copy(&file[at + frame.size() - checksum_bytes], checksum_bytes);
        }
    }

    /// For each wanted shard, its factors in terms of the present ones. Any `data` rows of a Cauchy
    /// matrix can be inverted.
    [[nodiscard]] std::vector<unsigned char> coefficients(std::span<const std::size_t> present,
                                                          std::span<const std::size_t> wanted) const {
        const std::size_t data = scheme_.data;
        std::vector<unsigned char> code((data + scheme_.parity) * data);
        ::gf_gen_cauchy1_matrix(code.data(), static_cast<int>(data + scheme_.parity), static_cast<int>(data));
        std::vector<unsigned char> known(data * data);
        for (std::size_t row = 0; row < data; ++row) {
            std::copy_n(&code[present[row] * data], data, &known[row * data]);
        }
        std::vector<unsigned char> inverse(data * data);
        ::gf_invert_matrix(known.data(), inverse.data(), static_cast<int>(data));
        std::vector<unsigned char> factors(wanted.size() * data);
        for (std::size_t cell = 0; cell < factors.size(); ++cell) {
            for (std::size_t i = 0; i < data; ++i) {
                factors[cell] ^= ::gf_mul(code[(wanted[cell / data] * data) + i], inverse[(i * data) + (cell % data)]);
            }
        }
        return factors;
    }

    Scheme scheme_;
    std::uint64_t seed_;
    std::uint64_t shard_bytes_;
};

}  // namespace dredge::tier::detail
