#pragma once

#include <dredge/core/optional_members.hpp>
#include <dredge/tier/detail/stripe.hpp>
#include <dredge/tier/tier.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::tier {

/// The `Tier` that keeps each object as a Reed-Solomon stripe, one shard at each site. It reads with
/// any `parity` sites missing or corrupt, and writes only with all of them present.
template <FileSystem Fs>
class WarmTier {
public:
    /// The order of the sites is part of the format.
    explicit WarmTier(std::vector<Site<Fs>> sites, Scheme scheme = {}) : sites_(std::move(sites)), scheme_(scheme) {
        if (scheme.parity < 1 || scheme.parity > scheme.data || scheme.data > 32) {
            detail::reject("a scheme has up to 32 data shards, and from 1 to that many parity shards");
        }
        if (sites_.size() != scheme.data + scheme.parity) {
            detail::reject("the scheme " + std::to_string(scheme.data) + "+" + std::to_string(scheme.parity) +
                           " needs " + std::to_string(scheme.data + scheme.parity) + " locations, not " +
                           std::to_string(sites_.size()));
        }
    }

    [[nodiscard]] const std::vector<Site<Fs>>& sites() const { return sites_; }
    [[nodiscard]] Scheme scheme() const { return scheme_; }
    [[nodiscard]] static bool recalls_on_read() { return true; }
    [[nodiscard]] std::uint64_t file_bytes(std::uint64_t bytes) const {
        return Stripe(scheme_, "", bytes).file_bytes();
    }

    void put(std::string_view path, std::string_view content) const {
        const Stripe stripe(scheme_, path, content.size());
        // All are written before any is committed, so that the sites work at the same time.
        std::vector<decltype(sites_[0].fs.create(path, WriteMode::replace))> writers;
        writers.reserve(sites_.size());
        for (std::size_t shard = 0; shard < sites_.size(); ++shard) {
            writers.push_back(sites_[shard].fs.create(path_at(shard, path), WriteMode::replace));
        }
        Stripe::Shards slab;
        for (std::uint64_t first = 0; first < stripe.frames(); first += slab_frames) {
            stripe.encode(content, first, std::min(first + slab_frames, stripe.frames()), slab);
            for (std::size_t shard = 0; shard < sites_.size(); ++shard) {
                writers[shard].write(slab[shard]);
            }
        }
        detail::for_each_site(sites_, [&](std::size_t shard) {
            writers[shard].commit();
            require_intact(stripe, path, shard);
        });
    }

    [[nodiscard]] std::string read(std::string_view path, std::uint64_t bytes, ByteRange range) const {
        if (range.offset > bytes || range.length > bytes - range.offset) {
            throw Error(ErrorKind::corrupt, path_at(0, path), "the range is outside the object");
        }
        const Stripe stripe(scheme_, path, bytes);
        std::string content;
        content.reserve(range.length);
        while (content.size() < range.length) {
            const std::uint64_t position = range.offset + content.size();
            const std::uint64_t start = position % stripe.shard_bytes();
            const std::uint64_t end = std::min(stripe.shard_bytes(), start + range.length - content.size());
            const std::uint64_t first = start / Stripe::payload_bytes;
            const std::string frames = read_or_rebuild(stripe, path, position / stripe.shard_bytes(), first,
                                                       ((end - 1) / Stripe::payload_bytes) + 1);
            for (std::uint64_t at = start; at < end;) {
                const std::uint64_t inside = at % Stripe::payload_bytes;
                const std::uint64_t length = std::min(Stripe::payload_bytes - inside, end - at);
                content.append(frames, (((at / Stripe::payload_bytes) - first) * Stripe::frame_bytes) + inside, length);
                at += length;
            }
        }
        return content;
    }

