"""An axis's condition: its findings, what vouches for its health, and both in words."""
