#pragma once

#include <dredge/hudi/detail/delete_block.hpp>
#include <dredge/hudi/detail/log_format.hpp>
#include <dredge/trace/detail/subject.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// Examines every block of a log, whether or not it counts: those of failed writes hold rows too.
class LogSearch {
public:
    /// All must outlive it.
    LogSearch(const trace::detail::FileSearch& usual, const trace::detail::FileShape& shape,
              std::span<const std::string> key_fields)
        : usual_(&usual), shape_(&shape), key_fields_(key_fields) {}

    trace::detail::Hits run(const AnyFs& fs, const trace::detail::Listed& file) && {
        const LogScan scan = scan_log(LogBytes(fs, file.whole, file.bytes), file.whole);
        for (const LogBlock& block : scan.blocks) {
            dredge::detail::require_not_stopped();
            if (block.type == BlockType::avro || block.type == BlockType::change_capture) {
                search_records(block, file.whole);
            } else if (block.type == BlockType::parquet) {
                LogBytes content = block.content;
                add(usual_->in_parquet(std::string(content.take(content.remaining())), file.whole, *shape_));
            } else if (block.type == BlockType::deletes) {
                search_keys(block, file.whole);
            } else if (block.type != BlockType::command) {
                hits_.doubt = "it has an HFile block, or one of an unknown type";
            }
        }
        if (!scan.torn.empty()) {
            hits_.doubt = "a torn write has left bytes in it that are no block";
        }
        return std::move(hits_);
    }

private:
    void add(const trace::detail::Hits& more) {
        hits_.count += more.count;
        hits_.is_in_dictionary = hits_.is_in_dictionary || more.is_in_dictionary;
        hits_.is_in_footer = hits_.is_in_footer || more.is_in_footer;
        hits_.is_in_text = hits_.is_in_text || more.is_in_text;
        hits_.doubt = more.doubt.empty() ? hits_.doubt : more.doubt;
    }

    void search_records(const LogBlock& block, const std::string& path) {
        const auto schema = usual_->schemas().parse(block.header(Header::schema), path);
        trace::detail::AvroSearch search(usual_->probe(), *shape_, usual_->root());
        AvroRecords records(block, path);
        while (const std::optional<std::string_view> record = records.next()) {
            avro::Cursor cursor(*record, path);
            search.add_record(cursor, schema->root());
        }
        add(std::move(search).finish());
    }

    /// A key is the value of its one field, or "a:1,b:2".
    [[nodiscard]] bool is_matching_key(std::string_view key) const {
        const trace::detail::Probe& probe = usual_->probe();
        trace::detail::ShownValues values = shape_->known;
        for (std::size_t field = 0; field < key_fields_.size(); ++field) {
            const bool is_named = dredge::detail::take_prefix(key, key_fields_[field] + ":");
            const std::size_t end = is_named && field + 1 < key_fields_.size()
                                        ? key.find("," + key_fields_[field + 1] + ":")
                                        : std::string_view::npos;
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (const auto& column = probe.query().columns()[i];
                    dredge::detail::joined(column.path, ".") == key_fields_[field]) {
                    const std::optional<sql::Value> value = column.parse(key.substr(0, end));
                    values[i].bounds.assign(value ? 2 : 0, value.value_or(sql::Value{}));
                }
            }
            key.remove_prefix(end == std::string_view::npos ? key.size() : end + 1);
        }
        return probe.reveals(values) != trace::detail::Reveal::nothing;
    }

    void search_keys(const LogBlock& block, const std::string& path) {
        const Batch deletes = read_delete_block(block, arrow::schema({arrow::field("key", arrow::utf8())}), "", path);
        const auto& keys = static_cast<const arrow::StringArray&>(*deletes->column(0));
        for (std::int64_t i = 0; i < keys.length(); ++i) {
            hits_.count += is_matching_key(keys.GetView(i)) ? 1 : 0;
        }
    }

    const trace::detail::FileSearch* usual_;
    const trace::detail::FileShape* shape_;
    std::span<const std::string> key_fields_;
    trace::detail::Hits hits_;
};

}  // namespace dredge::hudi::detail
