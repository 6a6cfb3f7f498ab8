/* The .eh_frame reader: against readelf on libc, and on damaged tables. */
#include "os/memory.h"
#include "trace/module.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COLUMNS = 24
};

static const struct link_map *libc(void) {
    return module_link_map((uintptr_t)stdin);
}

static size_t split(char *line, char **words) {
    size_t count = 0;
    for (char *word; count < MAX_COLUMNS && (word = strtok(count ? NULL : line, " \n"));)
        if (word[0] != '(') /* a register's name, after its number */
            words[count++] = word;
    return count;
}

static size_t column_of(const char *name, char **headings, size_t count) {
    while (count && strcmp(headings[count - 1], name) != 0)
        count--;
    return count ? count - 1 : 0;
}

/* From a row such as "LOC=...2d0 CFA=rsp+16 rbp=c-16 ra=c-8". False for one with an expression. */
static bool expected_rule(const char *base, const char *fp, const char *ra,
                          struct frame_rule *rule) {
    if (strcmp(base, "exp") == 0 || strstr(fp, "exp"))
        return false;
    bool by_sp = strncmp(base, "rsp+", 4) == 0, by_fp = strncmp(base, "rbp+", 4) == 0;
    *rule = (struct frame_rule){.base = FRAME_LAST};
    if ((by_sp || by_fp) && strcmp(ra, "c-8") == 0 && fp[0] != 'r')
        *rule = (struct frame_rule){atoi(base + 4), fp[0] == 'c' ? atoi(fp + 1) : 0,
                                    by_sp ? FRAME_AT_SP : FRAME_AT_FP};
    return true;
}

TEST(every_row_of_libc_agrees_with_readelf) {
    char line[1024], *words[MAX_COLUMNS];
    setenv("LIBC", libc()->l_name, 1);
    FILE *rows =
        popen("readelf --debug-dump=no-follow-links --debug-dump=frames-interp \"$LIBC\"", "r");
    EXPECT(rows);
    size_t fp_column = 0, ra_column = 0, compared = 0;
    uintptr_t end = 0;
    while (fgets(line, sizeof line, rows)) {
        if (strstr(line, " FDE ") || strstr(line, " CIE")) {
            end = strstr(line, "..") ? strtoul(strstr(line, "..") + 2, NULL, 16) : 0;
            continue;
        }
        size_t count = split(line, words);
        if (count && strcmp(words[0], "LOC") == 0) {
            fp_column = column_of("rbp", words, count);
            ra_column = column_of("ra", words, count);
            continue;
        }
        struct frame_rule expected;
        if (!ra_column || count <= ra_column || strtoul(words[0], NULL, 16) >= end ||
            !expected_rule(words[1], fp_column ? words[fp_column] : "u", words[ra_column],
                           &expected))
            continue;
        uintptr_t address = libc()->l_addr + strtoul(words[0], NULL, 16);
        struct unwind_tables tables = module_unwind_tables(address);
        struct frame_rule rule = frame_rule_at(&tables, address);
        bool agrees = rule.base == expected.base &&
                      (rule.base == FRAME_LAST ||
                       (rule.offset == expected.offset && rule.saved_fp == expected.saved_fp));
        if (!agrees)
            fprintf(stderr, "libc+%s: base %d, offset %d, fp %d\n", words[0], rule.base,
                    rule.offset, rule.saved_fp);
        EXPECT(agrees);
        compared++;
    }
    EXPECT(pclose(rows) == 0);
    EXPECT(compared > 10000);
}

/* A copy of this program's own tables, which ends at a page that faults. */
static struct unwind_tables fenced_copy(struct unwind_tables tables, intptr_t *shift) {
    const struct segment_range *range = tables.readable;
    while (tables.header >= range->end)
        range++;
    size_t size = range->end - tables.header, room = round_up(size, PAGE);
    uintptr_t end = (uintptr_t)memory_map(room + 2 * PAGE) + PAGE + room;
    EXPECT(memory_protect(end, PAGE, PROT_NONE) &&
           memory_protect(end - room - PAGE, PAGE, PROT_NONE));
    memcpy((void *)(end - size), (const void *)tables.header, size);
    *shift = (intptr_t)(end - size - tables.header);
    return (struct unwind_tables){end - size, 1, {{end - size, end}}};
}

TEST(damaged_tables_are_never_read_past_their_segment) {
    uintptr_t code = (uintptr_t)fenced_copy;
    intptr_t shift;
    struct unwind_tables tables = fenced_copy(module_unwind_tables(code), &shift);
    EXPECT(frame_rule_at(&tables, code + shift).base == FRAME_AT_SP);

    uint8_t *bytes = (uint8_t *)tables.header;
    size_t size = tables.readable[0].end - tables.header, changed_rules = 0;
    for (int round = 0; round < 3000; round++) {
        for (int i = 0; i < 40; i++)
            bytes[random_below(i ? size : 64)] = random_below(2) ? 0xff : random_word();
        for (int i = 0; i < 100; i++)
            frame_rule_at(&tables, code + shift - 32 * KIB + random_below(64 * KIB));
        changed_rules += frame_rule_at(&tables, code + shift).base != FRAME_AT_SP;
        memcpy(bytes, bytes - shift, size);
    }
    EXPECT(changed_rules > 0);
}
