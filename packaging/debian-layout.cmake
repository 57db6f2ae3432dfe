# Run by CPack on the staged files, to make them what Debian expects.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/command/usr/share)

execute_process(COMMAND gzip -9n ${share}/man/man1/linemill.1 COMMAND_ERROR_IS_FATAL ANY)
# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(RENAME ${share}/doc/linemill/LICENSE ${share}/doc/linemill/copyright)
file(COPY ${share}/doc/linemill/copyright
     DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/library/usr/share/doc/liblinemill-dev)
