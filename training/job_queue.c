/* A priority queue of jobs, driven by numbered commands on stdin. */
#include <stdio.h>

enum { ROOM = 12 };
static struct job { int id, priority; } heap[ROOM];
static int size, paused, finished;

static void swap(int one, int other) {
    struct job kept = heap[one];
    heap[one] = heap[other], heap[other] = kept;
}

static void settle(int at) {
    for (; at > 0 && heap[at].priority > heap[(at - 1) / 2].priority; at = (at - 1) / 2) swap(at, (at - 1) / 2);
    for (int child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && heap[child + 1].priority > heap[child].priority) child++;
        if (heap[child].priority <= heap[at].priority) break;
        if (at > 2) puts("sinks far");
        swap(at, child);
    }
}

static int find(int id) {
    for (int at = 0; at < size; at++)
        if (heap[at].id == id) return at;
    return -1;
}

int main(void) {
    int command, id, priority, at;
    while (scanf("%d", &command) == 1) {
        if (command == 1 && scanf("%d %d", &id, &priority) == 2) {
            if (find(id) >= 0) puts("known");
            else if (size == ROOM) puts(priority > heap[0].priority ? "full, and urgent" : "full");
            else heap[size++] = (struct job){id, priority}, settle(size - 1);
        } else if (command == 2 && scanf("%d %d", &id, &priority) == 2) {
            if ((at = find(id)) >= 0) heap[at].priority = priority, settle(at);
        } else if (command == 3) {
            if (paused || !size) continue;
            if (++finished == 20) puts("time for a rest");
            heap[0] = heap[--size], settle(0);
        } else if (command == 4) {
            if ((paused = !paused) && size > 8 && finished > 2) puts("falling behind");
        } else {
            return 1;
        }
    }
    return 0;
}
