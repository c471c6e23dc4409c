#pragma once

#include <dredge/codec/avro/cursor.hpp>
#include <dredge/codec/avro/encoder.hpp>
#include <dredge/codec/avro/schema.hpp>
#include <dredge/codec/detail/compress.hpp>
#include <dredge/core/detail/random.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::avro {

struct WriterOptions {
    std::string codec = "deflate";  ///< Or "null", "snappy" or "zstandard".
    /// A block ends once it holds this much, before compression.
    std::size_t block_bytes = std::size_t{64} << 10U;
    std::map<std::string, std::string> metadata{};
    bool checks_records = true;  ///< A caller that reads the file back can do without.
};

/// Builds an object container file in memory.
class Writer {
public:
    /// Throws `corrupt` for a bad schema, and `unsupported` for another codec.
    explicit Writer(std::string_view schema_json, WriterOptions options = {}) : options_(std::move(options)) {
        if (options_.checks_records) {
            schema_.emplace(schema_json);
        }
        static_cast<void>(dredge::detail::compress_avro_block("", options_.codec));
        options_.metadata["avro.schema"] = schema_json;
        options_.metadata["avro.codec"] = options_.codec;
        file_.add_fixed("Obj\x01").add_long(std::ssize(options_.metadata));
        for (const auto& [key, value] : options_.metadata) {
            file_.add_bytes(key).add_bytes(value);
        }
        file_.add_long(0).add_fixed(sync_);
    }

    /// Throws `invalid_argument` unless the bytes are exactly one value of the schema.
    void add(std::string_view record) {
        if (schema_) {
            require_fit(record);
        }
        block_ += record;
        if (++records_ == most_block_records || block_.size() >= options_.block_bytes) {
            end_block();
        }
    }

    /// Of the header and the blocks that have ended.
    [[nodiscard]] std::size_t bytes() const { return file_.bytes.size(); }

    [[nodiscard]] std::string finish() && {
        end_block();
        return std::move(file_.bytes);
    }

private:
    /// `Container` believes no more records than this in a block that has no bytes.
    static constexpr std::int64_t most_block_records = 1024;

    void require_fit(std::string_view record) const {
        try {
            Cursor cursor(record);
            cursor.skip(schema_->root());
            cursor.require(cursor.remaining() == 0, "more follows it");
        } catch (const Error& error) {
            throw Error(ErrorKind::invalid_argument, "", "a record does not fit its schema: " + error.message());
        }
    }

    void end_block() {
        if (records_ != 0) {
            file_.add_long(std::exchange(records_, 0))
                .add_bytes(dredge::detail::compress_avro_block(block_, options_.codec))
                .add_fixed(sync_);
            block_.clear();
        }
    }

    std::optional<Schema> schema_;
    WriterOptions options_;
    std::string sync_ = dredge::detail::random_hex(16);
    Encoder file_;
    std::string block_;
    std::int64_t records_ = 0;
};

}  // namespace dredge::avro
