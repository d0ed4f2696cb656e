"""What is true of a launch, what is chosen for it, and the plan that carries it out. No NumPy."""
