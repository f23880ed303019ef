"""Domain adaptation exemplar SVMs (He et al. 2018)."""
