/* Ways to touch a freed object. The argument is the number of one. */
#include <stdlib.h>

#define APART __attribute__((noinline))

struct point {
    int x, y;
};

struct route {
    long id;
    struct {
        struct point stops[4];
    } plan;
    union {
        long whole;
        double real;
    } cost;
    struct {
        short hidden;
    };
    unsigned urgent : 1, late : 1;
};

struct trip {
    struct route *route;
};

struct packet {
    long length;
    int data[];
};

struct base {
    long kind;
};

struct derived {
    struct base base;
    long extra;
};

volatile long sink;
volatile int two = 2;
void *volatile escaped;

APART static void *freed(void *object) {
    escaped = object;
    free(object); /* FREE */
    return escaped;
}

APART static struct route *dead_route(void) {
    struct route *route = malloc(sizeof *route);
    return freed(route);
}

APART static void nested(struct route *route, int stop) {
    sink = route->plan.stops[stop].y;
    sink = stop;
}

APART static void through_another(struct trip *trip) {
    trip->route->id = 1;
}

APART static void in_union(struct route *route) {
    sink = (long)route->cost.real;
}

APART static void anonymous(struct route *route) {
    sink = route->hidden;
}

APART static void element(struct point *points, int index) {
    sink = points[index + 3].y;
    sink = index;
}

APART static void flexible(struct packet *packet) {
    sink = packet->data[5];
}

APART static void two_pointers(struct route *live, struct route *dead) {
    sink = live->id + dead->id;
}

APART static void downcast(struct base *base) {
    sink = ((struct derived *)base)->extra;
}

APART static void untyped(void *memory) {
    sink = ((long *)memory)[1];
}

APART static void side_effect(int *numbers, int index) {
    sink = numbers[index++];
    sink = index;
}

int main(int argc, char **argv) {
    switch (argc > 1 ? atoi(argv[1]) : 0) {
    case 1:
        nested(dead_route(), two);
        break;
    case 2:
        escaped = &(struct trip){dead_route()};
        through_another(&(struct trip){dead_route()});
        break;
    case 3:
        in_union(dead_route());
        break;
    case 4:
        anonymous(dead_route());
        break;
    case 5:
        element(freed(calloc(10, sizeof(struct point))), two);
        break;
    case 6:
        flexible(freed(malloc(sizeof(struct packet) + 8 * sizeof(int))));
        break;
    case 7:
        two_pointers(calloc(1, sizeof(struct route)), dead_route());
        break;
    case 8:
        downcast(freed(malloc(sizeof(struct derived))));
        break;
    case 9:
        untyped(freed(malloc(32)));
        break;
    default:
        side_effect(freed(calloc(4, sizeof(int))), two);
    }
    return 0;
}