    std::vector<Damage> check(std::string_view path, std::uint64_t bytes, bool repair) const {
        const Stripe stripe(scheme_, path, bytes);
        Stripe::Shards shards(sites_.size());
        std::vector<std::size_t> bad;
        std::vector<Damage> damage;
        for (std::size_t shard = 0; shard < shards.size(); ++shard) {
            try {
                shards[shard] = read_frames(stripe, path, shard, 0, stripe.frames());
            } catch (const Error& error) {
                if (!detail::shows_damage(error)) {
                    throw;
                }
                bad.push_back(shard);
                damage.push_back({path_at(shard, path), error.message()});
            }
        }
        if (!repair || bad.empty() || bad.size() > scheme_.parity) {
            return damage;
        }
        stripe.rebuild(shards, bad, 0);
        for (std::size_t i = 0; i < bad.size(); ++i) {
            try {
                detail::write_and_verify(sites_[bad[i]].fs, damage[i].path, shards[bad[i]]);
                damage[i].repaired = true;
            } catch (const Error& error) {
                damage[i].problem += "; the repair failed: " + error.message();
            }
        }
        return damage;
    }

private:
    using Stripe = detail::Stripe;

    /// An object is encoded this many frames at a time, which stay in the processor's cache.
    static constexpr std::uint64_t slab_frames = 16;

    [[nodiscard]] std::string path_at(std::size_t shard, std::string_view path) const {
        return join_path(sites_[shard].path, path);
    }

    /// Reads a new shard back. Its checksums cover every byte, and its name is never used twice.
    void require_intact(const Stripe& stripe, std::string_view path, std::size_t shard) const {
        const Fs& fs = sites_[shard].fs;
        const std::string file = path_at(shard, path);
        const std::uint64_t step = (traits_of(fs).best_read_bytes / Stripe::frame_bytes) + 1;
        for (std::uint64_t first = 0; first < stripe.frames(); first += step) {
            const std::uint64_t end = std::min(first + step, stripe.frames());
            const ByteRange range = stripe.file_range(first, end);
            // One byte more than is expected shows a file that is too long.
            const std::string frames = fs.read(file, {range.offset, range.length + (end == stripe.frames() ? 1 : 0)});
            if (frames.size() != range.length || !stripe.is_intact(frames, shard, first)) {
                detail::throw_misread(file);
            }
        }
    }

    [[nodiscard]] std::string read_frames(const Stripe& stripe, std::string_view path, std::size_t shard,
                                          std::uint64_t first, std::uint64_t end) const {
        std::string frames =
            detail::read_exactly(sites_[shard].fs, path_at(shard, path), stripe.file_range(first, end));
        if (!stripe.is_intact(frames, shard, first)) {
            throw Error(ErrorKind::corrupt, path_at(shard, path), "the shard does not match its checksums");
        }
        return frames;
    }

    [[nodiscard]] std::string read_or_rebuild(const Stripe& stripe, std::string_view path, std::size_t wanted,
                                              std::uint64_t first, std::uint64_t end) const {
        Stripe::Shards shards(sites_.size());
        std::size_t present = 0;
        std::string cause;
        std::vector<Error> unread;
        for (std::size_t tried = 0; tried < shards.size() && present < scheme_.data; ++tried) {
            const std::size_t shard = (wanted + tried) % shards.size();
            try {
                shards[shard] = read_frames(stripe, path, shard, first, end);
                ++present;
            } catch (const Error& error) {
                if (!detail::shows_damage(error)) {
                    unread.push_back(error);
                } else if (cause.empty()) {
                    cause = error.message();
                }
            }
            if (!shards[wanted].empty()) {
                return std::move(shards[wanted]);
            }
        }
        if (present < scheme_.data && present + unread.size() >= scheme_.data) {
            throw Error(unread.front());
        }
        if (present < scheme_.data) {
            throw Error(ErrorKind::corrupt, path_at(wanted, path),
                        cause + ", and too few other shards are intact to rebuild it");
        }
        stripe.rebuild(shards, {&wanted, 1}, first);
        return std::move(shards[wanted]);
    }

    std::vector<Site<Fs>> sites_;
    Scheme scheme_;
};

}  // namespace dredge::tier
