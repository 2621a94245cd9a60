/* Each wrong call's error, and then an observation of the game that they were made on. */
#include <math.h>
#include <stdio.h>

#include "cubist.h"

static void told(int has_failed) { puts(has_failed ? cubist_error() : "it did not fail"); }

int main(void) {
    cubist *opponent = cubist_load();
    cubist_game *game = cubist_new_game(2, 7);
    const char *line[CUBIST_LONGEST_LINE], *dice[] = {"7 1 1"};
    int8_t seen[CUBIST_OBSERVATION];
    told(!cubist_new_game(40, 7));
    told(!cubist_copy_game(game, -2));
    told(cubist_play(game, NULL, NULL, 0) < 0);
    told(cubist_play(game, "end", NULL, 1) < 0);
    told(cubist_play(game, "%s%n", NULL, 0) < 0);
    told(cubist_play(game, "abandon A", NULL, 0) < 0);
    told(cubist_play(game, "end", dice, 1) < 0);
    told(cubist_observe(game, 2, seen) < 0);
    told(cubist_best_line(opponent, game, 100000, -1, -1, 0, line) < 0);
    told(cubist_best_line(opponent, game, -1, -1, NAN, 0, line) < 0);
    told(!cubist_outcome(game, 0));
    for (int at = 0; at < cubist_observe(game, 1, seen); at++) printf("%d ", seen[at]);
    return 0;
}
