// Prints the results, for both versions of the host program.

#pragma once

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <vector>

inline void show(const std::vector<uint32_t> &counts, int columns, const uint64_t energy[2])
{
    uint64_t most = *std::max_element(counts.begin(), counts.end());
    for (int row = int(counts.size()) / columns - 1; row >= 0; row--) {
        std::cout << '|';
        for (int column = 0; column < columns; column++)
            std::cout << " .:-=+*#%@"[(9 * counts[row * columns + column] + most - 1) / most];
        std::cout << "|\n";
    }
    std::cout << "fullest cell: " << most << "\ntotal energy: " << energy[0]
              << "\nhighest energy: " << energy[1] << '\n';
}
