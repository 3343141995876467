# cmake --install and find_package, after the installed folder has been moved; and the .deb.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

set(prefix "${work}/moved here")
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/installed)
file(RENAME ${work}/installed ${prefix})
list(APPEND configure -DCMAKE_PREFIX_PATH=${prefix})

# Users get no internal header, and no path of this machine.
file(GLOB_RECURSE headers ${prefix}/include/*)
if(headers MATCHES "/internal/")
  fail("Internal headers are installed: ${headers}")
endif()
file(GLOB_RECURSE package_files ${prefix}/*.cmake)
foreach(file IN LISTS package_files)
  file(STRINGS ${file} absolute REGEX "[\";:]/(usr|opt|home)/")
  if(absolute)
    fail("${file} has an absolute path: ${absolute}")
  endif()
endforeach()

run(${configure} -B alone ${hidden} -DVERSION=${VERSION})
expect_lcp_alone(${work}/alone)

expect_refusal("stiction::io is not available: .*libhdf5-dev" ${configure} -B alone -DPARTS=io)
expect_refusal("stiction::scene is not available" ${configure} -B alone -DPARTS=scene)
expect_refusal("no such component" ${configure} -B alone -DPARTS=fluids)
expect_refusal("compatible with requested version" ${configure} -B alone -DPARTS= -DVERSION=99)

if(HAS_BULLET)
  run(${configure} -B whole "-DPARTS=io scene")
  run(${CMAKE_COMMAND} --build whole --target read_and_simulate headers)
  run(whole/read_and_simulate)
endif()

if(HAS_PROGRAMS)
  run(${prefix}/bin/stiction solve consumer/small.dat)
endif()

find_program(shlibdeps dpkg-shlibdeps)
if(HAS_PROGRAMS AND shlibdeps)
  run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -B ${work}/deb)
  file(GLOB deb ${work}/deb/stiction_${VERSION}_*.deb)
  run(dpkg-deb --field ${deb} Depends)
  if(NOT output MATCHES "libhwy-dev" OR NOT output MATCHES "libgomp|libomp" OR output MATCHES "cuda")
    fail("The package depends on ${output}")
  endif()
  run(dpkg-deb --extract ${deb} root)
  run(root/usr/bin/stiction solve consumer/small.dat)
endif()

file(REMOVE_RECURSE ${work})
