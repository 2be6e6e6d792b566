"""Everything that learns weights. All of it but the statistical baselines runs on loop/."""
