find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND)
  message(NOTICE "Benchmarks left out: they need Google Benchmark")
  return()
endif()

# The sources in a component's folder make the program bench_<component>.
add_custom_target(dredge_benchmarks)
foreach(component IN LISTS dredge_components)
  dredge_sources(sources ${component})
  if(sources)
    add_executable(bench_${component} ${sources})
    target_link_libraries(bench_${component} PRIVATE benchmark::benchmark_main)
    target_include_directories(bench_${component} PRIVATE ../tests)
    dredge_program(bench_${component} ${component})
    add_dependencies(dredge_benchmarks bench_${component})
  endif()
endforeach()

if(TARGET bench_tier AND TARGET dredge::s3)
  target_link_libraries(bench_tier PRIVATE dredge::s3)
endif()

# In one unit, each benchmark would use up the others' budget for inlining.
if(TARGET bench_merge)
  set_target_properties(bench_merge PROPERTIES UNITY_BUILD OFF)
endif()
