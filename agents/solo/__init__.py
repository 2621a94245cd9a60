"""One seat against bots: the Gymnasium env and its vector form."""
