# Makes the folder `work` outside the checkout, with a copy of the consumer in it.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})

function(fail why)
  file(REMOVE_RECURSE ${work})
  message(FATAL_ERROR "${why}")
endfunction()

# Runs a command that must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    fail("${command} ended with ${status}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Runs a command that must fail for this reason.
function(expect_refusal reason)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  string(REGEX REPLACE "[ \n]+" " " words "${output}")
  if(status EQUAL 0 OR NOT words MATCHES "${reason}")
    fail("Expected a refusal with '${reason}', but got ${status}:\n${output}")
  endif()
endfunction()

# Builds and runs the consumer, which must have been given nothing of CUDA's toolkit, Bullet or HDF5.
function(expect_lcp_alone build)
  run(${CMAKE_COMMAND} --build ${build} --verbose)
  string(REPLACE "${work}" "" commands "${output}")
  if(commands MATCHES "[^ ]*(nvcc|/cuda[^/ ]*/(include|lib|targets)|[Bb]ullet|hdf5)[^ ]*")
    fail("A user of stiction::lcp and stiction::step was given ${CMAKE_MATCH_0}")
  endif()
  run(${build}/solve)
  run(${build}/step)
endfunction()

set(configure ${CMAKE_COMMAND} -S consumer -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${CXX})

# Options under which CMake finds neither CUDA, Bullet nor HDF5.
load_cache(${BUILD} READ_WITH_PREFIX "" STICTION_BULLET_INCLUDE_DIR HDF5_C_LIBRARY_hdf5)
cmake_path(GET HDF5_C_LIBRARY_hdf5 PARENT_PATH hdf5_dir)
set(ignored ${STICTION_BULLET_INCLUDE_DIR} ${hdf5_dir})
list(TRANSFORM ignored REPLACE "^/usr" "" OUTPUT_VARIABLE also_ignored)  # /lib is /usr/lib.
file(WRITE ${work}/hidden.cmake "
  set(CMAKE_IGNORE_PATH \"${ignored};${also_ignored}\" CACHE STRING \"\")
  set(CMAKE_CUDA_COMPILER NOTFOUND CACHE FILEPATH \"\")
  set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON CACHE BOOL \"\")
  set(CMAKE_DISABLE_FIND_PACKAGE_HDF5 ON CACHE BOOL \"\")")
set(hidden -C ${work}/hidden.cmake)
