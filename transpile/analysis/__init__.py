"""What a checked program does. `info.Info` is the way in."""
