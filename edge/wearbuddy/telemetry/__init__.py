"""What each module costs."""
