#pragma once

// Avro: schemas, bare datums and container files. Readers walk a schema once to decide
// what to read and what to skip, and then drive a Cursor.
#include <dredge/codec/avro/container.hpp>
#include <dredge/codec/avro/cursor.hpp>
#include <dredge/codec/avro/schema.hpp>
#include <dredge/codec/avro/type.hpp>
#include <dredge/codec/avro/writer.hpp>
