"""The parts of ``AutoClassifier``."""
