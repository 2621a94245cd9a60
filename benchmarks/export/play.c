/* Seeded games of an export against itself, a line for each: play GAMES [RATING] */
#include <stdio.h>
#include <stdlib.h>

#include "cubist.h"

static int sure(int result) {
    if (result < 0) fprintf(stderr, "%s\n", cubist_error()), exit(1);
    return result;
}

int main(int count, char **words) {
    cubist *opponent = cubist_load();
    int rating = count > 2 ? atoi(words[2]) : -1, scores[CUBIST_SEATS];
    for (int seed = 0; seed < atoi(words[1]); seed++) {
        cubist_game *game = cubist_new_game(2 + seed % 3, seed);
        for (int number = 0; !sure(cubist_is_over(game)) && number < 300; number++) {
            const char *line[CUBIST_LONGEST_LINE];
            int length = sure(cubist_best_line(opponent, game, rating, -1, -1, number, line));
            for (int step = 0; step < length; step++) {
                int outcomes = sure(cubist_play(game, line[step], NULL, 0));
                printf("%s; ", line[step]);
                for (int index = 0; index < outcomes; index++) printf("%s; ", cubist_outcome(game, index));
            }
        }
        for (int seat = 0; seat < cubist_scores(game, scores); seat++) printf(seat ? " %d" : "%d", scores[seat]);
        puts("");
        cubist_free_game(game);
    }
    cubist_free(opponent);
    return 0;
}
