from command import empty_folder  # noqa: F401
