stiction_add_library(lcp
  src/available_memory.cpp
  src/contact/assembly.cpp
  src/contact/body_input.cpp
  src/contact/body_placement.cpp
  src/contact/certificate.cpp
  src/contact/contact_solver.cpp
  src/contact/dense_input.cpp
  src/contact/placement.cpp
  src/contact/sparse_input.cpp
  src/driver.cpp)
target_link_libraries(stiction_lcp PUBLIC stiction::kernels)

include(src/io/io.cmake)
