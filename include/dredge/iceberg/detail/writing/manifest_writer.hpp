#pragma once

#include <dredge/codec/avro/writer.hpp>
#include <dredge/core/detail/hash.hpp>
#include <dredge/iceberg/detail/filter/extent.hpp>
#include <dredge/iceberg/detail/writing/entries.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Stands for the sequence number of a commit until that is known.
inline constexpr std::int64_t next_sequence_number = -1;

/// Files can share a manifest only if they agree in all of this.
struct ManifestKind {
    bool holds_deletes = false;
    std::int32_t spec_id = 0;
    std::string other_fields{};

    auto operator<=>(const ManifestKind&) const = default;
};

/// Java orders UUIDs as signed numbers and other engines as bytes, so across this line no bounds are true for both.
inline bool has_disputed_order(const Type& type, const Value& lower, const Value& upper) {
    return type.kind == TypeKind::uuid &&
           ((std::get<std::string>(lower)[0] ^ std::get<std::string>(upper)[0]) & 0x80) != 0;
}

struct FinishedManifest {
    std::string content;
    Manifest row;              ///< Without its path.
    std::uint64_t digest = 0;  ///< The sum of the hashes of its live entries.
};

/// Builds one manifest of a new snapshot.
class ManifestWriter {
public:
    /// `metadata` must outlive it, and have the spec.
    ManifestWriter(const Metadata& metadata, const ManifestKind& kind, std::int64_t snapshot_id,
                   std::size_t block_bytes = avro::WriterOptions{}.block_bytes)
        : version_(metadata.format_version),
          spec_(metadata.spec(kind.spec_id)),
          file_(manifest_schema(version_, *spec_, kind.other_fields),
                {.block_bytes = block_bytes, .metadata = header_for(metadata, kind), .checks_records = false}),
          row_{.spec_id = kind.spec_id,
               .holds_deletes = kind.holds_deletes,
               .sequence_number = next_sequence_number,
               .min_sequence_number = next_sequence_number,
               .added_snapshot_id = snapshot_id,
               .files = {0, 0, 0},
               .records = {0, 0, 0}},
          extents_(spec_->fields.size(), {.may_have_null = false, .may_have_nan = false}) {}

    void add(const EncodedEntry& entry) {
        const std::int64_t own_id = *row_.added_snapshot_id;
        const std::int64_t snapshot_id = entry.status == Entry::existing ? entry.snapshot_id.value_or(own_id) : own_id;
        record_.bytes.clear();
        record_.add_long(entry.status);
        if (version_ == 1) {
            record_.add_long(snapshot_id);
        } else {
            add_optional(record_, snapshot_id);
            add_optional(record_, entry.sequence_number);
            add_optional(record_, entry.file_sequence_number);
        }
        file_.add(record_.add_fixed(entry.file).bytes);
        count_entry(row_, entry.status, entry.records);
        for (std::size_t i = 0; i < extents_.size(); ++i) {
            widen(extents_[i], entry.partition[i]);
        }
        if (entry.status != Entry::deleted) {
            const std::int64_t least = row_.min_sequence_number;
            row_.min_sequence_number =
                least == next_sequence_number ? entry.sequence_number : std::min(least, entry.sequence_number);
            digest_ += hash_bytes(record_.bytes);
        }
    }

    /// So far, but for its last block.
    [[nodiscard]] std::uint64_t bytes() const { return file_.bytes(); }

    [[nodiscard]] FinishedManifest finish() && {
        std::string content = std::move(file_).finish();
        row_.bytes = std::ssize(content);
        row_.partitions = summaries();
        return {std::move(content), std::move(row_), digest_};
    }

private:
    /// Java binds the spec to the header's schema, which must therefore have its columns in their last types.
    static const Schema& schema_for(const Metadata& metadata, const PartitionSpec& spec) {
        const auto has_sources = [&](const Schema& schema) {
            return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
                const Column* own = schema.column(field.source_id);
                return own != nullptr && width_of(own->type) == width_of(metadata.column(field.source_id)->type);
            });
        };
        const Schema& current = *metadata.schema(metadata.current_schema_id);
        const auto older = std::find_if(metadata.schemas.rbegin(), metadata.schemas.rend(), has_sources);
        return has_sources(current) || older == metadata.schemas.rend() ? current : *older;
    }

    static std::map<std::string, std::string> header_for(const Metadata& metadata, const ManifestKind& kind) {
        const PartitionSpec& spec = *metadata.spec(kind.spec_id);
        const std::int32_t schema_id = schema_for(metadata, spec).id;
        std::map<std::string, std::string> header{{"schema", metadata.schema_documents.at(schema_id)},
                                                  {"schema-id", std::to_string(schema_id)},
                                                  {"partition-spec", spec_fields_json(spec).dump()},
                                                  {"partition-spec-id", std::to_string(spec.id)},
                                                  {"format-version", std::to_string(metadata.format_version)}};
        if (metadata.format_version >= 2) {
            header["content"] = kind.holds_deletes ? "deletes" : "data";
        }
        return header;
    }

    static void widen(Extent& extent, const Value& value) {
        if (is_null(value) || is_nan(value)) {
            (is_null(value) ? extent.may_have_null : extent.may_have_nan) = true;
            return;
        }
        if (is_null(extent.lower) || may_precede(value, extent.lower)) {
            extent.lower = value;
        }
        if (is_null(extent.upper) || may_precede(extent.upper, value)) {
            extent.upper = value;
        }
    }

    /// Missing bounds would mean that all are null, so where one cannot be given there are no summaries at all.
    [[nodiscard]] std::vector<PartitionSummary> summaries() const {
        std::vector<PartitionSummary> all;
        for (const Extent& extent : extents_) {
            const Type& type = spec_->fields[all.size()].type;
            PartitionSummary& summary = all.emplace_back(PartitionSummary{extent.may_have_null, extent.may_have_nan});
            if (!extent.has_bounds()) {
                continue;
            }
            if (has_disputed_order(type, extent.lower, extent.upper)) {
                return {};
            }
            summary.lower = encode_value(type, extent.lower);
            summary.upper = encode_value(type, extent.upper);
        }
        return all;
    }

    int version_;
    const PartitionSpec* spec_;
    avro::Writer file_;
    Manifest row_;
    std::vector<Extent> extents_;
    avro::Encoder record_;
    std::uint64_t digest_ = 0;
};

}  // namespace dredge::iceberg::detail
