"""What is stored: each kind of model folder, and its versions."""
