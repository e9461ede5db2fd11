"""Tells people of findings, shocks and axes that are not watched, through Apprise."""

# In the state folder.
LEDGER = "notifications.json"
