"""A package for each experiment, and the protocols that several of them share."""
