# Each file in merge/compile_errors/ must fail to compile, with one error that matches the regular
# expression in its "// error: " line. Where it names a missing field, the whole message must be short.
dredge_sources(sources merge/compile_errors)
if(NOT TARGET dredge::merge)
  return()
endif()
string(REPEAT "[^\n]*\n" 30 thirty_lines)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} expected REGEX "^// error: " LIMIT_COUNT 1)
  string(REPLACE "// error: " "" expected "${expected}")
  set(too_much "error: .*error: ")
  if(name MATCHES "^misspelt")
    list(APPEND too_much "^${thirty_lines}")
  endif()
  add_test(NAME compile_error_${name}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${dredge_include_dir}
                   -idirafter ${DREDGE_hana_INCLUDE_DIR} ${source})
  set_tests_properties(compile_error_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}"
                                                        FAIL_REGULAR_EXPRESSION "${too_much}")
endforeach()
