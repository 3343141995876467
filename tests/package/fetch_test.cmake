# FetchContent from a git URL. The consumer itself checks that its settings are left alone.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/support.cmake)

# A repository of the sources as they are now, committed or not.
foreach(part CMakeLists.txt cmake kernels lcp scene)
  file(COPY ${SOURCE}/${part} DESTINATION ${work}/origin)
endforeach()
set(git git -C origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
run(${git} init --initial-branch=main)
run(${git} add --all)
run(${git} commit --no-verify --message=Sources)
list(APPEND configure -DURL=file://${work}/origin)
unset(ENV{CUDAARCHS})

run(${configure} -B alone ${hidden} -DCMAKE_UNITY_BUILD=ON -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON)
expect_lcp_alone(${work}/alone)

run(${CMAKE_COMMAND} --install alone --prefix installed)
if(EXISTS ${work}/installed)
  fail("The parent installed our files:\n${output}")
endif()
expect_refusal("STICTION_IO needs stiction::io, but .*libhdf5-dev"
  ${configure} -B alone -DSTICTION_IO=ON)

# With all in sight, and a parent that enables CUDA after us. Building that would take minutes.
if(NVCC)
  foreach(pass first again)
    run(${configure} -B whole -DCMAKE_CUDA_COMPILER=${NVCC} -DWITH_CUDA=ON)
  endforeach()
endif()

file(REMOVE_RECURSE ${work})
