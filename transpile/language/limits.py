"""How much a program may ask of the translator. Past a limit it gets an error, within seconds."""

MAX_SOURCE_BYTES = 16 << 20  # a program and everything that it includes
MAX_SOURCE_TOKENS = 2_000_000
MAX_INCLUDE_DEPTH = 200
MAX_INCLUDES = 20_000  # `#include` lines followed
MAX_USE_TOKENS = 1_000_000  # handled while one macro use is expanded
MAX_EXPANDED_TOKENS = 3_000_000  # the same, for all uses together
MAX_ARGUMENT_DEPTH = 200  # macro uses inside the arguments of macro uses
MAX_NESTING = 256  # brackets, branches or loops inside one another; the layers of one type
MAX_CHAIN = 4096  # `else if`s, labels, prefix operators, `?:`s, `=`s or calls, each in the last
MAX_DEPTH = 16_384  # of the tree: in effect, the terms of one sum
MAX_NUMBER_LENGTH = 2_000
MAX_ALIGNMENT = 4096
MAX_OBJECT_BYTES = (1 << 31) - 1  # one array, struct or variable
MAX_INITIALIZER_ITEMS = 1 << 20
MAX_INLINED_NODES = 1_000_000  # of a kernel for the CPU, with the functions that hold barriers
MAX_ERRORS = 50  # reported in one run
