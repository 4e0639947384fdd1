# `cpack` in the build folder makes tumble_VERSION_ARCHITECTURE.deb.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tumble authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Fits collision shapes to a 3D scene, steps it at a fixed tick, and streams the\n"
    "bodies to games, simulations and browsers. This package has the server with its\n"
    "viewer, and the engine and client libraries with their headers.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)

# Assimp is loaded when a file needs it, so dpkg-shlibdeps cannot see it.
string(REGEX MATCH "^[0-9]+" assimp_major "${ASSIMP_VERSION}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS libassimp${assimp_major})

include(CPack)
