"""Reading the gaze that was recorded beside a video."""
