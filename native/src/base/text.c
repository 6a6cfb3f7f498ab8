#include "base/text.h"

#include <stdarg.h>
#include <string.h>

static const char DIGITS[] = "0123456789abcdef";

static void add_byte(struct text *text, char byte) {
    if (text->length < text->capacity)
        text->bytes[text->length++] = byte;
    text->bytes[text->length] = '\0';
}

static void add_string(struct text *text, const char *string) {
    while (*string)
        add_byte(text, *string++);
}

static void add_number(struct text *text, uint64_t number, unsigned base) {
    char reversed[20];
    size_t count = 0;
    do {
        reversed[count++] = DIGITS[number % base];
        number /= base;
    } while (number);
    while (count)
        add_byte(text, reversed[--count]);
}

static void add_signed(struct text *text, int64_t number) {
    if (number < 0)
        add_byte(text, '-');
    add_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

static void add_quoted(struct text *text, const char *string) {
    if (!string) {
        add_string(text, "null");
        return;
    }
    add_byte(text, '"');
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (byte < ' ' || byte == '"' || byte == '\\') {
            add_string(text, "\\u00");
            add_byte(text, DIGITS[byte / 16]);
            add_byte(text, DIGITS[byte % 16]);
        } else {
            add_byte(text, *string);
        }
    }
    add_byte(text, '"');
}

void text_add(struct text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%')
            add_byte(text, *format);
        else if (*++format == 's')
            add_string(text, va_arg(values, const char *));
        else if (*format == 'q')
            add_quoted(text, va_arg(values, const char *));
        else if (*format == 'd')
            add_signed(text, va_arg(values, int64_t));
        else
            add_number(text, va_arg(values, uint64_t), *format == 'x' ? 16 : 10);
    }
    va_end(values);
}

void text_separate(struct text *text) {
    if (!strchr("[{", text->bytes[text->length - 1]))
        add_byte(text, ',');
}

uint64_t text_parse_number(const char **cursor, unsigned base) {
    uint64_t number = 0;
    for (const char *digit; (digit = memchr(DIGITS, **cursor, base)); ++*cursor)
        number = number * base + (uint64_t)(digit - DIGITS);
    return number;
}
