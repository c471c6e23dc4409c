# The compiled half of the Python module. ./dev wheel sets DREDGE_PYTHON to an interpreter that has nanobind.

set(Python_EXECUTABLE "${DREDGE_PYTHON}")
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 2.12 CONFIG REQUIRED)
if(NOT dredge_has_everything)
  message(FATAL_ERROR "The Python module needs every component")
endif()

dredge_sources(sources native)
# The stable ABI applies from Python 3.12.
nanobind_add_module(dredge_python STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
dredge_program(dredge_python lake_rewrite lake_policy ${dredge_catalogs})
target_link_libraries(dredge_python PRIVATE command_stores)
target_include_directories(dredge_python PRIVATE ../dredge)
# It only passes arguments on.
target_compile_options(dredge_python PRIVATE $<$<CONFIG:Release>:-Og>)
# With one exported symbol, nothing of Dredge's can bind to another library's copy of it, or the other way round.
target_link_options(dredge_python PRIVATE LINKER:--as-needed
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map")
set_target_properties(dredge_python PROPERTIES OUTPUT_NAME _native EXCLUDE_FROM_ALL ON
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}")
