"""The work behind the commands: output files, whole trees, reports, launch files, verification."""
