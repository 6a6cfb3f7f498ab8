// Correct code with many templates, inlined calls, cold paths and unused functions.
#include <algorithm>
#include <vector>

int never_called(std::vector<long> &numbers) {
    numbers.resize(100);
    std::reverse(numbers.begin(), numbers.end());
    std::make_heap(numbers.begin(), numbers.end());
    return numbers.front();
}

int main(int count, char **) {
    struct Local {
        __attribute__((noinline)) static int square(int number) {
            return number * number;
        }
    };
    std::vector<int> numbers;
    numbers.reserve(2);
    for (int number = 0; number < count; number++)
        numbers.push_back(Local::square(number));
    std::sort(numbers.begin(), numbers.end(), [](int left, int right) { return left > right; });
    return numbers.at(0);
}
