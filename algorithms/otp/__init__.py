"""Observe, train, perform: learning cues and what to do on each."""
