// A unit with a megabyte of debug information, for first_finding.py.
#include <iostream>
#include <map>
#include <regex>

extern "C" int next_stage(const char *word);

extern "C" int stage(const char *word) {
    std::map<std::string, std::vector<int>> seen;
    if (std::regex_search(word, std::regex("^-+")))
        std::cout << seen[word].size();
    return next_stage(word) + 1;
}
