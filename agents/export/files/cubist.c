/* The calls of cubist.h, for the C library and for WebAssembly.
 *
 * This checks what the caller gives, and turns text into numbers. The rules and the search are the
 * kernels, which calls.py declares in calls.h: each is a macro that uses the variables around it.
 */
#if defined(__wasm__)
#define CUBIST_API __attribute__((visibility("default")))
#define PER_THREAD
#else
#include <stdlib.h>
#define PER_THREAD _Thread_local
#if defined(_WIN32)
#define CUBIST_API __declspec(dllexport)
#else
#define CUBIST_API __attribute__((visibility("default")))
#endif
#endif

#include "cubist.h"

alignas(64) static const unsigned char CONSTANTS[] = {
#embed "constants.bin"
};
#include "calls.h"

#define COUNT(array) ((int)(sizeof array / sizeof *array))
#define SPELT(number) #number
#define SPELL(number) SPELT(number)

enum { NOTHING, ROLL, SCULPTURE, ARTIST, MOST_OUTCOMES = 5, LONGEST_TEXT = 200 };
static_assert(OBSERVATION_SIZE == CUBIST_OBSERVATION && LINE == CUBIST_LONGEST_LINE);

struct cubist_game {
    alignas(8) int8_t state[STATE_SIZE];
    int outcomes;
    const char *cards[MOST_OUTCOMES]; /* NULL for the roll */
    char roll[8];
};

static PER_THREAD struct {
    char text[512];
    int length;
} error;

const char *cubist_error(void) { return error.text; }

static void put(char letter) {
    if (error.length + 1 < COUNT(error.text)) error.text[error.length++] = letter;
    error.text[error.length] = 0;
}

/* A caller's text is cut short, and cannot steer a terminal. */
static void add(const char *text) {
    for (int at = 0; text[at] && at < LONGEST_TEXT; at++) {
        put((unsigned char)text[at] < ' ' || text[at] == 127 ? '?' : text[at]);
    }
}

static void add_number(int64_t number) {
    if (number < 0) put('-'), number = -number;
    if (number > 9) add_number(number / 10);
    put('0' + number % 10);
}

static int fail(const char *first, const char *second, const char *third) {
    error.length = 0;
    add(first), add(second), add(third);
    return -1;
}

#define REQUIRE(condition, why) if (!(condition)) return fail(why, "", "")
#define REQUIRE_POINTERS(all) REQUIRE(all, "an argument is NULL")

/* Adds a kernel's reason, with its fields in braces filled in. Each is known by its first letter. */
static int explain(const char *reason, int64_t detail, int64_t finish, int action) {
    static const char FIELDS[] = "kvrco"; /* as in parts_in_words */
    for (; *reason; reason++) {
        if (*reason != '{') {
            put(*reason);
            continue;
        }
        if (reason[1] == 'd') add_number(detail);
        if (reason[1] == 'f') add(KINDS[finish]);
        for (int part = 0; part < 5; part++) {
            if (reason[1] == FIELDS[part]) add(PARTS[5 * action + part]);
        }
        while (*reason != '}') reason++;
    }
    return -1;
}

static bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
static char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

static bool reads_as(const char *text, const char *known) {
    for (int length = 0; length < LONGEST_TEXT; length++) {
        if (is_space(*text)) text++;
        else if (is_space(*known)) known++;
        else if (lower(*text) != lower(*known)) return false;
        else if (!*text++ || !*known++) return true;
    }
    return false;
}

static int find_action(const char *text) {
    for (int action = 0; action < COUNT(MOVES); action++) {
        const char *move = MOVES[action];
        if (reads_as(text, move)) return action;
        bool keeps_two = move[0] == 'e' && move[3] && move[5];
        if (keeps_two && reads_as(text, (char[]){'e', 'n', 'd', move[6], move[4], 0})) return action;
    }
    return fail("'", text, "' is not a move, such as 'build 4 A 0,0'");
}

