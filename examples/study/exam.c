/* Grades a language exam from its written and its spoken score. The written part counts twice. */
#include <stdio.h>

#define FULL_MARKS 100
#define LEAST_IN_A_PART 40

static const char *grade(int written, int spoken) {
    int total = (2 * written + spoken) / 3;
    if (written < LEAST_IN_A_PART && spoken < LEAST_IN_A_PART)
        return "fail";
    if (written < LEAST_IN_A_PART || spoken < LEAST_IN_A_PART)
        return total >= 50 ? "resit one part" : "fail";
    if (total >= 85 && written >= 80 && spoken >= 80)
        return "distinction";
    if (total >= 70)
        return "merit";
    if (total >= 55)
        return "pass";
    return "resit both parts";
}

int main(void) {
    int written, spoken;
    if (scanf("%d %d", &written, &spoken) != 2) {
        puts("expected two scores");
        return 2;
    }
    if (written < 0 || written > FULL_MARKS || spoken < 0 || spoken > FULL_MARKS) {
        puts("a score is out of range");
        return 1;
    }
    puts(grade(written, spoken));
    return 0;
}
