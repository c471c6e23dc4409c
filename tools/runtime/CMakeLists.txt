# The library's heavy functions, compiled once for the command, the tests, the examples and the benchmarks.
# See core/detail/linkage.hpp. Nothing here is installed: for its users, Dredge is header-only.

# These spend their time in requests and in the other components, and -O1 compiles them in two thirds of the time.
set(mostly_waiting iceberg_rest lake)

foreach(component IN LISTS dredge_components)
  set(runtime dredge_runtime_${component})
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${component}.cpp" AND NOT component STREQUAL hudi)
    add_library(${runtime} STATIC EXCLUDE_FROM_ALL ${component}.cpp)
    dredge_program(${runtime} ${component} HEADER_ONLY)
    if(component IN_LIST mostly_waiting)
      target_compile_options(${runtime} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
    set(scope PUBLIC)
  else()
    add_library(${runtime} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_compile_definitions(${runtime} ${scope} DREDGE_SEPARATE_COMPILATION)
  get_target_property(below dredge::${component} INTERFACE_LINK_LIBRARIES)
  list(FILTER below EXCLUDE REGEX "::needs::")
  list(TRANSFORM below REPLACE "dredge::" "dredge_runtime_")
  target_link_libraries(${runtime} ${scope} ${below})
endforeach()

# Hudi's reader instantiates much of the columnar merge, so the two share a unit.
if(TARGET dredge::hudi)
  target_sources(dredge_runtime_columnar PRIVATE hudi.cpp)
  target_link_libraries(dredge_runtime_columnar PRIVATE dredge::hudi dredge_runtime_json)
endif()
