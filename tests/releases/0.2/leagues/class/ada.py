from _taste import PICK


class Bot:
    def act(self, game):
        return game.legal_moves("sensible")[PICK]
