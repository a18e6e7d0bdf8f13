cmake_minimum_required(VERSION 3.13)
project(duosort_mpi_examples C)

find_package(duosort REQUIRED)
add_executable(balance balance.c)
target_link_libraries(balance duosort::mpi)
