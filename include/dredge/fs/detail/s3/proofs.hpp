#pragma once

#include <dredge/fs/detail/s3/deletes.hpp>
#include <dredge/fs/detail/s3/writer.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Some stores and proxies accept a condition and then overwrite anyway, which would lose a racing writer's commit.
/// So before the first write that relies on a kind of condition, each bucket has to turn one down.
class ConditionProofs {
public:
    explicit ConditionProofs(std::shared_ptr<S3Connection> s3) : s3_(std::move(s3)) {}

    /// Throws `unsupported` if the store fails the trial.
    void require(std::string_view path, const Condition& condition, bool in_parts) {
        const std::string kind =
            std::string(condition.tag ? "If-Match" : "If-None-Match") + (in_parts ? " on an upload in parts" : "");
        if (!honours_.get(S3Path(path).bucket + " " + kind, [&] { return turns_down(path, condition, in_parts); })) {
            throw Error(
                ErrorKind::unsupported, path,
                "the store ignores " + kind +
                    ", so this write could replace another writer's file; use a release of the store that honours it");
        }
    }

private:
    /// The trial is beside `path`, where writing must be allowed, under a name that readers pass over and cleaners
    /// know.
    [[nodiscard]] bool turns_down(std::string_view path, const Condition& like, bool in_parts) const {
        const std::string scratch = join_path(parent_path(path), ".dredge-" + random_hex(24) + ".tmp");
        S3Writer(s3_, scratch, {.is_absent = true}, 1).commit();  // A policy may forbid any other write.
        const StopScope finishing = StopScope::finishing();
        std::optional<Error> error;
        contain(error, scratch, [&] {
            S3Writer writer(s3_, scratch, like.tag ? Condition{.tag = '"' + random_hex(32) + '"'} : like, 1);
            if (in_parts) {
                writer.start_parts();
            }
            writer.write("x");
            writer.commit();
        });
        static_cast<void>(delete_object(*s3_, scratch));
        if (error && error->kind() != ErrorKind::already_exists && error->kind() != ErrorKind::conflict) {
            throw Error(*error);
        }
        return error.has_value();
    }

    std::shared_ptr<S3Connection> s3_;
    PerBucket<bool> honours_;
};

}  // namespace dredge::detail
