"""What a checked program does: its calls, its memory accesses, its uniform values."""