static int64_t word_at(const cubist_game *game, int offset) {
    int64_t word;
    __builtin_memcpy(&word, game->state + offset, 8);
    return word;
}

/* The engine's number for a roll or a draw that the caller dictates in place of the seed's. */
static int64_t read_outcome(const cubist_game *game, const char *text, int chance, int64_t seeded) {
    if (chance == ROLL) {
        int64_t outcome = 0, place = 1;
        int at = 0;
        for (; at < LONGEST_TEXT; at++) {
            if (is_space(text[at]) || text[at] == ',') continue;
            bool is_face = text[at] >= '1' && text[at] <= '6';
            if (!is_face || place > seeded || (text[at + 1] >= '0' && text[at + 1] <= '9')) break;
            outcome += place * (text[at] - '0'), place *= 8;
        }
        if (!text[at] && place > seeded) return outcome;
        const char *dice = seeded < 8 ? "one value" : seeded < 64 ? "two values" : "three values";
        fail("a roll comes next, which is ", dice, " from 1 to 6, not '");
        return add(text), add("'"), -1;
    }
    uint64_t pile = word_at(game, chance == SCULPTURE ? AT_SCULPTURE_PILE : AT_ARTIST_PILE);
    if (chance == ARTIST && !pile) pile = word_at(game, AT_ARTIST_DISCARD);
    for (int card = 0; card < 64; card++) {
        if (pile >> card & 1 && reads_as(text, (chance == SCULPTURE ? SCULPTURES : ARTISTS)[card])) {
            return card;
        }
    }
    const char *next = chance == SCULPTURE ? "a sculpture is drawn next, and '" : "an artist is drawn next, and '";
    return fail(next, text, "' is not among those to come");
}

static void note_outcome(cubist_game *game, int chance, int64_t outcome) {
    const char *card = chance == ROLL ? 0 : (chance == SCULPTURE ? SCULPTURES : ARTISTS)[outcome];
    game->cards[game->outcomes++] = card;
    char *roll = game->roll;
    for (int value = 1; value <= 6 && !card; value++) {
        for (int64_t rest = outcome; rest; rest /= 8) {
            if (rest % 8 == value) *roll++ = '0' + value, *roll++ = ' ';
        }
    }
    if (!card) roll[-1] = 0;
}

int cubist_play(cubist_game *game, const char *move, const char *const *given, int given_count) {
    REQUIRE_POINTERS(game && move && (given || given_count <= 0));
    int64_t action = find_action(move), result[3];
    if (action < 0) return -1;
    cubist_game after = *game;
    int8_t *state = after.state;
    after.outcomes = 0;
    JUDGE_MOVE;
    if (result[0]) {
        fail(MOVES[action], ": ", "");
        return explain(REASONS[result[0]], result[1], result[2], action);
    }
    for (TRY_MOVE; result[0] != NOTHING;) {
        int64_t chance = result[0], outcome = result[1];
        if (after.outcomes < given_count) {
            REQUIRE_POINTERS(given[after.outcomes]);
            outcome = read_outcome(&after, given[after.outcomes], chance, outcome);
            if (outcome < 0) return -1;
        }
        note_outcome(&after, chance, outcome);
        APPLY_OUTCOME;
    }
    if (after.outcomes < given_count) return fail(MOVES[action], ": more is given than is rolled or drawn", "");
    *game = after;
    return after.outcomes;
}

const char *cubist_outcome(const cubist_game *game, int index) {
    if (game && index >= 0 && index < game->outcomes) return game->cards[index] ?: game->roll;
    return fail("the last move had no such roll or draw", "", ""), nullptr;
}

