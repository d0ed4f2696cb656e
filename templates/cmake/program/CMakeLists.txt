# Translates and compiles one program, given the variables of _cl2cuda_add_program.
#
# It has a folder of its own because a folder's definitions reach every target in it. A macro meant
# for host code, such as -DN=8, would change a kernel's #if or rename its variable without a word.

foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
  set_property(DIRECTORY PROPERTY ${property} "")
endforeach()

# The project's flags may choose the machine, but not what the code means.
set(macros [[[-/][DU] *|-(-pre-)?include[ =]*|-imacros *|--(un)?define-macro[ =]+]])
set(switches
  --use_fast_math -use_fast_math -Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only
  -fassociative-math -freciprocal-math -fno-signed-zeros -fno-honor-nans -fno-honor-infinities
  -fapprox-func -ffp-model=fast -fsingle-precision-constant -fshort-enums -fpack-struct -ftrapv
  -ansi -std=c89 -std=c99 -std=gnu89 -std=gnu99)
remove_definitions(${switches}) # add_definitions takes flags of any kind
list(APPEND switches "--?(ftz|fmad|prec-div|prec-sqrt|std)[ =]")
list(JOIN switches "|" switches)
foreach(configuration "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "CMAKE_${compiler}_FLAGS_${configuration}" variable)
  string(REGEX REPLACE "_$" "" variable "${variable}")
  string(REGEX REPLACE " (${macros})(\"[^\"]*\"|'[^']*'|[^ ])+" "" kept " ${${variable}}")
  string(REGEX REPLACE " (${switches})[^ ]*" "" ${variable} "${kept}")
endforeach()

# With --named-only, the header too is the same whatever macros the host has.
set(code "${folder}/${name}.${suffix}")
set(header "${folder}/${name}.cl.h")
add_custom_command(
  OUTPUT "${code}" "${header}"
  COMMAND "${CL2CUDA_EXECUTABLE}" ${sources} ${options} "--prefix=${arg_PREFIX}"
    -o "${code}" --header "${header}" -MF "${code}.d" --named-only
  DEPENDS ${sources} "${CL2CUDA_EXECUTABLE}"
  DEPFILE "${code}.d"
  COMMENT "Translating ${name}.${suffix}"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(${step} OBJECT "${code}" "${header}")
set_target_properties(${step} PROPERTIES
  COMPILE_OPTIONS "${flags}"
  LINK_LIBRARIES "" # those of link_libraries() bring definitions too
  POSITION_INDEPENDENT_CODE ON
  UNITY_BUILD OFF
  INTERPROCEDURAL_OPTIMIZATION OFF
  C_STANDARD 11
  C_EXTENSIONS ON
  CUDA_STANDARD 17)
if(language STREQUAL "c")
  target_link_libraries(${step} PRIVATE OpenMP::OpenMP_C)
endif()
