"""The two learners, bound to the config and the body. They know nothing of modes."""
