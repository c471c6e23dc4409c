find_package(CLI11 2.3 CONFIG QUIET)
find_package(fmt CONFIG QUIET)
find_package(indicators CONFIG QUIET)
if(NOT (CLI11_FOUND AND fmt_FOUND AND indicators_FOUND AND TARGET dredge::json))
  message(NOTICE "The dredge command is left out: it needs CLI11, fmt, indicators and nlohmann_json")
  return()
endif()

set(DREDGE_CLI_COMPONENTS "" CACHE STRING "The components whose commands are built; empty for all")
# The commands of every table format, and merge, come with the lake's.
list(TRANSFORM DREDGE_CLI_COMPONENTS REPLACE "^(columnar|delta|hudi|iceberg)$" lake OUTPUT_VARIABLE wanted)

# The stores' SDKs get a unit of their own, which is optimised because listings pass through it.
add_library(command_stores OBJECT storage.cpp)
target_link_libraries(command_stores PUBLIC $<TARGET_NAME_IF_EXISTS:dredge::s3> $<TARGET_NAME_IF_EXISTS:dredge::azure>
                      $<TARGET_NAME_IF_EXISTS:dredge::gcs>)
dredge_program(command_stores core)
target_compile_options(command_stores PRIVATE $<$<CONFIG:Release>:-O1>)

dredge_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/storage.cpp$")
add_executable(dredge_cli ${sources})
target_include_directories(dredge_cli PRIVATE .)
target_link_libraries(dredge_cli PRIVATE CLI11::CLI11 fmt::fmt indicators::indicators command_stores)
dredge_program(dredge_cli json)
# It only parses flags and prints.
target_compile_options(dredge_cli PRIVATE $<$<CONFIG:Release>:-Og>)
# Packages name their own dependencies too, and each such library slows every symbol's look-up at start.
target_link_options(dredge_cli PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
set_target_properties(dredge_cli PROPERTIES OUTPUT_NAME dredge INSTALL_RPATH_USE_LINK_PATH ON
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Adds the sources in `folder` if `component` is there and wanted, and otherwise their stand-in from absent/.
# APART gives them a unit of their own, at full optimisation, for the library's templates that they instantiate.
function(dredge_command_part folder component)
  cmake_parse_arguments(PARSE_ARGV 2 part APART "" "")
  if(NOT TARGET dredge::${component} AND folder IN_LIST wanted)
    message(FATAL_ERROR "The commands in DREDGE_CLI_COMPONENTS need the component ${component}, which is not there")
  elseif(NOT TARGET dredge::${component} AND NOT wanted)
    message(NOTICE "The dredge command lacks the commands that need the component ${component}")
  endif()
  if(NOT TARGET dredge::${component} OR (wanted AND NOT folder IN_LIST wanted))
    target_sources(dredge_cli PRIVATE absent/${folder}.cpp)
    return()
  endif()
  dredge_sources(sources ${folder})
  if(part_APART)
    add_library(commands_${folder} OBJECT ${sources})
    target_include_directories(commands_${folder} PRIVATE .)
    target_link_libraries(commands_${folder} PRIVATE fmt::fmt)
    dredge_program(commands_${folder} ${component})
    set(sources $<TARGET_OBJECTS:commands_${folder}>)
  endif()
  target_sources(dredge_cli PRIVATE ${sources})
  target_link_libraries(dredge_cli PRIVATE dredge::${component} dredge_runtime_${component})
endfunction()

dredge_command_part(lake lake)
if(TARGET dredge::lake AND (NOT wanted OR lake IN_LIST wanted))
  dredge_command_part(iceberg_rest iceberg_rest)
  dredge_command_part(lake_rewrite lake_rewrite)
endif()
dredge_command_part(tier tier_json APART)
dredge_command_part(properties_server properties_server APART)
