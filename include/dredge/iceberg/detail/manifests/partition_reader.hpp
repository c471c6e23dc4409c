#pragma once

#include <dredge/codec/avro.hpp>
#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/schema.hpp>

#include <optional>
#include <span>
#include <vector>

namespace dredge::iceberg::detail {

inline std::optional<Value> read_partition_number(avro::Cursor& cursor, const avro::Type& stored, TypeKind kind) {
    const std::int64_t number = cursor.read_long();
    const bool is_number = is_integer(kind) || (kind >= TypeKind::date && kind <= TypeKind::timestamptz_ns);
    if ((!is_number && kind != TypeKind::other) || stored.logical_type.ends_with("-millis")) {
        return std::nullopt;
    }
    return stored.kind == avro::Kind::int32 ? promote(kind, number) : number;
}

inline std::optional<Value> partition_bytes(std::string_view bytes, const Type& type) {
    if (type.kind == TypeKind::uuid && bytes.size() != uuid_bytes) {
        return parse_uuid(bytes);
    }
    if (type.kind == TypeKind::other) {
        return std::string(bytes);
    }
    return type.kind == TypeKind::decimal || type.kind >= TypeKind::string ? decode_value(type, bytes) : std::nullopt;
}

/// Gives nothing if the stored type cannot stand for `type`.
inline std::optional<Value> read_partition_value(avro::Cursor& cursor, const avro::Type& declared, const Type& type) {
    const avro::Type& stored = cursor.read_branch(declared);
    const auto only_if = [&](bool fits, Value value) {
        return fits || type.kind == TypeKind::other ? std::optional{std::move(value)} : std::nullopt;
    };
    switch (stored.kind) {
        case avro::Kind::null: return Value{};
        case avro::Kind::int32:
        case avro::Kind::int64: return read_partition_number(cursor, stored, type.kind);
        case avro::Kind::boolean: return only_if(type.kind == TypeKind::boolean, std::int64_t{cursor.read_boolean()});
        case avro::Kind::float32: return only_if(is_floating(type.kind), double{cursor.read_float()});
        case avro::Kind::float64: return only_if(is_floating(type.kind), cursor.read_double());
        case avro::Kind::bytes:
        case avro::Kind::string: return partition_bytes(cursor.read_bytes(), type);
        case avro::Kind::fixed: return partition_bytes(cursor.read_fixed(stored.size), type);
        default: cursor.skip(stored); return std::nullopt;
    }
}

/// Decodes a manifest's partition records into the order of their spec.
class PartitionReader {
public:
    /// Fields match by id, or by name where the writer gave none.
    PartitionReader(std::span<const avro::Field> stored, const PartitionSpec& spec) : stored_(stored), spec_(&spec) {
        std::vector<bool> is_found(spec.fields.size());
        for (const avro::Field& field : stored) {
            const auto match = std::ranges::find_if(spec.fields, [&](const PartitionField& known) {
                return field.id ? known.id == field.id
                                : known.name == field.name || avro_name(known.name) == field.name;
            });
            positions_.push_back(static_cast<std::size_t>(match - spec.fields.begin()));
            if (match != spec.fields.end()) {
                is_found[positions_.back()] = true;
            }
        }
        for (std::size_t i = 0; i < is_found.size(); ++i) {
            is_complete_ = is_complete_ && (is_found[i] || spec.fields[i].transform.kind == Transform::Kind::none);
        }
    }

    /// Leaves `values` empty unless every one of them is known.
    void read(avro::Cursor& cursor, std::vector<Value>& values) const {
        values.resize(spec_->fields.size());
        bool is_known = is_complete_;
        for (std::size_t i = 0; i < stored_.size(); ++i) {
            const std::size_t position = positions_[i];
            if (position == values.size()) {
                cursor.skip(*stored_[i].type);
            } else if (auto value = read_partition_value(cursor, *stored_[i].type, spec_->fields[position].type)) {
                values[position] = std::move(*value);
            } else {
                is_known = false;
            }
        }
        if (!is_known) {
            values.clear();
        }
    }

private:
    std::span<const avro::Field> stored_;
    const PartitionSpec* spec_;
    std::vector<std::size_t> positions_;
    bool is_complete_ = true;
};

/// Equal exactly for equal partitions of the same spec.
inline void write_partition_key(std::string& key, std::int32_t spec_id, std::span<const Value> partition) {
    key = to_little_endian(spec_id);
    for (const Value& value : partition) {
        key += static_cast<char>(is_nan(value) ? 'n' : value.index());
        if (const auto* number = std::get_if<std::int64_t>(&value)) {
            key += to_little_endian(*number);
        } else if (const auto* floating = std::get_if<double>(&value); floating != nullptr && !is_nan(value)) {
            key += to_little_endian(*floating);
        } else if (const auto* decimal = std::get_if<Decimal>(&value)) {
            key += to_little_endian(decimal->unscaled);
        } else if (const auto* bytes = std::get_if<std::string>(&value)) {
            key += to_little_endian(bytes->size());
            key += *bytes;
        }
    }
}

inline std::string partition_key_of(const ContentFile& file) {
    std::string key;
    write_partition_key(key, file.spec_id, file.partition);
    return key;
}

}  // namespace dredge::iceberg::detail
