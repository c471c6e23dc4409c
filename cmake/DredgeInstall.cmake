include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/dredge")
configure_package_config_file(cmake/dredge-config.cmake.in dredge-config.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(dredge-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/dredge TYPE INCLUDE)
install(FILES cmake/DredgeComponents.cmake
              "${PROJECT_BINARY_DIR}/dredge-config.cmake"
              "${PROJECT_BINARY_DIR}/dredge-config-version.cmake"
        DESTINATION "${package_dir}")
if(TARGET dredge_cli)
  install(TARGETS dredge_cli)
endif()
