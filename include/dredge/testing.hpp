#pragma once

// Mocks and law suites for the core policies. Those of other policies are included by name.
#include <dredge/testing/clock_laws.hpp>
#include <dredge/testing/counting_fs.hpp>
#include <dredge/testing/faulty_fs.hpp>
#include <dredge/testing/file_system_laws.hpp>
#include <dredge/testing/flat_fs.hpp>
