"""Every feature, worked out slowly from its description alone, as a port would do it.

It reads a position's JSON, in which an undrawn card is None, and calls none of Cubist's code.
"""

import math
from collections import Counter
from functools import cache
from itertools import product

import numpy as np

VALUES = range(1, 7)
EFFECTS = ["gain", "choose", "remove", "move", "adjust", "copy"]
KINDS = ["build", "museum", "adjust", "fix", "remove", "lift", "end"]
KINDS += ["bid", "copy", "complete", "gain", "use", "abandon"]
RANKS = ["first", "second", "third", "fourth"]
NO_PROJECT = dict.fromkeys(["promise", "points", "bonus", "missing", "faces", "ways", "odds"], 0)
NO_PROJECT |= {"unaided": 9, "short": 9, "rival": 9}
SQUARES = [f"{x},{y}" for y, x in product(range(4), repeat=2)]
CELLS = [f"{x},{y}" for y, x in product(range(-1, 4), repeat=2)]
ACTIONS = [
    *(f"build {v} {r} {at}" for r, v, at in product("AB", VALUES, CELLS)),
    *(f"museum {v} {at}" for v, at in product(VALUES, SQUARES)),
    *(f"adjust {r} {at} {way}" for r, way, at in product("AB", ("up", "down"), SQUARES)),
    *(f"adjust bonus {v} {way}" for way, v in product(("up", "down"), VALUES)),
    *(f"fix {die} {v}" for die, v in product(range(8), VALUES)),
    *(f"{kind} {r} {at}" for kind, r, at in product(("remove", "lift"), "AB", SQUARES)),
    *("end", *(f"end {v}" for v in VALUES), *(f"end {v} {w}" for v in VALUES for w in range(v, 7))),
    *(f"bid {v} {slot}" for slot, v in product(range(4), VALUES)),
    *(f"copy {v} +{seats}" for seats, v in product((1, 2, 3), VALUES)),
    *(f"complete {r} {slot}" for r, slot in product("AB", range(3))),
    *(f"gain {v}" for v in VALUES),
    *(f"use {slot}" for slot in range(4)),
    *(f"abandon {r}" for r in "AB"),
]


def within(number, bound):
    return min(max(number, -bound), bound)


def cell_of(text):
    return tuple(map(int, text.split(",")))[::-1]  # Y first, so that cells sort row by row


def beside(cell):
    y, x = cell
    return [(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)]


def grid(rows):
    return np.array([[int(height.replace(".", "0")) for height in row] for row in rows])


def heights(shape):
    return {cell: int(height) for cell, height in np.ndenumerate(shape) if height}


def size(room):
    return sum(len(dice) for _, dice in room)


def suits(value, cell, bottoms, any_neighbour):
    near = [abs(bottoms[other] - value) == 1 for other in beside(cell) if other in bottoms]
    return bool(near) and (any if any_neighbour else all)(near)


@cache
def places(room, rows, mirrors):
    """Each way that a workroom fits a card: the card's heights, and the workroom's columns."""
    found = []
    for side in [grid(rows), grid(rows[::-1])][: 1 + mirrors]:
        for pose in (np.rot90(side, turns) for turns in range(4)):
            card = heights(pose)
            for down, right in np.ndindex(pose.shape):
                slid = {(y + down, x + right): dice for (y, x), dice in room}
                if all(len(dice) <= card.get(cell, 0) for cell, dice in slid.items()):
                    found.append((card, slid))
    return found if room else found[:1]


