"""What Cubist reads and writes: notation, positions, records and decks."""
