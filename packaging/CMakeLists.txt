include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(generated ${CMAKE_CURRENT_BINARY_DIR})

# The command, with its man page and completions.

add_executable(linemill_fill_template fill_template.cpp)
target_link_libraries(linemill_fill_template PRIVATE linemill_cli)
string(TIMESTAMP today %Y-%m-%d UTC)  # or SOURCE_DATE_EPOCH's day
set(filled linemill.1 linemill.bash linemill.zsh)
foreach(name IN LISTS filled)
  add_custom_command(OUTPUT ${name} DEPENDS linemill_fill_template ${name}.in VERBATIM
    COMMAND linemill_fill_template ${CMAKE_CURRENT_SOURCE_DIR}/${name}.in ${name} ${today})
endforeach()
add_custom_target(linemill_manual DEPENDS ${filled})
add_dependencies(linemill_command linemill_manual)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
install(TARGETS linemill_command)
install(FILES ${generated}/linemill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/linemill.bash RENAME linemill
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/linemill.zsh RENAME _linemill
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/linemill)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/linemill)

# The library. Its package files hold relative paths only, so an installed tree can be moved.

write_basic_package_version_file(linemill-config-version.cmake COMPATIBILITY SameMinorVersion)
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN linemill_modules ", " required_modules)
string(REPLACE ">=" " >= " required_modules "${required_modules}")
configure_file(linemill.pc.in linemill.pc @ONLY)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/linemill)
install(TARGETS linemill EXPORT linemill-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../include/linemill TYPE INCLUDE)
install(EXPORT linemill-targets NAMESPACE linemill:: DESTINATION ${package_dir})
install(FILES linemill-config.cmake ../cmake/dependencies.cmake
              ${generated}/linemill-config-version.cmake
        DESTINATION ${package_dir})
install(FILES ${generated}/linemill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  include(debian.cmake)
endif()
