# Helpers for Dredge's own programs: the command, tests, examples and benchmarks.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  # Our own programs must see the warnings in our own headers.
  set_target_properties(dredge::core PROPERTIES SYSTEM OFF)
endif()

# Links `target` with the named components, and with S3 where it is there and they need storage.
# Its sources compile as one unit, so that the heavy headers are parsed once.
function(dredge_program target)
  foreach(component IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE dredge::${component})
  endforeach()
  if(TARGET dredge::s3 AND NOT ARGN MATCHES "^(core|merge)$")
    target_link_libraries(${target} PRIVATE dredge::s3)
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                         -Wno-sign-conversion -Wno-missing-field-initializers)
  set_target_properties(${target} PROPERTIES
                        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        COMPILE_WARNING_AS_ERROR ${DREDGE_WARNINGS_AS_ERRORS})
endfunction()

# Sets `variable` to the C++ sources directly in the named folders.
function(dredge_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
