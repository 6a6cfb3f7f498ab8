// Shares a template's code with shapes.cpp, so that the linker discards one copy.
#include <vector>

static std::vector<int> filled(int count) {
    std::vector<int> numbers;
    numbers.push_back(count);
    return numbers;
}

std::vector<int> at_start = filled(3);
