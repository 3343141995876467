# Finds Bullet in the precision that STICTION_BULLET_DOUBLE asks for, as the target stiction::bullet.
# Bullet's own CMake package has no targets, and on Debian it has two names and relative paths.
# The installed package includes this file too.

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

stiction_find_bullet_library(BulletDynamics bullet_dynamics)
stiction_find_bullet_library(BulletCollision bullet_collision)
stiction_find_bullet_library(LinearMath bullet_math)

if(STICTION_BULLET_INCLUDE_DIR AND bullet_dynamics AND bullet_collision AND bullet_math)
  add_library(stiction::bullet INTERFACE IMPORTED)
  target_include_directories(stiction::bullet INTERFACE ${STICTION_BULLET_INCLUDE_DIR})
  target_link_libraries(stiction::bullet INTERFACE
    ${bullet_dynamics} ${bullet_collision} ${bullet_math})
  if(STICTION_BULLET_DOUBLE)
    target_compile_definitions(stiction::bullet INTERFACE BT_USE_DOUBLE_PRECISION)
  endif()
endif()
