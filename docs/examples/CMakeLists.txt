# Builds host.c against an installed duosort.
cmake_minimum_required(VERSION 3.13)
project(example C)

find_package(duosort 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host duosort::duosort)
