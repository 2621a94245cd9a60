"""What compiled agents are built from: the kernels, their records, and the games side by side.

`cubist_agents` reaches the engine's insides through this list alone. It is no part of the promise
to users: these names may change in any release, and nothing here checks its arguments.
"""

from .dealing import Decks, Players, require_rows
from .encoding.fields import Field, Fields, feature
from .encoding.holdings import artists_afforded, dead_dice, held_dice, lead_of, museum_fits
from .encoding.move_features import MAX_MOVES, MOVE, describe_moves
from .encoding.observation import FORMS, OBSERVATION
from .encoding.planes import OBSERVATIONS, each_part, features_form
from .encoding.projects import (
    OUTLOOK,
    PROJECT,
    Outlook,
    nearest_rivals,
    rank_projects,
    ranked_slots,
    survey_projects,
)
from .encoding.recipes import recipe_cache, room_key
from .envs.options import (
    RENDER_MODES,
    Options,
    box,
    by_key,
    check_render_mode,
    observation_space,
    read_action,
    render,
    reset_options,
    round_limit,
)
from .envs.stepping import Lines, check_lines, follow_lines
from .envs.tables import Positions, Tables
from .game import MASKS, game_in, history_of, read_game, refusal
from .kernels.bits import below, count, has, members, mix, only
from .kernels.cache import cache_folder
from .kernels.jit import entry, kernel, method, small_kernel
from .kernels.lanes import LANES, added, floats, load, multiply_add, store, where_above
from .kernels.memory import clear, copy, scratch, view, word
from .kernels.structs import (
    Bytes,
    Codes,
    Flags,
    Floats,
    Floats32,
    Ints,
    Matrix,
    Vector,
    field,
    layout,
)
from .kernels.threads import share_rows
from .packed import ONLY_ROW, Packed, packed
from .rules.actions import (
    ACTIONS,
    END,
    END_KEEPING,
    FIRST_END,
    KIND_OF,
    KINDS,
    MOVE_SET,
    WORDS,
    MoveSet,
    any_move,
    is_offered,
    move_count,
    offer,
    pop_move,
)
from .rules.artists import seat_after
from .rules.chance import (
    NOTHING,
    ROLL,
    chance_due,
    let_luck_decide,
    number_roll,
    resolve,
    roll_is_due,
    rolls_of,
    seeded_outcome,
)
from .rules.entries import judge_move
from .rules.faults import REASONS
from .rules.hand import faces_in, faces_with, total
from .rules.legal import may_end, offer_moves
from .rules.moves import make_move
from .rules.options import OPTIONS, PUBLISHED, as_rules, name_options, parse_options
from .rules.scoring import share_of_win
from .rules.shapes import growth_in, live_growth, squares_of
from .rules.state import (
    ARTIST_SLOTS,
    CARDS,
    CHOOSES,
    COPIES,
    DICE,
    EFFECTS,
    GAINS,
    NONE,
    POSITION_START,
    ROOMS,
    SCULPTURE_SLOTS,
    SEATS,
    STATE,
    Cards,
    Room,
    State,
)
from .rules.transitions import ends_line
from .rules.workrooms import spots
from .states import states_in
