"""`wearbuddy doctor`."""
