/* Solves connect four as a plain program that knows the rules would: bitboards, a test for a move that wins at once,
 * and alpha-beta with a table of bounds. It tries the columns from left to right, and uses no symmetry.
 *
 *     cc -O2 -DCOLUMNS=5 -DROWS=5 -DTABLE_BITS=22 connect-four.c && ./a.out
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A column has a spare bit on top, so that no line runs from one column into the next. */
#define STRIDE (ROWS + 1)
_Static_assert(COLUMNS * STRIDE <= 60, "an entry holds a position and two bounds");

/* An entry is the whole position, then the lower and the upper bound, each plus 1 in two bits. */
static uint64_t *table;
static uint64_t expanded;

static bool has_four(uint64_t discs) {
    const int directions[] = {1, STRIDE - 1, STRIDE, STRIDE + 1};
    for (int i = 0; i < 4; i++) {
        uint64_t pairs = discs & discs >> directions[i];
        if (pairs & pairs >> 2 * directions[i]) return true;
    }
    return false;
}

/* The square that a disc dropped into `column` takes, or 0 if the column is full. */
static uint64_t landing(uint64_t all, int column) {
    uint64_t bottom = UINT64_C(1) << column * STRIDE;
    return (all + bottom) & ((bottom << ROWS) - bottom);
}

/* 1, 0 or -1 for the player to move, who has the discs `own`. A result outside the window is only a bound. */
static int value(uint64_t own, uint64_t all, int empty, int alpha, int beta) {
    if (empty == 0) return 0;
    uint64_t key = own + all, *entry = &table[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS)];
    int lower = -1, upper = 1;
    if (*entry != 0 && *entry >> 4 == key) {
        lower = (int)(*entry >> 2 & 3) - 1;
        upper = (int)(*entry & 3) - 1;
        if (lower >= beta || lower == upper) return lower;
        if (upper <= alpha) return upper;
        if (lower > alpha) alpha = lower;
        if (upper < beta) beta = upper;
    }
    expanded++;
    for (int column = 0; column < COLUMNS; column++)
        if (has_four(own | landing(all, column))) return 1;
    int best = -1;
    for (int column = 0; column < COLUMNS && best < beta; column++) {
        uint64_t square = landing(all, column);
        if (square == 0) continue;
        int found = -value(own ^ all, all | square, empty - 1, -beta, best > alpha ? -best : -alpha);
        if (found > best) best = found;
    }
    if (best > alpha) lower = best;
    if (best < beta) upper = best;
    *entry = key << 4 | (uint64_t)(lower + 1) << 2 | (uint64_t)(upper + 1);
    return best;
}

int main(void) {
    table = calloc((size_t)1 << TABLE_BITS, sizeof *table);
    if (table == NULL) return perror("the table"), 1;
    int first = 50 + 50 * value(0, 0, COLUMNS * ROWS, -1, 1);
    printf("{\"value\": {\"red\": %d, \"blue\": %d}, \"positions\": %llu}\n", first, 100 - first,
           (unsigned long long)expanded);
    return 0;
}
