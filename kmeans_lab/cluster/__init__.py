"""What `lloyd.py` builds on: initialization, label assignment, medians and acceleration."""
