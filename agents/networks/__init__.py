"""The shipped weights, and networks that play without torch."""
