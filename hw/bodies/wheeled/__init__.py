"""What all wheeled bases share: the serial link, closed-loop moves and the safety rules."""
