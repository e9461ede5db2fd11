"""Hearing a test cycle with no position: levels, sounds, their alignment, and each leg's timing."""
