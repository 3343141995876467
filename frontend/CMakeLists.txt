# What the command line and the viewer share: a scene with its solver, and the checks of arguments.
add_library(stiction_frontend STATIC src/simulation.cpp src/simulation_options.cpp)
stiction_configure(stiction_frontend)
stiction_optimise_lightly(stiction_frontend)
target_include_directories(stiction_frontend PUBLIC include)
target_link_libraries(stiction_frontend PUBLIC stiction::scene fmt::fmt)
