cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(DEFINED DREDGE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(dredge GIT_REPOSITORY "${DREDGE_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(dredge)
else()
  find_package(dredge 0.1 REQUIRED COMPONENTS merge)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE dredge::merge)
