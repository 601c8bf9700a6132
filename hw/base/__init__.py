"""What all wheeled bases share: the serial link, closed-loop motions and the safety rules."""
