# Helpers for Dredge's own programs: the command, tests, examples and benchmarks.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  # Our own programs must see the warnings in our own headers.
  set_target_properties(dredge::core PROPERTIES SYSTEM OFF)
endif()

# GCC otherwise spends a twentieth of its time collecting garbage. The size is in KiB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1500000>)

# The catalogs' clients that were found.
set(dredge_catalogs ${dredge_components})
list(FILTER dredge_catalogs INCLUDE REGEX "^iceberg_(rest|sqlite|postgres|aws|hive)$")

set(dredge_has_everything FALSE)
if(NOT dredge_left_out AND NOT DREDGE_COMPONENTS)
  set(dredge_has_everything TRUE)
endif()

# Links `target` with the named components, and with their compiled parts from tools/runtime unless it is HEADER_ONLY.
# Its sources compile as one unit, so that the heavy headers are parsed once.
function(dredge_program target)
  cmake_parse_arguments(PARSE_ARGV 1 program HEADER_ONLY "" "")
  foreach(component IN LISTS program_UNPARSED_ARGUMENTS)
    target_link_libraries(${target} PRIVATE dredge::${component})
    if(NOT program_HEADER_ONLY)
      target_link_libraries(${target} PRIVATE dredge_runtime_${component})
    endif()
  endforeach()
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                         -Wno-sign-conversion -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    # The macros of Arrow and doctest use __COUNTER__.
    target_compile_options(${target} PRIVATE -Wno-c2y-extensions)
  endif()
  set_target_properties(${target} PROPERTIES
                        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        COMPILE_WARNING_AS_ERROR ${DREDGE_WARNINGS_AS_ERRORS})
endfunction()

# Lets the Python module link the same objects as the command. Nothing in them is exported, so they are as fast.
function(dredge_fit_for_module target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
endfunction()

# Sets `variable` to the C++ sources directly in the named folders.
function(dredge_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
