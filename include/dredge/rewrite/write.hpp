#pragma once

#include <dredge/rewrite/recipe.hpp>

#include <span>
#include <string>

// The second step of a rewrite: writing one group. It stands alone, so groups may be written on different machines.
namespace dredge::rewrite {

/// Text that tells a group from any with other inputs.
[[nodiscard]] std::string fingerprint_of(const Group& group);

/// Writes the group's rows, less the deleted ones, to new files. If no row is left, there is none.
///
/// If it throws, it has removed what it wrote, as far as it could. A damaged input is `corrupt`, and one whose values
/// would change is `refused` or `unsupported`; the error names it.
[[nodiscard]] GroupResult write_group(const TableFiles& table, const Group& group, const Recipe& recipe,
                                      const WriteOptions& options = {});

/// For outputs that will certainly never be committed. What it cannot remove is left for a cleaner.
void discard(const AnyFs& fs, const std::string& root, std::span<const Output> outputs);

/// Whether the file stores a column that `table.fields` lacks, other than top-level ones with these names.
/// It reads the footer.
[[nodiscard]] bool has_dropped_column(const TableFiles& table, const Input& input,
                                      std::span<const std::string> ignored);

/// Sets that for each input. A footer that cannot be read may have one, so its group will name the damage.
void find_dropped_columns(const TableFiles& table, std::span<Input> inputs, std::span<const std::string> ignored,
                          std::size_t threads = 0);

/// Takes out the fields that are always null, which Parquet cannot store. Throws `unsupported`, naming `table`, if that
/// would leave a list, a map or a record without a part that it needs.
void drop_unstorable(std::vector<sql::Field>& fields, std::string_view table);

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/write.hpp>
#endif
