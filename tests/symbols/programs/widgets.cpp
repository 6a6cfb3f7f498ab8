// Bugs whose stacks start in operator new and delete, or in an inlined call.
namespace ui {

struct Widget {
    int width;
    __attribute__((always_inline)) int area() const {
        return width * width;
    }
};

void *volatile sink;

int measures() {
    Widget *widget = new Widget();
    delete widget;
    return widget->area();
}

void deletes_twice() {
    Widget *widget = new Widget();
    delete widget;
    delete widget;
    int *row = new int[4];
    delete[] row;
    delete[] row;
}

void leaks() {
    for (int round = 0; round < 8; round++) {
        sink = new Widget();
        sink = new int[4];
    }
}

} // namespace ui

int main() {
    ui::measures();
    ui::deletes_twice();
    ui::leaks();
}
