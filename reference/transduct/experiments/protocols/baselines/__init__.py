"""Classic domain adaptation baselines."""
