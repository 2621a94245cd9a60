"""Why a bot loses: its mistakes over many games, by kind of decision."""
