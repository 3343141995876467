# A program of its own, so that the other tests need no Bullet.
add_executable(stiction_scene_tests
  built_in_test.cpp
  scene_test.cpp
  solver_contract_test.cpp
  solver_energy_test.cpp
  solver_laws_test.cpp
  solver_machines_test.cpp
  solver_multibody_test.cpp
  solver_physics_test.cpp
  solver_steps_test.cpp
  step_problem_test.cpp)
stiction_configure_test(stiction_scene_tests)
target_link_libraries(stiction_scene_tests PRIVATE stiction::scene GTest::gmock GTest::gtest_main)
if(STICTION_HAS_CUDA)
  target_link_libraries(stiction_scene_tests PRIVATE CUDA::cudart_static)
endif()

target_link_libraries(stiction_scene_tests PRIVATE stiction_test_files)

# Bullet's own importer is the reference for ours, whose tests also fork.
if(UNIX)
  stiction_find_bullet_library(BulletWorldImporter stock_importer)
  stiction_find_bullet_library(BulletFileLoader stock_loader)
  target_sources(stiction_scene_tests PRIVATE import_test.cpp)
  target_link_libraries(stiction_scene_tests PRIVATE ${stock_importer} ${stock_loader})
endif()

add_test(NAME stiction_scene_tests COMMAND stiction_scene_tests --gtest_brief=1)
