# Users' projects, built outside the checkout. They would only repeat themselves under sanitizers.
if(STICTION_SANITIZE OR NOT STICTION_INSTALL)
  return()
endif()

foreach(way install fetch)
  add_test(NAME package_${way} COMMAND ${CMAKE_COMMAND}
    -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DVERSION=${PROJECT_VERSION}
    -DGENERATOR=${CMAKE_GENERATOR} -DCXX=${CMAKE_CXX_COMPILER}
    -DNVCC=$<$<BOOL:${STICTION_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>
    -DHAS_PROGRAMS=${STICTION_PROGRAMS} -DHAS_BULLET=${STICTION_HAS_BULLET}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/${way}_test.cmake)
endforeach()
