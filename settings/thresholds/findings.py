"""When a finding of the checkup is made, and when it is urgent."""

MANY_REREADS = 50
HEAVY_INSTRUCTIONS_PERCENT = 5
FEWEST_LOOKUPS = 10
MOST_LOOKUPS_PERCENT = 50
BYTES_PER_TOKEN = 4  # where only the size of a text is known
