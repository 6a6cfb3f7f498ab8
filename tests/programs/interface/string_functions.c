/* libc's vector loads read past a string's ends. Between freed neighbours that is still no bug. */
#include "../testing.h"

enum {
    OBJECTS = 300
};

static void scan(char *text, size_t length) {
    static char copy[2 * PAGE];
    CHECK(strlen(opaque(text)) == length);
    CHECK(strchr(opaque(text), '?') == NULL);
    CHECK(strrchr(opaque(text), '?') == NULL);
    CHECK(memrchr(opaque(text), '?', length) == NULL);
    CHECK(strstr(opaque(text), "s?") == NULL);
    CHECK(strspn(opaque(text), "st") == length);
    CHECK(strcasecmp(opaque(strcpy(copy, text)), text) == 0);
    CHECK(memcmp(opaque(copy), text, length) == 0);
}

int main(void) {
    static char *texts[OBJECTS];
    for (size_t length = 0; length < PAGE + 512; length += length / 4 + 1) {
        for (int i = 0; i < OBJECTS; i++) {
            texts[i] = filled(length + 1, 's');
            texts[i][length] = '\0';
        }
        for (int i = 0; i < OBJECTS; i += 2) {
            free(texts[i]);
        }
        for (int i = 1; i < OBJECTS; i += 2) {
            scan(texts[i], length);
            free(texts[i]);
        }
    }
    return 0;
}
