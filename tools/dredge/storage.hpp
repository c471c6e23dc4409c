#pragma once

#include <dredge/fs/storage_options.hpp>
#include <dredge/fs/stores.hpp>

#include <string_view>

namespace dredge::cli {

/// Those that the command and the Python module were built with. Only one source file sees their SDKs.
[[nodiscard]] Stores stores_with(const StorageOptions& options);
/// The same under their standard settings.
[[nodiscard]] const Stores& stores();

[[nodiscard]] inline Location open(std::string_view text) { return stores().open(text); }

}  // namespace dredge::cli