@cache
def recipes(room, rows, mirrors, any_neighbour):
    found = {}

    def extend(card, bottoms, dice):
        missing = [cell for cell in sorted(card) if cell not in bottoms]
        if not missing:
            found[tuple(dice.count(value) for value in VALUES)] = None
            return
        cell = next(c for c in missing if not bottoms or bottoms.keys() & beside(c))
        for value in VALUES:
            if len(found) < 144 and (not bottoms or suits(value, cell, bottoms, any_neighbour)):
                extend(card, bottoms | {cell: value}, dice + [value] * card[cell])

    for card, slid in places(room, rows, mirrors):
        tops = [dice[-1] for cell, dice in slid.items() for _ in range(card[cell] - len(dice))]
        extend(card, {cell: dice[0] for cell, dice in slid.items()}, tops)
    return list(found)[:144]


@cache
def left_over(lacking, bonus):
    """The dice still lacking once the bonus dice are spent in the best way."""
    if not bonus:
        return sum(lacking)
    spent = [tuple(max(n - (v == f), 0) for v, n in enumerate(lacking, 1)) for f in bonus[0]]
    return min(left_over(each, bonus[1:]) for each in spent)


@cache
def shortfalls(wanted, hand, bonus):
    lacking = [tuple(max(n - hand.count(v), 0) for v, n in enumerate(r, 1)) for r in wanted]
    return [left_over(each, bonus) for each in lacking]


class Table:
    def __init__(self, position, deck):
        self.position = position
        self.cards = {card["id"]: card for card in deck["sculptures"]}
        self.display = [self.cards.get(card) for card in position["sculptures"]["display"]]
        self.shown = list(filter(None, self.display))
        self.pile = [self.cards[card] for card in position["sculptures"]["deck"]]
        artists = {card["id"]: card for card in deck["artists"]}
        slots = position["artists"]["display"]
        self.slots = [slot["card"] and artists[slot["card"]] | slot for slot in slots]
        self.artists = list(filter(None, self.slots))
        self.any_neighbour = position["rules"]["neighbours"] == "any"
        self.mirrors = position["rules"]["mirrors"]
        card = next(card for card in deck["museums"] if card["id"] == position["museum"]["card"])
        self.plan = heights(grid(card["plan"]))
        self.museum = {cell_of(at): c for at, c in position["museum"]["columns"].items()}
        self.owners = [owner for column in self.museum.values() for owner in column["owners"]]
        self.museum_missing = sum(self.plan.values()) - len(self.owners)
        self.museum_values = {v for v, cell in product(VALUES, self.plan) if self.admits(v, cell)}
        self.seats = [Seat(self, number) for number in range(len(position["players"]))]

    def admits(self, value, cell):
        if column := self.museum.get(cell):
            return column["value"] == value and len(column["owners"]) < self.plan[cell]
        values = {at: column["value"] for at, column in self.museum.items()}
        if not suits(value, cell, values, self.any_neighbour):
            return False
        reached = {cell}
        for steps in range(1, 5):
            reached |= {near for at in reached for near in beside(at) if near in self.plan}
            if any(abs(values[at] - value) > steps for at in reached & values.keys()):
                return self.any_neighbour
        return True

    def fits(self, room, card):
        return bool(places(room, tuple(card["shape"]), self.mirrors))

    def takes(self, room, card):
        found = set() if room else set(VALUES)
        for shape, slid in places(room, tuple(card["shape"]), self.mirrors):
            bottoms = {cell: dice[0] for cell, dice in slid.items()}
            found |= {dice[-1] for cell, dice in slid.items() if len(dice) < shape[cell]}
            free = product(VALUES, shape.keys() - slid.keys())
            found |= {v for v, cell in free if suits(v, cell, bottoms, self.any_neighbour)}
        return found


def dice_in(card):
    return int(grid(card["shape"]).sum())


