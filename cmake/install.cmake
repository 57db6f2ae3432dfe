include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/linemill)

install(TARGETS linemill_command)
install(TARGETS linemill EXPORT linemill-targets)
install(DIRECTORY include/linemill TYPE INCLUDE)
install(EXPORT linemill-targets NAMESPACE linemill:: DESTINATION ${package_dir})
write_basic_package_version_file(linemill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/linemill-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/linemill-config-version.cmake
        DESTINATION ${package_dir})
