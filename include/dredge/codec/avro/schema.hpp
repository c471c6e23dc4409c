#pragma once

#include <dredge/codec/avro/type.hpp>
#include <dredge/codec/detail/avro_schema_parser.hpp>
#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/text.hpp>

#include <deque>
#include <memory>
#include <string_view>
#include <utility>

namespace dredge::avro {

/// A parsed schema. Copies share their nodes, which live as long as any copy does.
class Schema {
public:
    /// Throws `corrupt`, or `limit_exceeded` past 32 MiB or 400 levels of JSON. `path` is for messages.
    explicit Schema(std::string_view json, std::string_view path = {}) {
        if (json.size() > detail::max_schema_bytes) {
            throw Error(ErrorKind::limit_exceeded, path, "the Avro schema is larger than the limit of 32 MiB");
        }
        auto types = std::make_shared<std::deque<Type>>();
        const auto document = dredge::detail::parse_json_document(json, path, "the Avro schema");
        root_ = detail::SchemaParser(*types, path).parse(document, "");
        types_ = std::move(types);
    }

    [[nodiscard]] const Type& root() const { return *root_; }

private:
    std::shared_ptr<const std::deque<Type>> types_;
    const Type* root_;
};

}  // namespace dredge::avro
