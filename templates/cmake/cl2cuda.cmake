#[=[
cl2cuda_add_kernels(<target> <file.cl>... [OPTIONS <option>...] [PREFIX <text>] [JOIN <name>])

Translates each file at build time and compiles it into the target, whose sources can then include
"<file>.cl.h" for its launchers. A changed file or header is translated again. The kernels are
compiled apart, so the definitions and options of the target and of its folder do not reach them.

  OPTIONS  Build options, such as -DTILE=16 or -cl-fast-relaxed-math. The folder of a -I is relative
           to the current source folder.
  PREFIX   Goes before the names of the kernels, their launchers, their structs and the header.
  JOIN     The files are one program, in this order, and its header is "<name>.cl.h".

CL2CUDA_TARGET is cuda, c (the CPU, with OpenMP), or auto: cuda if there is a CUDA compiler.
CL2CUDA_EXECUTABLE is the cl2cuda program.
#]=]

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "cl2cuda needs CMake 3.21 or later")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# This file is in PREFIX/lib/pythonX.Y/site-packages/cl2cuda/templates/cmake.
find_program(CL2CUDA_EXECUTABLE cl2cuda REQUIRED
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin")

set(CL2CUDA_TARGET auto CACHE STRING "What OpenCL C is translated to: cuda, c or auto")
set_property(CACHE CL2CUDA_TARGET PROPERTY STRINGS auto cuda c)
if(CL2CUDA_TARGET STREQUAL "auto")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CL2CUDA_TARGET cuda)
  else()
    set(CL2CUDA_TARGET c)
  endif()
endif()

if(CL2CUDA_TARGET STREQUAL "cuda")
  enable_language(CUDA)
elseif(CL2CUDA_TARGET STREQUAL "c")
  enable_language(C)
  find_package(OpenMP REQUIRED COMPONENTS C)
else()
  message(FATAL_ERROR "CL2CUDA_TARGET is '${CL2CUDA_TARGET}'; it must be cuda, c or auto")
endif()
message(STATUS "cl2cuda translates to ${CL2CUDA_TARGET}")
set_property(GLOBAL PROPERTY CL2CUDA_TARGET "${CL2CUDA_TARGET}")

function(cl2cuda_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX;JOIN" "OPTIONS")
  if(NOT TARGET "${target}" OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cl2cuda_add_kernels takes a target and then its .cl files")
  endif()
  get_property(language GLOBAL PROPERTY CL2CUDA_TARGET)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cl2cuda/${target}/${language}")
  file(MAKE_DIRECTORY "${folder}")

  # The translator runs in the build folder.
  set(options "")
  set(previous "")
  foreach(option IN LISTS arg_OPTIONS)
    if(previous STREQUAL "-I" AND NOT option MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH option NORMALIZE)
    elseif(option MATCHES "^-I([^$].*)")
      cmake_path(ABSOLUTE_PATH CMAKE_MATCH_1 NORMALIZE OUTPUT_VARIABLE path)
      set(option "-I${path}")
    endif()
    list(APPEND options "${option}")
    set(previous "${option}")
  endforeach()

  if(language STREQUAL "cuda")
    _cl2cuda_nvcc_flags(flags "${folder}" "${arg_OPTIONS}")
    set(suffix cu)
    set(compiler CUDA)
  else()
    set(flags "$<$<NOT:$<CONFIG:Debug>>:-O3>" "$<$<C_COMPILER_ID:GNU>:-Wno-psabi>")
    set(suffix c)
    set(compiler C)
    # Not target_link_libraries, whose two forms cannot be mixed on one target.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OpenMP::OpenMP_C m)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      "$<LINK_ONLY:OpenMP::OpenMP_C>" "$<LINK_ONLY:m>")
  endif()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")

  set(files "")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files "${file}")
  endforeach()
  if(arg_JOIN)
    _cl2cuda_add_program("${arg_PREFIX}${arg_JOIN}" "${files}")
  else()
    foreach(file IN LISTS files)
      cmake_path(GET file STEM LAST_ONLY stem)
      _cl2cuda_add_program("${arg_PREFIX}${stem}" "${file}")
    endforeach()
  endif()
endfunction()

# The opening comment of a translation gives the flags that match its options.
function(_cl2cuda_nvcc_flags result folder options)
  if(options MATCHES "[:,]-cl-(denorms|fp32|opt-disable|nv-)")
    message(FATAL_ERROR "-cl-${CMAKE_MATCH_1}... sets a flag of nvcc, so it cannot stand in a "
      "generator expression")
  endif()
  string(REGEX REPLACE "[ =]-cl-" ";-cl-" options "${options}") # within --options
  list(FILTER options INCLUDE REGEX "^-cl-(denorms|fp32|opt-disable|nv-)")
  list(TRANSFORM options REPLACE " .*" "")
  file(TOUCH "${folder}/empty")
  execute_process(COMMAND "${CL2CUDA_EXECUTABLE}" - -w ${options}
    INPUT_FILE "${folder}/empty" OUTPUT_VARIABLE code ERROR_VARIABLE errors)
  file(REMOVE "${folder}/empty")
  if(NOT code MATCHES "Compile with: nvcc -c([^\n]*)")
    message(FATAL_ERROR "${errors}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_MATCH_1}")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Reads the variables of cl2cuda_add_kernels.
function(_cl2cuda_add_program name sources)
  string(MAKE_C_IDENTIFIER "${target}_${name}_translation" step)
  if(TARGET ${step})
    message(FATAL_ERROR "${target} has two programs called ${name}; give one a PREFIX")
  endif()
  add_subdirectory("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/program" "${folder}/${name}.dir"
    EXCLUDE_FROM_ALL)
  add_dependencies(${target} ${step})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY") # which cannot hold objects, only hand them on
    target_sources(${target} INTERFACE "$<BUILD_INTERFACE:$<TARGET_OBJECTS:${step}>>")
  endif()
  target_sources(${target} PRIVATE "$<TARGET_OBJECTS:${step}>")
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL _cl2cuda_match_machine ${target} ${step})")
endfunction()

# Once the project is read, the kernels follow the target in what they must agree on to link and run.
function(_cl2cuda_match_machine target step)
  foreach(name CUDA_ARCHITECTURES CUDA_RUNTIME_LIBRARY MSVC_RUNTIME_LIBRARY OSX_ARCHITECTURES)
    get_property(given TARGET ${target} PROPERTY ${name} SET)
    if(given)
      get_target_property(value ${target} ${name})
      set_property(TARGET ${step} PROPERTY ${name} "${value}")
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
