"""Many runs: compare, tune, sweep, claims, validate, calibrate, model."""
