"""When another way of paying fits, and when it is worth the move."""

FEWEST_DAYS, FEWEST_WEEKS = 14, 2
MOST_LOCKOUTS, MOST_BLOCKED_HOURS = 1, 2  # in a month
LEAST_SAVING_USD, LEAST_SAVING_SHARE = 10, 0.1
MOST_UNPRICED_SHARE = 0.05  # of turns: with more, a metered price is too far short to act on
FEWEST_METERED_DAYS = 7  # a month's bill cannot be told from part of a working week
