#pragma once

#include <dredge/core.hpp>

#include "core_models.hpp"

namespace pin {

static_assert(std::same_as<decltype(library_version), const std::string_view>);
static_assert(std::same_as<Duration, std::chrono::milliseconds>);
static_assert(std::same_as<Time, std::chrono::sys_time<Duration>>);
static_assert(std::same_as<Stage, std::vector<PlannedFile>>);
static_assert(std::same_as<Guard, std::function<Names()>>);

static_assert(std::derived_from<Error, std::runtime_error> && std::copyable<Error>);
static_assert(Clock<SystemClock> && Clock<ManualClock>);
static_assert(std::copyable<Schedule>);
static_assert(std::equality_comparable<PlannedFile>);

PIN_FIELDS(FileInfo, FIELD(name, std::string), FIELD(bytes, std::uint64_t), FIELD(modified, Time),
           FIELD(kind, FileKind));
PIN_FIELDS(ByteRange, FIELD(offset, std::uint64_t), FIELD(length, std::uint64_t));
PIN_FIELDS(Removal, FIELD(outcome, Removal::Outcome), FIELD(error, std::string));
PIN_FIELDS(PlannedFile, FIELD(path, std::string), FIELD(bytes, std::uint64_t), FIELD(reason, std::string));
PIN_FIELDS(Held, FIELD(reason, std::string), FIELD(files, std::uint64_t), FIELD(bytes, std::uint64_t));
PIN_FIELDS(Setting, FIELD(name, std::string), FIELD(value, std::string), FIELD(origin, std::string));
PIN_FIELDS(Findings, FIELD(root, std::string), FIELD(kind, RootKind), FIELD(version, std::optional<std::int64_t>),
           FIELD(versions_lost, std::vector<std::int64_t>), FIELD(held, std::vector<Held>),
           FIELD(settings, std::vector<Setting>), FIELD(notices, Names), FIELD(is_guess, bool));
PIN_DERIVED_FIELDS(Plan, Findings, FIELD(stages, std::vector<Stage>), FIELD(needs_guard, bool));
PIN_FIELDS(Failure, FIELD(path, std::string), FIELD(error, std::string));
PIN_DERIVED_FIELDS(Receipt, Findings, FIELD(removed, std::vector<PlannedFile>), FIELD(failed, std::vector<Failure>),
                   FIELD(cancelled, bool));
PIN_FIELDS(ApplyOptions, FIELD(threads, std::size_t), FIELD(guard, Guard), FIELD(approved, const Plan*),
           FIELD(stop, std::stop_token), FIELD(progress, Progress));
PIN_FIELDS(SizeSpread::Band, FIELD(label, std::string_view), FIELD(from_bytes, std::uint64_t),
           FIELD(files, std::uint64_t), FIELD(bytes, std::uint64_t));
PIN_FIELDS(SizeSpread, FIELD(bands, std::array<SizeSpread::Band, 6>));

inline void errors(const Error& error) {
    using enum ErrorKind;
    enumerators({io, not_found, already_exists, corrupt, limit_exceeded, invalid_argument, unsupported, refused,
                 conflict, unknown_outcome, cancelled});
    static_assert(to_string(not_found) == "not_found");

    takes<Error>({io, text, string});
    returns<ErrorKind>(error.kind());
    returns<const std::string&>(error.path());
    returns<const std::string&>(error.message());
}

inline void clocks(Time time, Duration duration) {
    returns<Time>(SystemClock::now());
    returns<ManualClock>(ManualClock());
    const ManualClock manual(time);
    returns<Time>(manual.now());
    manual.set(time);
    manual.advance(duration);
    static_assert(time_before(Time{}, Duration{}) == Time{});
}

inline void times_and_sizes(Time time, Duration duration, SizeSpread& spread) {
    returns<Duration>(parse_duration(text));
    returns<std::string>(format_duration(duration));
    returns<Time>(parse_time(text));
    returns<std::string>(format_time(time));

    const Schedule schedule(text);
    returns<const std::string&>(schedule.text());
    returns<Time>(schedule.next_after(time));

    returns<std::string>(format_bytes(bytes));
    spread.add(bytes);
    returns<std::uint64_t>(given<SizeSpread>().small_files());
}

inline void files() {
    enumerators({FileKind::file, FileKind::folder, FileKind::link});
    enumerators({WriteMode::replace, WriteMode::if_absent});
    enumerators({Removal::Outcome::removed, Removal::Outcome::missing, Removal::Outcome::failed});

    returns<std::string>(join_path(text, text));
    returns<std::vector<FileInfo>>(list_folder(fs, text));
    returns<std::vector<FileInfo>>(list_folder(fs, text, text));
    returns<std::string>(read_file(fs, text));
    returns<std::string>(read_file(fs, text, bytes));
    write_file(fs, text, text);
    write_file(fs, text, text, WriteMode::if_absent);
}

inline void plans(const Plan& plan, const Receipt& receipt) {
    enumerators({RootKind::delta, RootKind::iceberg, RootKind::hudi, RootKind::volume, RootKind::tier,
                 RootKind::property_store});
    static_assert(to_string(RootKind::delta) == "delta");

    returns<std::size_t>(plan.file_count());
    returns<std::uint64_t>(plan.bytes());
    returns<bool>(receipt.ok());
    returns<std::uint64_t>(receipt.bytes());
    returns<Receipt>(dredge::apply(fs, plan));
    returns<Receipt>(dredge::apply(fs, plan, given<ApplyOptions>()));
}

}  // namespace pin
