// The standard library's frames are more than 16 deep at both the allocation and the free.
#include <map>
#include <memory>
#include <string>
#include <vector>

using Rows = std::map<std::string, std::vector<std::string>>;

struct Cache {
    std::map<int, std::shared_ptr<Rows>> pages;
};

static void fill(Cache &cache) {
    Rows rows;
    rows["k"].emplace_back("a value that is too long for the small buffer");
    cache.pages[1] = std::make_shared<Rows>(rows); /* ALLOC */
}

static void reset(Cache &cache) {
    cache.pages.clear(); /* FREE */
}

int main() {
    Cache cache;
    fill(cache);
    const char *value = cache.pages[1]->at("k")[0].c_str();
    reset(cache);
    return value[0]; /* USE */
}
