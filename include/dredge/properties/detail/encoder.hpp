#pragma once

#include <dredge/core/detail/short_text.hpp>
#include <dredge/properties/detail/layout.hpp>
#include <dredge/properties/detail/plain_text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

inline constexpr std::size_t max_fields = 1024;
inline constexpr std::size_t max_batch_bytes = std::size_t{256} << 20U;

/// Turns records into entries, keeping its buffers from one to the next.
class RecordEncoder {
public:
    void add(const Record& record, Time now, KvBatch& batch) {
        const Time date = record.date.value_or(now);
        if (start_plain_row(record) && list_plain_tags(record.tags)) {
            check(record.key.size(), record.tags.size(), date);
            add_tags(plain_tags_, date, batch);
        } else {
            add_cleaned(record, date, batch);
        }
    }

private:
    void add_cleaned(const Record& record, Time date, KvBatch& batch) {
        const std::string type = clean_name(record.type, "type");
        clean_fields(record.key, "key name", key_);
        clean_fields(record.tags, "tag name", tags_);
        check(key_.size(), tags_.size(), date);
        if (type == entity_tags_type) {
            key_.clear();
        }
        std::string row;
        append_row(row, type, clean_name(record.entity, "entity"), key_);
        size_ = 0;
        append(row);
        add_tags(tags_, date, batch);
    }

    static void check(std::size_t keys, std::size_t tags, Time date) {
        if (tags == 0) {
            reject("tags needs at least one value that is not blank");
        }
        if (keys + tags > max_fields) {
            reject("a record has at most " + std::to_string(max_fields) + " keys and tags");
        }
        if (date < Time{} || date > latest_date) {
            reject("date " + format_time(date) + " is not between 1970-01-01 and " + format_time(latest_date));
        }
    }

    /// Writes what `append_row` would, if cleaning and escaping change nothing, as with most records.
    bool start_plain_row(const Record& record) {
        if (!is_plain_name(record.type) || !is_plain_name(record.entity) || record.type == entity_tags_type) {
            return false;
        }
        size_ = 0;
        append(row_space);
        append_part(record.type);
        append_part(record.entity);
        for (const auto& [name, value] : record.key) {
            if (!is_plain_name(name) || !is_plain_value(value)) {
                return false;
            }
            append_part(name);
            append_part(value);
        }
        append_part({});
        return true;
    }

    bool list_plain_tags(const NamedValues& tags) {
        plain_tags_.clear();
        for (const auto& [name, value] : tags) {
            if (!is_plain_name(name) || !is_plain_value(value)) {
                return false;
            }
            plain_tags_.emplace_back(name, value);
        }
        return true;
    }

    template <class Fields>
    void add_tags(const Fields& tags, Time date, KvBatch& batch) {
        append({&tag_cell, 1});
        append(view_of(stored_time(date)));
        const std::size_t shared = size_;
        for (const auto& [name, value] : tags) {
            size_ = shared;
            append(name);
            batch.put({cell_.data(), size_}, value);
            if (batch.bytes() > max_batch_bytes) {
                throw Error(ErrorKind::limit_exceeded, "", "the batch would store more than 256 MiB; split it");
            }
        }
    }

    /// Leaves room for one more byte. A string's own `append` is a call, which costs more than these copies.
    [[gnu::always_inline]] void append(std::string_view bytes) {
        if (size_ + bytes.size() >= cell_.size()) [[unlikely]] {
            cell_.resize(2 * (size_ + bytes.size() + 1));
        }
        char* const end = cell_.data() + std::exchange(size_, size_ + bytes.size());
        dredge::detail::copy_text(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                                  reinterpret_cast<std::uint8_t*>(end));
    }

    [[gnu::always_inline]] void append_part(std::string_view text) {
        append(text);
        cell_[size_++] = '\0';
    }

    CleanFields key_;
    CleanFields tags_;
    std::vector<std::pair<std::string_view, std::string_view>> plain_tags_;
    std::vector<char> cell_;
    std::size_t size_ = 0;
};

/// The fields of a record lie apart from it, and waiting for them would take longer than encoding them.
inline void prefetch_fields(const Record& record) {
    for (const NamedValues* fields : {&record.key, &record.tags}) {
        if (!fields->empty()) {
            __builtin_prefetch(&fields->begin()->first);
            __builtin_prefetch(&fields->begin()->second);
        }
    }
}

inline KvBatch encode_records(std::span<const Record> records, Time now) {
    constexpr std::size_t ahead = 4;
    constexpr std::size_t usual_entries = 3;
    constexpr std::size_t usual_bytes = 192;
    KvBatch batch;
    batch.reserve(records.size() * usual_entries, records.size() * usual_bytes);
    RecordEncoder encoder;
    for (std::size_t i = 0; i < records.size(); ++i) {
        prefetch_fields(records[std::min(i + ahead, records.size() - 1)]);
        for_item(i, [&] { encoder.add(records[i], now, batch); });
    }
    return batch;
}

}  // namespace dredge::properties::detail
