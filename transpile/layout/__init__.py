"""The last stage: takes what the printer gave, and gives the lines of a file.

`indentation` only indents. `restoring` gives the CUDA of one configuration the author's layout, as
a page, and the pages of several configurations are merged into one file:

| Module | Step |
| --- | --- |
| `bodies`, `unexpand`, `macros` | Put macro uses back, and decide what each `#define` says |
| `branches`, `hints` | Keep conditionals, with an `#error` in what was not translated |
| `constants`, `guards` | Assert what the translation took for granted about macros |
| `spacing`, `placement`, `writer`, `headers` | Set all that into the source's white space |
| `restoring`, `outline`, `paging` | Run those steps, check the result, and make a page of it |
| `discovery` | Find configurations that reach the branches which the named ones do not |
| `merging`, `selection` | Align pages, with a generated `#if` where they differ |
| `prologue`, `combinations` | Give options their defaults, and stop what was not checked |
| `whole_file`, `configurations` | Put each file together, and check it for each configuration |
"""
