"""Baselines with three target labels (Liu et al. 2020)."""
