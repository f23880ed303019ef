"""AutoClassifier and the plain SVM."""
