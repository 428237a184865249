"""What the features' operators and panels are built on."""
