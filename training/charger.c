/* Chooses a charging current from readings on the command line. */
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    if (count != 8) return 2;
    int cells = atoi(arguments[1]), pack = atoi(arguments[2]), lowest = atoi(arguments[3]), highest = atoi(arguments[4]);
    int degrees = atoi(arguments[5]), cycles = atoi(arguments[6]), supply = atoi(arguments[7]), current = 2000;
    if (cells < 2 || cells > 16 || lowest < 1500 || highest > 4500 || lowest > highest) return 1;
    if (pack < cells * lowest || pack > cells * highest) return puts("bad reading"), 1;
    if (degrees < -20 || degrees > 60) return puts("too hot or cold"), 0;
    if (degrees < 0 && (supply < 19000 || lowest < 3000)) return puts("cannot warm"), 0;
    if (lowest < 2500) current = cycles > 800 && highest - lowest > 900 ? 0 : 100;
    else if (highest >= 4180 && highest <= 4200) current = pack == cells * highest ? 0 : 10 * (4200 - highest);
    else if (highest > 4200) return puts(degrees > 45 && cycles < 3 ? "faulty from new" : "overcharged"), 0;
    if (highest - lowest > 50 && highest > 3900 && current > 0) puts("balancing");
    if (supply > pack && supply - pack < 500) current /= 2;
    else if (supply == 5000 && cells == 2) current = current > 450 ? 450 : current;
    else if (supply <= pack) return puts("supply too low"), 0;
    if (cycles > 0 && cycles % 250 == 0 && degrees >= 20 && degrees <= 25) puts("calibrating");
    printf("%d mA\n", current);
    return 0;
}
