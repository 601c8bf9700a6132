"""What every layer uses: errors, answers, names, files and models."""
