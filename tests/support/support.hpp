#pragma once

#include <dredge/core/error.hpp>
#include <dredge/fs/posix.hpp>

#include "support/scratch.hpp"

#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <optional>
#include <string>
#include <vector>

/// Lets a failed comparison show the elements.
template <class T>
struct doctest::StringMaker<std::vector<T>> {
    static String convert(const std::vector<T>& items) {
        String text = "[";
        for (const T& item : items) {
            text += doctest::toString(item) + ", ";
        }
        return text + "]";
    }
};

namespace dredge::test {

/// Says that the running test lacks a real part. Under CI that is a failure.
inline void skip_without(const std::string& part) {
    if (environment("CI")) {
        FAIL("CI needs " << part);
    }
    std::cout << "skipped a test that needs " << part << '\n';
}

/// Runs a program found on PATH, without a shell, and says whether it succeeded.
inline bool run_program(std::vector<std::string> words) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    pid_t child = 0;
    int status = 0;
    return ::posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0 &&
           ::waitpid(child, &status, 0) == child && status == 0;
}

/// The path of a file in the corpus. Without it, the test is reported as skipped and should return.
inline std::optional<std::string> corpus_file(std::string_view name) {
    std::string path = join_path(environment("DREDGE_CORPUS").value_or("../shared/corpus"), name);
    if (!PosixFs::stat(path)) {
        skip_without(path);
        return std::nullopt;
    }
    return path;
}

/// Unpacks "<name>.tar.gz" from the corpus. If it returns false, the test should return.
inline bool unpack_corpus(const std::string& name, const ScratchFolder& into) {
    const auto archive = corpus_file(name + ".tar.gz");
    if (archive) {
        REQUIRE(run_program({"tar", "-xzf", *archive, "--no-same-owner", "-C", into.path()}));
    }
    return archive.has_value();
}

/// An unused folder in the bucket that `variable` names. Without that `server`, the test should return.
inline std::optional<std::string> bucket_scratch(const char* variable, const std::string& server) {
    const auto bucket = environment(variable);
    if (!bucket) {
        skip_without(server);
        return std::nullopt;
    }
    return join_path(*bucket, dredge::detail::random_hex(12));
}

inline std::optional<std::string> s3_scratch() { return bucket_scratch("DREDGE_TEST_S3", "MinIO"); }

/// The `Error` that `action` throws. The test fails if there is none.
template <class Action>
Error error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    FAIL("expected a dredge::Error");
    return {ErrorKind::io, "", "nothing was thrown"};
}

inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool mentions(const Error& error, std::string_view part) { return mentions(error.what(), part); }

}  // namespace dredge::test
