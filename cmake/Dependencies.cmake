# Finds what the libraries need, and sets STICTION_HAS_<part> for each optional part.

# Sets STICTION_HAS_<part>, or stops if the part cannot be done without. MISSING lists the Debian
# packages that it lacks, and WANTED_BY the options that need it.
function(stiction_decide part target)
  cmake_parse_arguments(PARSE_ARGV 2 "" "" "" "MISSING;WANTED_BY")
  set(option STICTION_${part})
  if(NOT ${option})
    set(obstacle "${option} is ${${option}}")
  elseif(_MISSING)
    list(JOIN _MISSING ", " packages)
    set(obstacle "what Debian calls ${packages} was not found")
    if(NOT ${option} STREQUAL "AUTO")
      list(APPEND _WANTED_BY ${option})
    endif()
  else()
    set(STICTION_HAS_${part} ON PARENT_SCOPE)
    return()
  endif()

  foreach(wanting IN LISTS _WANTED_BY)
    if(${wanting})
      message(FATAL_ERROR "${wanting} needs ${target}, but ${obstacle}. "
        "Provide that, or set ${wanting}=OFF.")
    endif()
  endforeach()
  message(STATUS "stiction: without ${target}, since ${obstacle}")
  set(STICTION_HAS_${part} OFF PARENT_SCOPE)
endfunction()

# find_package, which appends the Debian package to the list `missing` instead of failing.
macro(stiction_look_for debian_package package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

# btScalar is part of a C++ symbol's name, so a call with one links only in the right precision.
function(stiction_check_bullet_precision)
  try_compile(links SOURCE_FROM_CONTENT bullet_precision.cpp [[
    #include <btBulletDynamicsCommon.h>
    #include <LinearMath/btPolarDecomposition.h>
    int main() {
      const btPolarDecomposition from_linear_math(btScalar(1));
      btCapsuleShape from_collision(btScalar(1), btScalar(1));
      const btRigidBody from_dynamics(btScalar(1), nullptr, &from_collision);
    }]]
    LINK_LIBRARIES stiction::bullet NO_CACHE OUTPUT_VARIABLE log)
  if(NOT links)
    get_target_property(libraries stiction::bullet INTERFACE_LINK_LIBRARIES)
    message(FATAL_ERROR
      "Bullet's headers and libraries do not agree on the precision of btScalar. "
      "STICTION_BULLET_DOUBLE is ${STICTION_BULLET_DOUBLE}; set it to match ${libraries}, and do "
      "not define BT_USE_DOUBLE_PRECISION by hand.\n${log}")
  endif()
endfunction()

set(missing "")
# Eigen 5 refuses a request for 3.4, and Eigen 3.4 takes no range that crosses a major version.
find_package(Eigen3 5 QUIET NO_MODULE)
if(NOT Eigen3_FOUND)
  stiction_look_for(libeigen3-dev Eigen3 3.4 NO_MODULE)
endif()
stiction_look_for(libhwy-dev hwy 1.0)
if(missing)
  list(JOIN missing " " packages)
  message(FATAL_ERROR "stiction needs Eigen 3.4 and Highway 1.0. On Debian or Ubuntu, run "
    "`apt install ${packages}`. Elsewhere, add their prefixes to CMAKE_PREFIX_PATH.")
endif()

find_package(Threads REQUIRED)

if(STICTION_OPENMP)
  stiction_look_for(libomp-dev OpenMP COMPONENTS CXX)
endif()
stiction_decide(OPENMP "OpenMP's limits on threads" MISSING ${missing})

set(missing "")
if(STICTION_METIS)
  find_path(STICTION_METIS_INCLUDE_DIR metis.h)
  find_library(STICTION_METIS_LIBRARY metis)
  # Only in glibc is the state of rand(), which METIS draws from, that of setstate().
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__GLIBC__ cstdlib STICTION_HAS_GLIBC)
  if(NOT STICTION_METIS_INCLUDE_DIR OR NOT STICTION_METIS_LIBRARY)
    list(APPEND missing libmetis-dev)
  elseif(NOT STICTION_HAS_GLIBC)
    list(APPEND missing libc6-dev)
  endif()
endif()
stiction_decide(METIS METIS MISSING ${missing})

set(missing "")
if(STICTION_IO)
  stiction_look_for(libfast-float-dev FastFloat)
  stiction_look_for(libfmt-dev fmt)
  stiction_look_for(libhdf5-dev HDF5 1.10 COMPONENTS C)
  stiction_look_for(zlib1g-dev ZLIB)
endif()
stiction_decide(IO stiction::io MISSING ${missing} WANTED_BY STICTION_PROGRAMS)

set(STICTION_HAS_LZF OFF)
if(STICTION_HAS_IO)
  set(missing "")
  if(STICTION_LZF)
    stiction_look_for(liblzf-dev liblzf NO_MODULE)
  endif()
  stiction_decide(LZF "LZF in HDF5 files" MISSING ${missing})
endif()

set(missing "")
if(STICTION_BULLET)
  stiction_look_for(libfmt-dev fmt)
  include(${CMAKE_CURRENT_LIST_DIR}/Bullet.cmake)
  if(TARGET stiction::bullet)
    set_target_properties(stiction::bullet PROPERTIES IMPORTED_GLOBAL ON)
    stiction_check_bullet_precision()
  else()
    list(APPEND missing libbullet-dev)
  endif()
endif()
stiction_decide(BULLET stiction::scene MISSING ${missing} WANTED_BY STICTION_PROGRAMS)

set(STICTION_MUJOCO_ROOT "" CACHE PATH "A folder with MuJoCo's library and include/, such as its wheel's")
set(STICTION_HAS_MUJOCO OFF)
if(STICTION_MUJOCO)
  if(STICTION_PYTHON)
    find_package(Python 3.11 QUIET COMPONENTS Interpreter)
  endif()
  include(${CMAKE_CURRENT_LIST_DIR}/Mujoco.cmake)
  if(TARGET mujoco::mujoco)
    set(STICTION_HAS_MUJOCO ON)
  elseif(STICTION_MUJOCO STREQUAL "AUTO")
    message(STATUS "stiction: without stiction::mujoco, since MuJoCo 4.2 was not found")
  else()
    message(FATAL_ERROR "STICTION_MUJOCO needs MuJoCo 4.2, which was not found. Set "
      "STICTION_MUJOCO_ROOT to the folder of its wheel or its release, or set STICTION_MUJOCO=OFF.")
  endif()
endif()
