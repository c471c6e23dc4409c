#pragma once

#include <dredge/fs/open.hpp>
#include <dredge/fs/s3.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(S3Options, FIELD(endpoint, std::string), FIELD(region, std::string), FIELD(access_key_id, std::string),
           FIELD(secret_access_key, std::string), FIELD(session_token, std::string), FIELD(max_attempts, int),
           FIELD(part_bytes, std::size_t));

inline void s3_fs() {
    returns<S3Fs>(S3Fs());
    file_system_members(S3Fs(given<S3Options>()));
    returns<Location>(open_location(text));
}

}  // namespace pin
