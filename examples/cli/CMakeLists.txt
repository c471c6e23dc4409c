find_package(CLI11 2.3 CONFIG QUIET)
find_package(fmt CONFIG QUIET)
find_package(indicators CONFIG QUIET)
if(NOT (CLI11_FOUND AND fmt_FOUND AND indicators_FOUND AND TARGET dredge::needs::nlohmann_json))
  message(NOTICE "The dredge command is left out: it needs CLI11, fmt, indicators and nlohmann_json")
  return()
endif()

set(DREDGE_CLI_COMPONENTS "" CACHE STRING "The components whose commands are built; empty for all")

dredge_sources(sources .)
add_executable(dredge_cli ${sources})
target_link_libraries(dredge_cli PRIVATE CLI11::CLI11 fmt::fmt indicators::indicators dredge::needs::nlohmann_json)
dredge_program(dredge_cli core)
target_link_libraries(dredge_cli PRIVATE $<TARGET_NAME_IF_EXISTS:dredge::s3>)
set_target_properties(dredge_cli PROPERTIES OUTPUT_NAME dredge INSTALL_RPATH_USE_LINK_PATH ON
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Each component's folder adds its commands to the program.
foreach(component IN LISTS dredge_components)
  dredge_sources(sources ${component})
  if(sources AND (NOT DREDGE_CLI_COMPONENTS OR component IN_LIST DREDGE_CLI_COMPONENTS))
    add_library(commands_${component} OBJECT ${sources})
    target_include_directories(commands_${component} PRIVATE .)
    target_link_libraries(commands_${component} PRIVATE fmt::fmt dredge::needs::nlohmann_json)
    dredge_program(commands_${component} ${component})
    target_link_libraries(dredge_cli PRIVATE commands_${component})
  endif()
endforeach()
