#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/names.hpp>
#include <dredge/codec/detail/meaning/type_notes.hpp>

#include <arrow/util/decimal.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace dredge::detail {

/// `type` with room for the integer `source`, if it is a decimal. Arrow's common type is a digit short
/// of what its own cast demands.
inline std::shared_ptr<arrow::DataType> with_room_for(const std::shared_ptr<arrow::DataType>& type,
                                                      const arrow::DataType& source) {
    if (!arrow::is_decimal(type->id()) || !arrow::is_integer(source.id())) {
        return type;
    }
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    const std::int32_t digits = arrow::MaxDecimalDigitsForInteger(source.id()).ValueOr(0) + decimal.scale();
    if (digits <= decimal.precision() || digits > arrow::Decimal256Type::kMaxPrecision) {
        return type;
    }
    return digits <= arrow::Decimal128Type::kMaxPrecision ? arrow::decimal128(digits, decimal.scale())
                                                          : arrow::decimal256(digits, decimal.scale());
}

inline bool is_plain_list(const arrow::DataType& type) {
    return type.id() == arrow::Type::LIST || type.id() == arrow::Type::LARGE_LIST ||
           type.id() == arrow::Type::FIXED_SIZE_LIST;
}

/// Widens the fields of earlier inputs so that they hold those of one more. Where the two are
/// spellings of one thing, the earlier spelling stays.
class CommonFields {
    using Type = std::shared_ptr<arrow::DataType>;
    using Field = std::shared_ptr<arrow::Field>;

public:
    /// `file` is the new input, for errors.
    explicit CommonFields(std::string_view file) : file_(file) {}

    [[nodiscard]] arrow::FieldVector of(const arrow::FieldVector& known, const arrow::FieldVector& given) {
        arrow::FieldVector common = of_structs(known, given, "");
        if (numbers_otherwise_) {
            // Its ids mean nothing beside the earlier ones, not even those that were added before this showed.
            return of_structs(known, given, "");
        }
        std::map<std::string, std::string> names_by_id;
        require_unique_ids(common, names_by_id);
        return common;
    }

private:
    arrow::FieldVector of_structs(const arrow::FieldVector& known, const arrow::FieldVector& given,
                                  const std::string& prefix) {
        arrow::FieldVector common;
        for (const Field& field : known) {
            common.push_back(field->WithNullable(true));
        }
        const auto matches = match_names(known, given, file_);
        for (std::size_t i = 0; i < given.size(); ++i) {
            if (const auto match = matches[i]) {
                common[*match] = of_fields(known[*match], given[i], prefix + known[*match]->name());
            } else {
                common.push_back(added(given[i])->WithNullable(true));
            }
        }
        return common;
    }

    Field added(const Field& field) {
        return changed_throughout(field, [&](const Field& each) {
            added_ids_.insert(note_of(*each, field_id_note));
            return numbers_otherwise_ ? with_note(each, field_id_note, "") : each;
        });
    }

    Field of_fields(const Field& known, const Field& given, const std::string& name) {
        const std::string known_id = note_of(*known, field_id_note);
        const std::string given_id = note_of(*given, field_id_note);
        numbers_otherwise_ = numbers_otherwise_ || (!known_id.empty() && !given_id.empty() && known_id != given_id);
        if (known->type()->id() == arrow::Type::NA) {
            return with_note(given->WithName(known->name())->WithNullable(true), field_id_note, known_id);
        }
        if (given->type()->id() == arrow::Type::NA) {
            return known->WithNullable(true);
        }
        require_same_meaning(*known, *given, name);
        const Type stored = of_types(storage_type(known->type()), bare_type(given->type()), name);
        const bool is_extension = known->type()->id() == arrow::Type::EXTENSION;
        return known->WithType(is_extension ? known->type() : stored)
            ->WithNullable(known->nullable() || given->nullable());
    }

    Type of_types(const Type& known, const Type& given, const std::string& name) {
        const auto child = [&](const Type& left, const Type& right, int i) {
            return of_fields(left->field(i), right->field(i), name);
        };
        if (known->id() == arrow::Type::STRUCT && given->id() == arrow::Type::STRUCT) {
            return arrow::struct_(of_structs(known->fields(), given->fields(), name + "."));
        }
        if (known->id() == arrow::Type::MAP && given->id() == arrow::Type::MAP) {
            const Type& left = known->field(0)->type();
            const Type& right = given->field(0)->type();
            return std::make_shared<arrow::MapType>(
                known->field(0)->WithType(arrow::struct_({child(left, right, 0), child(left, right, 1)})));
        }
        if (is_plain_list(*known) && is_plain_list(*given)) {
            const Field item = child(known, given, 0);
            if (with_fields(known, {item})->Equals(with_fields(given, {item}))) {
                return with_fields(known, {item});
            }
            const bool is_large = known->id() == arrow::Type::LARGE_LIST || given->id() == arrow::Type::LARGE_LIST;
            return is_large ? arrow::large_list(item) : arrow::list(item);
        }
        return known->Equals(given) ? known : of_leaves(known, given, name);
    }

