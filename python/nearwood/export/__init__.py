"""Reading a fitted tree: as rules, text, a graph or plain data."""
