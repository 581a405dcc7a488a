"""What the wearer saw: the three tiers, and the store behind them."""
