# Read by this build and by the installed package, since a static library brings its dependencies
# to whoever links it. Each sets linemill_find_mode first. scripts/install-packages and
# packaging/debian.cmake name the Debian packages, and environment.yml those of conda-forge.
set(linemill_modules
  libdeflate
  libhwy>=1.0
  libisal
  libzstd>=1.4
  libpcre2-8>=10.39
  libxxhash>=0.8
  libssl>=3 libcrypto
  liburing
  simdjson
)
find_package(Threads ${linemill_find_mode})
# A project that includes this one may have brought its own.
if(NOT TARGET fmt::fmt)
  find_package(fmt 8 ${linemill_find_mode})
endif()
find_package(PkgConfig ${linemill_find_mode})
pkg_check_modules(linemill_deps ${linemill_find_mode} IMPORTED_TARGET GLOBAL ${linemill_modules})