int cubist_legal_moves(const cubist_game *game, int is_sensible, const char *moves[CUBIST_MOST_MOVES]) {
    REQUIRE_POINTERS(game && moves);
    const int8_t *state = game->state;
    int8_t mask[COUNT(MOVES)], sensible = is_sensible != 0;
    int64_t result[1], count = 0;
    WRITE_MASKS;
    for (int action = 0; action < COUNT(MOVES) && count < CUBIST_MOST_MOVES; action++) {
        if (mask[action]) moves[count++] = MOVES[action];
    }
    return count;
}

int cubist_current_player(const cubist_game *game) {
    REQUIRE_POINTERS(game);
    return game->state[AT_CURRENT];
}

int cubist_is_over(const cubist_game *game) {
    REQUIRE_POINTERS(game);
    return game->state[AT_OVER];
}

int cubist_scores(const cubist_game *game, int scores[CUBIST_SEATS]) {
    REQUIRE_POINTERS(game && scores);
    for (int seat = 0; seat < CUBIST_SEATS; seat++) {
        scores[seat] = (int16_t)word_at(game, AT_SEATS + seat * SEAT_SIZE + AT_POINTS);
    }
    return game->state[AT_PLAYERS];
}

int cubist_shares(const cubist_game *game, double shares[CUBIST_SEATS]) {
    REQUIRE_POINTERS(game && shares);
    const int8_t *state = game->state;
    int64_t result[1];
    __builtin_memset(shares, 0, CUBIST_SEATS * sizeof *shares);
    if (state[AT_OVER]) WRITE_SHARES;
    return state[AT_PLAYERS];
}

int cubist_observe(const cubist_game *game, int seat, int8_t seen[CUBIST_OBSERVATION]) {
    REQUIRE_POINTERS(game && seen);
    const int8_t *state = game->state;
    REQUIRE(seat >= 0 && seat < state[AT_PLAYERS], "nobody has that seat");
    int64_t result[1], whose = seat;
    WRITE_OBSERVATIONS;
    return CUBIST_OBSERVATION;
}

/* Leaves the line, and any chances, in the opponent's memory. */
static void think(
    cubist *opponent, const int8_t *state, int64_t budget, double temperature,
    int8_t keeps_sculptures, int64_t seed
) {
    int64_t result[1];
    opponent->lengths[0] = 0;
#if SEARCHES
    int64_t endings = ENDINGS * budget + 1, margin = MARGIN;
    double noise = budget ? 0 : temperature, misjudging = temperature * REGRET_WEIGHT;
    double pruning = (temperature > 1 ? temperature : 1) * PRUNING;
    SEARCH_TURNS;
    CHOOSE;
#else
    PLAN_LINES;
#endif
}

int cubist_best_line(
    cubist *opponent, const cubist_game *game, int rating, int budget, double temperature,
    int64_t seed, const char *moves[CUBIST_LONGEST_LINE]
) {
    REQUIRE_POINTERS(opponent && game && moves);
    REQUIRE(!game->state[AT_OVER], "there is no move to make: the game is over");
    REQUIRE(seed >= 0, "a seed must be 0 or more");
    REQUIRE(SEARCHES || budget == -1, "this opponent does not search, so it takes no budget");
    bool keeps_sculptures = KEEPS_SCULPTURES;
    if (rating != -1) {
        REQUIRE(HAS_DIAL, "only grandmaster takes a rating; give a budget or a temperature");
        REQUIRE(budget == -1 && temperature == -1, "give a rating, or else a budget and a temperature");
        REQUIRE(rating >= LEAST_RATING && rating <= MOST_RATING,
                "a rating must be from " SPELL(LEAST_RATING) " to " SPELL(MOST_RATING));
        budget = DIAL_BUDGETS[rating - LEAST_RATING];
        temperature = DIAL_TEMPERATURES[rating - LEAST_RATING];
        keeps_sculptures = true;
    }
    if (budget == -1) budget = BUDGET;
    if (temperature == -1) temperature = TEMPERATURE;
    REQUIRE(budget >= 0 && budget <= MOST_BUDGET, "a budget must be from 0 to " SPELL(MOST_BUDGET));
    REQUIRE(temperature >= 0 && temperature <= MOST_TEMPERATURE,
            "a temperature must be from 0 to " SPELL(MOST_TEMPERATURE));
    think(opponent, game->state, budget, temperature, keeps_sculptures, seed);
    int16_t line[LINE];
    __builtin_memcpy(line, opponent->lines, sizeof line);
    for (int step = 0; step < opponent->lengths[0]; step++) moves[step] = MOVES[line[step]];
    return opponent->lengths[0];
}

