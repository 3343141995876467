# Finds Bullet in the precision that STICTION_BULLET_DOUBLE asks for, as the target stiction::bullet.
# Bullet's own CMake package has no targets, and on Debian it has two names and relative paths.

find_path(STICTION_BULLET_INCLUDE_DIR btBulletDynamicsCommon.h PATH_SUFFIXES bullet)

# Debian marks the double libraries with a suffix. A build from source does not, so the plain name
# is tried too, and the check below tells what it holds.
function(stiction_find_bullet_library name result)
  if(STICTION_BULLET_DOUBLE)
    set(variable STICTION_${name}_DOUBLE)
    find_library(${variable} NAMES ${name}-float64 ${name})
  else()
    set(variable STICTION_${name}_FLOAT)
    find_library(${variable} NAMES ${name})
  endif()
  mark_as_advanced(${variable})
  set(${result} ${${variable}} PARENT_SCOPE)
endfunction()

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

stiction_find_bullet_library(BulletDynamics bullet_dynamics)
stiction_find_bullet_library(BulletCollision bullet_collision)
stiction_find_bullet_library(LinearMath bullet_math)

if(STICTION_BULLET_INCLUDE_DIR AND bullet_dynamics AND bullet_collision AND bullet_math)
  add_library(stiction::bullet INTERFACE IMPORTED GLOBAL)
  target_include_directories(stiction::bullet INTERFACE ${STICTION_BULLET_INCLUDE_DIR})
  target_link_libraries(stiction::bullet INTERFACE
    ${bullet_dynamics} ${bullet_collision} ${bullet_math})
  if(STICTION_BULLET_DOUBLE)
    target_compile_definitions(stiction::bullet INTERFACE BT_USE_DOUBLE_PRECISION)
  endif()
  stiction_check_bullet_precision()
elseif(STICTION_PROGRAMS OR NOT STICTION_BULLET STREQUAL "AUTO")
  message(FATAL_ERROR "Bullet was not found. Install libbullet-dev, or add its prefix to "
    "CMAKE_PREFIX_PATH. With STICTION_PROGRAMS=OFF and STICTION_BULLET=AUTO it is not needed.")
endif()
