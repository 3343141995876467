# `cpack` in the build folder makes a .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The stiction developers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
  "It solves LCPs, friction problems, linear and quadratic programs and assignments,
and can take the place of Bullet's solver. This package holds the static
libraries, their headers and CMake package, and the command line.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# dpkg-shlibdeps sees what the program needs, but not what the static libraries do.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libhwy-dev (>= 1.0)")
if(STICTION_HAS_METIS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libmetis-dev")
endif()
set(recommended "")
if(STICTION_HAS_IO)
  list(APPEND recommended libfmt-dev libhdf5-dev zlib1g-dev)
endif()
if(STICTION_HAS_LZF)
  list(APPEND recommended liblzf-dev)
endif()
if(STICTION_HAS_BULLET)
  list(APPEND recommended libbullet-dev libfmt-dev)
endif()
list(REMOVE_DUPLICATES recommended)
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
if(TARGET stiction_mpi)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
endif()

include(CPack)
