include(Dependencies.cmake)
if(viewer_lacks AND STICTION_VIEWER STREQUAL "AUTO")
  message(STATUS "stiction: no viewer, for want of ${viewer_lacks}")
  return()
elseif(viewer_lacks)
  message(FATAL_ERROR "The viewer needs these packages, or their equivalents: ${viewer_lacks}. "
    "STICTION_VIEWER=OFF builds without it.")
endif()

# All but the window, so that tests can drive it.
add_library(stiction_viewer_parts STATIC
  render/batch_buffers.cpp
  render/camera.cpp
  render/canvas.cpp
  render/draw_list.cpp
  render/gl.cpp
  render/mesh.cpp
  render/offscreen_context.cpp
  render/renderer.cpp
  rigid/balls.cpp
  rigid/body_painter.cpp
  rigid/hand.cpp
  rigid/judge.cpp
  rigid/proportions.cpp
  rigid/rigid_exhibit.cpp
  rigid/shape_meshes.cpp
  rigid/shapes_scene.cpp
  stage/backstage.cpp
  stage/contact_painter.cpp
  stage/pad_exhibit.cpp
  stage/programme.cpp
  stage/stage.cpp
  stage/wall_exhibit.cpp
  ui/captions.cpp
  ui/input.cpp
  ui/panel.cpp
  ui/plots.cpp
  ui/screen.cpp
  ui/session.cpp
  ui/theme.cpp)
stiction_configure(stiction_viewer_parts)
target_include_directories(stiction_viewer_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stiction_viewer_parts PUBLIC
  stiction::io stiction_device_boxes stiction_elastic stiction_frontend stiction::graphics
  Threads::Threads)

add_executable(stiction_viewer
  app/launch.cpp
  app/main.cpp
  app/play.cpp
  app/record.cpp
  app/window.cpp)
stiction_configure(stiction_viewer)
stiction_optimise_lightly(stiction_viewer)
set_target_properties(stiction_viewer PROPERTIES OUTPUT_NAME stiction-viewer)
target_link_libraries(stiction_viewer PRIVATE stiction_viewer_parts CLI11::CLI11)