    [[nodiscard]] Type of_leaves(const Type& known, const Type& given, const std::string& name) const {
        if (known->id() == arrow::Type::TIMESTAMP && given->id() == arrow::Type::TIMESTAMP) {
            const auto& earlier = static_cast<const arrow::TimestampType&>(*known);
            const auto& here = static_cast<const arrow::TimestampType&>(*given);
            if (earlier.timezone().empty() != here.timezone().empty()) {
                const auto kind = [](const arrow::TimestampType& type) {
                    return type.timezone().empty() ? "a time without a zone" : "an instant";
                };
                clash(name, kind(here), kind(earlier));
            }
            return arrow::timestamp(std::max(earlier.unit(), here.unit()), earlier.timezone());
        }
        auto options = arrow::Field::MergeOptions::Permissive();
        options.promote_decimal_to_float = false;
        const auto merged = arrow::field("", known)->MergeWith(arrow::field("", given), options);
        if (!merged.ok() || arrow::is_string(known->id()) != arrow::is_string(given->id())) {
            clash(name, given->ToString(), known->ToString());
        }
        return with_room_for(with_room_for((*merged)->type(), *known), *given);
    }

    /// Bare storage may stand for either side's meaning: many writers know no better.
    void require_same_meaning(const arrow::Field& known, const arrow::Field& given, const std::string& name) const {
        const std::string earlier = meaning_of(known);
        const std::string here = meaning_of(given);
        if (!earlier.empty() && !here.empty() && earlier != here) {
            clash(name, in_quotes(here), in_quotes(earlier));
        }
        const Type known_type = storage_type(known.type());
        const Type given_type = storage_type(given.type());
        if (earlier.starts_with("VARIANT") || here.starts_with("VARIANT")) {
            // What is shredded cannot be widened or added to as a struct's fields can.
            const auto shredding = [](const Type& type) {
                const auto typed = std::ranges::find(type->fields(), "typed_value", &arrow::Field::name);
                return typed == type->fields().end() ? "a whole variant"
                                                     : "a variant shredded as " + (*typed)->type()->ToString();
            };
            if (shredding(known_type) != shredding(given_type)) {
                clash(name, shredding(given_type), shredding(known_type));
            }
        } else if (known_type->id() == arrow::Type::FIXED_SIZE_BINARY && !earlier.empty() &&
                   !known_type->Equals(given_type)) {
            clash(name, given_type->ToString(), earlier);
        }
    }

    /// One id under two names is a column that was renamed, and that would be nulled and added again.
    void require_unique_ids(const arrow::FieldVector& fields, std::map<std::string, std::string>& names_by_id) const {
        for (const Field& field : fields) {
            const std::string id = note_of(*field, field_id_note);
            if (const auto [first, is_new] = names_by_id.emplace(id, field->name());
                !is_new && !id.empty() && added_ids_.contains(id)) {
                throw Error(ErrorKind::invalid_argument, file_,
                            "the columns " + in_quotes(first->second) + " and " + in_quotes(field->name()) +
                                " have the same field id, " + id + "; if one was renamed, give both one name");
            }
            require_unique_ids(field->type()->fields(), names_by_id);
        }
    }

    [[noreturn]] void clash(const std::string& name, const std::string& here, const std::string& earlier) const {
        throw Error(ErrorKind::invalid_argument, file_,
                    "the column " + in_quotes(name) + " is " + here + " here, but " + earlier +
                        " in an earlier input; cast one of them");
    }

    std::string_view file_;
    std::set<std::string> added_ids_;
    bool numbers_otherwise_ = false;
};

/// The fields that hold those of `input` and, unless there are none yet, the `known` ones.
inline arrow::FieldVector widened_by(const arrow::FieldVector& known, const BatchStream& input) {
    arrow::FieldVector given = input.schema()->fields();
    for (auto& field : given) {
        field = field->WithType(plain_type(field->type()));
    }
    return CommonFields(input.name()).of(known.empty() ? given : known, given);
}

inline arrow::FieldVector common_fields(std::span<const BatchStream> inputs, arrow::FieldVector known = {}) {
    return std::accumulate(inputs.begin(), inputs.end(), std::move(known), widened_by);
}

}  // namespace dredge::detail
