#pragma once

#include <dredge/lake/detail/jobs/options_json.hpp>
#include <dredge/lake/jobs/job.hpp>

#include <boost/hana/define_struct.hpp>

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <variant>

namespace dredge::lake {

/// Holds any job, with its options.
class AnyJob {
public:
    template <class J>
        requires(!std::same_as<J, AnyJob> && JobType<J>)
    AnyJob(J job) : model_(std::make_shared<Model<J>>(std::move(job))) {}

    [[nodiscard]] std::string_view name() const { return model_->name; }
    [[nodiscard]] RootKind format() const { return model_->format; }
    [[nodiscard]] const JobTraits& traits() const { return model_->traits; }
    /// It gives a `Plan` and a `Receipt`, and not a `Change`.
    [[nodiscard]] bool is_cleaner() const { return model_->is_cleaner; }
    /// It deletes for good, even in a run that uses the trash.
    [[nodiscard]] bool skips_trash() const { return model_->skips_trash; }
    [[nodiscard]] const std::type_info& type() const { return *model_->type; }

    /// An object with every option.
    [[nodiscard]] JsonValue options() const { return model_->options(); }

    /// The same keys, each with "bool", "integer", "size", "duration" or "text", or "list of " and one of those.
    [[nodiscard]] JsonValue option_types() const { return model_->option_types(); }

    /// The same job with some of its options replaced. Throws `invalid_argument` for one that it lacks, or a bad value.
    [[nodiscard]] AnyJob with_options(const JsonValue& changes) const {
        if (!changes.is_object()) {
            throw Error(ErrorKind::invalid_argument, "", "a job's options must be an object");
        }
        const JsonValue known = options();
        for (const auto& change : changes.items()) {
            if (!known.contains(change.key())) {
                throw Error(
                    ErrorKind::invalid_argument, "",
                    "the job " + detail::in_quotes(name()) + " has no option " + detail::in_quotes(change.key()));
            }
        }
        return model_->with_options(changes);
    }

    /// The job's own functions. `plan_job` and `run_job` call them.
    [[nodiscard]] std::variant<Plan, Change> plan(const JobContext& context) const { return model_->plan(context); }
    [[nodiscard]] std::variant<Receipt, Change> run(const JobRun& run) const { return model_->run(run); }

private:
    struct Interface {
        virtual ~Interface() = default;
        [[nodiscard]] virtual JsonValue options() const = 0;
        [[nodiscard]] virtual JsonValue option_types() const = 0;
        [[nodiscard]] virtual AnyJob with_options(const JsonValue& changes) const = 0;
        [[nodiscard]] virtual std::variant<Plan, Change> plan(const JobContext& context) const = 0;
        [[nodiscard]] virtual std::variant<Receipt, Change> run(const JobRun& run) const = 0;

        std::string_view name;
        RootKind format = RootKind::delta;
        JobTraits traits;
        bool is_cleaner = false;
        bool skips_trash = false;
        const std::type_info* type = nullptr;
    };

    template <class J>
    class Model final : public Interface {
    public:
        explicit Model(J job) : job_(std::move(job)) {
            name = J::name;
            format = J::format;
            is_cleaner = std::same_as<decltype(job_.plan(std::declval<const JobContext&>())), Plan>;
            type = &typeid(J);
            if constexpr (requires { J::traits; }) {
                traits = J::traits;
            }
            if constexpr (requires { job_.skips_trash(); }) {
                skips_trash = job_.skips_trash();
            }
        }

        [[nodiscard]] JsonValue options() const override { return detail::options_json(job_.options); }
        [[nodiscard]] JsonValue option_types() const override { return detail::option_types_json(job_.options); }
        [[nodiscard]] AnyJob with_options(const JsonValue& changes) const override {
            J job = job_;
            detail::for_each_option(
                job.options, [&](const std::string& key, auto& value) { detail::read_option(changes, key, value); });
            return job;
        }
        [[nodiscard]] std::variant<Plan, Change> plan(const JobContext& context) const override {
            return job_.plan(context);
        }
        [[nodiscard]] std::variant<Receipt, Change> run(const JobRun& run) const override { return job_.run(run); }

    private:
        J job_;
    };

    std::shared_ptr<const Interface> model_;
};

}  // namespace dredge::lake
