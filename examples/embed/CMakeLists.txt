cmake_minimum_required(VERSION 3.20)
project(embed LANGUAGES CXX)

find_package(modex 0.1 REQUIRED)

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE modex::infer)
