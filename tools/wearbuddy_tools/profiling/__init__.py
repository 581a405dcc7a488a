"""`wearbuddy profile`."""
