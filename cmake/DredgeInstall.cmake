include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/dredge")
configure_package_config_file(cmake/dredge-config.cmake.in dredge-config.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(dredge-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/dredge TYPE INCLUDE)
install(DIRECTORY cmake/components DESTINATION "${package_dir}")
install(FILES "${PROJECT_BINARY_DIR}/dredge-config.cmake"
              "${PROJECT_BINARY_DIR}/dredge-config-version.cmake"
        DESTINATION "${package_dir}")

# pkg-config cannot choose by what a machine has, so its file covers the components that link nothing.
file(RELATIVE_PATH pkg_config_to_headers "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/dredge.pc.in dredge.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/dredge.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")

if(TARGET dredge_cli)
  install(TARGETS dredge_cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
