#pragma once

#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/merge/detail/keys.hpp>

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// The same for the same rows, in any order and in any batches.
struct RowDigest {
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;

    bool operator==(const RowDigest&) const = default;

    [[nodiscard]] static RowDigest of(const dredge::detail::BatchCursor& next) {
        RowDigest digest;
        while (const auto batch = next()) {
            digest.add(*batch);
        }
        return digest;
    }

    void add(const arrow::RecordBatch& batch) {
        dredge::detail::require_not_stopped();
        std::vector<std::uint64_t> hashes(static_cast<std::size_t>(batch.num_rows()));
        for (const auto& data : batch.column_data()) {
            absorb(dredge::detail::ColumnView(data), hashes);
        }
        rows += hashes.size();
        for (const std::uint64_t hash : hashes) {
            sum += dredge::detail::hash_integer(hash);
        }
    }

private:
    static void absorb(const dredge::detail::ColumnView& column, std::vector<std::uint64_t>& hashes) {
        const auto absorb_each = [&](auto hash_of) {
            for (std::int64_t row = 0; std::uint64_t& hash : hashes) {
                hash = (std::rotl(hash, 23) ^ (column.is_null(row) ? null_hash : hash_of(row))) * 0x9E3779B97F4A7C15U;
                ++row;
            }
        };
        if (column.is_fixed_width() && column.width == sizeof(std::uint64_t)) {
            absorb_each([&](std::int64_t row) {
                return dredge::detail::hash_integer(static_cast<std::uint64_t>(column.signed_integer(row)));
            });
        } else if (column.is_fixed_width() || column.kind == dredge::detail::ColumnView::Kind::bytes) {
            absorb_each([&](std::int64_t row) { return dredge::detail::hash_bytes(column.bytes(row)); });
        } else {
            absorb_each([&, encoded = std::string()](std::int64_t row) mutable {
                encoded.clear();
                dredge::detail::columnar::encode_key(encoded, {&column, row});
                return dredge::detail::hash_bytes(encoded);
            });
        }
    }

    static constexpr std::uint64_t null_hash = 0xA0761D6478BD642FU;
};

}  // namespace dredge::hudi::detail
