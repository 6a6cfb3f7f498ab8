// Static containers are freed after main, and only the cycle of shared pointers is lost.
#include "../hiding.h"

#include <map>
#include <memory>
#include <string>

struct Peer {
    std::shared_ptr<Peer> other;
};

static std::map<int, std::string> names;
static thread_local std::string scratch(100, 's');

static void lose_cycle() {
    auto peer = std::make_shared<Peer>();
    peer->other = peer;
}

int main() {
    names[1] = scratch;
    static auto *kept = new std::string[3];
    kept[2] = scratch;
    lose_cycle();
    wipe_traces();
    return 0;
}
