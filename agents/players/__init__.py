"""What an agent is, and the built-in ones. Read agent.py first."""
