from estimators.profiles import Profile

LINEAR = {
    "test_scale_of_features_does_not_matter": "with a linear kernel, C has the features' units"
}

PROFILES = [
    Profile("PinTSVM", "singla2021"),
    Profile(
        "PinTSVM", "singla2021", {"formulation": "primal", "tol": 1e-2, "max_iter": 20}, LINEAR
    ),
    Profile("TSVM", "singla2021"),
    Profile("TSVM", "singla2021", {"algorithm": "switching"}),
    Profile("RampTSVM", "singla2021"),
]
