"""Agents for use outside Python."""
