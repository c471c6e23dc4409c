#include <dredge/iceberg/catalogs/connect.hpp>
#include <dredge/lake/cluster/worker.hpp>
#include <dredge/lake/frontend/catalog_arguments.hpp>
#include <dredge/lake/jobs/rewrites.hpp>

#include "call.hpp"
#include "storage.hpp"

#include <thrift/TOutput.h>

#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace dredge::python {

namespace {

using Texts = std::vector<std::string>;
using Pairs = std::vector<std::tuple<std::string, std::string>>;
/// Gives the replies, or the reason why there are none.
using RunTasks = std::function<std::variant<std::string, Texts>(Texts)>;

StoreProperties properties_of(const Pairs& pairs) {
    StoreProperties properties;
    for (const auto& [key, value] : pairs) {
        properties[key] = value;
    }
    return properties;
}

/// `fields` are those of Python's `Catalog` that are set.
iceberg::CatalogOptions catalog_options(const Pairs& fields, const Pairs& properties) {
    StoreProperties given = properties_of(fields);
    const iceberg::RestOptions usual;
    const Duration timeout = given.contains("timeout") ? parse_duration(given["timeout"]) : usual.timeout;
    return {.connection = {.url = given["uri"],
                           .warehouse = given["warehouse"],
                           .token = given["token"],
                           .credential = given["credential"],
                           .oauth_url = given["oauth_url"],
                           .oauth_scope = given.contains("oauth_scope") ? given["oauth_scope"] : usual.oauth_scope,
                           .ca_file = given["ca_file"],
                           .timeout = timeout,
                           .properties = properties_of(properties)},
            .catalog_name = given["name"],
            .signing_name = given["signing_name"],
            .signing_region = given["signing_region"]};
}

lake::Workers workers_of(std::size_t slots, const RunTasks& run_tasks) {
    const auto run = [run_tasks = std::make_shared<RunTasks>(run_tasks)](std::span<const std::string> tasks) {
        auto replies = (*run_tasks)(Texts(tasks.begin(), tasks.end()));
        if (const auto* problem = std::get_if<std::string>(&replies)) {
            throw Error(ErrorKind::io, "", "the workers failed: " + *problem);
        }
        return std::get<Texts>(std::move(replies));
    };
    return {.slots = slots, .run = run};
}

Connection connect(const Call& call, const Pairs& storage, const std::optional<iceberg::CatalogOptions>& catalog,
                   std::size_t threads, const std::optional<lake::Workers>& workers) {
    const auto has_missed_folders = std::make_shared<bool>(false);
    lake::SessionOptions options{.stores = cli::stores_with(parse_storage_options(properties_of(storage))),
                                 .threads = threads,
                                 .workers = workers};
    options.on_search = [call, has_missed_folders](const lake::Lake& found) {
        call.notices(lake::notices_of(found));
        *has_missed_folders = *has_missed_folders || !found.unlisted.empty();
    };
    if (catalog) {
        options.catalog =
            until_stopped(call.stop_token(), [&] { return iceberg::connect_to_catalog(*catalog, options.stores); });
    }
    return {call, lake::Session(std::move(options)), catalog ? lake::catalog_arguments(*catalog) : Texts{},
            has_missed_folders};
}

}  // namespace

void bind_connections(nb::module_& module) {
    // Thrift would also print each error that it throws.
    apache::thrift::GlobalOutput.setOutputFunction([](const char* /*message*/) {});
    nb::class_<iceberg::CatalogOptions>(module, "Catalog").def(nb::new_(&catalog_options));
    nb::class_<lake::Workers>(module, "Workers").def(nb::new_(&workers_of));
    const nb::class_<Connection> connection(module, "Connection");
    module.def("connect", &connect, WithoutGil());
    module.def("check_storage_options",
               [](const Pairs& storage) { static_cast<void>(parse_storage_options(properties_of(storage))); });
    nb::class_<lake::Worker>(module, "Worker")
        .def(nb::new_([](const Connection& through) { return lake::Worker(through.session); }))
        .def("run", [](lake::Worker& worker, const std::string& task) { return worker.run(task); }, WithoutGil());
}

}  // namespace dredge::python
