#include <dredge/codec/detail/impl/common_schema.hpp>
#include <dredge/codec/detail/impl/csv.hpp>
#include <dredge/codec/detail/impl/json_lines.hpp>
#include <dredge/codec/detail/impl/parquet.hpp>
#include <dredge/codec/detail/impl/parts.hpp>
#include <dredge/merge/detail/impl/columnar.hpp>
#include <dredge/merge/detail/impl/files.hpp>
