/* Evaluates a formula, a character at a time. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static int next, depth, is_set[26];
static long variables[26];

static void fail(const char *why) { puts(why), exit(1); }
static void advance(void) { do next = getchar(); while (next == ' ' || next == '\t'); }
static int take(int wanted) { return next == wanted && (advance(), 1); }
static long sum(void);

static long atom(void) {
    long value = 0;
    if (++depth > 12) fail("too deep");
    if (take('(')) {
        value = sum();
        if (!take(')')) fail("unclosed");
    } else if (take('|')) {
        if ((value = sum()) < 0) value = -value;
        if (!take('|')) fail("unclosed bar");
    } else if (take('-')) {
        value = -atom();
    } else if (islower(next)) {
        int name = next - 'a';
        advance();
        if (take('=')) variables[name] = sum(), is_set[name] = 1;
        else if (!is_set[name]) fail("unset");
        value = variables[name];
    } else if (isdigit(next)) {
        for (; isdigit(next); advance())
            if ((value = 10 * value + next - '0') > 999999) fail("too long");
    } else {
        fail(next == EOF ? "cut short" : "unexpected");
    }
    depth--;
    return value;
}

static long product(void) {
    long value = atom(), divisor;
    for (;;) {
        if (labs(value) > 999999999) fail("overflow");
        if (take('*')) value *= atom() % 1000000;
        else if (!take('/')) return value;
        else if ((divisor = atom()) == 0) fail("division by zero");
        else value /= divisor;
    }
}

static long sum(void) {
    long value = product();
    while (next == '+' || next == '-') value += take('+') ? product() : (advance(), -product());
    if (!take('?')) return value;
    long chosen = sum();
    if (!take(':')) fail("no colon");
    long otherwise = sum();
    return value ? chosen : otherwise;
}

int main(void) {
    advance();
    do printf("%ld\n", sum());
    while (take(';'));
    return next != '\n' && next != EOF;
}
