"""Stands in for chaostoolkit-lib where that is not installed, so that a team's own probes and controls still import."""
