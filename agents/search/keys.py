"""A key for the positions of one turn, which is the same however a workroom's shape is turned."""

from cubist_env.engine import Room, State, kernel, members, mix, room_key, squares_of, word


@kernel
def shape_key(room: Room) -> int:
    """The least of a workroom's hashes at the four quarter turns."""
    squares, right, bottom = squares_of(room.layers[0]), 0, 0
    for square in members(squares):
        right, bottom = max(right, square & 3), square >> 2
    a = b = c = d = 0
    for square in members(squares):
        column, x, y = room.columns[square], square & 3, square >> 2
        a ^= mix(column, square + 1)
        b ^= mix(column, bottom - y + 4 * x + 1)
        c ^= mix(column, right - x + 4 * (bottom - y) + 1)
        d ^= mix(column, y + 4 * (right - x) + 1)
    return min(a, b, c, d)


@kernel
def turn_key(state: State, seat: int) -> int:
    """A hash of what a seat's turn can change. Swapping its workrooms changes nothing."""
    player = state.seats[seat]
    if state.lifted:  # the die may not go back to its cell, so the workrooms stay as they lie
        place = state.lifted | state.lifted_cell << 8 | state.lifted_room << 16
        key = mix(mix(room_key(player.rooms[0]), place), room_key(player.rooms[1]))
    else:
        a, b = shape_key(player.rooms[0]), shape_key(player.rooms[1])
        key = mix(mix(min(a, b), 0), max(a, b))
    for other in range(state.players):
        key = mix(mix(key, 0), word(state.seats[other].storeroom, 0))
    museum = state.museum
    for part in (
        word(state.tray, 0),
        word(state.salvage, 0),
        word(player.bonus, 0),
        word(state.artists, 0),
        word(state.artists, 1),
        word(museum.values, 0),
        word(museum.values, 1),
        word(museum.heights, 0),
        word(museum.heights, 1),
        player.won,
        word(state.sculptures, 0),  # with the table's size, the mover and any pending artist
    ):
        key = mix(mix(key, 0), part)
    return key
