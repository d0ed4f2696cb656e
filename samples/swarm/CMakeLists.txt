# cmake -S . -B build -Dcl2cuda_DIR="$(cl2cuda --cmake-dir)" [-DCL2CUDA_TARGET=cuda|c]
cmake_minimum_required(VERSION 3.21)
project(swarm LANGUAGES CXX)

find_package(cl2cuda REQUIRED)

add_executable(swarm main.cpp)
cl2cuda_add_kernels(swarm motion.cl census.cl)
