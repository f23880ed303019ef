"""Manifold p-norm MKL (Yang 2025)."""
