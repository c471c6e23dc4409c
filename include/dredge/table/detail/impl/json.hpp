#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/table/json.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace dredge {

namespace detail {

inline JsonValue code_json(ReasonCode code) { return code.name().empty() ? JsonValue() : JsonValue(code.name()); }

inline JsonValue findings_json(const Findings& findings, std::uint64_t bytes, bool applied) {
    JsonValue document{{"applied", applied}, {"path", findings.root}, {"bytes", bytes}};
    for (const char* list : {"files", "versions_lost", "held", "failed", "lost", "settings"}) {
        document[list] = JsonValue::array();
    }
    for (const std::int64_t version : findings.versions_lost) {
        document["versions_lost"].push_back(findings.kind == RootKind::delta ? JsonValue(version)
                                                                             : JsonValue(std::to_string(version)));
    }
    for (const Held& held : findings.held) {
        document["held"].push_back(
            {{"reason", held.reason}, {"code", code_json(held.code)}, {"files", held.files}, {"bytes", held.bytes}});
    }
    for (const Setting& setting : findings.settings) {
        document["settings"].push_back({{"name", setting.name}, {"value", setting.value}, {"origin", setting.origin}});
    }
    return document;
}

}  // namespace detail

DREDGE_INLINE void add_files(JsonValue& list, std::span<const PlannedFile> files) {
    for (const PlannedFile& file : files) {
        // A plan can have millions, and a list in braces would build each field twice.
        auto& entry = list.emplace_back(JsonValue::value_t::object).get_ref<JsonValue::object_t&>();
        entry.reserve(4);
        entry.emplace_back("path", file.path);
        entry.emplace_back("bytes", file.bytes);
        entry.emplace_back("reason", file.reason);
        entry.emplace_back("code", detail::code_json(file.code));
    }
}

DREDGE_INLINE JsonValue as_json(const Plan& plan) {
    JsonValue document = outline_json(plan);
    for (const Stage& stage : plan.stages) {
        add_files(document["files"], stage);
    }
    return document;
}

DREDGE_INLINE JsonValue as_json(const Receipt& receipt) {
    JsonValue document = outline_json(receipt);
    add_files(document["files"], receipt.removed);
    return document;
}

DREDGE_INLINE JsonValue outline_json(const Plan& plan) { return detail::findings_json(plan, plan.bytes(), false); }

DREDGE_INLINE JsonValue outline_json(const Receipt& receipt) {
    JsonValue document = detail::findings_json(receipt, receipt.bytes(), true);
    for (const Failure& failure : receipt.failed) {
        document["failed"].push_back({{"path", failure.path}, {"error", failure.error}});
    }
    document["lost"] = receipt.lost;
    document["cancelled"] = receipt.cancelled;
    document["still_stored"] = receipt.is_still_stored;
    return document;
}

DREDGE_INLINE JsonValue as_json(const Error& error) {
    return {{"kind", to_string(error.kind())}, {"message", error.message()}, {"path", error.path()}};
}

DREDGE_INLINE std::string format_json(const JsonValue& value, int indent) {
    return value.dump(indent, ' ', false, JsonValue::error_handler_t::replace);
}

}  // namespace dredge
