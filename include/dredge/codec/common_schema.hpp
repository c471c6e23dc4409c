#pragma once

#include <dredge/codec/batch_stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

// Brings the rows of several files under one schema without changing what any of them means.
namespace dredge {

/// The columns of all `inputs` in order of first appearance, each in a type that holds all its values,
/// with the file metadata that stays true of their rows together.
///
/// Names match whatever their case. The first input that has a column decides its spelling, its field
/// id and its logical type. Throws `invalid_argument` or `refused`, naming the input and the column,
/// where two meanings clash.
[[nodiscard]] std::shared_ptr<arrow::Schema> common_schema(std::span<const BatchStream> inputs);

/// The rows of `input` under `schema`, which is a `common_schema` of it and others. A column that it
/// lacks is null. A value that would not fit, or would be another day in the schema's calendar, is an error.
[[nodiscard]] BatchStream with_schema(const BatchStream& input, const std::shared_ptr<arrow::Schema>& schema);

/// The rows of each of `parts` in turn, under their common schema. Up to `threads` parts are read at once.
[[nodiscard]] BatchStream chain_streams(std::string name, std::vector<BatchStream> parts, std::size_t threads = 0);

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/codec/detail/impl/common_schema.hpp>
#endif
