#pragma once

#include <dredge/testing.hpp>

#include "core_models.hpp"

namespace pin {

static_assert(std::same_as<testing::Violations, Names>);
static_assert(
    std::same_as<testing::FaultScript::Rule, std::function<testing::Fault(testing::Operation, std::string_view)>>);
static_assert(std::copyable<testing::FaultScript>);

inline void laws() {
    testing::LawChecker checker;
    checker.check(text, [] { return true; });
    returns<bool>(testing::LawChecker::throws(ErrorKind::io, [] {}));
    returns<testing::Violations>(std::move(checker).violations());

    returns<testing::Violations>(testing::check_clock_laws(clock));
    returns<testing::Violations>(testing::check_file_system_laws(fs, text));
}

inline void counting_fs() {
    using enum testing::Operation;
    enumerators({list, stat, read, create, write, commit, move, remove});

    using Counting = testing::CountingFs<OwnFs>;
    const Counting counting(fs);
    file_system_members(counting);
    returns<Counting::Writer>(counting.create(text, WriteMode::replace));
    returns<Counting::Writer>(Counting::Writer(counting, text, WriteMode::replace));
    returns<std::uint64_t>(counting.calls(list));
    returns<std::uint64_t>(counting.bytes_read());
    returns<std::uint64_t>(counting.bytes_written());
}

inline void faulty_fs() {
    using enum testing::Fault;
    enumerators({none, fail, fail_after, crash, crash_after});

    const testing::FaultScript script = {};
    script.inject(bytes, crash);
    script.on_each(given<testing::FaultScript::Rule>());
    returns<std::uint64_t>(script.operations());
    returns<bool>(script.crashed());
    script.run(testing::Operation::read, text, [] {});

    using Faulty = testing::FaultyFs<OwnFs>;
    returns<Faulty>(testing::FaultyFs(fs));
    const Faulty faulty(fs, script);
    file_system_members(faulty);
    returns<Faulty::Writer>(faulty.create(text, WriteMode::replace));
    returns<Faulty::Writer>(Faulty::Writer(faulty, text, WriteMode::replace));
    returns<const testing::FaultScript&>(faulty.script());
}

}  // namespace pin
