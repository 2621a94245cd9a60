/* Written by cubist export. The game of Cubist, and an opponent to play it against.
 *
 * Moves are text, such as "build 4 A 0,0", and seats count from 0. A call that fails changes
 * nothing, and gives -1 or NULL. cubist_error then says why. A thread may use any game or opponent
 * that no other thread is using, and needs 512 KB of stack.
 */
#ifndef CUBIST_H
#define CUBIST_H

#include <stdint.h>

#ifndef CUBIST_API
#define CUBIST_API
#endif
#ifdef __cplusplus
extern "C" {
#endif

#define CUBIST_SEATS 4
#define CUBIST_MOST_MOVES 200
#define CUBIST_LONGEST_LINE 32
#define CUBIST_OBSERVATION 901

typedef struct cubist cubist;
typedef struct cubist_game cubist_game;

/* Why this thread's last call failed. */
CUBIST_API const char *cubist_error(void);

/* The opponent, with about 6 MB to think in. It can play any number of games. */
CUBIST_API cubist *cubist_load(void);
CUBIST_API void cubist_free(cubist *opponent);

/* The seed, of 0 or more, decides every roll and draw, as it does in Python. */
CUBIST_API cubist_game *cubist_new_game(int players, int64_t seed);
/* The same position, with the rolls and draws of another seed. */
CUBIST_API cubist_game *cubist_copy_game(const cubist_game *game, int64_t seed);
CUBIST_API void cubist_free_game(cubist_game *game);

/* Lists the legal moves or, if `sensible`, those that waste no dice. Gives their number. */
CUBIST_API int cubist_legal_moves(
    const cubist_game *game, int sensible, const char *moves[CUBIST_MOST_MOVES]);

/* Makes a move, with any draws and roll that follow it, and gives their number. The first
 * `given_count` of them are dictated by `given`: a card's id, or dice such as "2 5". */
CUBIST_API int cubist_play(
    cubist_game *game, const char *move, const char *const *given, int given_count);
/* One of the last move's draws and roll, in the same form. */
CUBIST_API const char *cubist_outcome(const cubist_game *game, int index);

CUBIST_API int cubist_current_player(const cubist_game *game);
CUBIST_API int cubist_is_over(const cubist_game *game);
/* These give the number of seats. A share of the win is 0 until the game is over. */
CUBIST_API int cubist_scores(const cubist_game *game, int scores[CUBIST_SEATS]);
CUBIST_API int cubist_shares(const cubist_game *game, double shares[CUBIST_SEATS]);
/* All that is on the table, from one seat, as the manual's page on observations lays it out. */
CUBIST_API int cubist_observe(const cubist_game *game, int seat, int8_t seen[CUBIST_OBSERVATION]);

/* The opponent's moves up to the next roll or draw, and their number. Give it a rating, if it is
 * grandmaster, or else a budget and a temperature. -1 leaves any of them as it was exported. The
 * seed is for its own mistakes: give it a new one each time. */
CUBIST_API int cubist_best_line(
    cubist *opponent, const cubist_game *game, int rating, int budget, double temperature,
    int64_t seed, const char *moves[CUBIST_LONGEST_LINE]);
/* Each seat's chance of winning, in the opponent's opinion. Gives the number of seats. */
CUBIST_API int cubist_chances(cubist *opponent, const cubist_game *game, double chances[CUBIST_SEATS]);

#ifdef __cplusplus
}
#endif
#endif
