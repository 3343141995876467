# Defines mujoco::mujoco, if MuJoCo 4.2 is found: as a CMake package, under STICTION_MUJOCO_ROOT, or
# in the wheel that Python_EXECUTABLE would import. The installed package uses this file too.

set(STICTION_MUJOCO_RELEASE 4.2)

function(_stiction_find_mujoco)
  if(NOT STICTION_MUJOCO_ROOT AND Python_EXECUTABLE)
    execute_process(COMMAND ${Python_EXECUTABLE} -c
      "import importlib.util as u; print(*u.find_spec('mujoco').submodule_search_locations, sep=';')"
      OUTPUT_VARIABLE STICTION_MUJOCO_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  foreach(root IN LISTS STICTION_MUJOCO_ROOT)
    set(name libmujoco.so.${STICTION_MUJOCO_RELEASE}.*)
    file(GLOB libraries ${root}/${name} ${root}/lib/${name})
    if(libraries AND EXISTS ${root}/include/mujoco/mujoco.h)
      list(GET libraries 0 library)
      add_library(mujoco::mujoco SHARED IMPORTED GLOBAL)
      set_target_properties(mujoco::mujoco PROPERTIES
        IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${root}/include)
      return()
    endif()
  endforeach()
  find_package(mujoco ${STICTION_MUJOCO_RELEASE}...<4.3 CONFIG QUIET)
endfunction()

if(NOT TARGET mujoco::mujoco)
  _stiction_find_mujoco()
endif()
