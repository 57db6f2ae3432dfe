# Two packages, so that the command does not bring ten libraries' headers with it.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_CONTACT "The linemill authors <linemill@example.invalid>"
    CACHE STRING "The maintainer that the Debian packages name")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME linemill)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION
"linemill slices, searches, counts, converts and splits logs, CSV, TSV and
JSON Lines in bounded memory. It takes the place of a pipeline of zcat, grep,
cut, sed and split.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME liblinemill-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SOURCE linemill)
# The command depends on the very ABIs that the static library was compiled for, so depending on it
# keeps the library off a release that has others.
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
  "linemill (= ${PROJECT_VERSION})"
  libdeflate-dev libfmt-dev libhwy-dev libisal-dev libpcre2-dev libsimdjson-dev libssl-dev
  liburing-dev libxxhash-dev libzstd-dev "pkgconf | pkg-config")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION
"The static C++20 library behind the linemill command, with its headers and
its CMake and pkg-config files.")

include(CPack)
