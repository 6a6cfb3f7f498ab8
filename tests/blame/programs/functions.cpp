// A queue of std::function, of which one deletes what the next uses.
#include <functional>
#include <vector>

static int *session;

static void on_close() {
    delete session; /* FREE */
}

static void on_tick() {
    ++*session; /* USE */
}

int main() {
    session = new int();
    for (const auto &task : std::vector<std::function<void()>>{on_close, on_tick})
        task();
}
