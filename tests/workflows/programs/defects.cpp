// One defect for each name on the command line. Memcheck must find the same in each.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <iostream>
#include <pwd.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

struct Node {
    Node *next;
    long value;
};

struct First {
    virtual ~First() = default;
    long first = 0;
};
struct Second {
    virtual ~Second() = default;
    long second = 0;
};
struct Both : First, Second {};

void *volatile kept[4];
volatile long sink;

int *freed_numbers() {
    int *numbers = static_cast<int *>(calloc(10, sizeof(int))); /* ALLOC */
    free(numbers);                                              /* FREE */
    return numbers;
}

void read_stale() {
    sink = freed_numbers()[1]; /* READ */
}

void read_often() {
    for (int i = 0; i < 3; i++)
        read_stale();
    read_stale();
}

#define TEN_TIMES(call) call, call, call, call, call, call, call, call, call, call

void read_through_a_helper() {
    read_stale();
}

// After 100 errors, Memcheck takes those with the same two innermost frames for one.
void read_in_many_places() {
    TEN_TIMES((TEN_TIMES(read_through_a_helper())));
    TEN_TIMES(read_through_a_helper());
}

void write_stale() {
    reinterpret_cast<long *>(freed_numbers())[1] = 1;
}

void free_twice() {
    free(freed_numbers());
}

void free_inside() {
    char *text = static_cast<char *>(malloc(10));
    free(text + 2);
    free(text);
}

void free_wrongly() {
    delete new int[3];
}

void overrun() {
    char *text = static_cast<char *>(malloc(10));
    text[10] = 1;
    free(text);
}

void underrun() {
    char *text = static_cast<char *>(malloc(10));
    text[-1] = 1;
    free(text);
}

void copy_too_much() {
    char *text = static_cast<char *>(malloc(5));
    const char *volatile greeting = "hello";
    strcpy(text, greeting);
    free(text);
}

void pass_stale() {
    sink = write(STDOUT_FILENO, freed_numbers(), 1);
}

void read_in_thread() {
    std::thread(read_stale).join();
}

void read_in_child() {
    if (fork() == 0) {
        read_stale();
        exit(0);
    }
    wait(nullptr);
}

void crash() {
    *reinterpret_cast<volatile short *>(16) = 1;
}

void leak_each_kind() {
    auto *list = static_cast<Node *>(calloc(1, sizeof(Node))); /* LOST */
    list->next = static_cast<Node *>(calloc(1, 2400));
    kept[0] = strdup("hello");
    auto *text = static_cast<char *>(calloc(1, 100));
    kept[1] = text + 10;
}

// Each is held by an inner pointer, and is not "possibly lost" for that.
void keep_by_inner_pointers() {
    kept[2] = new First[3];
    kept[3] = static_cast<Second *>(new Both);
}

void leave_files_open() {
    sink = fgetc(fopen("/etc/passwd", "r"));
}

// All that these allocate, the libraries keep until exit.
void use_the_libraries() {
    std::cout << 1.5 << '\n';
    setlocale(LC_ALL, "C.UTF-8");
    setenv("A_VARIABLE", "value", 1);
    getpwuid(0);
    dlclose(dlopen("libm.so.6", RTLD_NOW));
    std::thread([] {}).join();
}

void end_at_once() {
    puts("buffered");
    std::thread([] {}).join();
    _exit(0);
}

// Overwrites the pointers that a finished call left on the stack.
void clear_stack() {
    volatile long litter[512] = {};
    sink = litter[0];
}

const struct {
    const char *name;
    void (*commit)();
} DEFECTS[] = {
    {"read", read_stale},          {"often", read_often},
    {"many", read_in_many_places}, {"write", write_stale},
    {"double-free", free_twice},   {"invalid-free", free_inside},
    {"mismatch", free_wrongly},    {"overrun", overrun},
    {"underrun", underrun},        {"strcpy", copy_too_much},
    {"syscall", pass_stale},       {"thread", read_in_thread},
    {"child", read_in_child},      {"crash", crash},
    {"leaks", leak_each_kind},     {"inner", keep_by_inner_pointers},
    {"file", leave_files_open},    {"libraries", use_the_libraries},
    {"_exit", end_at_once},        {"abort", abort},
    {"status", [] { exit(3); }},
};

} // namespace

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        for (const auto &defect : DEFECTS)
            if (strcmp(argv[i], defect.name) == 0)
                defect.commit();
    clear_stack();
}
