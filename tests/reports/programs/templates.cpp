// Two bugs in a class template whose full name has thousands of characters.
#include <map>
#include <string>
#include <vector>

using Table = std::map<std::string, std::vector<std::string>>;

template <typename Key, typename Value> struct Cache {
    struct Entry {
        long hits = 0;
        Value value;
    };
    std::map<Key, Entry> entries;

    long read_evicted(const Key &key) {
        Entry *entry = &entries[key];
        entries.clear();
        return entry->hits;
    }

    void count_evicted(const Key &key) {
        Entry *entry = &entries[key];
        entries.erase(key);
        entry->hits = 1;
    }
};

int main() {
    Cache<std::string, Table> cache;
    cache.read_evicted("a");
    cache.count_evicted("b");
}
