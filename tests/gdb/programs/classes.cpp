// Ways to touch a deleted C++ object. The argument is the number of one.
#include <cstdlib>
#include <memory>
#include <vector>

#define APART __attribute__((noinline))

volatile long sink;

namespace ui {

struct Widget {
    virtual ~Widget() = default;
    virtual long area() const {
        return width;
    }
    long width = 1;
};

class Button : public Widget {
  public:
    APART void click() {
        sink = clicks;
    }

  private:
    long clicks = 0;
};

} // namespace ui

struct Window {
    long id = 0;
    ui::Button *focus = nullptr;
};

APART static ui::Button *deleted_button(Window &window) {
    auto *button = new ui::Button;
    window.focus = button;
    delete button; /* FREE */
    return window.focus;
}

APART static void inherited(ui::Button *button) {
    sink = button->width;
}

APART static void by_reference(const ui::Button &button) {
    sink = button.width;
}

APART static void virtual_call(ui::Widget *widget) {
    sink = widget->area();
}

APART static void grown() {
    std::vector<long> numbers(4);
    long &third = numbers[2];
    numbers.resize(1000); /* GROW */
    sink = third;
}

int main(int argc, char **argv) {
    std::unique_ptr<Window> window(new Window); /* WINDOW */
    ui::Button *button = deleted_button(*window);
    switch (argc > 1 ? std::atoi(argv[1]) : 0) {
    case 1:
        button->click();
        break;
    case 2:
        inherited(button);
        break;
    case 3:
        by_reference(*button);
        break;
    case 4:
        virtual_call(button);
        break;
    default:
        grown();
    }
    return 0;
}
