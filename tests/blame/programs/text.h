#pragma once

struct text;

struct text *text_make(void);
void text_drop(struct text *text);
void text_let_go(struct text *text);
long text_length(const struct text *text);
int text_is_empty(const struct text *text);