class Seat:
    def __init__(self, table, number):
        position, player = table.position, table.position["players"][number]
        self.table, self.number, self.moving = table, number, number == position["current"]
        self.held = position["tray"] if self.moving else player["storeroom"]
        self.salvage = position["salvage"] if self.moving else []
        self.pending = position["pending"] if self.moving else None
        self.lifted = [self.pending["value"]] if "value" in (self.pending or {}) else []
        self.bonus, self.won = player["bonus"], len(player["sculptures"])
        self.rooms = [
            tuple((cell_of(at), tuple(dice)) for at, dice in player["workrooms"][name].items())
            for name in "AB"
        ]
        self.bids = [a for a in table.artists if a["bid"] and a["bid"]["player"] == number]
        self.museum_dice = table.owners.count(number)
        self.score = 2 * self.museum_dice
        self.score += sum(table.cards[card]["points"] for card in player["sculptures"])
        self.supply = 20 - len(self.held + self.salvage + self.bonus + self.lifted)
        self.supply -= sum(map(size, self.rooms)) + sum(artist["cost"] for artist in self.bids)
        self.supply -= self.museum_dice
        self.museum_fits = sum(bool(table.museum_values & set(die)) for die in self.bonus)

    @property
    def rivals(self):
        return [seat for seat in self.table.seats if seat is not self]

    @property
    def lead(self):
        return self.score - max(rival.score for rival in self.rivals)

    def pays_for(self, dice, artists):
        return sum(
            any(n >= a["cost"] and v >= (a["bid"] or {"value": 0})["value"] for v, n in counts)
            for a, counts in product(artists, [Counter(dice).items()])
            if a not in self.bids
        )

    def project(self, index, slot):
        table, room, card = self.table, self.rooms[index], self.table.display[slot]
        if not card or not table.fits(room, card):
            return NO_PROJECT
        hired = self.bids + ([table.slots[self.pending["slot"]]] if self.pending else [])
        hand = (*self.held, *self.lifted, *(a["value"] for a in hired if a["effect"] == "gain"))
        bonus = (*map(tuple, self.bonus), *(VALUES for a in hired if a["effect"] == "choose"))
        wanted = tuple(recipes(room, tuple(card["shape"]), table.mirrors, table.any_neighbour))
        short = min(shortfalls(wanted, hand, bonus), default=9)
        if short >= 9:
            return NO_PROJECT
        unaided = min(*shortfalls(wanted, hand, ()), 9)
        ways, missing = shortfalls(wanted, hand, bonus).count(short), dice_in(card) - size(room)
        faces = sum(min(shortfalls(wanted, (*hand, v), bonus)) < short for v in VALUES)
        worth = card["points"] + 2 + len(card["bonus"]) - 0.9 * (unaided - short) - 0.1 * missing
        promise = 1 + worth * (0.7 + 0.06 * faces if short else 1) * (6 * 0.6**short)
        return {
            "promise": math.floor(min(max(promise, 1), 127)),
            "points": card["points"],
            "bonus": len(card["bonus"]),
            "missing": missing,
            "unaided": unaided,
            "short": short,
            "faces": faces,
            "ways": min(ways, 24),
            "odds": {0: 36, 1: 36 - (6 - faces) ** 2, 2: min(faces**2, 2 * ways)}.get(short, 0),
        }

    def ranked(self):
        """The workrooms with the main one first, and each rank's workroom and slot, or None."""
        promise = {at: self.project(*at)["promise"] for at in product(range(2), range(3))}

        def best(rooms, but=None):
            among = [at for at in promise if promise[at] and at[0] in rooms]
            return max(
                (at for at in among if not but or at[1] != but[1]), key=promise.get, default=None
            )

        first = best([0, 1])
        main = first[0] if first else 0
        second = best([1 - main], first)
        ranks = [first, second, best([main], first), best([1 - main], second)]
        return [self.rooms[main], self.rooms[1 - main]], ranks

    def shared_features(self, rivals):
        """Those that a move's row and a seat's have alike. `rivals` are for the projects."""
        table, (rooms, ranks) = self.table, self.ranked()
        row = {
            "held": len(self.held),
            "held_faces": len(set(self.held)),
            "held_middle": sum(min(value - 1, 6 - value) for value in self.held),
            "salvage": len(self.salvage),
            "bonus_dice": len(self.bonus),
            "bonus_faces": sum(map(len, self.bonus)),
            "museum_fits": self.museum_fits,
            "museum_missing": min(table.museum_missing, 12),
            "museum_faces": len(table.museum_values),
            "dead_dice": sum(
                size(r) for r in rooms if not any(table.fits(r, c) for c in table.shown)
            ),
            "room_dice": list(map(size, rooms)),
            "rival_bids": sum(len(rival.bids) for rival in self.rivals),
        }
        for rank, at in zip(RANKS, ranks, strict=True):
            project = NO_PROJECT
            if at:
                project = self.project(*at) | {"rival": min(rivals_for(rivals, at, "short"))}
            row |= {f"{rank}_{name}": value for name, value in project.items()}
        return row


