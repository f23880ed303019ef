"""Run a user's methods under a protocol, and report them beside the recorded ones."""
