# The library's heavy functions, compiled once for the command, the tests, the examples and the benchmarks.
# See core/detail/linkage.hpp. Nothing here is installed: for its users, Dredge is header-only.

# The components of a unit instantiate many of the same templates, which are then compiled once.
if(DREDGE_JOIN_UNITS)
  foreach(component IN ITEMS columnar delta hudi iceberg)
    set(unit_of_${component} formats)
  endforeach()
  foreach(component IN ITEMS delta_rewrite lake_rewrite lake_policy)
    set(unit_of_${component} lake)
  endforeach()
  foreach(component IN LISTS dredge_catalogs)
    set(unit_of_${component} catalogs)
  endforeach()
endif()

# These spend their time in requests and in the other components, and -O1 compiles them in two thirds of the time.
set(mostly_waiting delta_rewrite ${dredge_catalogs} lake lake_rewrite lake_policy)

# Compiles the source of `component` in the library `unit`.
function(dredge_add_to_unit unit component)
  if(NOT TARGET ${unit})
    add_library(${unit} OBJECT EXCLUDE_FROM_ALL)
    target_sources(${unit} INTERFACE $<TARGET_OBJECTS:${unit}>)
    dredge_program(${unit} HEADER_ONLY)
    dredge_fit_for_module(${unit})
    target_compile_definitions(${unit} PRIVATE DREDGE_SEPARATE_COMPILATION)
  endif()
  target_sources(${unit} PRIVATE ${component}.cpp)
  target_link_libraries(${unit} PRIVATE dredge::${component})
  if(component IN_LIST mostly_waiting)
    target_compile_options(${unit} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()

# dredge_runtime_<component> links the units below the component, and then its own. The linker keeps the first copy
# of an inline function, and in this order that is the best optimised one.
foreach(component IN LISTS dredge_components)
  get_target_property(below dredge::${component} INTERFACE_LINK_LIBRARIES)
  list(FILTER below EXCLUDE REGEX "::needs::")
  list(TRANSFORM below REPLACE "dredge::" "dredge_runtime_")
  add_library(dredge_runtime_${component} INTERFACE)
  target_compile_definitions(dredge_runtime_${component} INTERFACE DREDGE_SEPARATE_COMPILATION)
  target_link_libraries(dredge_runtime_${component} INTERFACE ${below})
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${component}.cpp")
    set(unit dredge_unit_${component})
    if(DEFINED unit_of_${component})
      set(unit dredge_unit_${unit_of_${component}})
    endif()
    dredge_add_to_unit(${unit} ${component})
    target_link_libraries(${unit} INTERFACE ${below})
    target_link_libraries(dredge_runtime_${component} INTERFACE ${unit})
  endif()
endforeach()
