"""What the robot moves with. `body` is the interface, and `kinds` the table of bodies."""
