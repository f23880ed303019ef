from estimators.profiles import Profile

PROFILES = [
    Profile(name, "azimifar") for name in ("SpaceAdjustment", "MMDE", "ASVM", "CDSVM", "ATDK")
]
