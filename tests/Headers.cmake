# dredge_headers compiles each header alone, and links two units that include them all, which
# finds a definition that lacks `inline`.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${dredge_include_dir}" "${dredge_include_dir}/*.hpp")
set(folder "${CMAKE_CURRENT_BINARY_DIR}/headers")
set(units "${folder}/first.cpp" "${folder}/second.cpp")
set(all_includes "")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT "${folder}/${header}.cpp" CONTENT "#include <${header}>\n")
  list(APPEND units "${folder}/${header}.cpp")
  string(APPEND all_includes "#include <${header}>\n")
endforeach()
file(CONFIGURE OUTPUT "${folder}/first.cpp" CONTENT "${all_includes}int main() {}\n")
file(CONFIGURE OUTPUT "${folder}/second.cpp" CONTENT "${all_includes}")

add_executable(dredge_headers EXCLUDE_FROM_ALL ${units})
dredge_program(dredge_headers ${dredge_components})
target_compile_options(dredge_headers PRIVATE -O0)
set_target_properties(dredge_headers PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
