"""Space adjustment (Azimifar et al.)."""
