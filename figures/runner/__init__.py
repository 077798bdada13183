"""Runs the user's commands, checks out branches and publishes reports."""
