#pragma once

#include <dredge/core/error.hpp>
#include <dredge/core/reason.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::lake {

/// What became of a job, a table or a whole sweep.
enum class Outcome : std::uint8_t {
    done,
    nothing_to_do,
    skipped,   ///< It was left alone on purpose.
    refused,   ///< Going on could have lost data.
    failed,    ///< In whole or in part.
    deferred,  ///< A budget left all its work for the next run.
    planned,   ///< It has work, and this was only a preview.
};

inline constexpr std::array all_outcomes{Outcome::done,   Outcome::nothing_to_do, Outcome::skipped, Outcome::refused,
                                         Outcome::failed, Outcome::deferred,      Outcome::planned};

[[nodiscard]] constexpr std::string_view to_string(Outcome outcome) {
    switch (outcome) {
        case Outcome::done: return "done";
        case Outcome::nothing_to_do: return "nothing_to_do";
        case Outcome::skipped: return "skipped";
        case Outcome::refused: return "refused";
        case Outcome::failed: return "failed";
        case Outcome::deferred: return "deferred";
        case Outcome::planned: return "planned";
    }
    return "unknown";
}

[[nodiscard]] inline Outcome outcome_of(const Error& error) {
    const bool is_refusal = error.kind() == ErrorKind::refused || error.kind() == ErrorKind::unsupported;
    return is_refusal ? Outcome::refused : Outcome::failed;
}

/// Why one of a table's jobs did not do all its work.
struct Setback {
    std::string job{};
    Outcome outcome = Outcome::skipped;  ///< Or refused, failed or deferred.
    Reason reason{};
    /// What a deferred job has left to delete or to rewrite, as far as that is known.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

}  // namespace dredge::lake
