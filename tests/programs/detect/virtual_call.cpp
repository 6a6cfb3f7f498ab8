// Calls a virtual function of a deleted object.
#include "../testing.h"

struct Shape {
    virtual int corners() {
        return 4;
    }
    long width = 0;
};

int main() {
    auto *shape = new Shape;                         /* ALLOC */
    delete reinterpret_cast<Shape *>(opaque(shape)); /* FREE */
    return shape->corners();                         /* USE */
}
