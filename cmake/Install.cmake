# What `cmake --install` puts in place. No path in it depends on the prefix, so it may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(STICTION_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/stiction)

# Each library is exported on its own, so that a user loads only those whose dependencies are there.
function(stiction_install_library name)
  set_target_properties(stiction_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS stiction_${name} EXPORT stiction-${name}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT stiction-${name} NAMESPACE stiction:: FILE ${name}-targets.cmake
    DESTINATION ${STICTION_PACKAGE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include/stiction/${name})
    install(DIRECTORY include/stiction/${name} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/stiction
      PATTERN internal EXCLUDE)
  endif()
endfunction()

# With its own copy of CUDA's runtime, the package links on a machine without the toolkit.
set(cudart_dir ${CMAKE_INSTALL_LIBDIR}/stiction)
if(STICTION_HAS_CUDA)
  get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
  file(REAL_PATH ${cudart} cudart)
  install(FILES ${cudart} DESTINATION ${cudart_dir} RENAME libcudart_static.a)
endif()

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/stiction-config.cmake.in
  ${PROJECT_BINARY_DIR}/package/stiction-config.cmake
  INSTALL_DESTINATION ${STICTION_PACKAGE_DIR} PATH_VARS cudart_dir
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/stiction-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/stiction-config.cmake
  ${PROJECT_BINARY_DIR}/package/stiction-config-version.cmake
  ${CMAKE_CURRENT_LIST_DIR}/Bullet.cmake
  ${CMAKE_CURRENT_LIST_DIR}/Mujoco.cmake
  DESTINATION ${STICTION_PACKAGE_DIR})

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/stiction RENAME copyright)