int cubist_chances(cubist *opponent, const cubist_game *game, double chances[CUBIST_SEATS]) {
    REQUIRE_POINTERS(opponent && game && chances);
    REQUIRE(SEARCHES, "this opponent has no value network, so it gives no chances");
    think(opponent, game->state, VALUES_BUDGET, 0, false, 0);
    __builtin_memcpy(chances, opponent->best, CUBIST_SEATS * sizeof *chances);
    return game->state[AT_PLAYERS];
}

static int check_players(int players) {
    REQUIRE(players >= 2 && players <= CUBIST_SEATS, "a game has 2 to 4 players");
    REQUIRE(TABLE_SIZES >> players & 1, "this deck has too few cards, or no museum, for so many players");
    return 0;
}

static int reseed(cubist_game *game, int64_t seed) {
    REQUIRE(seed >= 0, "a seed must be 0 or more");
    __builtin_memset(game->state, 0, AT_TURN);
    __builtin_memcpy(game->state + AT_SEED, &seed, 8);
    return game->outcomes = 0;
}

static int deal(cubist_game *game, int players, int64_t seed) {
    *game = (cubist_game){};
    if (check_players(players) || reseed(game, seed)) return -1;
    int8_t *state = game->state;
    int64_t result[1], dealt = 0;
    state[AT_PLAYERS] = players;
    DEAL_GAMES;
    return 0;
}

#if defined(__wasm__)

/* JavaScript keeps the games, and copies each here for a call. */
static struct {
    cubist opponent;
    cubist_game game;
    alignas(8) char spare[4096];
} shared;

CUBIST_API cubist *cubist_load(void) { return &shared.opponent; }
CUBIST_API cubist_game *shared_game(void) { return &shared.game; }
CUBIST_API char *shared_spare(void) { return shared.spare; }
CUBIST_API int shared_deal(cubist_game *game, int players, int64_t seed) { return deal(game, players, seed); }
CUBIST_API int shared_reseed(cubist_game *game, int64_t seed) { return reseed(game, seed); }

/* For a position whose every number position.js has found to be in its range. */
CUBIST_API int shared_settle(cubist_game *game, int64_t seed) {
    int8_t *state = game->state;
    int64_t result[2];
    if (check_players(state[AT_PLAYERS]) || reseed(game, seed)) return -1;
    WORK_OUT_THE_REST;
    CHECK_INVARIANTS;
    return result[0] ? (fail("position: ", "", ""), explain(BREACHES[result[0]], result[1], 0, 0)) : 0;
}

#else

static void *allocated(size_t size) {
    return calloc(1, size) ?: (fail("there is too little memory", "", ""), nullptr);
}

cubist *cubist_load(void) { return allocated(sizeof(cubist)); }
void cubist_free(cubist *opponent) { free(opponent); }
void cubist_free_game(cubist_game *game) { free(game); }

cubist_game *cubist_new_game(int players, int64_t seed) {
    cubist_game *game = allocated(sizeof *game);
    return game && deal(game, players, seed) ? (free(game), nullptr) : game;
}

cubist_game *cubist_copy_game(const cubist_game *game, int64_t seed) {
    cubist_game *copy = game ? allocated(sizeof *copy) : (fail("an argument is NULL", "", ""), nullptr);
    return copy && (*copy = *game, reseed(copy, seed)) ? (free(copy), nullptr) : copy;
}

#endif
