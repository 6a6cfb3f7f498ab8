// A use-after-free in C++: a method calls out, the callback destroys the object, and the method
// carries on. Natively this seems to work.
#include <cstdio>
#include <functional>
#include <memory>

class Button {
  public:
    explicit Button(std::function<void()> on_click) : on_click_(std::move(on_click)) {}

    // The fix: count before calling out, and touch no member afterwards.
    void click() {
        auto on_click = on_click_;
        on_click();
        clicks_++; /* USE */
    }

  private:
    std::function<void()> on_click_;
    int clicks_ = 0;
};

class Dialog {
  public:
    Dialog() {
        cancel_ = std::make_unique<Button>([this] { close(); }); /* ALLOC */
    }

    void press_escape() {
        cancel_->click();
    }

  private:
    void close() {
        cancel_.reset(); /* FREE */
        std::puts("dialog closed");
    }

    std::unique_ptr<Button> cancel_;
};

int main() {
    Dialog dialog;
    dialog.press_escape();
}
