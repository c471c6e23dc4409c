find_package(doctest CONFIG REQUIRED)

add_custom_target(dredge_tests)
add_custom_target(dredge_drivers)
add_custom_target(dredge_checked)
add_dependencies(dredge_checked dredge_tests)

add_library(dredge_test_main OBJECT support/main.cpp)
target_link_libraries(dredge_test_main PUBLIC doctest::doctest)
target_include_directories(dredge_test_main PUBLIC .)
target_compile_definitions(dredge_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
# Under Clang 22 doctest names tests by line number, and those collide in a unity unit.
target_compile_definitions(dredge_test_main PUBLIC DOCTEST_COUNTER=__COUNTER__)
dredge_program(dredge_test_main core HEADER_ONLY)

# Tests spend longer compiling than running.
add_compile_options($<$<CONFIG:Release>:-Og> -D_GLIBCXX_ASSERTIONS)

# Adds the SOURCES, which need the components in NEEDS, to the doctest program test_<name>.
function(dredge_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;NEEDS")
  if(NOT TARGET test_${name})
    add_executable(test_${name} EXCLUDE_FROM_ALL)
    target_link_libraries(test_${name} PRIVATE dredge_test_main)
  endif()
  target_sources(test_${name} PRIVATE ${program_SOURCES})
  dredge_program(test_${name} ${program_NEEDS})
endfunction()

# A suite is the program test_<name>, built from the sources in FOLDERS. A whole run takes it as PART_OF a larger
# program, so that the heavy headers are compiled fewer times; `ctest -C alone` also has it by itself.
function(dredge_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "NEEDS;PART_OF" "FOLDERS;USES")
  dredge_sources(sources ${suite_FOLDERS})
  if(NOT TARGET dredge::${suite_NEEDS} OR NOT sources)
    return()
  endif()
  if(TARGET dredge::${suite_USES})
    list(APPEND suite_NEEDS ${suite_USES})
  endif()
  dredge_test_program(${name} SOURCES ${sources} NEEDS ${suite_NEEDS})
  set(whole ${name})
  if(suite_PART_OF)
    set(whole ${suite_PART_OF})
    dredge_test_program(${whole} SOURCES ${sources} NEEDS ${suite_NEEDS})
    add_test(NAME ${name} COMMAND test_${name} CONFIGURATIONS alone)
    set_tests_properties(${name} PROPERTIES LABELS suite)
  endif()
  if(NOT TEST ${whole})
    set_target_properties(test_${whole} PROPERTIES EXCLUDE_FROM_ALL OFF)
    add_dependencies(dredge_tests test_${whole})
    add_test(NAME ${whole} COMMAND test_${whole})
    set_tests_properties(${whole} PROPERTIES LABELS suite)
  endif()

  foreach(source IN LISTS sources)
    file(STRINGS ${source} mentions REGEX "\"concurrent\"")
    if(mentions)
      dredge_test_program(concurrent SOURCES ${source} NEEDS ${suite_NEEDS})
    endif()
  endforeach()
endfunction()

dredge_suite(columnar PART_OF formats NEEDS columnar FOLDERS merge/columnar codec/parquet)
dredge_suite(delta PART_OF formats NEEDS delta FOLDERS delta)
dredge_suite(iceberg PART_OF formats NEEDS iceberg FOLDERS iceberg codec)
dredge_suite(iceberg_rest PART_OF formats NEEDS iceberg_rest FOLDERS iceberg/rest)
dredge_suite(hudi PART_OF formats NEEDS hudi FOLDERS hudi)
dredge_suite(lake PART_OF formats NEEDS lake FOLDERS lake)
dredge_suite(threads PART_OF formats NEEDS lake FOLDERS threads)
dredge_suite(s3 PART_OF stores NEEDS s3 FOLDERS fs/s3)
dredge_suite(tier PART_OF stores NEEDS tier USES s3 FOLDERS tier)
dredge_suite(properties PART_OF stores NEEDS properties_server FOLDERS properties)
dredge_suite(core NEEDS core FOLDERS core fs table testing delta/core)
dredge_suite(merge NEEDS merge FOLDERS merge)

# For ThreadSanitizer: the doctest suite "concurrent", from every source that has a part of it.
add_test(NAME concurrent COMMAND test_concurrent CONFIGURATIONS alone)

if(dredge_has_everything)
  add_executable(simulation simulation/main.cpp)
  target_include_directories(simulation PRIVATE .)
  dredge_program(simulation lake tier properties)
  add_dependencies(dredge_checked simulation)
  add_test(NAME simulation COMMAND simulation 500)
endif()

# Each release's interface must still compile. Nothing in these units is linked or run.
# `./dev headers` compiles them header-only too.
if(dredge_has_everything)
  file(GLOB sources CONFIGURE_DEPENDS release/*/api.cpp)
  add_library(release_api OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(release_api PRIVATE .)
  dredge_program(release_api core s3 merge columnar delta iceberg iceberg_rest hudi tier properties
                 properties_server lake)
  target_compile_options(release_api PRIVATE -fsyntax-only -Wno-invalid-offsetof)
  set_target_properties(release_api PROPERTIES UNITY_BUILD OFF)
  add_dependencies(dredge_checked release_api)
endif()

# Drivers give the interop tests library calls that the command does not expose.
foreach(component IN LISTS dredge_components)
  dredge_sources(sources interop/drivers/${component})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(driver_${name} ${source})
    target_include_directories(driver_${name} PRIVATE .)
    dredge_program(driver_${name} ${component})
    add_dependencies(dredge_drivers driver_${name})
  endforeach()
endforeach()

# `./dev fuzz` builds this with Clang's libFuzzer.
if(dredge_has_everything)
  dredge_sources(sources fuzz)
  add_executable(dredge_fuzz EXCLUDE_FROM_ALL ${sources})
  dredge_program(dredge_fuzz lake properties)
endif()

if(TARGET dredge::merge)
  add_executable(merge_without_exceptions merge/no_exceptions/main.cpp)
  dredge_program(merge_without_exceptions merge HEADER_ONLY)
  target_compile_options(merge_without_exceptions PRIVATE -fno-exceptions -fno-rtti)
  add_dependencies(dredge_checked merge_without_exceptions)
  add_test(NAME merge_without_exceptions COMMAND merge_without_exceptions)
  set_tests_properties(merge_without_exceptions PROPERTIES PASS_REGULAR_EXPRESSION "dredge: a sum does not fit")
endif()

include(CompileErrors.cmake)
