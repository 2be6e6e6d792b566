"""What a long run needs, whatever it trains: settings, checkpoints, a clock, processes, a log."""
