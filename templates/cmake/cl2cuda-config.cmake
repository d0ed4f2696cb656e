# For find_package(cl2cuda), with cl2cuda_DIR set to what `cl2cuda --cmake-dir` prints.
include("${CMAKE_CURRENT_LIST_DIR}/cl2cuda.cmake")
