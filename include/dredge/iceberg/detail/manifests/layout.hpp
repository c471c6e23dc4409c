#pragma once

#include <dredge/codec/avro.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Resolving Avro records by field id, or else by name. A file's schema is compiled once into a list of steps.
namespace dredge::iceberg::detail {

inline constexpr std::uint64_t max_manifest_bytes = std::uint64_t{1} << 31U;

/// A field that a reader knows. `Id` is an enumeration of field ids with a member `other`.
template <class Id>
struct KnownField {
    Id id;
    std::string_view name;  ///< For a writer that gives no ids.
    avro::Kind kind;
    bool is_required = false;
};

template <class Id>
struct Step {
    Id id;
    const avro::Type* type;
};

[[noreturn]] inline void throw_bad_layout(std::string_view path, const std::string& problem) {
    throw Error(ErrorKind::corrupt, path, "this is not a valid Iceberg manifest or manifest list: " + problem);
}

/// Ints and longs are encoded alike, as are strings and bytes.
constexpr bool reads_as(avro::Kind actual, avro::Kind wanted) {
    using avro::Kind;
    return actual == wanted || (actual == Kind::int32 && wanted == Kind::int64) ||
           (actual == Kind::string && wanted == Kind::bytes);
}

/// One step for each field of `record`, in the file's order.
template <class Id>
std::vector<Step<Id>> compile_record(const avro::Type& record, std::span<const KnownField<Id>> known,
                                     std::string_view path) {
    std::vector<Step<Id>> steps;
    for (const avro::Field& field : record.fields) {
        const auto match = field.id ? std::ranges::find(known, static_cast<Id>(*field.id), &KnownField<Id>::id)
                                    : std::ranges::find(known, field.name, &KnownField<Id>::name);
        const avro::Kind kind = field.type->without_null().kind;
        if (match != known.end() && !reads_as(kind, match->kind) && (kind != avro::Kind::null || match->is_required)) {
            throw_bad_layout(path, "the field " + in_quotes(field.name) + " has the wrong type");
        }
        steps.push_back({match == known.end() ? Id::other : match->id, field.type});
    }
    for (const KnownField<Id>& field : known) {
        if (field.is_required && std::ranges::count(steps, field.id, &Step<Id>::id) == 0) {
            throw_bad_layout(path, "it has no field " + in_quotes(field.name));
        }
    }
    return steps;
}

/// Compiles each distinct schema once, for any number of threads.
template <class Layout>
class LayoutCache {
public:
    std::shared_ptr<const Layout> layout_of(const avro::Container& file, std::string_view path) {
        // In a small table compiling costs more than reading, and the next walk or table mostly has the same few
        // schemas: one for each writer and spec.
        constexpr std::size_t most_recent = 8;
        thread_local std::deque<std::pair<std::string, std::shared_ptr<const Layout>>> recent;
        for (const auto& [schema, layout] : recent) {
            if (schema == file.schema_json()) {
                return layout;
            }
        }
        recent.emplace_front(file.schema_json(), find_or_compile(file, path));
        recent.resize(std::min(recent.size(), most_recent));
        return recent.front().second;
    }

private:
    std::shared_ptr<const Layout> find_or_compile(const avro::Container& file, std::string_view path) {
        const std::scoped_lock lock(mutex_);
        auto found = layouts_.find(file.schema_json());
        if (found == layouts_.end()) {
            found = layouts_.emplace(file.schema_json(), std::make_shared<Layout>(file.schema_json(), path)).first;
        }
        return found->second;
    }

    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Layout>, std::less<>> layouts_;
};

}  // namespace dredge::iceberg::detail
