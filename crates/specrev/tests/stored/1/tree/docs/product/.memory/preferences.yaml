critique_drift_threshold: 1
