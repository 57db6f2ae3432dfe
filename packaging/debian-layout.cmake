# Run by CPack on the staged files, to make them what Debian expects.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/command/usr/share)

execute_process(COMMAND gzip -9n ${share}/man/man1/linemill.1 COMMAND_ERROR_IS_FATAL ANY)
# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

set(doc ${share}/doc/linemill)
file(RENAME ${doc}/LICENSE ${doc}/copyright)
file(RENAME ${doc}/CHANGELOG.md ${doc}/changelog)
execute_process(COMMAND gzip -9n ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${doc}/copyright ${doc}/changelog.gz
     DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/library/usr/share/doc/liblinemill-dev)