def rivals_for(rivals, at, name):
    return [rival.project(index, at[1])[name] for rival in rivals for index in range(2)]


def move_features(before, after, move):
    was, now = (table.seats[before.position["current"]] for table in (before, after))
    kind, *words = move.replace("adjust bonus", "adjust").split()
    slot = int(words[-1]) if kind in ("bid", "use") else (was.pending or {}).get("slot")
    numbers = [int(word) for word in words[kind == "fix" :][:1] if word.isdigit()]
    means, standing = now.held + now.salvage, (now.score, now.museum_dice)
    can_bid = now.pays_for(means, after.artists)
    ends = [[die for _, dice in room for die in dice[:1] + dice[1:][-1:]] for room in now.rooms]
    wins = all(standing >= (rival.score, rival.museum_dice) for rival in now.rivals)
    bids = [sum(len(rival.bids) for rival in seat.rivals) for seat in (was, now)]
    return now.shared_features(was.rivals) | {
        "kind": 1 + KINDS.index(kind),
        "action": divmod(ACTIONS.index(move), 128)[::-1],
        "effect": 0 if slot is None else 1 + EFFECTS.index(before.slots[slot]["effect"]),
        "value": sum(numbers) if kind != "use" else 0,
        "outbids": kind == "bid" and bids[1] < bids[0],
        "result": after.position["over"] * (1 if wins else -1),
        "points": now.score - was.score,
        "returned": max(now.supply - was.supply, 0),
        "bonus_spent": len(was.bonus) - len(now.bonus),
        "bids": len(now.bids),
        "can_bid": can_bid,
        "can_salvage": sum(now.pays_for(means + more, after.artists) > can_bid for more in ends),
        "new_bids": sum(not artist["bid"]["ready"] for artist in now.bids),
        "supply": min(now.supply, 6),
        "sculptures": now.won,
        "lead": within(now.lead, 30),
        "rival_sculptures": max(rival.won for rival in now.rivals),
        "rival_bonus": max(len(rival.bonus) for rival in now.rivals),
        "rival_fits": max(rival.museum_fits for rival in now.rivals),
        "rivals": len(now.rivals),
    }


def by_effect(artists):
    return [sum(artist["effect"] == effect for artist in artists) for effect in EFFECTS]


