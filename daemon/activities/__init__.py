"""What the robot does in each mode."""
