"""A shop's own G-code as the test cycle: from its blocks to the steps that an axis hears."""