def seat_features(seat):
    table, rivals, (rooms, ranks) = seat.table, seat.rivals, seat.ranked()
    missing, turns = table.museum_missing, seat.number - table.position["current"]
    may_finish = seat.museum_fits and len(seat.bonus) >= missing
    museum_lead = seat.museum_dice - max(rival.museum_dice for rival in rivals)
    takes = [{v for c in table.shown for v in table.takes(r, c) if r} for r in rooms]
    is_open, pile = takes[0] | takes[1], max(len(table.pile), 1)
    fitting = [[card for card in table.pile if room and table.fits(room, card)] for room in rooms]
    artists = Counter(
        (artist["effect"] in ("gain", "choose", "copy"), artist["cost"] <= 2)
        for artist in table.artists
        if artist not in seat.bids
    )

    def by_project(feature):
        return [feature(seat.rooms[at[0]], table.display[at[1]]) if at else 0 for at in ranks]

    def could_outbid(rival, artist):
        return rival.pays_for(rival.held + [face for die in rival.bonus for face in die], [artist])

    return seat.shared_features(rivals) | {
        "wait": [index == turns % len(table.seats) for index in range(4)],
        "rivals": [len(rivals) == number for number in (1, 2, 3)],
        "rules": [table.any_neighbour, table.mirrors],
        "points": min(seat.score, 100),
        "lead": within(seat.lead, 40),
        "wins_tie": museum_lead > 0,
        "sculptures": [seat.won >= number for number in (1, 2, 3, 4)],
        "rival_sculptures": [any(r.won >= number for r in rivals) for number in (1, 2, 3, 4)],
        "museum_near": [missing <= number for number in (1, 2, 3)],
        "museum_ending": within(seat.lead + 2 * missing, 4) if may_finish else 0,
        "bonus_any": [len(seat.bonus) >= number for number in (1, 2)],
        "bonus_values": len({face for die in seat.bonus for face in die}),
        "supply_short": max(5 - seat.supply, 0),
        "bids": by_effect(seat.bids),
        "bid_risk": sum(7 - artist["bid"]["value"] for artist in seat.bids),
        "can_bid": seat.pays_for(seat.held, table.artists),
        "free_artists": by_effect([artist for artist in table.artists if not artist["bid"]]),
        "undrawn": [table.display.count(None), table.slots.count(None)],
        "display_points": min(sum(card["points"] for card in table.shown), 100),
        "display_dice": sum(map(dice_in, table.shown)),
        "display_bonus": sum(len(card["bonus"]) for card in table.shown),
        "room_columns": list(map(len, rooms)),
        "room_middle": [any(dice[0] in (3, 4) for _, dice in room) for room in rooms],
        "room_fits": [sum(table.fits(room, card) for card in table.shown) for room in rooms],
        "fifth_lead": by_project(
            lambda _, card: within(within(seat.lead, 40) + card["points"], 6) * (seat.won == 4)
        ),
        # Master's own
        "has_rolled": seat.moving and table.position["rolled"],
        "is_pending": bool(seat.pending),
        "museum_lead": within(museum_lead, 4),
        "held_values": [seat.held.count(value) for value in VALUES],
        "held_pairs": sum(seat.held.count(value) >= 2 for value in VALUES),
        "open_values": len(is_open),
        "held_open": sum(value in is_open for value in seat.held),
        "bonus_open": sum(bool(is_open & set(die)) for die in seat.bonus),
        "rivals_open": len(is_open & {value for rival in rivals for value in rival.held}),
        "room_values": list(map(len, takes)),
        "room_height": [max((len(dice) for _, dice in room), default=0) for room in rooms],
        "room_pile": [20 * len(cards) // pile for cards in fitting],
        "room_near": [
            20 * sum(dice_in(card) <= size(room) + 2 for card in cards) // pile
            for room, cards in zip(rooms, fitting, strict=True)
        ],
        "next_values": by_project(lambda *pair: len(table.takes(*pair))),
        "next_held": by_project(lambda *pair: sum(v in table.takes(*pair) for v in seat.held)),
        "new_columns": by_project(lambda room, card: len(heights(grid(card["shape"]))) - len(room)),
        "rival_odds": [max(rivals_for(rivals, at, "odds")) if at else 0 for at in ranks],
        "rival_promise": [max(rivals_for(rivals, at, "promise")) if at else 0 for at in ranks],
        "open_artists": [artists[kind] for kind in product((True, False), repeat=2)],
        "outbiddable": sum(any(could_outbid(r, artist) for r in rivals) for artist in seat.bids),
        "pile_points": min(4 * sum(card["points"] for card in table.pile) // pile, 100),
        "pile_dice": 4 * sum(map(dice_in, table.pile)) // pile,
    }
