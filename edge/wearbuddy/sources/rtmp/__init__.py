"""Taking a stream that glasses push over RTMP. FFmpeg can listen for one too, but it accepts any stream key."""
