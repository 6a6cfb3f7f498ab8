/* A double free: on an error, both the parser and its caller clean up. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct setting {
    char *name;
    const char *value;
};

/* The fix: leave the cleaning up to the caller, or set setting->name to NULL. */
static int parse_setting(struct setting *setting, const char *line) {
    setting->name = strdup(line); /* ALLOC */
    char *equals = setting->name ? strchr(setting->name, '=') : NULL;
    if (equals == NULL) {
        free(setting->name); /* FREE */
        return -1;
    }
    *equals = '\0';
    setting->value = equals + 1;
    return 0;
}

static void apply_line(const char *line) {
    struct setting setting;
    if (parse_setting(&setting, line) == 0)
        printf("%s is %s\n", setting.name, setting.value);
    else
        printf("skipped: %s\n", line);
    free(setting.name); /* USE */
}

int main(void) {
    apply_line("port=8080");
    apply_line("verbose");
    return 0;
}
