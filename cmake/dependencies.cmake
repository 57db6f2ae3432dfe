# Read by this build and by the installed package, since a static library brings its dependencies
# to whoever links it. scripts/install-packages names the Debian packages.
find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(linemill_deps REQUIRED IMPORTED_TARGET GLOBAL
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
