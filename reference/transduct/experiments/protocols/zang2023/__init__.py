"""JTELM (Zang et al. 2023)."""
