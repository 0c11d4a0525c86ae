/* Reads a year, a month and a day of the Gregorian calendar, and prints the day after. */
#include <stdio.h>

#define FIRST_YEAR 1583
#define LAST_YEAR 9999

static int is_leap(int year) {
    return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0;
}

static int days_in(int year, int month) {
    if (month == 2)
        return is_leap(year) ? 29 : 28;
    if (month == 4 || month == 6 || month == 9 || month == 11)
        return 30;
    return 31;
}

int main(void) {
    int year, month, day;
    if (scanf("%d %d %d", &year, &month, &day) != 3) {
        puts("expected a year, a month and a day");
        return 2;
    }
    if (year < FIRST_YEAR || year > LAST_YEAR) {
        puts("no such year");
        return 1;
    }
    if (month < 1 || month > 12) {
        puts("no such month");
        return 1;
    }
    if (day < 1 || day > days_in(year, month)) {
        puts("no such day");
        return 1;
    }
    day = day + 1;
    if (day > days_in(year, month)) {
        day = 1;
        month = month + 1;
    }
    if (month > 12) {
        month = 1;
        year = year + 1;
    }
    printf("%d-%02d-%02d\n", year, month, day);
    return 0;
}
